"""Compiles again when a source has changed, and keeps the old catalogue if the new one is bad."""

import asyncio
from collections.abc import Awaitable, Callable

from offhook_tools.errors import OffhookError
from offhook_tools.serve.catalogue import Catalogue, Recipe
from offhook_tools.serve.journal import Journal
from offhook_tools.serve.metrics import Metrics
from offhook_tools.serve.watching import Stamps, noting_reads, stamps_of

POLL_S = 1.0  # a file must also rest this long, so that one being written is not taken half done
LEAST_COLLAPSE = 10  # a vocabulary that loses this many entries, and over half, is held back

Publish = Callable[[Catalogue], Awaitable[None]]


class Reloader:
    def __init__(self, recipe: Recipe, journal: Journal, metrics: Metrics) -> None:
        self._recipe, self._journal, self._metrics = recipe, journal, metrics
        self._is_forced = False
        self._tried: Stamps = {}
        self.catalogue = self._compile(self._tried)
        metrics.note_catalogue(self.catalogue)

    def force(self) -> None:
        self._is_forced = True

    async def watch(self, publish: Publish) -> None:
        seen = self._tried
        while True:
            await asyncio.sleep(POLL_S)
            before, seen = seen, await asyncio.to_thread(stamps_of, self._tried)
            if seen == before and (seen != self._tried or self._is_forced):
                await self._reload(publish)

    async def _reload(self, publish: Publish) -> None:
        is_forced, self._is_forced = self._is_forced, False
        read: Stamps = {}
        try:
            catalogue = await asyncio.to_thread(self._compile, read)
        except (Exception, SystemExit) as error:  # nothing in a new file may stop the calls
            # What is missing may yet appear beside the files that name it.
            folders = [path.parent for path in self._recipe.named_files()]
            self._tried = stamps_of([*self._tried, *folders]) | read
            cause = error if isinstance(error, OffhookError) else repr(error)
            return self._report("failed", f"not reloaded, so the old one stays: {cause}")
        self._tried = read
        if stamps_of(read) != read:  # it changed meanwhile, and will be tried again
            self._is_forced |= is_forced
            return None
        old, new = self.catalogue.sizes, catalogue.sizes
        counts = describe_sizes(new, old)
        if not is_forced and any(_collapses(old.get(name, 0), new[name]) for name in new):
            return self._report("held", f"held back, so the old one stays until SIGHUP: {counts}")
        self.catalogue = catalogue
        await publish(catalogue)
        self._metrics.note_catalogue(catalogue)
        return self._report("done", f"reloaded: {counts}")

    def _compile(self, read: Stamps) -> Catalogue:
        read |= stamps_of(self._recipe.named_files())
        with noting_reads(read):
            return self._recipe.compile()

    def _report(self, result: str, news: str) -> None:
        self._metrics.reloads.labels(result).inc()
        self._metrics.is_stale.set(result != "done")
        self._journal.say(news)


def describe_sizes(sizes: dict[str, int], before: dict[str, int]) -> str:
    return "; ".join(
        f"{name} {count:,} entries".lstrip() + (f", was {before[name]:,}" if name in before else "")
        for name, count in sizes.items()
    )


def _collapses(old: int, new: int) -> bool:
    return old - new >= LEAST_COLLAPSE and 2 * new < old
