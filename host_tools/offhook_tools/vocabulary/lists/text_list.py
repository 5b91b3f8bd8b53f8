"""Text lists: an entry a line, as in `Robert Smith | value=4417 | alias=Bob Smith`."""

import re
from collections.abc import Iterator

from offhook_tools.vocabulary.lists.record import LineError, Person, Record, make_record

FIELDS = ("value", "weight", "alias", "say", "department")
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
            known = "value=, weight=, alias=, say= or department="
            raise LineError(number, f"after | comes {known}, not {field.strip()[:30]!r}")
        given[name.strip().lower()].append(content)
    values, weights, aliases, pronunciations, departments = given.values()
    if max(len(values), len(weights), len(departments)) > 1:
        raise LineError(number, "an entry has one value, weight and department; give it two lines")
    person = Person(department=departments[0]) if departments else None
    value, weight = "".join(values), "".join(weights)
    return make_record(number, text, value, weight, aliases, pronunciations, person)
