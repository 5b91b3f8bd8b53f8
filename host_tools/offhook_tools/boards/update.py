"""Installs a release so that a power cut at any moment leaves a working kiosk, old or new.

New files are added beside the old ones, and one rename of the state file then switches over.
Where both sets do not fit, the firmware, the model and the vocabularies are first switched in turn.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from offhook.blob import stored_bytes
from offhook.board.boot import STATE, STORE
from offhook_tools.boards.config import BLOCK_BYTES
from offhook_tools.boards.store import Listing, Release, digest
from offhook_tools.errors import OffhookError

BOOT_FILE = "main.py"
_PARTIAL = f"{STORE}/partial"
_FIRMWARE = "offhook/"
_INLINE_BYTES = 512  # littlefs keeps a file this small in its folder's blocks
SPARE_BYTES = 16 * BLOCK_BYTES  # for folders as they split, the boot file and the state


class Disk(Protocol):
    """A board's littlefs, on the board or in an image. Paths are relative to its root."""

    def sizes(self, folder: str) -> dict[str, int]: ...
    def free_bytes(self) -> int: ...
    def read(self, path: str) -> bytes: ...
    def digest(self, path: str) -> str: ...
    def write(self, path: str, data: bytes) -> None: ...
    def rename(self, source: str, target: str) -> None: ...
    def remove(self, path: str) -> None: ...
    def make_folder(self, path: str) -> None: ...


def flash_bytes(size: int) -> int:
    """What a file of this size takes of a littlefs, in whole blocks."""
    blocks = 0
    while size > (0 if blocks else _INLINE_BYTES):
        size -= stored_bytes(blocks)
        blocks += 1
    return blocks * BLOCK_BYTES


class Update:
    """Making one looks at the disk and refuses what cannot be done; only `run` writes."""

    def __init__(self, disk: Disk, release: Release, erase: bool = False) -> None:
        """`erase` gives up the old kiosk first, and with it the safety from power cuts."""
        self._disk, self._release, self._erase = disk, release, erase
        self._root = disk.sizes("")
        if BOOT_FILE in self._root and STATE not in self._root and not erase:
            raise OffhookError(
                f"the board has a {BOOT_FILE} that is not offhook's: save it, then use --erase"
            )
        self._stored = disk.sizes(STORE) if STORE in self._root else {}
        self._intact = {name for name in self._stored if disk.digest(f"{STORE}/{name}") == name}
        self._contents = release.contents
        self._room = disk.free_bytes() + sum(map(flash_bytes, self._stored.values())) - SPARE_BYTES
        keeps_old = STATE in self._root and not erase
        state = json.loads(disk.read(STATE)) if keeps_old else {}
        self._good = self._listing(state.get("good"))
        self._current = self._listing(state.get("current")) or self._good
        self._state = state
        self._steps = self._plan()

    @property
    def is_file_by_file(self) -> bool:
        return bool(self._steps)

    @property
    def to_send(self) -> dict[str, int]:
        """The names and sizes of the files that the board lacks."""
        names = self._release.listing.files
        files = self._release.files.items()
        return {name: len(data) for name, data in files if names[name] not in self._intact}

    def run(self, check: Callable[[str], None] = lambda name: None) -> None:
        """`check` is given the release's name once its files are there, and may raise to stop."""
        disk, new = self._disk, self._release.listing
        if STORE not in self._root:
            disk.make_folder(STORE)
        if self._erase:
            for path in (BOOT_FILE, STATE):
                if path in self._root:
                    disk.remove(path)
        current, good = self._current, self._good
        if current and not self._is_committed(current, good):
            self._commit(current, good)  # before the files that the old state names are removed
        for step in self._steps:
            self._stage(step, current)
            self._commit(step, step)
            current = good = step
        self._stage(new, current, good)
        check(new.name)
        self._commit(new, good or current)
        if BOOT_FILE not in disk.sizes("") or disk.digest(BOOT_FILE) != digest(self._release.boot):
            self._send(BOOT_FILE, self._release.boot)
        self._keep_only(new, good or current)

    def _plan(self) -> list[Listing]:
        """Give the releases between the current one and the new, if any are needed."""
        new, current = self._release.listing, self._current
        if not self._fits(new):
            raise OffhookError(
                f"the kiosk needs {self._bytes(new) >> 10:,} KB of flash, "
                f"and the board has room for {max(self._room, 0) >> 10:,} KB"
            )
        if not self._fits(new, current, self._good):
            self._good = None
        steps: list[Listing] = []
        while current and not self._fits(new, current):
            swaps = [swap for swap in self._swaps(current) if self._fits(current, swap)]
            if not swaps:
                raise OffhookError(
                    f"a safe update needs {self._bytes(new, self._current) >> 10:,} KB of flash, "
                    f"the board has room for {self._room >> 10:,} KB, and going file by file does "
                    "not fit either: --erase removes the old kiosk first"
                )
            current = min(swaps, key=self._bytes)
            steps.append(current)
        return steps

    def _swaps(self, old: Listing) -> list[Listing]:
        """Each release that is one step on from `old`, and still runs the old application.

        The firmware goes first: it reads what an older one wrote, but not the other way round.
        """
        new = self._release.listing
        firmware = {name: new.files[name] for name in new.files if name.startswith(_FIRMWARE)}
        others = {name: old.files[name] for name in old.files if not name.startswith(_FIRMWARE)}
        if others | firmware != old.files:
            swaps = [replace(old, files=others | firmware)]
        else:
            swaps = [
                replace(old, files=old.files | {name: new.files[name]})
                for name, form in new.formats.items()
                if old.formats.get(name) == form and old.files[name] != new.files[name]
            ]
        self._contents |= {swap.name: swap.data for swap in swaps}
        return swaps

    def _bytes(self, *listings: Listing | None) -> int:
        return sum(
            flash_bytes(len(self._contents[name]) if name in self._contents else self._stored[name])
            for name in _stored_by(*listings)
        )

    def _fits(self, *listings: Listing | None) -> bool:
        return self._bytes(*listings) <= self._room

    def _listing(self, name: str | None) -> Listing | None:
        """A release on the disk, if it is whole."""
        if name not in self._intact:
            return None
        listing = Listing.parse(self._disk.read(f"{STORE}/{name}"))
        return listing if listing.stored <= self._intact else None

    def _stage(self, listing: Listing, *in_use: Listing | None) -> None:
        self._keep_only(listing, *in_use)
        for name in sorted(listing.stored - self._intact):
            self._send(f"{STORE}/{name}", self._contents[name])
            self._intact.add(name)

    def _keep_only(self, *listings: Listing | None) -> None:
        self._intact &= _stored_by(*listings)
        for name in self._disk.sizes(STORE).keys() - self._intact:
            self._disk.remove(f"{STORE}/{name}")

    def _is_committed(self, current: Listing, good: Listing | None) -> bool:
        return (self._state["current"], self._state["good"]) == (current.name, good and good.name)

    def _commit(self, current: Listing, good: Listing | None) -> None:
        # `stopped`, because the reset that ends an update looks like the watchdog's on rp2.
        state = {"current": current.name, "good": good and good.name, "failures": 0}
        self._send(STATE, json.dumps(state | {"stopped": True}).encode())

    def _send(self, path: str, data: bytes) -> None:
        self._disk.write(_PARTIAL, data)
        if self._disk.digest(_PARTIAL) != digest(data):
            raise OffhookError("a file reached the board damaged, and was not installed")
        self._disk.rename(_PARTIAL, path)


def _stored_by(*listings: Listing | None) -> set[str]:
    return {name for listing in listings if listing for name in listing.stored}
