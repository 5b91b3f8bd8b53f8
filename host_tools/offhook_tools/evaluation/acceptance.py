"""What the threshold lets through, and whether confidence means what it says."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from offhook_tools.evaluation.judge import Trial
from offhook_tools.evaluation.shares import Share, share

CALIBRATION_BINS = 10
MOST_CONFUSIONS = 10
QUESTIONS_FOR_A_WRONG_ANSWER = 10  # what accepting one is taken to cost
LEAST_FOR_A_SUGGESTION = 50  # clips
THRESHOLDS = [step / 100 for step in (*range(30, 90, 5), *range(90, 100))]


@dataclass(frozen=True)
class Outcomes:
    """What callers met. The three shares make up all of the clips."""

    right: Share  # and accepted
    wrong: Share  # and accepted
    asked_again: Share


@dataclass(frozen=True)
class Acceptance:
    threshold: float
    right_kept: Share  # of the right first choices
    wrong_accepted: Share  # of the wrong ones
    others_accepted: Share  # of the clips that have no right answer
    calibration_error: float | None
    suggested_threshold: float | None
    at_suggested: Outcomes | None


@dataclass(frozen=True)
class Confusion:
    said: str
    heard: str
    count: int


def first_choice_error(trials: Sequence[Trial]) -> Share:
    return share(not trial.is_right for trial in trials)


def accepted(trials: Iterable[Trial]) -> Share:
    return share(trial.is_accepted for trial in trials)


def outcomes(trials: Sequence[Trial], accepts: Iterable[bool] | None = None) -> Outcomes:
    """`accepts` stands in for the recogniser's own decisions."""
    accepts = accepts or (trial.is_accepted for trial in trials)
    rights = [one.is_right if taken else None for one, taken in zip(trials, accepts, strict=True)]
    return Outcomes(*(share(right is kind for right in rights) for kind in (True, False, None)))


def acceptance(threshold: float, trials: Sequence[Trial]) -> Acceptance:
    def at(other: float) -> Outcomes:
        return outcomes(trials, [trial.passes(other, threshold) for trial in trials])

    def cost(other: float) -> tuple[int, float]:
        found = at(other)
        questions = found.asked_again.count + QUESTIONS_FOR_A_WRONG_ANSWER * found.wrong.count
        return questions, abs(other - threshold)

    known = [trial for trial in trials if trial.has_truth]
    best = min([threshold, *THRESHOLDS], key=cost) if len(known) >= LEAST_FOR_A_SUGGESTION else None
    return Acceptance(
        threshold,
        accepted(trial for trial in known if trial.is_right),
        accepted(trial for trial in known if not trial.is_right),
        accepted(trial for trial in trials if not trial.has_truth),
        calibration_error(known) if known else None,
        best,
        None if best is None else at(best),
    )


def calibration_error(trials: Sequence[Trial]) -> float:
    """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
    confidences = np.array([trial.confidence for trial in trials])
    bins = np.minimum(confidences * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, confidences - [trial.is_right for trial in trials])
    return float(np.abs(gaps).sum() / len(trials))


def worst_confusions(pairs: Iterable[tuple[str, str]]) -> list[Confusion]:
    """The commonest (said, heard) pairs; among equals, those that came first."""
    return [Confusion(*pair, count) for pair, count in Counter(pairs).most_common(MOST_CONFUSIONS)]
