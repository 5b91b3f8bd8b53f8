"""The rows of an xlsx workbook, with each cell as it is shown."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any

import openpyxl

from offhook_tools.vocabulary.lists.columns import Columns, Row, header_score
from offhook_tools.vocabulary.lists.record import MOST_LINES, LineError
from offhook_tools.vocabulary.lists.table import (
    HEADER_ROWS,
    MOST_COLUMNS,
    UNSAVED,
    DateCell,
    filled,
)

MOST_UNPACKED_BYTES = 1 << 30
MOST_FILLED_BYTES = 256 << 20  # less the empty rows

_PIECE_BYTES = 1 << 22


def _xml(pattern: str) -> re.Pattern[bytes]:
    """Some programs write each tag with a prefix: `<x:row>`."""
    return re.compile(re.sub(r"(?<!\?P)(</?)(?=\w)", r"\1(?:\\w+:)?", pattern).encode())


_EMPTY_ROWS = _xml(
    r"(?:<row [^<>]*+(?:(?<=/)>|>\s*+(?:<c [^<>]*+(?:(?<=/)>|></c>)\s*+)*+</row>)\s*+)++"
)
_FORMULA = _xml(
    r"<(?P<tag>(?P<prefix>\w+:)?c)(?P<about>(?: [^<>]*+)?)>\s*<f\b[^<>]*+(?:(?<=/)>|>[^<]*+</f>)"
    r"\s*(?:<v ?/>|<v>(?P<zero>0)?</v>)?\s*</c>"
)


def workbook_rows(content: bytes, columns: Columns) -> Iterator[Row]:
    with _naming_damage():
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl lacks
            book = openpyxl.load_workbook(_prepared(content), read_only=True, data_only=True)
        yield from _chosen_rows(book.worksheets, columns)


def _prepared(content: bytes) -> IO[bytes]:
    """A copy for openpyxl, which is slow on empty rows and reads an unsaved formula as nothing."""
    source = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in source.infolist()) > MOST_UNPACKED_BYTES:
        raise LineError(0, f"unpacked, it passes the limit of {MOST_UNPACKED_BYTES >> 20:,} MB")
    # Libraries that cannot calculate ask for this, and some save 0 as every result.
    awaits_calculation = "xl/workbook.xml" in source.namelist() and (
        b'fullCalcOnLoad="1"' in source.read("xl/workbook.xml")
    )

    def mark_unsaved(cell: re.Match[bytes]) -> bytes:
        if not awaits_calculation and (cell["zero"] or b't="str"' in cell["about"]):
            return cell[0]  # a result of 0, or of ""
        about = re.sub(rb' t="\w*"', b"", cell["about"])
        value = (cell["prefix"] or b"") + b"v"
        fields = (cell["tag"], about, value, UNSAVED.encode(), value, cell["tag"])
        return b'<%b%b t="e"><%b>%b</%b></%b>' % fields

    with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            with source.open(name) as old, archive.open(name, "w") as new:
                for piece in _pieces(old):
                    if "worksheets/" in name:
                        piece = _FORMULA.sub(mark_unsaved, _EMPTY_ROWS.sub(b"", piece))
                    new.write(piece)
                    if copy.tell() > MOST_FILLED_BYTES:
                        raise LineError(0, f"it holds more than {MOST_FILLED_BYTES >> 20} MB")
    return copy


def _pieces(part: IO[bytes]) -> Iterator[bytes]:
    """Each ends with a row, where there is one, so that no cell is split."""
    rest = b""
    while piece := part.read(_PIECE_BYTES):
        rows, end, rest = (rest + piece).rpartition(b"row>")
        if not end:
            rows, rest = rest, b""
        yield rows + end
    yield rest


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except LineError:
        raise
    except Exception as error:  # from zip, zlib, XML and openpyxl, with no common base
        cause = " ".join(str(error).split())[:100]
        raise LineError(0, f"damaged, or not an xlsx workbook: {cause}") from error


def _chosen_rows(sheets: list[Any], columns: Columns) -> Iterator[Row]:
    if columns.sheet is not None:
        wanted = [sheet for sheet in sheets if sheet.title.lower() == columns.sheet.lower()]
    else:
        wanted = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    rows = {sheet: filled(_rows(sheet)) for sheet in wanted}
    openings = {sheet: list(islice(rows[sheet], HEADER_ROWS)) for sheet in wanted}
    used = [sheet for sheet in wanted if openings[sheet]] or wanted[:1]
    found = [
        sheet for sheet in used if any(header_score(cells, columns) for _, cells in openings[sheet])
    ] or used
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in found or sheets)
        raise LineError(0, f"choose a sheet with `offhook compile --sheet`: {titles}")
    return chain(openings[found[0]], rows[found[0]])


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a size that leaves rows out
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > MOST_LINES:
            raise LineError(0, f"damaged: it has more than {MOST_LINES:,} rows")
        if cells:
            yield number, list(map(_shown, cells[:MOST_COLUMNS]))


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return DateCell(value)
    if type(value) in (int, float) and float(value).is_integer():
        # A format such as 0000 or 000-0000 shows the zeros that the number has lost.
        zeros = cell.number_format.count("0") if set(cell.number_format) <= set("0-\\ ()") else 0
        return str(int(value)).zfill(zeros)
    return "" if value is None else str(value)
