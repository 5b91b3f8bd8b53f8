"""Finds a table's header, and which of its columns is which."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from anyascii import anyascii

from offhook_tools.vocabulary.lists.record import LineError

# Headings are compared by their letters and digits alone, in lower case.
FULL = """name fullname displayname contactname employeename staffname entry phrase text stopname
routelongname""".split()
FIRST = "first firstname givenname forename fname".split()
LAST = "last lastname surname familyname lname sn".split()
VALUE = "value stopid routeid".split()
EXTENSION = "extension ext extn extensionnumber extno defaultextension".split()
PHONE = "number phone telephone tel phonenumber telephonenumber businessphone workphone".split()
WEIGHT = ["weight"]
ALIAS = "alias aliases aka alsoknownas".split()
NICKNAME = "nickname preferredname".split()
PRONUNCIATION = (
    "pronunciation pronunciations pronounced soundslike phonemes say ttsstopname".split()
)
NAMES = {*FULL, *FIRST, *LAST}
KNOWN = {*NAMES, *VALUE, *EXTENSION, *PHONE, *WEIGHT, *ALIAS, *NICKNAME, *PRONUNCIATION}

# More about a person. These are ordinary words too, so one of them alone does not make a header.
MIDDLE = "middlename additionalname".split()
TITLE = "nameprefix prefix salutation honorific title".split()
SUFFIX = "namesuffix suffix".split()
DEPARTMENT = """department dept organizationdepartment organization1department team division
specialty speciality""".split()
COMPANY = """company companyname organization organisation organizationname organisationname
organization1name""".split()
_DETAILS = {*MIDDLE, *TITLE, *SUFFIX, *DEPARTMENT, *COMPANY}

_KIND = (
    "(business|work|office|desk|direct|primary|main|companymain|contact|mobile|cell|home|other)?"
)
_ANY_PHONE = re.compile(
    rf"{_KIND}\d*(phone|telephone|tel|mobile|cell|number|did|ddi|direct(dial|line))"
    rf"\d*(number|no|value)?{_KIND}"
)
_LIKE_A_NUMBER = re.compile(r"(?!\d{4}-\d\d-\d\d$)[+(x]?\d[\d ()-]*\d|\+?\d+(\.\d{3,}){2,}")

Row = tuple[int, list[str]]  # a line number, and cells


@dataclass(frozen=True)
class Columns:
    """How the user wants a list read. A column is named by its heading or by its number from 1."""

    say: Sequence[str] = ()
    value: str | None = None
    weight: str | None = None
    alias: Sequence[str] = ()
    pronunciation: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    department: str | None = None

    def chosen(self) -> list[str]:
        single = [self.value, self.weight, self.pronunciation, self.department]
        return [name for name in [*self.say, *self.alias, *single] if name]


@dataclass
class Layout:
    """The indices of the columns that have each part."""

    say: list[int] = field(default_factory=list)
    value: list[int] = field(default_factory=list)
    phones: list[int] = field(default_factory=list)  # with no value, a row's best number is it
    weight: list[int] = field(default_factory=list)
    aliases: list[int] = field(default_factory=list)
    nicknames: list[int] = field(default_factory=list)
    pronunciations: list[int] = field(default_factory=list)
    first: list[int] = field(default_factory=list)
    last: list[int] = field(default_factory=list)
    middle: list[int] = field(default_factory=list)
    title: list[int] = field(default_factory=list)
    suffix: list[int] = field(default_factory=list)
    department: list[int] = field(default_factory=list)
    company: list[int] = field(default_factory=list)  # said for a row that names nobody

    def describe(self, line: int, header: list[str]) -> str:
        parts = [
            f"{part}: " + ", ".join(repr(header[at].strip()[:30] or at + 1) for at in indices)
            for part, indices in vars(self).items()
            if indices and not (part in ("first", "last") and indices[0] in self.say)
        ]
        return "; ".join([f"Header on line {line}" if line else "No header", *parts]) + "."


def heading(cell: str) -> str:
    return re.sub(r"[^a-z0-9]", "", anyascii(cell[:100]).lower()) or cell.strip()


def heads_extensions(cell: str) -> bool:
    """Such as "Extension", or by its last word, "Office ext."."""
    return not {heading(cell), heading(cell.strip().split(" ")[-1])}.isdisjoint(EXTENSION)


def heads_phones(cell: str) -> bool:
    return _ANY_PHONE.fullmatch(heading(cell)) is not None


def header_score(cells: list[str], columns: Columns) -> int:
    """How much a row looks like the header; 0 if it is not one."""
    headings = set(map(heading, cells))
    chosen = {heading(name) for name in columns.chosen() if not name.isdecimal()}
    score = len(headings & KNOWN) + len(KNOWN) * len(headings & chosen)
    details = sum(one in _DETAILS or heads_phones(one) for one in headings - KNOWN)
    return score + details if score or details > 1 else 0


def lay_out(line: int, header: list[str], rows: list[Row], columns: Columns) -> Layout:
    """For a table with no header, `header` is as many empty cells as it has columns."""
    finder = _Finder(line, header, rows)
    layout = Layout(
        say=finder.chosen(columns.say),
        value=finder.chosen([columns.value]),
        weight=finder.chosen([columns.weight]),
        aliases=finder.chosen(columns.alias),
        pronunciations=finder.chosen([columns.pronunciation]),
        department=finder.chosen([columns.department]),
    )
    if columns.value is None:
        layout.value = finder.one("--value", VALUE) or finder.extensions()
        layout.phones = [] if layout.value else finder.phones()
    if columns.weight is None:
        layout.weight = finder.one("--weight", WEIGHT)
    layout.aliases = layout.aliases or finder.every(ALIAS)
    layout.nicknames = finder.every(NICKNAME)
    if layout.say or finder.has(NAMES):
        layout.pronunciations = layout.pronunciations or finder.every(PRONUNCIATION)
    if layout.say:
        _name_chosen_parts(layout, header)
    else:
        _find_names(layout, finder)
    if any(heading(header[at]) in NAMES for at in layout.say):
        layout.middle, layout.title, layout.suffix, layout.company = (
            finder.likeliest(names) for names in (MIDDLE, TITLE, SUFFIX, COMPANY)
        )
        if columns.department is None:
            layout.department = finder.likeliest(DEPARTMENT)
    if not (columns.say or columns.value is not None or layout.value or layout.phones):
        finder.refuse_unclaimed_numbers()
    return layout


def _name_chosen_parts(layout: Layout, header: list[str]) -> None:
    first, last = ([at for at in layout.say if heading(header[at]) in n] for n in (FIRST, LAST))
    if len(layout.say) == 2 and first and last:
        layout.first, layout.last = first, last


def _find_names(layout: Layout, finder: _Finder) -> None:
    full, first, last = (finder.one("--say", names) for names in (FULL, FIRST, LAST))
    if full and last and not finder.has(FIRST) and finder.headings[full[0]] == "name":
        full, first = [], full
    layout.first, layout.last = first, last
    layout.say = full or first + last or finder.left_over()


class _Finder:
    """Hands out each column once. One that no row fills is never chosen for the user."""

    def __init__(self, line: int, header: list[str], rows: list[Row]) -> None:
        self.headings = list(map(heading, header))
        self._line, self._header, self._rows = line, header, rows
        self._free = [at for at in range(len(header)) if any(self._cells(at))]

    def chosen(self, names: Iterable[str | None]) -> list[int]:
        return self._take([self._index(name) for name in names if name])

    def has(self, names: Iterable[str]) -> bool:
        return not set(names).isdisjoint(self.headings)

    def every(self, names: list[str]) -> list[int]:
        """The columns with one of these headings, which may be numbered: Alias 1, Alias 2."""
        return self._take([at for at in self._free if self._stem(at) in names])

    def one(self, option: str, names: list[str]) -> list[int]:
        return self._only(option, self.every(names))

    def likeliest(self, names: list[str]) -> list[int]:
        found = [at for name in names for at in self._free if self.headings[at] == name]
        return self._take(found[:1])

    def extensions(self) -> list[int]:
        return self.one("--value", EXTENSION) or self._only(
            "--value", self._take([at for at in self._free if heads_extensions(self._header[at])])
        )

    def phones(self) -> list[int]:
        found = [at for at in self._free if heads_phones(self._header[at])]
        # A bare "Number" is a switchboard's extension; but beside "Phone" it may count the staff.
        if "number" in (self.headings[at] for at in found):
            found = self._only("--value", [at for at in found if self._stem(at) in PHONE])
        return self._take(found)

    def left_over(self) -> list[int]:
        if self.has(NAMES):  # an address book of companies alone, or an empty table
            if found := self.likeliest(COMPANY):
                return found
            return [next(at for at, one in enumerate(self.headings) if one in NAMES)]
        others = [at for at in self._free if self.headings[at] or not any(self.headings)]
        if len(others) != 1:
            raise LineError(self._line, f"choose what callers say with --say; {self._listing()}")
        return self._take(others)

    def refuse_unclaimed_numbers(self) -> None:
        for at in self._free:
            likes = [bool(_LIKE_A_NUMBER.fullmatch(cell)) for cell in self._cells(at) if cell]
            if sum(likes) > len(likes) / 2 and not self._counts_rows(at):
                name = repr(self._header[at].strip()[:30] or at + 1)
                raise LineError(
                    self._line,
                    f"column {name} holds numbers: give --value {name} to return them, "
                    "or --value '' to leave them out",
                )

    def _counts_rows(self, at: int) -> bool:
        return all(cell == str(row) for row, cell in enumerate(self._cells(at), 1))

    def _cells(self, at: int) -> Iterable[str]:
        return (cells[at].strip() for _, cells in self._rows if at < len(cells))

    def _stem(self, at: int) -> str:
        return self.headings[at].rstrip("0123456789")

    def _take(self, found: list[int]) -> list[int]:
        self._free = [at for at in self._free if at not in found]
        return found

    def _only(self, option: str, found: list[int]) -> list[int]:
        if len(found) > 1:
            rivals = " or ".join(repr(self._header[at].strip()) for at in found)
            raise LineError(self._line, f"choose {rivals} with {option}")
        return found

    def _index(self, name: str) -> int:
        found = [at for at, one in enumerate(self.headings) if one == heading(name)]
        if len(found) > 1:
            raise LineError(self._line, f"{len(found)} columns are headed {name!r}: give a number")
        if found:
            return found[0]
        if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(self._header):
            return int(name) - 1
        raise LineError(self._line, f"no column is {name!r}; {self._listing()}")

    def _listing(self) -> str:
        if not any(self.headings):
            return (
                f"no header was recognised, so give a heading or a number up to {len(self._header)}"
            )
        return "the columns are " + ", ".join(
            repr(one.strip()[:30]) for one in self._header[:20] if one
        )
