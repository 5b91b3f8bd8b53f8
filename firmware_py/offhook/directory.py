"""A compiled directory of people, whose names and departments are each stored once.

A leaf of its trees links to a *group*: a word of `count << 8 | cost`, and then that many items in
order of address. A surname's items are people, and a first name's or a department's are names.
A person is four words that link to names, then an entry. People lie in order of first name.
"""

import micropython
from micropython import const

from offhook.result import Hypothesis
from offhook.tree import OPERATOR, read_entry
from offhook.viper import ptr32
from offhook.vocabulary import Vocabulary

ADDRESS_MASK = const(0x7FFFFF)  # of an item
INEXACT = const(0x800000)  # on an item: by a nickname, or by half of a double surname
UNKEYED = const(0x1000000)  # on an item: another of the person's spellings begins on the same keys
WHOLE = const(0x2000000)  # on an item: by all that the person is called, and not by a surname
COURTESY = const(
    128
)  # in a title's number, which is its name's first byte: anybody may be called so
# A person's links, by how many words before the entry they lie.
FIRST = const(4)
SURNAME = const(3)
DEPARTMENT = const(2)
TITLE = const(1)
SLOTS = ("title", TITLE), ("first", FIRST), ("surname", SURNAME), ("department", DEPARTMENT)
RANK_BITS = const(5)
NO_RANK = const((1 << RANK_BITS) - 1)
_ITEMS_PER_PIECE = const(1012)


class Person(Hypothesis):
    """Its names are read only when they are asked for."""

    def __init__(self, vocabulary: Vocabulary, entry: int, phonemes: bytes, cost: int) -> None:
        self._vocabulary, self.entry, self.phonemes, self.cost = vocabulary, entry, phonemes, cost

    @property
    def text(self) -> str:  # type: ignore[override]
        """An entry with no text of its own is written as its first name and surname."""
        text = read_entry(self._vocabulary.blob, self.entry)[1]
        return text or self._name(FIRST) + " " + self._name(SURNAME)

    @property
    def value(self) -> str:  # type: ignore[override]
        return read_entry(self._vocabulary.blob, self.entry)[2]

    @property
    def slots(self) -> "dict[str, str]":  # type: ignore[override]
        if self.entry == self._vocabulary.layout[OPERATOR]:
            return {"command": "operator"}
        return {slot: name for slot, field in SLOTS if (name := self._name(field))}

    def _name(self, field: int) -> str:
        blob = self._vocabulary.blob
        name = link(blob.data, blob.pieces, self.entry, field)
        return read_entry(blob, name)[1] if name else ""


@micropython.viper
def link(data: ptr32, pieces: ptr32, entry: int, field: int) -> int:
    return data[((pieces[entry >> 12] + (entry & 4095)) >> 2) - field]


@micropython.viper
def size(data: ptr32, pieces: ptr32, group: int) -> int:
    return data[(pieces[group >> 12] + (group & 4095)) >> 2] >> 8


@micropython.viper
def item(data: ptr32, pieces: ptr32, group: int, index: int) -> int:
    piece = group >> 12
    index += ((group & 4095) >> 2) + 1
    while index >= _ITEMS_PER_PIECE:
        index -= _ITEMS_PER_PIECE
        piece += 1
    return data[(pieces[piece] >> 2) + index]


@micropython.viper
def bisect(data: object, pieces: object, group: int, address: int, field: int) -> int:
    """The index of the first item that is at `address` or later; with a `field`, whose link is."""
    low = 0
    high = int(size(data, pieces, group))
    while low < high:
        middle = (low + high) >> 1
        found = int(item(data, pieces, group, middle)) & ADDRESS_MASK
        if field:
            found = int(link(data, pieces, found, field))
        if found < address:
            low = middle + 1
        else:
            high = middle
    return low


@micropython.viper
def find(data: object, pieces: object, group: int, address: int) -> int:
    """The group's item for this address, or 0."""
    index = int(bisect(data, pieces, group, address, 0))
    if index == int(size(data, pieces, group)):
        return 0
    found = int(item(data, pieces, group, index))
    return found if found & ADDRESS_MASK == address else 0


@micropython.viper
def fit(data: object, pieces: object, entry: int, firsts: int, surnames: int) -> int:
    """0 unless a person is in both groups (0 holds all). INEXACT is set if either is so."""
    first = surname = 1
    if firsts:
        first = int(find(data, pieces, firsts, link(data, pieces, entry, FIRST)))
    if surnames and first:
        surname = int(find(data, pieces, surnames, entry))
    return first | surname if first and surname else 0


@micropython.viper
def borne(data: ptr32, pieces: ptr32, group: int, firsts: ptr32, count: int) -> int:
    """The two best ranks of first names that a group's people bear: `second << 8 | first`.

    `firsts` holds `name << RANK_BITS | rank`, in order. NO_RANK stands for none.
    """
    best = second = NO_RANK
    at = 0
    piece = group >> 12
    slot = (group & 4095) >> 2
    for _ in range(data[(pieces[piece] >> 2) + slot] >> 8):
        slot += 1
        if slot == _ITEMS_PER_PIECE:
            slot = 0
            piece += 1
        entry = data[(pieces[piece] >> 2) + slot] & ADDRESS_MASK
        first = data[((pieces[entry >> 12] + (entry & 4095)) >> 2) - FIRST]
        while at < count and firsts[at] >> RANK_BITS <= first:
            rank = firsts[at] & NO_RANK
            if firsts[at] >> RANK_BITS == first and rank < second and rank != best:
                second = rank if rank > best else best
                best = rank if rank < best else best
            at += 1
        if at == count:
            break
    return second << 8 | best
