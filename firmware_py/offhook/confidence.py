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


class Confidence:
    def __init__(self, model: Model) -> None:
        blob = model.blob
        self.threshold, self.confirm_below = blob.integers("thresholds")
        self._weights = {LIST: blob.integers("list_odds"), GRAMMAR: blob.integers("grammar_odds")}
        self.evidence: tuple[int, ...] = ()  # the features that `assign` last weighed

    def assign(
        self,
        hypotheses: "list[Hypothesis]",
        vocabulary: Vocabulary,
        frames: int,
        blur: int,
        is_speech: bool,
        doubt: int = 0,
    ) -> None:
        """The first is the answer. Entries that sound the same as it get the same confidence.

        `doubt` is how far it trails a reading that is no answer, such as a digit too many.
        """
        if not hypotheses:
            return
        first = hypotheses[0]
        self.evidence = features(hypotheses, vocabulary, frames, blur)
        odds = log_odds(self._weights[vocabulary.kind], self.evidence)
        odds -= _DOUBT_WEIGHT * min(max(doubt, 0), _WORST_COST)
        # What may be only a noise is at best an even bet.
        first.confidence = probability(odds) if is_speech else probability(odds) // 2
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
        threshold = self.threshold if settings.threshold is None else settings.threshold
        if not hypotheses or is_cut_short or hypotheses[0].confidence < threshold:
            return Result(NO_MATCH, alternatives)
        sure = self.confirm_below if settings.sure_threshold is None else settings.sure_threshold
        return understood(alternatives, hypotheses[0].confidence >= sure)


def features(
    hypotheses: "list[Hypothesis]", vocabulary: Vocabulary, frames: int, blur: int
) -> "tuple[int, ...]":
    """How well the first fits, how far it leads, how wide the choice and how clear the speech.

    One with the same value and slots is the same answer in other words, and no rival.
    """
    first = hypotheses[0]
    lead = _FAR_LEAD
    for other in hypotheses:
        if not (first.sounds_like(other) or first.means(other)):
            lead = min(lead, other.cost - first.cost)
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
