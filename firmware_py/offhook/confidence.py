"""The probability that a hypothesis is what was said: a logistic rule, fitted on the host."""

from micropython import const

from offhook.blob import GRAMMAR, LIST
from offhook.fixed_point import WEIGHT_ONE, log2, log_odds, probability
from offhook.model import COST_PER_NAT, Model
from offhook.result import NO_MATCH, Hypothesis, Result, Settings, understood
from offhook.vocabulary import Vocabulary

_NEAR_LEAD = const(20)
_FAR_LEAD = const(72)  # no rival at all counts as one this far behind: it is not certainty
_WORST_COST = const(2000)
_DOUBT_WEIGHT = 2 * WEIGHT_ONE // COST_PER_NAT  # a nat of doubt takes two off the log-odds
# A directory and spelling have rules of their own, in Q12: a constant, and the weights of the cost,
# the length and the lead. Their answers are confirmed unless they are sure, so less will match.
_PEOPLE_ODDS = (-2023, -98, 2355, 47)
_SPELLING_ODDS = (-8000, -64, 1400, 200)
# In noise a long string of digits fits badly even when it is right, so a clear lead is enough too:
# a constant, and the weights of the lead and of the misfit a phoneme beyond a nat.
_DIGITS_ODDS = (-8500, 1000, -4000)
_LEAST_DIGITS = const(5)
_DIGITS_LEAD = const(32)
_NAME_THRESHOLD = const(300)
_LONGEST_NAME = const(12)


class Confidence:
    def __init__(self, model: Model) -> None:
        blob = model.blob
        self.threshold, self.confirm_below = blob.integers("thresholds")
        self._weights = {LIST: blob.integers("list_odds"), GRAMMAR: blob.integers("grammar_odds")}
        self._is_name = False
        self.evidence: tuple[int, ...] = ()  # the features that `assign` last weighed

    def assign(
        self,
        hypotheses: "list[Hypothesis]",
        vocabulary: Vocabulary,
        frames: int,
        blur: int,
        is_speech: bool,
        doubt: int = 0,
        is_spelt: bool = False,
    ) -> None:
        """The first is the answer. Entries that sound the same as it get the same confidence.

        `doubt` is how far it trails a reading that is no answer, such as a digit too many.
        """
        self._is_name = is_spelt or vocabulary.has_people
        if not hypotheses:
            return
        first = hypotheses[0]
        if self._is_name:
            length = min(len(first.phonemes) or _LONGEST_NAME // 2, _LONGEST_NAME)
            self.evidence = 1, min(max(first.cost, 0), _WORST_COST), length, _lead(hypotheses)
            odds = log_odds(_SPELLING_ODDS if is_spelt else _PEOPLE_ODDS, self.evidence)
        else:
            self.evidence = features(hypotheses, vocabulary, frames, blur)
            odds = log_odds(self._weights[vocabulary.kind], self.evidence)
        if vocabulary.is_digits and len(first.value) >= _LEAST_DIGITS:
            misfit = max(min(first.cost, _WORST_COST) // len(first.phonemes) - COST_PER_NAT, 0)
            lead = min(_lead(hypotheses), _DIGITS_LEAD)
            odds = max(odds, log_odds(_DIGITS_ODDS, (1, lead, misfit)))
        odds -= _DOUBT_WEIGHT * min(max(doubt, 0), _WORST_COST)
        first.confidence = probability(odds)
        if not is_speech:  # what may be only a noise is at best an even bet, and matches no name
            first.confidence //= 4 if self._is_name else 2
        left = 1000 - first.confidence
        for other in hypotheses[1:]:
            if first.sounds_like(other):
                other.confidence = first.confidence
            else:  # each nat behind halves a rival's chance
                behind = min(max(other.cost - first.cost, 0) // COST_PER_NAT, 10)
                other.confidence = min(first.confidence >> behind, left)
                left -= other.confidence

    def conclude(
        self, hypotheses: "list[Hypothesis]", settings: Settings, is_cut_short: bool
    ) -> Result:
        """After `assign`: the N-best, and what an application may do with them."""
        alternatives = [
            one
            for rank, one in enumerate(hypotheses)
            if rank < settings.n_best or hypotheses[0].sounds_like(one)
        ]
        threshold = settings.threshold
        if threshold is None:
            threshold = _NAME_THRESHOLD if self._is_name else self.threshold
        if not hypotheses or is_cut_short or hypotheses[0].confidence < threshold:
            return Result(NO_MATCH, alternatives)
        sure = self.confirm_below if settings.sure_threshold is None else settings.sure_threshold
        return understood(alternatives, hypotheses[0].confidence >= sure)


def features(
    hypotheses: "list[Hypothesis]", vocabulary: Vocabulary, frames: int, blur: int
) -> "tuple[int, ...]":
    """How well the first fits, how far it leads, how wide the choice and how clear the speech."""
    first, lead = hypotheses[0], _lead(hypotheses)
    phonemes = max(len(first.phonemes), 1)
    # Summing over alignments can take a perfect fit a little under nothing.
    cost = min(max(first.cost + 2 * phonemes, 0), _WORST_COST)
    return (
        1,
        -cost // 4,
        -4 * cost // phonemes,
        -log2(cost + 8),
        min(lead, _NEAR_LEAD),
        lead,
        log2(phonemes),
        log2(vocabulary.choices),
        log2(8 * frames // phonemes + 1),
        -log2(blur + 1),
    )


def _lead(hypotheses: "list[Hypothesis]") -> int:
    """One with the same value and slots is the same answer in other words, and no rival."""
    first, lead = hypotheses[0], _FAR_LEAD
    for other in hypotheses:
        if other.cost - first.cost < lead and not (first.sounds_like(other) or first.means(other)):
            lead = other.cost - first.cost
    return lead
