"""Asterisk's voicemail.conf: `4101 => PIN,Maria Garcia,email,pager,options`.

The PIN is dropped as each line is split, and no message quotes a line.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from offhook_tools.vocabulary.lists.columns import Columns, Row
from offhook_tools.vocabulary.lists.record import LineError, Record, remark_on
from offhook_tools.vocabulary.lists.table import read_contacts

_HEADER = ["Name", "Extension", "Alias"]
_SETTINGS = ("general", "zonemessages")
_TRUE = ("yes", "true", "y", "t", "1", "on")
_MAILBOX = re.compile(r"\s*\d+\s*=>?\s*-?[\d*#]*\s*,")
_COMMENT = re.compile(r"(?<!\\);(--(?!-).*?(--;|\Z)|[^\n]*)", re.DOTALL)
_SECTION = re.compile(r"\[([^]]*)\]")
_SETTING = re.compile(r"([^=]*)=>?(.*)")


def is_voicemail(path: Path, lines: list[str]) -> bool:
    return path.name.lower() == "voicemail.conf" or any(map(_MAILBOX.match, lines))


def read_voicemail(lines: list[str], columns: Columns, remarks: list[str]) -> Iterator[Record]:
    return read_contacts(_HEADER, _mailboxes(lines, remarks), columns, remarks)


def _mailboxes(lines: list[str], remarks: list[str]) -> Iterator[Row]:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), "\n".join(lines))
    section, hidden, nameless, hides_all = "", [], [], False
    for number, line in enumerate(map(str.strip, text.replace("\\;", ";").split("\n")), 1):
        if found := _SECTION.match(line):
            section = found[1].lower()
        elif line.startswith(("#include", "#tryinclude", "#exec")) and section not in _SETTINGS:
            raise LineError(number, "other files are not followed: join them into one")
        elif found := _SETTING.match(line):
            key, fields = found[1].strip(), [one.strip() for one in found[2].split(",", 4)]
            if section == "general" and key == "hidefromdir":
                hides_all = fields[0].lower() in _TRUE
            if section in _SETTINGS or len(fields) < 2:
                continue
            options = dict(one.partition("=")[::2] for one in "".join(fields[4:]).split("|"))
            if options.get("hidefromdir", "yes" if hides_all else "no").lower() in _TRUE:
                hidden.append(number)
            elif not fields[1]:
                nameless.append(number)
            else:
                yield number, [fields[1], key, options.get("alias", "")]
    remark_on(remarks, "Left out, having no name", nameless)
    remark_on(remarks, "Left out, as hidefromdir asks", hidden)
