"""Lexical access that remembers which words could have ended at each of the last places.

What follows a word is only known later. Then `rank` weighs each of its ends by that.
"""

from array import array

from micropython import const

from offhook.buffers import copy16, int32s
from offhook.candidates import COST_SHIFT, HIGHEST_COST, LEAF_MASK, merge
from offhook.lexical_access import LexicalAccess
from offhook.model import Model
from offhook.verification import IMPOSSIBLE
from offhook.vocabulary import Vocabulary

_END_MARGIN = const(112)  # a word that ends further behind the best token is not remembered
_RANK_MARGIN = const(128)  # nor is a place ranked whose best word is this far behind
# The fields of a place's row.
_BOUNDARY = const(0)
_SPENT = const(1)
_COUNT = const(2)
_ENDS = const(3)


class Lattice:
    def __init__(self, model: Model, tokens: int, places: int, ends: int) -> None:
        """It keeps the best `ends` words at each of the last `places` where any word ended."""
        self.access = LexicalAccess(model, tokens)
        self._rows = int32s(places * (_ENDS + ends))
        self._ends = ends

    def start(self, vocabulary: Vocabulary, tree: int, spared: int = 0) -> None:
        self.access.start(vocabulary, tree, spared)
        self._written = 0

    def take(self, place: bytearray, leader: int, boundary: int, entry: int) -> int:
        """A word may begin here at the cost `entry`. Gives the cost of the best that ends here."""
        access, rows = self.access, self._rows
        access.enter(entry)
        access.advance(place, leader)
        count = access.rank(self._ends, _END_MARGIN)
        if not count:
            return IMPOSSIBLE
        row = self._written % len(rows)
        self._written += _ENDS + self._ends
        rows[row + _BOUNDARY] = boundary
        rows[row + _SPENT] = access.spent()
        rows[row + _COUNT] = count
        copy16(rows, 2 * (row + _ENDS), access.candidates, 0, 2 * count)
        return access.spent() + (access.candidates[0] >> COST_SHIFT)

    def lowest(self, rest: "array[int]", is_last: bool) -> int:
        """The cost of the best word, as `rank` would find it."""
        access, lowest = self.access, self._followed(rest)
        if is_last and access.best() < lowest and access.rank(1):
            return min(lowest, access.spent() + (access.candidates[0] >> COST_SHIFT))
        return lowest

    def _followed(self, rest: "array[int]") -> int:
        rows, lowest, row = self._rows, IMPOSSIBLE, 0
        while row < self._written and row < len(rows):
            cost = rest[rows[row + _BOUNDARY]]
            if cost < lowest:
                cost += rows[row + _SPENT] + (rows[row + _ENDS] >> COST_SHIFT)
                if cost < lowest:
                    lowest = cost
            row += _ENDS + self._ends
        return lowest

    def rank(self, rest: "array[int]", is_last: bool, most: int) -> int:
        """Put up to `most` words in `candidates`, and say how many.

        The edge `rest` has the cost of all that follows each boundary.
        `is_last` lets a word run to the end of the speech too, and then the whole beam is ranked.
        """
        access, rows = self.access, self._rows
        self.spent = self._followed(rest)
        is_last = is_last and access.spent() <= self.spent + _RANK_MARGIN
        count = access.rank(most) if is_last else 0
        self.candidates = ranked = access.candidates
        if count and access.spent() <= self.spent:
            self.spent = access.spent()
        elif count:  # in place: each is read before it can be written over
            count = merge(ranked, 0, most, ranked, 0, count, access.spent() - self.spent)
        row = 0
        while row < self._written and row < len(rows):
            extra = rows[row + _SPENT] + rest[rows[row + _BOUNDARY]] - self.spent
            start = row + _ENDS
            if self.spent < IMPOSSIBLE and extra + (rows[start] >> COST_SHIFT) <= _RANK_MARGIN:
                count = merge(ranked, count, most, rows, start, start + rows[row + _COUNT], extra)
            row = start + self._ends
        return count

    def leaf(self, rank: int) -> int:
        return self.candidates[rank] & LEAF_MASK

    def cost(self, rank: int) -> int:
        """Of all the speech, by a candidate."""
        return self.spent + (self.candidates[rank] >> COST_SHIFT)

    def offer_nearest(self) -> int:
        """When `rank` finds nothing: make one candidate of what the best token leads to."""
        self.spent = self.access.spent()
        self.candidates[0] = HIGHEST_COST << COST_SHIFT | self.access.nearest()
        return 1
