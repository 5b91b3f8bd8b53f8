"""vCards of versions 2.1 to 4, as phones and address books export them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import vobject

from offhook_tools.vocabulary.lists.columns import Columns, Row
from offhook_tools.vocabulary.lists.phones import best_number
from offhook_tools.vocabulary.lists.record import LineError, Record
from offhook_tools.vocabulary.lists.table import read_contacts

_NAME_PARTS = {
    "First name": "given",
    "Last name": "family",
    "Middle name": "additional",
    "Title": "prefix",
    "Suffix": "suffix",
}
_HEADER = ["Full name", *_NAME_PARTS, "Nickname", "Company", "Department", "Phone"]
_STRAY_BLANKS = re.compile(r"(?<![ \t])[ \t]++(?=\n(?![ \t]+\S))")  # not those before a fold


def read_vcards(lines: list[str], columns: Columns, remarks: list[str]) -> Iterator[Record]:
    return read_contacts(_HEADER, _rows(lines), columns, remarks)


def _rows(lines: list[str]) -> Iterator[Row]:
    """Each card is parsed by itself, so that entries and errors have their lines."""
    starts = [at for at, line in enumerate(lines) if line.strip("\ufeff ").upper() == "BEGIN:VCARD"]
    for start, stop in pairwise([*starts, len(lines)]):
        text = _STRAY_BLANKS.sub("", "\n".join(["BEGIN:VCARD", *lines[start + 1 : stop], ""]))
        try:
            cells = _cells(vobject.readOne(text, allowQP=True))
        except Exception as error:  # vobject lets those of codecs and base64 through
            raise LineError(start + 1, "this vCard is damaged or cut short") from error
        yield start + 1, cells


def _cells(card: Any) -> list[str]:
    name = card.getChildValue("n")
    parts = [_text(getattr(name, part, "")) for part in _NAME_PARTS.values()]
    nicknames = ";".join(one.value.replace(",", ";") for one in card.contents.get("nickname", ()))
    company, department, *_ = [*map(_text, card.getChildValue("org", ())), "", ""]
    numbers = [(_label(card, one), one.value) for one in card.contents.get("tel", ()) if one.value]
    preferred_first = sorted(numbers, key=lambda number: "pref" not in number[0].lower())
    number = best_number(preferred_first) or ""
    return [card.getChildValue("fn", ""), *parts, nicknames, company, department, number]


def _label(card: Any, number: Any) -> str:
    """Apple and Google keep a custom label on another line of the number's group."""
    labels = card.contents.get("x-ablabel", ())
    custom = [one.value for one in labels if number.group and one.group == number.group]
    kinds = number.params.get("TYPE", []) + number.singletonparams
    return " ".join([*custom, *kinds, *(["pref"] if "PREF" in number.params else [])])


def _text(part: str | list[str]) -> str:
    return part if isinstance(part, str) else " ".join(part)
