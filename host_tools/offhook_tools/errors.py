"""The one exception that users are meant to see, and how a problem is shown to them."""

import sys
import unicodedata

_UNSAFE = {"Cc", "Cs", "Zl", "Zp"}  # controls, undecodable bytes in file names, line breaks
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


class OffhookError(Exception):
    """Bad input or a missing tool. The message is one line that names the file and the cause."""


def printable(text: str) -> str:
    """Escape whatever could move a terminal's cursor, or forge a line in a log."""
    return text if text.isprintable() else "".join(map(_escaped, text))


def complain(problem: object) -> None:
    print(f"offhook: {printable(str(problem))}", file=sys.stderr, flush=True)


def _escaped(character: str) -> str:
    is_unsafe = unicodedata.category(character) in _UNSAFE
    if is_unsafe or unicodedata.bidirectional(character) in _REORDERING:
        return character.encode("unicode_escape").decode()
    return character
