"""Finds a table's header, and which of its columns is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anyascii import anyascii

from offhook_tools.vocabulary.lists.record import LineError

# Headings are compared by their letters and digits alone, in lower case.
FULL = "name fullname displayname contactname employeename staffname entry phrase text".split()
FIRST = "first firstname givenname forename".split()
LAST = "last lastname surname familyname".split()
EXTENSION = "extension ext extn extensionnumber extno".split()
PHONE = "number phone telephone tel phonenumber telephonenumber businessphone workphone".split()
WEIGHT = ["weight"]
ALIAS = "alias aliases aka alsoknownas".split()
NICKNAME = "nickname preferredname".split()
PRONUNCIATION = "pronunciation pronunciations pronounced soundslike phonemes say".split()
NAMES = {*FULL, *FIRST, *LAST}
KNOWN = {*NAMES, "value", *EXTENSION, *PHONE, *WEIGHT, *ALIAS, *NICKNAME, *PRONUNCIATION}


@dataclass(frozen=True)
class Columns:
    """What the user chose, each by its heading or by its number from 1."""

    say: Sequence[str] = ()
    value: str | None = None
    weight: str | None = None
    alias: Sequence[str] = ()
    pronunciation: str | None = None
    sheet: str | None = None

    def chosen(self) -> list[str]:
        named = [*self.say, self.value, self.weight, *self.alias, self.pronunciation]
        return [name for name in named if name]


class Layout(NamedTuple):
    """The indices of the columns that have each part."""

    say: list[int]
    value: list[int]
    weight: list[int]
    aliases: list[int]
    nicknames: list[int]  # each stands in for the first of `say`
    pronunciations: list[int]

    def describe(self, line: int, header: list[str]) -> str:
        parts = [
            f"{part}: " + ", ".join(repr(header[at].strip()[:30] or at + 1) for at in indices)
            for part, indices in zip(self._fields, self, strict=True)
            if indices
        ]
        return "; ".join([f"Header on line {line}" if line else "No header", *parts]) + "."


def heading(cell: str) -> str:
    return re.sub(r"[^a-z0-9]", "", anyascii(cell[:100]).lower()) or cell.strip()


def header_score(cells: list[str], columns: Columns) -> int:
    """How much a row looks like the header; 0 if it is not one."""
    headings = set(map(heading, cells))
    chosen = {heading(name) for name in columns.chosen() if not name.isdecimal()}
    return len(headings & KNOWN) + len(KNOWN) * len(headings & chosen)


def lay_out(line: int, header: list[str], columns: Columns) -> Layout:
    """For a table with no header, `header` is as many empty cells as it has columns."""
    finder = _Finder(line, header)
    say = [finder.chosen(name) for name in columns.say]
    value, weight, pronunciations = (
        [finder.chosen(name)] if name else []
        for name in (columns.value, columns.weight, columns.pronunciation)
    )
    aliases = [finder.chosen(name) for name in columns.alias]
    finder.taken = {*say, *value, *weight, *aliases, *pronunciations}
    if columns.value is None:
        value = finder.one("--value", ["value"], EXTENSION, PHONE)
    if columns.weight is None:
        weight = finder.one("--weight", WEIGHT)
    aliases = aliases or finder.every(ALIAS)
    nicknames = finder.every(NICKNAME)
    if say or finder.has(NAMES):
        pronunciations = pronunciations or finder.every(PRONUNCIATION)
    say = say or finder.names()
    if len(say) < 2 or heading(header[say[0]]) not in FIRST:
        aliases, nicknames = aliases + nicknames, []
    return Layout(say, value, weight, aliases, nicknames, pronunciations)


class _Finder:
    def __init__(self, line: int, header: list[str]) -> None:
        self.taken: set[int] = set()
        self._line, self._header = line, header
        self._headings = list(map(heading, header))

    def chosen(self, name: str) -> int:
        found = [at for at, one in enumerate(self._headings) if one == heading(name)]
        if len(found) > 1:
            raise LineError(self._line, f"{len(found)} columns are headed {name!r}: give a number")
        if found:
            return found[0]
        if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(self._header):
            return int(name) - 1
        raise LineError(self._line, f"no column is {name!r}; {self._listing()}")

    def has(self, names: set[str]) -> bool:
        return not names.isdisjoint(self._headings)

    def every(self, names: list[str]) -> list[int]:
        """The free columns with one of these headings, which may be numbered: Alias 1, Alias 2."""
        found = [at for at in self._free() if self._headings[at].rstrip("0123456789") in names]
        self.taken.update(found)
        return found

    def one(self, option: str, *preferences: list[str]) -> list[int]:
        """The only column of the first kind that the table has, if it has any."""
        for names in preferences:
            if len(found := self.every(names)) > 1:
                rivals = " or ".join(repr(self._header[at].strip()) for at in found)
                raise LineError(self._line, f"choose {rivals} with {option}")
            if found:
                return found
        return []

    def names(self) -> list[int]:
        full, first, last = (self.one("--say", names) for names in (FULL, FIRST, LAST))
        if full and last and not first and self._headings[full[0]] == "name":
            return full + last
        if found := full or first + last:
            return found
        others = [at for at in self._free() if self._headings[at] or not any(self._headings)]
        if len(others) != 1:
            raise LineError(self._line, f"choose what callers say with --say; {self._listing()}")
        return others

    def _free(self) -> list[int]:
        return [at for at in range(len(self._header)) if at not in self.taken]

    def _listing(self) -> str:
        if not any(self._headings):
            return (
                f"no header was recognised, so give a heading or a number up to {len(self._header)}"
            )
        return "the columns are " + ", ".join(
            repr(one.strip()[:30]) for one in self._header[:20] if one
        )
