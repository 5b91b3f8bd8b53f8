"""Lists kept as tables: separated values here, and rows from a workbook."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from offhook_tools.vocabulary.lists.columns import (
    EXTENSION,
    NAMES,
    PHONE,
    Columns,
    header_score,
    heading,
    lay_out,
)
from offhook_tools.vocabulary.lists.record import LineError, Record, make_record
from offhook_tools.vocabulary.lists.text_list import is_entry

Row = tuple[int, list[str]]  # a line number, and cells

SEPARATORS = "\t;|,"  # those that a name is least likely to hold come first
HEADER_ROWS = 30  # the header is among this many rows that are not empty
MOST_COLUMNS = 256
TOTALS = ("total", "totals", "grandtotal")

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|[A-Z/0]+!|#+)")
_FORCED_TEXT = re.compile(r'="(.*)"')  # how exports keep a spreadsheet from dropping zeros
_EXTENSION_MARK = re.compile(r"^(x|ext|extn|extension)[.:# -]*(?=\d)", re.IGNORECASE)
_QUANTITY = re.compile(r"([1-9]\d{0,2}[,. ]\d{3}|\d+)(\.00?)?")
_TABULAR = re.compile(r"\S *\t.*\S|\D[,;] ?\d+$")
_MANGLED_NUMBER = re.compile(r"\d(\.\d+)?e[+-]?\d+|nan|inf(inity)?", re.IGNORECASE)


class DateCell(str):
    """What a spreadsheet has made a date of, perhaps from `3-14`."""


class UnsavedCell(str):
    """The place, such as `B2`, of a formula whose result the workbook does not hold."""


def looks_like_table(lines: list[str]) -> bool:
    """Whether a text file opens with headings, or most lines have a tab or end like `,4417`."""
    opening = [line.strip()[:1000] for line in islice(filter(is_entry, lines), HEADER_ROWS)]
    if 2 * sum(bool(_TABULAR.search(one)) and "|" not in one for one in opening) > len(opening):
        return True
    cells = re.split(f"[{SEPARATORS}]", opening[0]) if opening else []
    return header_score(cells, Columns()) > 1 and not NAMES.isdisjoint(map(heading, cells))


def split_rows(lines: list[str], columns: Columns) -> Iterator[Row]:
    opening = [line[:10_000] for line in islice(filter(str.strip, lines), HEADER_ROWS)]

    def fit(separator: str) -> tuple[int, int]:
        rows = [
            next(csv.reader([one], delimiter=separator, skipinitialspace=True)) for one in opening
        ]
        score, width = max(((header_score(row, columns), len(row)) for row in rows), default=(0, 0))
        return score, width if score else sum(len(row) > 1 for row in rows)

    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(
        ended, delimiter=max(SEPARATORS, key=fit), skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace("\t", "tab")
        raise LineError(
            line, f"a quotation mark is unmatched, or a cell too long: {cause}"
        ) from None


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
    start, header_line, header = _find_header(opening, columns)
    if _width(header) > MOST_COLUMNS:
        raise LineError(header_line, f"the limit is {MOST_COLUMNS} columns")
    _refuse_unsaved(header_line, *header)
    layout = lay_out(header_line, header[:MOST_COLUMNS], columns)
    remarks.append(layout.describe(header_line, header))
    is_dialled = any(_heads_numbers(header[at]) for at in layout.value)
    line, cells = 0, header
    for line, cells in chain(opening[start:], rows):
        if cells == header:  # it is repeated on each page
            continue
        if (
            not is_grid
            and len(cells) > len(header)
            and any(map(str.strip, cells[_width(header) :]))
        ):
            raise LineError(
                line, "more cells than the header has; put a name that holds a comma in quotes"
            )
        say, value, weight, aliases, nicknames, pronunciations = (
            [_cell(line, cells[at]) if at < len(cells) else "" for at in part] for part in layout
        )
        if all(isinstance(cell, UnsavedCell) for cell in cells if cell.strip()):
            continue  # formulas that are not used, filled down past the entries
        yield make_record(
            line,
            " ".join(say),
            _dialled(line, value[0]) if is_dialled else "".join(value),
            "".join(weight),
            _several(aliases) + [" ".join([one, *say[1:]]) for one in _several(nicknames)],
            _several(pronunciations),
        )
    if len(header) > 1 and heading(next(filter(str.strip, cells), "")) in TOTALS:
        raise LineError(line, "this looks like a row of totals: delete it, or move it up if not")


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


def _heads_numbers(cell: str) -> bool:
    """Such as "Phone number", or by its last word, "Office ext."."""
    return heading(cell) in PHONE + EXTENSION or heading(cell.strip().split(" ")[-1]) in EXTENSION


def _refuse_unsaved(line: int, *cells: str) -> None:
    for cell in cells:
        if isinstance(cell, UnsavedCell):
            raise LineError(
                line,
                f"the formula in {cell} has no saved result: "
                "recalculate and save the workbook in a spreadsheet program",
            )


def _cell(line: int, cell: str) -> str:
    _refuse_unsaved(line, cell)
    if isinstance(cell, DateCell):
        raise LineError(line, f"the spreadsheet has made a date, {cell}: format the cell as text")
    cell = cell.strip()
    if _SPREADSHEET_ERROR.fullmatch(cell):
        raise LineError(line, f"{cell[:30]} is a spreadsheet's error")
    return forced[1] if (forced := _FORCED_TEXT.fullmatch(cell)) else cell


def _dialled(line: int, number: str) -> str:
    """Drop the mark from `x4417`, and undo what spreadsheets do to what seems a quantity."""
    number = _EXTENSION_MARK.sub("", unicodedata.normalize("NFKC", number[:1000]))
    if _MANGLED_NUMBER.fullmatch(number):
        raise LineError(line, f"{number[:30]} cannot be dialled: export the column as text")
    if quantity := _QUANTITY.fullmatch(number):
        return re.sub(r"\D", "", quantity[1])
    return "" if number.lower() in ("n/a", "-") else number


def _several(cells: list[str]) -> list[str]:
    return [part for cell in cells for part in re.split(r"[;|\n]", cell) if part.strip()]
