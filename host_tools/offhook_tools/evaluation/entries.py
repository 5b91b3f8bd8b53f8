"""The entries of a compiled list, and which of them a clip's text names."""

import math
from collections import defaultdict
from collections.abc import Iterable

from offhook import tree
from offhook.blob import Blob
from offhook.model import COST_PER_NAT
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.judge import folded, means
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.lexicon.lexicon import SpokenForm
from offhook_tools.manifest import Clip
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list

NODES_IN_A_NAME = 1024  # a node's name is its piece's number times this, plus its place


def unpack_list(vocabulary: Vocabulary) -> list[Entry]:
    """Read the tree back, so that a compiled file and its overrides are judged as they are."""
    blob, words = vocabulary.blob, vocabulary.blob.data.cast("I")
    forms: dict[int, list[SpokenForm]] = defaultdict(list)

    def read(node: int) -> int:
        return words[blob.pieces[node // NODES_IN_A_NAME] // 4 + node % NODES_IN_A_NAME]

    node = vocabulary.layout[tree.ROOT]
    branches: list[tuple[int, SpokenForm]] = [(read(node) >> tree.LINK_SHIFT, (b"",))]
    while True:
        node += 1
        if node % NODES_IN_A_NAME == tree.NODES_PER_PIECE:
            node += NODES_IN_A_NAME - tree.NODES_PER_PIECE
        while branches and node >= branches[-1][0]:
            branches.pop()
        if not branches:
            break
        word, (*done, last) = read(node), branches[-1][1]
        form = (*done, last + bytes([word & tree.PHONEME_MASK]))
        if word & tree.LEAF:
            forms[word >> tree.LINK_SHIFT].append(form)
        else:
            branches.append(
                (word >> tree.LINK_SHIFT, (*form, b"") if word & tree.WORD_END else form)
            )
    entries = []
    for address in sorted(forms):
        cost, text, value = tree.read_entry(blob, address)
        entries.append(Entry(text, tuple(forms[address]), value, math.exp(-cost / COST_PER_NAT)))
    return entries


def sounds_of(entries: Iterable[Entry]) -> set[bytes]:
    return {b"".join(form) for entry in entries for form in entry.forms}


class Entries:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.all = unpack_list(vocabulary)
        self._by_text: dict[str, list[Entry]] = defaultdict(list)
        self._by_words: dict[str, list[Entry]] = defaultdict(list)
        self._by_value: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.all:
            self._by_value[folded(entry.value)].append(entry)
            self._by_text[entry.text].append(entry)
            self._by_words[plain(entry.text)].append(entry)

    def named(self, text: str) -> list[Entry]:
        """Those spelt as `text`; failing that, those that differ only in case and punctuation."""
        return self._by_text.get(text) or self._by_words.get(plain(text)) or []

    def meant(self, clip: Clip) -> list[Entry]:
        """The entries that would be right answers to it."""
        valued = self._by_value.get(folded(clip.value)) if clip.value else None
        return valued or [one for one in self.named(clip.text) if means(clip, one.text, one.value)]

    def sounds(self, text: str) -> set[bytes]:
        return sounds_of(self.named(text))

    def without(self, texts: Iterable[str], model: ModelFolder) -> Vocabulary | None:
        """The list less these entries and any that sound the same; None if that leaves nothing."""
        gone = set().union(*map(self.sounds, texts))
        kept = [entry for entry in self.all if gone.isdisjoint(map(b"".join, entry.forms))]
        return Vocabulary(Blob(pack_list(kept, model.inventory)), model.firmware) if kept else None
