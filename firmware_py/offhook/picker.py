"""The rate picker: prefers the hypothesis whose rate of vowels fits the speech.

After Fabian, Pfau and Ruske, "Analysis of N-best output hypotheses for fast speech". All the
hypotheses span the same frames, so comparing rates is comparing counts.
"""

from micropython import const

from offhook.blob import FormatError
from offhook.model import FRAME_MS, Model
from offhook.result import Hypothesis

CLOSEST_AMONG = const(10)  # the paper's best length of list
LEAST_VOWELS = const(3)  # a shorter answer has no rate to speak of
# A vowel is a peak in the network's chance of a vowel's centre, which is in 255ths.
_LEAST_PEAK = const(30)
_LEAST_RISE = const(8)  # from the dip before it
_FAINT_COST = const(16)  # fast speech loses phonemes to the blank, so count those this close to it


class Picker:
    """Counts vowels with no help from the search: by the network's head for them, if it has one."""

    def __init__(self, model: Model) -> None:
        self._model = model
        try:  # of each vowel that a hypothesis has too many, and too few
            self.extra_cost, self.missing_cost = model.blob.integers("vowel_costs")
        except FormatError:  # a model of the first release
            self.extra_cost = self.missing_cost = 0
        self.reset()

    def reset(self) -> None:
        self.vowels = 0
        self._extreme = 0  # the highest point of a rise, or the lowest of a fall
        self._is_rising = True

    def step(self, row: bytearray) -> None:
        """Take a frame. A peak counts once the chance has fallen to half of it."""
        chance, extreme = row[self._model.vowel], self._extreme
        if self._is_rising:
            if chance > extreme:
                self._extreme = chance
            elif extreme >= _LEAST_PEAK and 2 * chance <= extreme:
                self.vowels += 1
                self._is_rising, self._extreme = False, chance
        elif chance < extreme or chance > extreme + _LEAST_RISE:
            self._is_rising, self._extreme = chance > extreme, chance

    def count(self, place: bytearray, leader: int) -> None:
        """Take a place of the phoneme string, which is all that a model with no head has."""
        if not self._model.signs_at and place[leader] <= _FAINT_COST:
            self.vowels += self._model.vowels[leader]

    def pick(self, hypotheses: "list[Hypothesis]", rule: str, vowels: int) -> "list[Hypothesis]":
        """Put them in a new order. "weighed" moves their costs to match, but for the first's."""
        count_vowels = self._model.count_vowels
        if rule == "closest":
            among = hypotheses[:CLOSEST_AMONG]
            order = by_closeness([count_vowels(one.phonemes) for one in among], vowels)
            return [among[rank] for rank in order] + hypotheses[CLOSEST_AMONG:]
        is_weighed = rule == "weighed" and (self.extra_cost or self.missing_cost)
        # Its costs are fitted on grammars, where fast speech loses whole words.
        if not is_weighed or vowels < LEAST_VOWELS or len(hypotheses) < 2 or hypotheses[0].entry:
            return hypotheses
        ranked = []
        for rank, one in enumerate(hypotheses):
            extra = count_vowels(one.phonemes) - vowels
            ranked.append(
                (one.cost + max(extra * self.extra_cost, -extra * self.missing_cost), rank)
            )
        ranked.sort()
        refund = ranked[0][0] - hypotheses[ranked[0][1]].cost
        for cost, rank in ranked:
            hypotheses[rank].cost = cost - refund
        return [hypotheses[rank] for _, rank in ranked]


def by_closeness(counts: "list[int]", estimate: int) -> "list[int]":
    """The paper's rule: the ranks in order of closeness, and the earlier of two as close."""
    return sorted(range(len(counts)), key=lambda rank: (abs(counts[rank] - estimate), rank))


def rate(count: int, frames: int) -> int:
    """In hundredths of one a second."""
    return count * 100_000 // (frames * FRAME_MS) if frames else 0
