"""Text lists: an entry a line, as in `Robert Smith | value=4417 | alias=Bob Smith`."""

import re
from collections.abc import Iterator

from offhook_tools.vocabulary.lists.record import LineError, Record, make_record

FIELDS = ("value", "weight", "alias", "say")
_COMMENT = re.compile(r"#+(\s+[^\s\d]|\s*$)")  # not "#1 Pizza" or "# 5"


def is_entry(line: str) -> bool:
    line = line.replace("\ufeff", "").strip()
    return line != "" and not _COMMENT.match(line)


def read_text_list(lines: list[str], remarks: list[str]) -> Iterator[Record]:
    comments = 0
    for number, line in enumerate(lines, 1):
        if is_entry(line):
            yield _parse(number, line) if "|" in line else make_record(number, line)
        else:
            comments += "#" in line
    if comments:
        remarks.append(f"Comment lines left out: {comments:,}.")


def _parse(number: int, line: str) -> Record:
    text, *fields = line.split("|")
    given: dict[str, list[str]] = {name: [] for name in FIELDS}
    for field in filter(str.strip, fields):
        name, equals, content = field.partition("=")
        if not equals or name.strip().lower() not in given:
            raise LineError(
                number, f"after | comes value=, weight=, alias= or say=, not {field.strip()[:30]!r}"
            )
        given[name.strip().lower()].append(content)
    values, weights, aliases, pronunciations = given.values()
    if len(values) > 1 or len(weights) > 1:
        raise LineError(number, "an entry has one value and one weight; give it a second line")
    return make_record(number, text, "".join(values), "".join(weights), aliases, pronunciations)
