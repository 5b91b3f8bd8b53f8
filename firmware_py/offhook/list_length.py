"""The dynamic list: how many of lexical access's candidates this utterance needs verified."""

from array import array

from micropython import const

from offhook.candidates import COST_SHIFT
from offhook.fixed_point import log2, log_odds
from offhook.model import Model

RULES = ("fixed", "linear", "histogram", "learned")
SHORTEST = const(3)
LONGEST = const(500)
BIN_FRAMES = const(3)


class Preselection:
    """What is known of an utterance once lexical access has ranked its candidates."""

    def __init__(
        self, frames: int, phonemes: int, blur: int, spent: int, ranked: "array[int]", found: int
    ) -> None:
        self.frames = frames
        self.found = found
        self.ranked = ranked
        self._best = ranked[0] >> COST_SHIFT
        misfit = log2(spent + self._best + 8)
        self._utterance = (1, log2(frames + 1), log2(phonemes + 1), log2(blur + 1), misfit)

    def features(self, rank: int) -> "tuple[int, ...]":
        """Of the utterance, and of the candidate at `rank`: the last three fall with the rank."""
        gap = (self.ranked[rank] >> COST_SHIFT) - self._best
        return self._utterance + (-log2(rank + 1), -gap, -16 * gap // self._utterance[-1])


class ListLength:
    def __init__(self, model: Model) -> None:
        blob = model.blob
        self._fixed = blob.integers("fixed_length")[0]
        self._line = blob.integers("linear_rule")
        self._histogram = blob.integers("histogram_rule")
        self._weights = blob.integers("learned_rule")

    def choose(self, rule: str, preselection: Preselection) -> int:
        """The length that a rule asks for; lexical access may have found fewer."""
        if rule == "fixed":
            length = self._fixed
        elif rule == "linear":
            at_no_frames, frames_at_none = self._line  # the paper's C0 and P0
            length = at_no_frames - at_no_frames * preselection.frames // frames_at_none
        elif rule == "histogram":
            length = self._histogram[
                min(preselection.frames // BIN_FRAMES, len(self._histogram) - 1)
            ]
        else:
            length = self._worth_verifying(preselection)
        return min(max(length, SHORTEST), LONGEST)

    def _worth_verifying(self, preselection: Preselection) -> int:
        """Bisect for the first candidate whose odds of being right do not repay the work."""
        low, high = 0, preselection.found
        while low < high:
            middle = (low + high) // 2
            if log_odds(self._weights, preselection.features(middle)) >= 0:
                low = middle + 1
            else:
                high = middle
        return low
