"""Compiles again when a source file has changed, and keeps the old catalogue if that fails."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from offhook_tools.errors import OffhookError, complain
from offhook_tools.serve.catalogue import Recipe

POLL_S = 1.0  # a file must also rest this long, so that one being written is not taken half done

Stamps = dict[Path, tuple[int, int, int] | None]


class Reloader:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self._recipe, self._folder = recipe, folder
        self._is_forced = False
        before = _stamps(recipe.named_files())
        catalogue = recipe.compile()
        catalogue.publish(folder)
        self._tried = _stamps(catalogue.sources) | before

    def force(self) -> None:
        self._is_forced = True

    async def watch(self) -> None:
        seen = self._tried
        while True:
            await asyncio.sleep(POLL_S)
            before, seen = seen, _stamps(self._tried)
            if seen == before and (seen != self._tried or self._is_forced):
                self._is_forced = False
                await self._reload(seen)

    async def _reload(self, stamps: Stamps) -> None:
        self._tried = stamps
        try:
            catalogue = await asyncio.to_thread(self._recipe.compile)
            if _stamps(stamps) == stamps:  # else it changed meanwhile, and will be tried again
                catalogue.publish(self._folder)
                self._tried = _stamps(catalogue.sources) | stamps
                complain("reloaded")
        except Exception as error:  # nothing in a new file may stop the calls
            cause = error if isinstance(error, OffhookError) else repr(error)
            complain(f"not reloaded, so the old one stays: {cause}")


def _stamps(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_ino, status.st_size, status.st_ctime_ns
    return stamps
