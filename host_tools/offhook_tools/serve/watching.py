"""Notes every file and folder that a compilation reads, whichever of its parts reads it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import offhook
from offhook_tools.resources import CACHE

Stamps = dict[Path, tuple[int, int, int] | None]  # None for what is missing

_NOT_SOURCES = (CACHE.absolute(), Path("/dev"), Path("/proc"), Path("/sys"))
_CODE = (Path(__file__).parents[1], Path(offhook.__file__).parent)
_noted: ContextVar[Stamps | None] = ContextVar("noted", default=None)


def stamps_of(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = {}
    for path in map(Path.absolute, paths):
        try:
            status = path.stat()
            stamps[path] = status.st_ino, status.st_size, status.st_ctime_ns
        except OSError, ValueError:
            stamps[path] = None
    return stamps


@contextmanager
def noting_reads(stamps: Stamps) -> Iterator[None]:
    """Add what this thread opens, or tries to, as it was just before."""
    _install()
    with _noted.set(stamps):
        yield


@cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.scandir") or (stamps := _noted.get()) is None:
        return
    if not isinstance(arguments[0], str | os.PathLike):
        return
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return
    path = Path(arguments[0]).absolute()
    is_code = any(map(path.is_relative_to, _CODE)) and "bundled" not in path.parts
    is_other = path.suffix == ".pyc" or any(map(path.is_relative_to, _NOT_SOURCES))
    if not (is_code or is_other or path in stamps):
        stamps |= stamps_of([path])
