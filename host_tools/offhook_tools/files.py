"""Reading a user's file within a limit, and writing one so that no reader sees a part of it."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from offhook_tools.errors import OffhookError

MOST_FILE_BYTES = 64 << 20


def read_source(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise OffhookError(f"{path}: {error.strerror or error}") from error
    if len(content) > MOST_FILE_BYTES:
        raise OffhookError(f"{path}: it passes the limit of {MOST_FILE_BYTES >> 20} MB")
    return content


def write_whole(path: Path, content: bytes, sources: Iterable[Path] = ()) -> None:
    """A file that is replaced keeps its permissions, and a link to it stays a link.

    Nobody can read it who cannot read each of `sources`, from which it was made.
    """
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            status = partial.stat()
            partial.chmod(status.st_mode & ~_denied(sources, status.st_gid))
            file.write(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _denied(sources: Iterable[Path], group: int) -> int:
    denied = 0
    for status in map(os.stat, sources):
        if not status.st_mode & stat.S_IROTH:
            is_shared = status.st_gid == group and status.st_mode & stat.S_IRGRP
            denied |= stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG
    return denied
