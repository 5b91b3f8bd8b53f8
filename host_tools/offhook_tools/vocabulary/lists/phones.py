"""Telephone numbers as directories hold them: which of a contact's to dial, and its clean form."""

import re
import unicodedata
from collections.abc import Iterable

from offhook_tools.errors import OffhookError

MOST_DIGITS = 15  # of one number, by ITU-T E.164

# Words in a number's label, from the last resort to the first choice. "" fits any label.
_KINDS = ("home", "other", "companymain", "mobile|cell|iphone", "", "work|business|office|direct")
_NO_VOICE = re.compile("fax|pager")
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2066-\u2069]")  # phones wrap numbers in these
_MARK = re.compile(r"^('|tel:|(x|ext|extn|extension)[.:# -]*(?=\d))", re.IGNORECASE)
_QUANTITY = re.compile(r"([1-9]\d{0,2}[,. ]\d{3}|\d+)(\.00?)?")
_MANGLED = re.compile(r"\d(\.\d+)?e[+-]?\d+|nan|inf(inity)?", re.IGNORECASE)
_LISTED = re.compile(r"\d\)?\s*(\n|[;&|]|, |\b(or|and)\b)\s*[x+(]*\d", re.IGNORECASE)
_PAIR = re.compile(r"(\d{3,})(\s*[/,+]\s*|[ -]+)x?(\d{3,})([ /,+-].*)?")
_FIRST_NUMBER = re.compile(r"[\d ()+./-]*")


def best_number[T](labelled: Iterable[tuple[str, T]]) -> T | None:
    """Work before mobile, and mobile before home; never a fax. The first wins among equals."""
    voices = [
        (label.lower(), one) for label, one in labelled if not _NO_VOICE.search(label.lower())
    ]
    return max(voices, key=lambda pair: _rank(pair[0]))[1] if voices else None


def dialled(typed: str, is_extension: bool) -> str:
    """Drop the mark from `x4417`, and undo what spreadsheets do to what seems a quantity."""
    number = typed[:1000].partition(":::")[0]  # Google joins a label's numbers so
    number = _MARK.sub("", _INVISIBLE.sub("", unicodedata.normalize("NFKC", number)).strip())
    number = number.replace(";ext=", "x")
    if _MANGLED.fullmatch(number):
        raise OffhookError(f"{number[:30]} cannot be dialled: export the column as text")
    if quantity := _QUANTITY.fullmatch(number):
        return re.sub(r"\D", "", quantity[1])
    if _holds_several(number, is_extension):
        raise OffhookError("it holds more than one number: keep one, or give each a row")
    return "" if number.lower() in ("n/a", "-") else number


def _rank(label: str) -> int:
    found = [at for at, kind in enumerate(_KINDS) if kind and re.search(kind, label)]
    return found[0] if found else _KINDS.index("")


def _holds_several(number: str, is_extension: bool) -> bool:
    pair = _PAIR.fullmatch(number)
    if pair and len(pair[1]) == len(pair[3]):
        is_grouped = not pair[2].strip(" -")  # as in 412-555-0100, or a Danish 4101 4102
        if not is_grouped or (is_extension and len(pair[4] or "") in (0, len(pair[1]) + 1)):
            return True
    opening = _FIRST_NUMBER.match(number)
    digits = sum(map(str.isdigit, opening[0])) if opening else 0
    return "\n" in number or digits > MOST_DIGITS or _LISTED.search(number) is not None
