"""Reads the file that a user names, whatever it turns out to hold."""

from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.model import naming

MOST_FILE_BYTES = 64 << 20


def read_source(path: Path) -> bytes:
    with naming(path), path.open("rb") as file:
        content = file.read(MOST_FILE_BYTES + 1)
    if len(content) > MOST_FILE_BYTES:
        raise OffhookError(f"{path}: it passes the limit of {MOST_FILE_BYTES >> 20} MB")
    return content
