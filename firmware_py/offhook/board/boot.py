"""A board's `main.py`: start the current release, or the last good one if that keeps failing.

Every file is stored under its checksum, and a release is a stored table from names to
checksums. The state file names the current release, so one write of it is a whole update.
This module imports nothing of offhook, because it runs before there is an offhook to import.
"""

import gc
import json
import os
import sys
from binascii import hexlify
from hashlib import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

STORE = "offhook-store"
STATE = "offhook-state.json"
WIRING = "wiring.json"
DIGEST_BYTES = 8
MOST_FAILURES = 3
_MOUNT_POINT = "/release"
_FOLDER, _FILE = 0x4000, 0x8000
_ENOENT = 2


def digest(path: str) -> str:
    checksum, chunk = sha256(), memoryview(bytearray(1024))
    with open(path, "rb") as file:
        while count := file.readinto(chunk):
            checksum.update(chunk[:count])
    return hexlify(checksum.digest()[:DIGEST_BYTES]).decode()


def read_json(path: str) -> "Any":
    with open(path) as file:
        return json.load(file)


class Release:
    """A checked set of files, which is also a read-only file system to import from."""

    def __init__(self, name: str) -> None:
        """Raises OSError if a file is missing or damaged."""
        self.name = name
        self._store = os.getcwd().rstrip("/") + "/" + STORE + "/"
        self._check(self._store + name)
        self.files: dict[str, str] = read_json(self._store + name)["files"]
        for file in self.files:
            self._check(self.path(file))

    def path(self, name: str) -> str:
        return self._store + self.files[name]

    def activate(self) -> None:
        import vfs

        # Frequent collections pack what is kept, which leaves room for the large buffers.
        gc.threshold(8192)
        vfs.mount(self, _MOUNT_POINT)
        sys.path.insert(0, _MOUNT_POINT)

    def mount(self, is_read_only: bool, may_format: bool) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        if path[1:] in self.files:
            return (_FILE,) + (0,) * 9
        if path[1:] + "/__init__.mpy" in self.files:
            return (_FOLDER,) + (0,) * 9
        raise OSError(_ENOENT)

    def open(self, path: str, mode: str) -> "IO[bytes]":
        return open(self.path(path[1:]), "rb")

    def _check(self, path: str) -> None:
        if not path.endswith(digest(path)):
            raise OSError(path + " is damaged")


class State:
    """An update is on trial until it has served a caller; then it is the `good` one."""

    def __init__(self) -> None:
        self.fields = read_json(STATE)

    def choose(self, was_watchdog: bool) -> Release:
        """Only the watchdog counts against a release: a power cut is not its fault."""
        fields = self.fields
        if fields["stopped"]:
            self._change(stopped=False)
        elif was_watchdog:
            self.count_failure()
        if self.is_on_trial():
            try:
                if fields["failures"] < MOST_FAILURES:
                    return Release(fields["current"])
            except OSError as error:
                print(error)
            self._change(current=fields["good"], rejected=fields["current"], failures=0)
        return Release(fields["current"])

    def is_on_trial(self) -> bool:
        return self.fields["good"] not in (None, self.fields["current"])

    def approve(self) -> None:
        self._change(good=self.fields["current"], failures=0)

    def count_failure(self) -> None:
        if self.is_on_trial():  # otherwise a loop would only wear the flash out
            self._change(failures=self.fields["failures"] + 1)

    def excuse_next_reset(self) -> None:
        self._change(stopped=True)

    def _change(self, **changes: object) -> None:
        self.fields.update(changes)
        with open(STATE, "w") as file:  # littlefs keeps the old contents until this closes
            file.write(json.dumps(self.fields))


def main() -> None:
    import machine

    state = State()
    try:
        release = state.choose(machine.reset_cause() == machine.WDT_RESET)
        wiring = read_json(release.path(WIRING))
        # Any exception from here on ends in a reset by the watchdog, which counts as a failure.
        watchdog = machine.WDT(timeout=wiring["watchdog_ms"]) if wiring["watchdog_ms"] else None
        release.activate()
        from offhook.board.service import Service

        Service(release, state, wiring, watchdog).run()
    except KeyboardInterrupt:
        state.excuse_next_reset()


if __name__ == "__main__":
    main()
