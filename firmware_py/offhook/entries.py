"""A plain list's candidates become hypotheses: each is verified, and its namesakes are found."""

from offhook.choices import Choices
from offhook.list_length import LONGEST
from offhook.list_search import MOST_NAMESAKES, RIVAL_MARGIN, ListSearch
from offhook.result import Hypothesis, Settings
from offhook.tree import (
    ECHO,
    LEAF,
    MOST_PHONEMES,
    OPERATOR,
    PHONEME_MASK,
    byte_at,
    entry_of,
    next_node,
    previous_node,
    read_entry,
    spell,
    word_at,
)
from offhook.verification import FORWARDS, HIGHEST_LIMIT, IMPOSSIBLE
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Entries:
    open_cost = IMPOSSIBLE  # only a directory has words before the names' tree
    stranger_cost = IMPOSSIBLE

    def __init__(self, search: ListSearch) -> None:
        self._search = search
        self.rest = search.fillers.after  # the edge that followed the best hypothesis

    def start(self) -> None:
        """It keeps nothing while the caller speaks."""

    def take(self, place: bytearray, leader: int, boundary: int, entry: int) -> int:
        return entry

    def hypotheses(self, least_phonemes: int) -> "list[Hypothesis]":
        search = self._search
        vocabulary, verifier = search.vocabulary, search.verifier
        blob = vocabulary.blob
        found: list[Hypothesis] = []
        for _, _, cost, leaf in self._verify(least_phonemes):
            phonemes = bytes(verifier.phonemes[: verifier.choose(blob, search.root, leaf)])
            if _twin(vocabulary, search.root, leaf, 1):
                alike = _namesakes(vocabulary, search.settings, search.root, leaf, phonemes, cost)
                some = alike.first(1 if found else MOST_NAMESAKES)
            else:
                entry = entry_of(blob.data, blob.pieces, leaf)
                some = [read_hypothesis(vocabulary, entry, phonemes, cost)]
            for one in some:
                if not _has_entry(found, one.entry):
                    found.append(one)
        return found

    def text_of(self, leaf: int) -> str:
        blob = self._search.vocabulary.blob
        return read_entry(blob, entry_of(blob.data, blob.pieces, leaf))[1]

    def _verify(self, least_phonemes: int) -> "list[tuple[int, int, int, int]]":
        """The best sounds: each one's cost with its weight, its rank, its own cost and its leaf."""
        search = self._search
        names, vocabulary, verifier = search.names, search.vocabulary, search.verifier
        blob = vocabulary.blob
        count = names.rank(self.rest, True, LONGEST) or names.offer_nearest()
        kept: list[tuple[int, int, int, int]] = []
        for rank in range(search.shortlist(names.candidates, count, names.spent)):
            leaf = names.leaf(rank)
            while before := _twin(vocabulary, search.root, leaf, -1):
                leaf = before
            if verifier.choose(blob, search.root, leaf) < least_phonemes:
                continue
            is_full = len(kept) == search.wanted
            limit = kept[0][0] + RIVAL_MARGIN if is_full else HIGHEST_LIMIT
            cost = verifier.span(search.fillers.before, self.rest, FORWARDS, limit)
            if cost < (min(limit, kept[-1][0]) if is_full else limit):
                first = _next_allowed(vocabulary, search.settings, search.root, leaf)
                if first and not _has_leaf(kept, leaf):
                    weight = byte_at(blob, entry_of(blob.data, blob.pieces, first))
                    kept.append((cost + weight, rank, cost, leaf))
                    kept.sort()
                    if is_full:
                        kept.pop()
        return kept


def read_hypothesis(vocabulary: Vocabulary, entry: int, phonemes: bytes, cost: int) -> Hypothesis:
    """Its cost gains that of its weight."""
    weight, text, value = read_entry(vocabulary.blob, entry)
    hypothesis = Hypothesis(text, value, phonemes, cost + weight)
    hypothesis.entry = entry
    if entry == vocabulary.layout[OPERATOR]:
        hypothesis.slots["command"] = "operator"
    return hypothesis


def is_allowed(vocabulary: Vocabulary, settings: Settings, entry: int) -> bool:
    if entry == vocabulary.layout[OPERATOR]:
        return settings.operator
    among = settings.among
    return entry not in settings.refused and (among is None or entry in among.entries())


def _has_leaf(kept: "list[tuple[int, int, int, int]]", leaf: int) -> bool:
    for one in kept:  # noqa: SIM110 (`any` would allocate)
        if one[-1] == leaf:
            return True
    return False


def _has_entry(hypotheses: "list[Hypothesis]", entry: int) -> bool:
    for one in hypotheses:  # noqa: SIM110
        if one.entry == entry:
            return True
    return False


def _namesakes(
    vocabulary: Vocabulary, settings: Settings, root: int, leaf: int, phonemes: bytes, cost: int
) -> Choices:
    def entries() -> "Iterator[int]":
        blob, entry, twin = vocabulary.blob, 0, leaf
        while twin := _next_allowed(vocabulary, settings, root, twin):
            if entry != (entry := entry_of(blob.data, blob.pieces, twin)):
                yield entry
            twin = _twin(vocabulary, root, twin, 1)

    return Choices(entries, lambda entry: read_hypothesis(vocabulary, entry, phonemes, cost))


def _next_allowed(vocabulary: Vocabulary, settings: Settings, root: int, leaf: int) -> int:
    """This leaf or a later twin, whose entry may be the answer; or 0."""
    data, pieces = vocabulary.blob.data, vocabulary.blob.pieces
    while leaf and not is_allowed(vocabulary, settings, entry_of(data, pieces, leaf)):
        leaf = _twin(vocabulary, root, leaf, 1)
    return leaf


def _twin(vocabulary: Vocabulary, root: int, leaf: int, step: int) -> int:
    """The node after a leaf (`step` 1) or before it (-1), if that sounds the same; or 0."""
    data, pieces = vocabulary.blob.data, vocabulary.blob.pieces
    other = next_node(leaf) if step > 0 else previous_node(leaf)
    if other >= entry_of(data, pieces, root) or (
        (word_at(data, pieces, leaf) ^ word_at(data, pieces, other)) & (LEAF | PHONEME_MASK)
    ):
        return 0
    if word_at(data, pieces, max(leaf, other)) & ECHO:
        return other
    if vocabulary.has_echoes:
        return 0
    both = bytearray(2 * MOST_PHONEMES)
    count = spell(data, pieces, root, leaf, both, 0)
    is_twin = both[count : spell(data, pieces, root, other, both, count)] == both[:count]
    return other if is_twin else 0
