"""The search for a spelt entry. Letters are heard first, and stand to a list as phonemes do.

Each letter becomes a place and a frame, with its runners-up, for the list's own search.
"""

import micropython
from micropython import const

from offhook.entries import read_hypothesis
from offhook.letters import (
    FIRST_LETTER,
    JOINER,
    KEPT_FRAMES,
    NOTHING,
    OPERATOR,
    THRICE,
    TWICE,
    Letters,
)
from offhook.list_search import ListSearch
from offhook.result import Hypothesis, Settings
from offhook.tree import OPERATOR as OPERATOR_ENTRY
from offhook.verification import is_empty
from offhook.viper import ptr8
from offhook.vocabulary import Vocabulary

_UNSETTLED_FRAMES = const(
    24
)  # a letter that ended this recently may yet prove to be part of a word
# The most that it costs to take a letter for another, or for nothing; and to supply one.
_OTHER_COST = const(80)
_SURPLUS_COST = const(160)
_MISSING_COST = const(72)
_NEAR_COST = const(80)  # what is no letter still makes a place, if one is this close


class Spelling:
    absorbed = 0

    def __init__(self, search: ListSearch) -> None:
        self._search, self._blank = search, search.model.blank
        self._letters = Letters(search.model)
        self._place = bytearray(
            search.model.row_bytes
        )  # held until it is clear that no word follows
        self._gap = bytearray([_MISSING_COST] * len(self._place))
        self._gap[self._blank] = 0
        self._ends = bytearray(KEPT_FRAMES)
        self._vocabulary: Vocabulary | None = None

    def start(self, vocabulary: Vocabulary, settings: Settings) -> None:
        if vocabulary is not self._vocabulary:
            if not vocabulary.can_spell:
                raise ValueError("the list was not compiled for spelling")
            self._vocabulary, self._table = vocabulary, vocabulary.blob.table("letters")
        self._letters.start(self._table)
        self._search.start(vocabulary, settings)
        self._search.step(self._gap)
        self._settled = self._held = self._count = self._operators = 0
        self._times = 1  # that the next letter counts
        self._is_joined = self._follows_empty = False

    def step(self, row: bytearray) -> None:
        empty = bool(is_empty(row, self._blank))
        if not (empty and self._follows_empty):
            self._letters.step(row)
            if self._letters.frames - self._settled == KEPT_FRAMES - 1:
                self._settle(self._letters.frames - _UNSETTLED_FRAMES)
        self._follows_empty = empty

    def close_place(self) -> None:
        """This search reads frames, not the phoneme string."""

    def is_full(self) -> bool:
        return self._search.is_full()

    def could_go_on(self) -> bool:
        """True unless the letters so far are a whole entry, and begin no other."""
        self._finish()
        return not self._operators and self._search.could_go_on()

    def hypotheses(self) -> "list[Hypothesis]":
        self._finish()
        search = self._search
        operator = search.vocabulary.layout[OPERATOR_ENTRY]
        if self._operators and search.settings.operator and operator and self._count < 3:
            self.doubt = 0
            return [read_hypothesis(search.vocabulary, operator, bytes(self._blank), 0)]
        found = search.hypotheses() if self._count else []
        self.doubt = search.doubt
        return found

    def explain(self) -> "dict[str, object]":
        return self._search.explain()

    def _finish(self) -> None:
        self._settle(self._letters.frames)
        self._release()

    def _settle(self, until: int) -> None:
        """Take the symbols of the best path that end by this frame."""
        letters, count = self._letters, 0
        end = letters.frames
        while end > self._settled:
            self._ends[count] = letters.frames - end
            count += 1
            end = letters.began(end)
        while count and letters.frames - self._ends[count - 1] <= until:
            count -= 1
            self._take(letters.frames - self._ends[count])
        self._settled = until

    def _take(self, end: int) -> None:
        letters = self._letters
        symbol, record = letters.best(end), letters.record(end)
        if self._is_joined:
            self._is_joined = False
            if symbol >= FIRST_LETTER and self._held:
                _price(letters.records, record, self._place, self._blank, 1)
        elif symbol == JOINER:
            self._is_joined = True
        elif TWICE <= symbol <= THRICE:
            self._times = 2 + symbol - TWICE
        elif symbol == OPERATOR:
            self._operators += 1
        else:
            self._release()
            nearest = _price(letters.records, record, self._place, self._blank, 0)
            if symbol != NOTHING:
                self._held, self._times = self._times, 1
                self._count += 1
            elif nearest < _NEAR_COST:
                self._held = 1

    def _release(self) -> None:
        search = self._search
        while self._held:
            self._held -= 1
            search.step(self._place)
            search.take(self._place, self._blank, search.verifier.frames)
            search.step(self._gap)


@micropython.viper
def _price(records: ptr8, record: int, place: ptr8, blank: int, adds: int) -> int:
    """Make a place of a frame's record, or add one to it. Gives its nearest letter's cost."""
    best = nearest = 2 * 255
    letters = record + int(FIRST_LETTER)
    for symbol in range(record, letters + blank):
        if records[symbol] < best:
            best = records[symbol]
    for unit in range(blank + 1):
        cost = records[letters + unit if unit < blank else record + int(NOTHING)] - best
        bound = _OTHER_COST if unit < blank else _SURPLUS_COST
        place[unit] = (cost if cost < bound else bound) + (place[unit] if adds else 0) & 255
        if unit < blank and place[unit] < nearest:
            nearest = place[unit]
    if adds:
        for unit in range(blank + 1):
            cost = place[unit] - nearest
            place[unit] = 0 if cost < 0 else cost if cost < 160 else 160
    return nearest
