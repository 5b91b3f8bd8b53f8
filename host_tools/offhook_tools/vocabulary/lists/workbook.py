"""The rows of an xlsx workbook, with each cell as it is shown."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL

from offhook_tools.vocabulary.lists.columns import Columns, header_score
from offhook_tools.vocabulary.lists.record import MOST_LINES, LineError
from offhook_tools.vocabulary.lists.table import (
    HEADER_ROWS,
    MOST_COLUMNS,
    DateCell,
    Row,
    UnsavedCell,
    filled,
)

MOST_UNPACKED_BYTES = 256 << 20


def workbook_rows(content: bytes, columns: Columns) -> Iterator[Row]:
    with _naming_damage():
        book = _Book(content)
        yield from book.rows(_choose_sheet(book, columns))


class _Book:
    """openpyxl gives either results or formulas, so a doubtful cell takes a second reading."""

    def __init__(self, content: bytes) -> None:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise LineError(0, f"unpacked, it passes the limit of {MOST_UNPACKED_BYTES >> 20} MB")
        self._content = content
        self.sheets: list[Any] = self._load(data_only=True).worksheets
        # Libraries that cannot calculate ask for this, and some save 0 as every result.
        self._awaits_calculation = "xl/workbook.xml" in archive.namelist() and (
            b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        )

    def rows(self, sheet: Any) -> Iterator[Row]:
        typed_rows = self._typed_rows(sheet.title)
        for number, cells in _numbered(sheet):
            shown = list(map(_shown, cells))
            if doubtful := [at for at, cell in enumerate(cells) if self._may_be_unsaved(cell)]:
                typed = next(row for reached, row in typed_rows if reached == number)
                for at in doubtful:
                    if typed[at].data_type == "f":
                        shown[at] = UnsavedCell(typed[at].coordinate)
            yield number, shown

    def _may_be_unsaved(self, cell: Any) -> bool:
        if cell is EMPTY_CELL:
            return False
        if self._awaits_calculation:
            return cell.value in (None, 0)
        return cell.value is None and cell.data_type != "str"  # which is a result of ""

    def _typed_rows(self, title: str) -> Iterator[tuple[int, Any]]:
        yield from _numbered(self._formulas[title])

    @cached_property
    def _formulas(self) -> Any:
        return self._load(data_only=False)

    def _load(self, data_only: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl lacks
            file = io.BytesIO(self._content)
            return openpyxl.load_workbook(file, read_only=True, data_only=data_only)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except LineError:
        raise
    except Exception as error:  # from zip, zlib, XML and openpyxl, with no common base
        cause = " ".join(str(error).split())[:100]
        raise LineError(0, f"damaged, or not an xlsx workbook: {cause}") from error


def _choose_sheet(book: _Book, columns: Columns) -> Any:
    sheets = book.sheets
    if columns.sheet is not None:
        found = [sheet for sheet in sheets if sheet.title.lower() == columns.sheet.lower()]
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        openings = {sheet: list(islice(filled(book.rows(sheet)), HEADER_ROWS)) for sheet in visible}
        used = [sheet for sheet in visible if openings[sheet]] or visible[:1]
        found = [
            sheet
            for sheet in used
            if any(header_score(cells, columns) for _, cells in openings[sheet])
        ] or used
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in found or sheets)
        raise LineError(0, f"choose a sheet with `offhook compile --sheet`: {titles}")
    return found[0]


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state a size that leaves rows out
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > MOST_LINES:
            raise LineError(0, f"damaged: it has more than {MOST_LINES:,} rows")
        yield number, cells[:MOST_COLUMNS]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return DateCell(value)
    if type(value) in (int, float) and float(value).is_integer():
        # A format such as 0000 or 000-0000 shows the zeros that the number has lost.
        zeros = cell.number_format.count("0") if set(cell.number_format) <= set("0-\\ ()") else 0
        return str(int(value)).zfill(zeros)
    return "" if value is None else str(value)
