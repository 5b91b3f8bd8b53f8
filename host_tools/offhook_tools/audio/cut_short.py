"""Tells a file that has lost its end from one whose writer could not know its length."""

import re

from offhook_tools.errors import OffhookError

_SLIGHT_S = 0.05  # writers miscount by a header's length
_UNSET_BYTES = 0x3F00_0000  # one that writes to a pipe claims a gigabyte or more

# libsndfile reads what there is, and only its log says that more was promised.
_SHORT_CHUNK = re.compile(r"(\d+) \(should be (\d+)\)")
_UNFINISHED = "lacks an end-of-stream bit"


class CutShortError(OffhookError):
    """A file ends before its header says that it does."""


def check_length(promised: int, found: int, per_second: float) -> None:
    """In bytes or in frames."""
    if promised < _UNSET_BYTES and promised - found > _SLIGHT_S * per_second:
        raise CutShortError("it is cut short: its header promises more audio than it holds")


def check_log(log: str, samples_per_second: int) -> None:
    for promised, found in _SHORT_CHUNK.findall(log):
        check_length(int(promised), int(found), samples_per_second)
    if _UNFINISHED in log:
        raise CutShortError("it is cut short: its last page is missing")
