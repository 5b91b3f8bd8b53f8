"""The rows of a CSV file, whichever of the usual separators it has."""

import csv
from collections.abc import Iterator
from itertools import islice

from offhook_tools.vocabulary.lists.columns import Columns, Row, header_score
from offhook_tools.vocabulary.lists.record import LineError
from offhook_tools.vocabulary.lists.table import HEADER_ROWS

SEPARATORS = "\t;|,"  # those that a name is least likely to hold come first


def split_rows(lines: list[str], columns: Columns) -> Iterator[Row]:
    opening = [line[:20_000] for line in islice(filter(str.strip, lines), HEADER_ROWS)]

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
