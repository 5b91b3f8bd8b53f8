"""One line or row of a list, as it was typed, and the limits on them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from offhook_tools.errors import OffhookError
from offhook_tools.vocabulary.lists.packing import MOST_TEXT_BYTES

MOST_LINES = 1 << 20  # empty ones too; it is a spreadsheet's own limit
MOST_ENTRIES = 200_000
MOST_LIST_BYTES = 6 << 20  # of all texts, values, aliases and pronunciations
MOST_ALIASES = 20  # of one entry, with its pronunciations
LIGHTEST, HEAVIEST = 1e-9, 1e9

_NAMED_LINES = 5
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")


class Person(NamedTuple):
    """What a file says of someone beyond the entry's text. Any part may be empty."""

    first: str = ""
    last: str = ""
    middle: str = ""
    title: str = ""  # as the file has it, so perhaps a job's
    suffix: str = ""
    department: str = ""  # or else the company
    nicknames: tuple[str, ...] = ()


class Record(NamedTuple):
    line: int
    text: str
    value: str = ""
    weight: float = 1.0
    aliases: tuple[str, ...] = ()  # said as well as the text
    pronunciations: tuple[str, ...] = ()  # said instead of it
    person: Person | None = None


class LineError(OffhookError):
    """A fault at a line of a list, or in all of it at line 0. `naming_lines` adds the file."""

    def __init__(self, line: int, cause: object) -> None:
        super().__init__(line, cause)


@contextmanager
def naming_lines(name: object) -> Iterator[None]:
    try:
        yield
    except LineError as error:
        line, cause = error.args
        raise OffhookError(f"{name}:{line}: {cause}" if line else f"{name}: {cause}") from None


def make_record(
    line: int,
    text: str,
    value: str = "",
    weight: str = "",
    aliases: Sequence[str] = (),
    pronunciations: Sequence[str] = (),
    person: Person | None = None,
) -> Record:
    """Clean and check what was typed."""
    if len(aliases) + len(pronunciations) > MOST_ALIASES:
        raise LineError(line, f"the limit is {MOST_ALIASES} aliases and pronunciations an entry")
    if not (text := _clean(line, text)):
        raise LineError(line, "there is nothing to say: give it a name or delete it")
    also, instead = (
        tuple(cleaned for phrase in phrases if (cleaned := _clean(line, phrase)))
        for phrases in (aliases, pronunciations)
    )
    if person:
        *parts, nicknames = person
        person = Person._make(
            [
                *(one and _clean(line, one) for one in parts),
                tuple(_clean(line, n) for n in nicknames),
            ]
        )
    return Record(line, text, _clean(line, value), _weight(line, weight), also, instead, person)


def remark_on(remarks: list[str], remark: str, lines: list[int]) -> None:
    if lines:
        more = f" and {len(lines) - _NAMED_LINES:,} more" if len(lines) > _NAMED_LINES else ""
        remarks.append(f"{remark}: line {', '.join(map(str, lines[:_NAMED_LINES]))}{more}.")


def within_limits(records: Iterable[Record]) -> list[Record]:
    """Collect the records, and stop as soon as there are too many."""
    kept, size = [], 0
    for record in records:
        kept.append(record)
        size += len(
            "".join([record.text, record.value, *record.aliases, *record.pronunciations]).encode()
        )
        if len(kept) > MOST_ENTRIES:
            raise LineError(record.line, f"the limit is {MOST_ENTRIES:,} entries")
        if size > MOST_LIST_BYTES:
            raise LineError(record.line, f"the limit is {MOST_LIST_BYTES >> 20} MB of entries")
    if not kept:
        raise LineError(0, "the list has no entries")
    return kept


def _clean(line: int, text: str) -> str:
    text = " ".join(text.replace("\ufeff", "").split())
    if odd := _NOT_TEXT.search(text):
        raise LineError(line, f"the character {odd[0]!a} is not text")
    # Composing shortens text to a third at best, and is slow on a long run of accents.
    if len(text) <= 3 * MOST_TEXT_BYTES:
        text = unicodedata.normalize("NFC", text)
    if len(text.encode()) > MOST_TEXT_BYTES:
        raise LineError(line, f"{text[:30]!r}... passes the limit of {MOST_TEXT_BYTES} bytes")
    return text


def _weight(line: int, typed: str) -> float:
    try:
        if LIGHTEST <= (weight := float(typed.strip() or 1)) <= HEAVIEST:
            return weight
    except ValueError:
        pass
    raise LineError(
        line,
        f"the weight {typed[:30]!r} is not a number above 0 and up to 1e9, such as 1500 or 0.5",
    )
