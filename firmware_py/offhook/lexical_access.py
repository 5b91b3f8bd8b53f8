"""Lexical access: a beam search of the list's tree for the phoneme string, one place at a time.

A token is `node << 8 | cost`: the cheapest way to edit the places so far into the phonemes that
lead to the node. Tokens stay in the tree's own order, so one walk merges them with no look-ups.
"""

import micropython
from micropython import const

from offhook.buffers import int32s
from offhook.candidates import gather
from offhook.model import Model
from offhook.processor import HAS_DSP
from offhook.tree import LEAF, MOST_PHONEMES, ROOT, next_node, word_at
from offhook.viper import ptr8, ptr32
from offhook.vocabulary import Vocabulary

if not HAS_DSP:
    from offhook.tree_walk import advance
else:
    from offhook.thumb.lexical_access import advance

_WIDEST_BEAM = const(255)
_WALK_ARGUMENTS = const(12)  # all that the assembler's walk keeps in `_stack`
# The fields of the state.
_COUNT = const(0)
_CAPACITY = const(1)
_BEAM = const(2)
_BEST = const(3)  # the lowest token's cost
_SPENT = const(4)  # what has been taken off every token's cost to keep it in a byte


class LexicalAccess:
    def __init__(self, model: Model, tokens: int, missing_cost: int = 255) -> None:
        """`missing_cost` bounds the learned cost of a phoneme that has no place."""
        self._missing_cost = missing_cost
        self._tokens = int32s(tokens + 1)
        self.candidates = int32s(tokens + 1)  # after `rank`; between two, the walk's spare room
        self._stack = int32s(_WALK_ARGUMENTS if HAS_DSP else 3 * MOST_PHONEMES + 3)
        self._state = int32s(_SPENT + 1)
        self._blank = model.blank
        # Learned costs, a byte each. A row for each leading phoneme bounds what it costs to read
        # it as another or as nothing; the last row is the cost of a phoneme that has no place.
        self._edits = model.blob.table("edit_costs")
        self._costs = bytearray(2 * model.blank + 1)
        self._nothing = b"\xff" * model.blank + b"\0"

    def start(self, vocabulary: Vocabulary, tree: int = ROOT, spared: int = 0) -> None:
        """`tree` is its root's place in the list's layout. It leaves `spared` tokens unused."""
        self._blob, self._root = vocabulary.blob, vocabulary.layout[tree]
        self._tokens[0] = self._root << 8
        state = self._state
        state[_COUNT], state[_CAPACITY] = 1, len(self._tokens) - 1 - spared
        state[_BEST] = state[_SPENT] = 0
        self._is_fresh = True

    def enter(self, cost: int) -> None:
        """Let an entry also begin at the next place, after other words that cost this much."""
        state = self._state
        cost -= state[_SPENT]
        if cost <= _WIDEST_BEAM and not self._is_fresh:
            _enter(self._tokens, self._root, cost, state)

    def forgive(self, cost: int) -> None:
        """Take this much off every token's cost."""
        self._state[_SPENT] -= cost

    def advance(self, place: "bytes | bytearray", leader: int) -> None:
        if self._is_fresh:  # first let entries lose their opening phonemes
            self._is_fresh = False
            self.advance(self._nothing, self._blank)
        if 2 * self._state[_COUNT] < self._state[_CAPACITY]:  # only a lack of room narrows the beam
            self._state[_BEAM] = _WIDEST_BEAM
        _price(place, leader, self._blank, self._edits, self._costs, self._missing_cost)
        blob = self._blob
        advance(
            blob.data,
            blob.pieces,
            self._tokens,
            self.candidates,
            self._stack,
            self._costs,
            self._blank,
            self._state,
        )
        self._tokens, self.candidates = self.candidates, self._tokens

    def rank(self, most: int, margin: int = _WIDEST_BEAM) -> int:
        """Put up to `most` complete entries in `candidates`, and say how many.

        They are those within `margin` of the best token.
        """
        blob, state = self._blob, self._state
        if most > state[_CAPACITY]:
            most = state[_CAPACITY]
        found = self.candidates
        limit = state[_BEST] + margin
        count = gather(self._tokens, state[_COUNT], limit, blob.data, blob.pieces, found, most)
        self.open_cost = state[_SPENT] + found[most]  # of the likeliest with more words to come
        return count

    def nearest(self) -> int:
        """For when no entry is complete: the first leaf that the best token leads to."""
        tokens, state = self._tokens, self._state
        for index in range(state[_COUNT]):
            if tokens[index] & 255 == state[_BEST]:
                node = tokens[index] >> 8
        while not word_at(self._blob.data, self._blob.pieces, node) & LEAF:
            node = next_node(node)
        return node

    def spent(self) -> int:
        """What to add to a candidate's cost to make it the whole edit distance."""
        return self._state[_SPENT]

    def best(self) -> int:
        """The whole cost of the best token, complete or not."""
        return self._state[_SPENT] + self._state[_BEST]


@micropython.viper
def _price(place: ptr8, leader: int, blank: int, edits: ptr8, costs: ptr8, missing: int):
    """Lay out this place's costs: as each phoneme, as nothing, and of each missing phoneme."""
    for unit in range(blank + 1):
        bound = edits[leader * (blank + 1) + unit] if leader < blank else 255
        costs[unit] = place[unit] if place[unit] < bound else bound
    for unit in range(blank):
        bound = edits[blank * (blank + 1) + unit]
        costs[blank + 1 + unit] = missing if missing < bound else bound


@micropython.viper
def _enter(tokens: ptr32, root: int, cost: int, state: ptr32):
    """The root comes first in the tree's order. A cost under nothing raises the others instead."""
    count = state[_COUNT]
    if cost > state[_BEST] + state[_BEAM]:
        return
    if cost < 0:
        for index in range(count):
            room = _WIDEST_BEAM - (tokens[index] & 255)
            tokens[index] += 0 - cost if cost + room > 0 else room
        state[_SPENT] += cost
        state[_BEST] = cost = 0
    if tokens[0] >> 8 != root:
        state[_COUNT] = count + 1
        while count:
            tokens[count] = tokens[count - 1]
            count -= 1
    elif tokens[0] & 255 < cost:
        return
    tokens[0] = root << 8 | cost
    if cost < state[_BEST]:
        state[_BEST] = cost
