"""Dial by name: the entries whose letters lie on the keys that were pressed."""

from micropython import const

from offhook.choices import Choices
from offhook.directory import ADDRESS_MASK, FIRST, UNKEYED, Person, item, link, size
from offhook.entries import is_allowed, read_hypothesis
from offhook.list_search import MOST_NAMESAKES
from offhook.result import NO_MATCH, Result, Settings, understood
from offhook.tree import LEAF, PHONEME_MASK, SPELT, entry_of, next_node, read_entry, word_at
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LEAST_KEYS = const(2)  # an entry's spellings differ within this many, so none is found twice
_DEFAULTS = Settings()


def by_keys(vocabulary: Vocabulary, keys: str, settings: Settings = _DEFAULTS) -> Result:
    """Look up the start of an entry, or of a surname, which may run on into the first name.

    Of the settings it takes `among` and `refused`. Many names share keys, so it is never sure.
    """
    if not vocabulary.can_spell:
        raise ValueError("the list was not compiled for spelling")
    read = Person if vocabulary.has_people else read_hypothesis

    def entries() -> "Iterator[int]":
        for entry in _entries(vocabulary, keys) if len(keys) >= LEAST_KEYS else ():
            if is_allowed(vocabulary, settings, entry):
                yield entry

    found = Choices(entries, lambda entry: read(vocabulary, entry, b"", 0)).first(MOST_NAMESAKES)
    for one in found:
        one.confidence = 1000
    return understood(found, False) if found else Result(NO_MATCH, [])


def _entries(vocabulary: Vocabulary, keys: str) -> "Iterator[int]":
    blob = vocabulary.blob
    data, pieces = blob.data, blob.pieces
    for target, letters in _leaves(vocabulary, keys):
        rest = keys[letters:]
        if not vocabulary.has_people:
            if not rest:
                yield target
            continue
        for index in range(size(data, pieces, target)):
            found = item(data, pieces, target, index)
            first = link(data, pieces, found & ADDRESS_MASK, FIRST)
            # A first name's value is its keys.
            if not found & UNKEYED and (
                not rest or (first and read_entry(blob, first)[2].startswith(rest))
            ):
                yield found & ADDRESS_MASK


def _leaves(vocabulary: Vocabulary, keys: str) -> "Iterator[tuple[int, int]]":
    """What each spelling links to, and its length, if it agrees with the keys as far as both go."""
    data, pieces = vocabulary.blob.data, vocabulary.blob.pieces
    key_of = vocabulary.blob.table("keypad")
    node = vocabulary.layout[SPELT]
    ends = [entry_of(data, pieces, node)]  # of the open branches
    node = next_node(node)
    while node < ends[0]:
        while node >= ends[-1]:
            ends.pop()
        word, depth = word_at(data, pieces, node), len(ends)
        agrees = depth > len(keys) or key_of[word & PHONEME_MASK] == ord(keys[depth - 1])
        if word & LEAF:
            if agrees:
                yield entry_of(data, pieces, node), depth
        elif agrees:
            ends.append(entry_of(data, pieces, node))
        else:
            node = entry_of(data, pieces, node)
            continue
        node = next_node(node)
