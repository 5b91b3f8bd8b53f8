"""Lists kept as tables: from rows of cells to records."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from offhook_tools.errors import OffhookError
from offhook_tools.vocabulary.lists.columns import (
    COMPANY,
    FIRST,
    NAMES,
    Columns,
    Layout,
    Row,
    header_score,
    heading,
    heads_extensions,
    heads_phones,
    lay_out,
)
from offhook_tools.vocabulary.lists.packing import MOST_TEXT_BYTES
from offhook_tools.vocabulary.lists.phones import best_number, dialled
from offhook_tools.vocabulary.lists.record import (
    MOST_ENTRIES,
    LineError,
    Person,
    Record,
    make_record,
    remark_on,
)

HEADER_ROWS = 30  # the header is among this many rows that are not empty
MOST_COLUMNS = 1024
TOTALS = ("total", "totals", "grandtotal")
UNSAVED = "#UNSAVED!"  # stands for a formula whose result the workbook does not hold

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|[A-Z/0]+!|#+)")
_FORCED_TEXT = re.compile(r'="(.*)"')  # how exports keep a spreadsheet from dropping zeros
_PHONE_LABEL = re.compile(r"(phone\d+)(label|type)")


class DateCell(str):
    """What a spreadsheet has made a date of, perhaps from `3-14`."""


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def read_table(
    rows: Iterable[Row], columns: Columns, remarks: list[str], is_grid: bool = False
) -> Iterator[Record]:
    """In a grid, unlike separated values, a stray separator cannot shift the cells."""
    rows = filled(rows)
    opening = list(islice(rows, HEADER_ROWS))
    if not opening:
        return
    start, line, header = _find_header(opening, columns)
    if _width(header) > MOST_COLUMNS:
        raise LineError(line, f"the limit is {MOST_COLUMNS:,} columns")
    if UNSAVED in header:
        raise _unsaved(line, header.index(UNSAVED))
    body = _body(header, opening[start:], rows)
    if not body:
        return
    if not is_grid:
        _refuse_shifted_cells(header, body)
    if len(header) > 1 and heading(next(filter(str.strip, body[-1][1]))) in TOTALS:
        raise LineError(
            body[-1][0], "this looks like a row of totals: delete it, or move it up if not"
        )
    header = header[:MOST_COLUMNS]
    layout = lay_out(line, header, body, columns)
    remarks.append(layout.describe(line, header))
    if not columns.say:
        body = _without_platforms(header, body, remarks)
    yield from _RowReader(header, layout, is_grid).records(body, remarks)


def read_contacts(
    header: list[str], rows: Iterable[Row], columns: Columns, remarks: list[str]
) -> Iterator[Record]:
    """For a format that is not a table, but whose reader has made one."""
    if body := _body(header, rows):
        yield from _RowReader(header, lay_out(0, header, body, columns)).records(body, remarks)


def _body(header: list[str], *parts: Iterable[Row]) -> list[Row]:
    """Less the header, where each page repeats it."""
    body = []
    for line, cells in (row for part in parts for row in part):
        if cells != header:
            body.append((line, cells))
            if len(body) > MOST_ENTRIES:
                raise LineError(line, f"the limit is {MOST_ENTRIES:,} entries")
    return body


def _refuse_shifted_cells(header: list[str], body: list[Row]) -> None:
    width = _width(header)
    for line, cells in body:
        if len(cells) > len(header) and any(map(str.strip, cells[width:])):
            raise LineError(
                line, "more cells than the header has; put a name that holds a comma in quotes"
            )


def _without_platforms(header: list[str], body: list[Row], remarks: list[str]) -> list[Row]:
    """GTFS repeats a station's name for each of its platforms and entrances."""
    headings = list(map(heading, header))
    if "parentstation" not in headings:
        return body
    at = headings.index("parentstation")
    parts = {line for line, cells in body if "".join(cells[at : at + 1]).strip()}
    remark_on(remarks, "Left out, as parts of a station", sorted(parts))
    return [row for row in body if row[0] not in parts]


class _RowReader:
    def __init__(self, header: list[str], layout: Layout, is_grid: bool = False) -> None:
        self._header, self._layout, self._is_grid = header, layout, is_grid
        self._headings = headings = list(map(heading, header))
        self._line = 0
        self._cells: list[str] = []
        self._is_address_book = not set(headings).isdisjoint(COMPANY)
        self._is_dialled = {  # and if so, whether as an extension
            at: heads_extensions(header[at])
            for at in layout.value + layout.phones
            if heads_extensions(header[at]) or heads_phones(header[at])
        }
        labels = {m[1]: at for at, one in enumerate(headings) if (m := _PHONE_LABEL.fullmatch(one))}
        self._labels = {
            at: [where for stem, where in labels.items() if headings[at].startswith(stem)]
            for at in layout.phones
        }

    def records(self, body: list[Row], remarks: list[str]) -> Iterator[Record]:
        nameless, numberless = [], []
        for self._line, self._cells in body:
            if self._is_filled_down():
                continue
            record = self._record()
            if record is None:
                nameless.append(self._line)
                continue
            if self._is_dialled and not record.value:
                numberless.append(self._line)
            yield record
        remark_on(remarks, "Left out, having no name", nameless)
        remark_on(remarks, "Has no number", numberless)

    def _is_filled_down(self) -> bool:
        """Whether the row is past the entries, and holds only formulas that are not used."""
        cells = self._cells
        return (
            UNSAVED in cells
            and all(cell == UNSAVED for cell in cells if cell.strip())
            and not any(map(self._cell, self._layout.say))
        )

    def _record(self) -> Record | None:
        layout = self._layout
        said = [self._cell(at) for at in layout.say]
        first, last = self._joined(layout.first), self._joined(layout.last)
        company = self._detail(layout.company)
        name = " ".join(said).strip() or f"{first} {last}".strip()
        nicknames = self._several(layout.nicknames)
        text = name or company or "".join(nicknames[:1])
        if not text and self._is_address_book:
            return None
        person = None
        if name and name != company:
            middle, title, suffix = map(self._detail, (layout.middle, layout.title, layout.suffix))
            department = self._detail(layout.department) or company
            if first or last or title or department:
                person = Person(first, last, middle, title, suffix, department, tuple(nicknames))
        rest = said[1:] if self._headings[layout.say[0]] in FIRST else [last]
        return make_record(
            self._line,
            text,
            self._value(),
            self._joined(layout.weight),
            self._several(layout.aliases) + [" ".join([one, *rest]) for one in nicknames],
            self._several(layout.pronunciations),
            person,
        )

    def _value(self) -> str:
        at = self._layout.value[0] if self._layout.value else self._best_phone()
        if at is None:
            return ""
        value = self._cell(at)
        try:
            if at in self._is_dialled:
                return dialled(value, is_extension=self._is_dialled[at])
            if "\n" in value:
                raise OffhookError("it holds more than one line: keep one, or give each a row")
        except OffhookError as error:
            place = _place(self._line, at) if self._is_grid else repr(self._header[at] or at + 1)
            raise LineError(self._line, f"{error} (in {place})") from None
        return value

    def _best_phone(self) -> int | None:
        return best_number(
            (self._headings[at] + self._joined(self._labels[at]), at)
            for at in self._layout.phones
            if "".join(self._cells[at : at + 1]).strip().lower() not in ("", "-", "n/a")
        )

    def _joined(self, indices: list[int]) -> str:
        return self._cell(indices[0]) if indices else ""

    def _detail(self, indices: list[int]) -> str:
        """A fault in a column that nobody asked for does not refuse the file."""
        try:
            cell = self._joined(indices)
        except LineError:
            return ""
        return cell if len(cell.encode()) <= MOST_TEXT_BYTES else ""

    def _several(self, indices: list[int]) -> list[str]:
        parts = (part for at in indices for part in re.split(r"[;|\n]", self._cell(at)))
        return [part.strip() for part in parts if part.strip()]

    def _cell(self, at: int) -> str:
        line, cell = self._line, self._cells[at] if at < len(self._cells) else ""
        if isinstance(cell, DateCell):
            raise LineError(
                line, f"the spreadsheet has made a date, {cell}: format the cell as text"
            )
        cell = cell.strip()
        if not cell.startswith(("#", "=")):
            return cell
        if cell == UNSAVED:
            raise _unsaved(line, at)
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise LineError(line, f"{cell[:30]} is a spreadsheet's error")
        return forced[1] if (forced := _FORCED_TEXT.fullmatch(cell)) else cell


def _find_header(opening: list[Row], columns: Columns) -> tuple[int, int, list[str]]:
    """Give the index of the first entry's row, and the header's line and cells."""
    scores = [header_score(cells[:MOST_COLUMNS], columns) for _, cells in opening]
    widths = [_width(cells) for _, cells in opening]
    at = scores.index(max(scores))
    line, cells = opening[at]
    if scores[at] > 1:
        return at + 1, line, cells
    # One well-known word may be an entry, such as "Phone", unless its row is set apart.
    if scores[at] and not any(cell.strip().isdecimal() for cell in cells):
        if at == 0 or line > opening[at - 1][0] + 1 or widths[at] > max(widths[:at]):
            return at + 1, line, cells
        if max(widths) == 1 and not columns.say and heading(cells[0]) in NAMES:
            name = cells[0].strip()[:30]
            raise LineError(line, f"give --say {name!r} if this is the header, or --say 1 if not")
    return 0, 0, [""] * max(widths)


def _width(cells: list[str]) -> int:
    return next((at + 1 for at in reversed(range(len(cells))) if cells[at].strip()), 0)


def _place(line: int, at: int) -> str:
    from openpyxl.utils import get_column_letter  # slow to import, unless a workbook is open

    return f"{get_column_letter(at + 1)}{line}"


def _unsaved(line: int, at: int) -> LineError:
    return LineError(
        line,
        f"the formula in {_place(line, at)} has no saved result: "
        "recalculate and save the workbook in a spreadsheet program",
    )
