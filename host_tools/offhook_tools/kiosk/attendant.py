"""What the attendant needs besides its directory; it is `offhook/attendant/`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from offhook.attendant.extensions import EXTENSIONS
from offhook.blob import Blob
from offhook.call.numbers import MOST_EXTENSION_FIGURES, is_number
from offhook.tree import OPERATOR
from offhook.vocabulary import Vocabulary
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.prompts import add_index
from offhook_tools.model.container import ContainerWriter
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.loading import pack_entries
from offhook_tools.voice import Sayer

APPLICATION = EXAMPLES / "kiosk" / "directory.py"
USUAL_OPERATOR = "0"


def has_numbers(entries: Iterable[Entry]) -> bool:
    return any(is_number(entry.value) for entry in entries)


def operator_of(given: object, entries: Sequence[Entry], sayer: Sayer) -> str:
    """The kiosk file's number, where "" is no operator; or else the directory's own."""
    if given is not None:
        if given != "" and not (isinstance(given, str | int) and is_number(str(given))):
            raise OffhookError(f"options.operator must be a number to dial, not {given!r}")
        return str(given)
    numbers = {one.text.lower(): one.value for one in entries if is_number(one.value)}
    listed = (numbers[name] for name in sayer.talk.get("operators", ()) if name in numbers)
    return next(listed, USUAL_OPERATOR)


def pack_extensions(entries: Iterable[Entry]) -> bytes:
    endings: dict[str, set[int]] = defaultdict(set, {"": set()})
    for entry in entries:
        figures = "".join(filter(str.isdigit, entry.value))
        if is_number(entry.value) and 2 <= len(figures) <= MOST_EXTENSION_FIGURES:
            endings[figures[:-2]].add(int(figures[-2:]))
    writer = ContainerWriter(EXTENSIONS)
    places = {
        start: (writer.add(bytes(sorted(each)), 1), len(each)) for start, each in endings.items()
    }
    add_index(writer, places)
    return writer.finish()


def with_spelling(packed: bytes, entries: list[Entry], sayer: Sayer) -> bytes:
    """A list that is not of people is packed without its letters, which the attendant needs."""
    vocabulary = Vocabulary(Blob(packed), sayer.lexicon.model.firmware)
    if vocabulary.can_spell:
        return packed
    has_fillers = vocabulary.layout[OPERATOR] != 0
    return pack_entries("the directory", entries, sayer.lexicon, has_fillers, spelled=True)


def pack_replies(sayer: Sayer) -> bytes:
    """Yes and no are a list, so that the attendant never needs the grammar search's memory."""
    lexicon = sayer.lexicon
    entries = [
        Entry(value, tuple(form for way in ways for form in lexicon.forms(way)), value)
        for value, ways in sayer.talk["replies"].items()
    ]
    return pack_entries("the replies", entries, lexicon)
