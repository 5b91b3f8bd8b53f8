"""From a list file of any kind to entries with their spoken forms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.files import read_source
from offhook_tools.lexicon.lexicon import Lexicon, SpokenForm
from offhook_tools.vocabulary.lists.columns import Columns
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.names import arrangements
from offhook_tools.vocabulary.lists.people import Names, is_directory
from offhook_tools.vocabulary.lists.readers import read_records
from offhook_tools.vocabulary.lists.record import (
    LineError,
    Record,
    naming_lines,
)

MOST_LIST_FORMS = 1_000_000

_PHONEMES = re.compile(r"(?<!\S)/([^/]+)/(?!\S)")
_BARE_PHONEMES = re.compile(r"[A-Z]{1,2}[012]?( [A-Z]{1,2}[012]?)+")

Phrase = list[str | bytes]


@dataclass
class Directory:
    """Entries, and what the compiler decided on the way."""

    entries: list[Entry] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # each entry's
    guessed: list[tuple[int, str]] = field(default_factory=list)  # lines, and words on them
    repeated: list[int] = field(default_factory=list)  # lines joined to an earlier one
    thinned: list[int] = field(default_factory=list)  # lines with more forms than were kept
    remarks: list[str] = field(default_factory=list)  # on how the file was read


def read_entries(
    path: Path, lexicon: Lexicon, *, say: Sequence[str] | None = None, value: str | None = None
) -> list[Entry]:
    """For a grammar, which says each entry whole."""
    with naming_lines(path):
        records = read_records(path, read_source(path), Columns(say or (), value), [])
        return pronounce(records, lexicon).entries


def read_directory(path: Path, content: bytes, lexicon: Lexicon, columns: Columns) -> Directory:
    remarks: list[str] = []
    with naming_lines(path):
        records = read_records(path, content, columns, remarks)
        names = Names(lexicon) if is_directory(records) else None
        return replace(pronounce(records, lexicon, names), remarks=remarks)


def pronounce(records: list[Record], lexicon: Lexicon, names: Names | None = None) -> Directory:
    """Raises LineError. Records with the same text, value and department become one entry.

    With `names`, the entries are those of a directory of people.
    """
    phrases = [_phrases(record, lexicon) for record in records]
    lexicon.prepare(text for each in phrases for text in _texts(each))
    if names:
        names.prepare(record.person for record in records if record.person)
    directory = Directory()
    places: dict[tuple[str, str, str], int] = {}
    total = 0
    for record, each in zip(records, phrases, strict=True):
        forms = _forms(record.line, each, lexicon, directory)
        if (total := total + len(forms)) > MOST_LIST_FORMS:
            raise LineError(record.line, f"the limit is {MOST_LIST_FORMS:,} spoken forms in a list")
        listing, department = None, record.person.department if record.person else ""
        if names:
            listing = names.listing(record, forms, _typed_forms(record, lexicon))
        place = places.setdefault((record.text, record.value, department), len(places))
        if place == len(directory.entries):
            directory.entries.append(
                Entry(record.text, forms, record.value, record.weight, listing)
            )
            directory.lines.append(record.line)
        else:
            first = directory.entries[place]
            forms = tuple(dict.fromkeys(first.forms + forms))
            weight = max(first.weight, record.weight)
            if first.listing and listing:
                listing = first.listing._replace(whole=first.listing.whole + listing.whole)
            directory.entries[place] = replace(first, forms=forms, weight=weight, listing=listing)
            directory.repeated.append(record.line)
    return directory


def _forms(
    line: int, phrases: list[Phrase], lexicon: Lexicon, directory: Directory
) -> tuple[SpokenForm, ...]:
    thinned = lexicon.thinnings
    try:
        forms = dict.fromkeys(form for one in phrases for form in lexicon.forms_of_parts(one))
    except OffhookError as error:
        raise LineError(line, error) from None
    unknown = dict.fromkeys(word for one in _texts(phrases) for word in lexicon.unknown_words(one))
    directory.guessed += [(line, word) for word in unknown]
    if lexicon.thinnings > thinned:
        directory.thinned.append(line)
    return tuple(forms)


def _typed_forms(record: Record, lexicon: Lexicon) -> tuple[SpokenForm, ...]:
    phrases = _typed_phrases(record, lexicon)
    return tuple(form for phrase in phrases for form in lexicon.forms_of_parts(phrase))


def _phrases(record: Record, lexicon: Lexicon) -> list[Phrase]:
    texts = [] if record.pronunciations else arrangements(record.text, lexicon.customs)
    phrases: list[Phrase] = [[one] for one in texts]
    return phrases + _typed_phrases(record, lexicon)


def _typed_phrases(record: Record, lexicon: Lexicon) -> list[Phrase]:
    """Its pronunciations and aliases."""
    phrases: list[Phrase] = []
    for typed in record.pronunciations + record.aliases:
        try:
            parts = _parts(typed, lexicon)
        except OffhookError as error:
            raise LineError(record.line, error) from None
        if len(parts) == 1:
            phrases += ([one] for one in arrangements(typed, lexicon.customs))
        else:
            phrases.append(parts)
    return phrases


def _parts(typed: str, lexicon: Lexicon) -> Phrase:
    """Split `Doctor /Z B R AO1 F S K IY0/` into text and phonemes, which alternate."""
    inventory = lexicon.inventory
    if _BARE_PHONEMES.fullmatch(typed) and any(
        symbol.rstrip("012") in inventory.vowels for symbol in typed.split()
    ):
        typed = f"/{typed}/"
    parts: Phrase = []
    for index, part in enumerate(_PHONEMES.split(typed)):
        if index % 2 == 0 and not re.search(r"(?<!\S)/\S|\S/(?!\S)", part):
            parts.append(part)
        elif index % 2 and part.strip():
            parts.append(inventory.encode(part.split()))
        else:
            raise OffhookError(f"{typed!r} needs its phonemes between two slashes: /S M IH1 TH/")
    return parts


def _texts(phrases: list[Phrase]) -> Iterable[str]:
    return (part for phrase in phrases for part in phrase if isinstance(part, str))
