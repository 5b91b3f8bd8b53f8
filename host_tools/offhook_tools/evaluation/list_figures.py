"""The figures for a list. Their fields are what `offhook evaluate --json` prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from offhook_tools.evaluation.acceptance import (
    Acceptance,
    Confusion,
    Outcomes,
    acceptance,
    first_choice_error,
    outcomes,
    worst_confusions,
)
from offhook_tools.evaluation.list_trials import ListTrial
from offhook_tools.evaluation.shares import Share, share

LIST_LENGTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
TOP_PLACES = (1, 2, 3, 5, 10, 20, 50)


@dataclass(frozen=True)
class Effort:
    """A list rule's mean length, against the shortest fixed list that loses no more."""

    mean_length: float
    inclusion_error: Share
    fixed_length: int
    saved: float


@dataclass(frozen=True)
class ListFigures:
    clips: int
    out_of_list: list[str]  # the texts of the clips that name no entry
    outcomes: Outcomes
    first_choice_error: Share
    sound_alikes: Share  # the part of it that no listener could have avoided
    top_n_error: dict[int, Share]
    inclusion_error: dict[int, Share]  # by the length of a fixed list
    rules: dict[str, Effort]
    acceptance: Acceptance
    confusions: list[Confusion]


def list_figures(trials: Sequence[ListTrial], threshold: float, n_best: int) -> ListFigures:
    listed = [trial for trial in trials if trial.has_truth]
    unlisted = [trial for trial in trials if not trial.has_truth]
    wrong = sorted((one for one in listed if not one.is_right), key=lambda one: -one.confidence)
    rules = dict.fromkeys(rule for trial in listed for rule in trial.lengths)
    return ListFigures(
        clips=len(trials),
        out_of_list=[trial.said for trial in unlisted],
        outcomes=outcomes(trials),
        first_choice_error=first_choice_error(listed),
        sound_alikes=share(trial.sounds_the_same for trial in listed),
        top_n_error={
            most: share(trial.place > most for trial in listed)
            for most in (*TOP_PLACES, n_best)
            if most <= n_best
        },
        inclusion_error={n: inclusion_error(listed, n) for n in LIST_LENGTHS if rules},
        rules={rule: effort(listed, rule) for rule in rules},
        acceptance=acceptance(threshold, trials),
        confusions=worst_confusions((trial.said, trial.heard) for trial in wrong),
    )


def inclusion_error(trials: Sequence[ListTrial], length: int) -> Share:
    return share(trial.rank > length for trial in trials)


def shortest_fixed_length(ranks: Sequence[int], misses: int) -> int:
    """The shortest fixed list that leaves out no more truths; NOWHERE if none is long enough."""
    ranks = sorted(ranks, reverse=True)
    return ranks[misses] if misses < len(ranks) else 1


def effort(trials: Sequence[ListTrial], rule: str) -> Effort:
    """Neither the rule nor the fixed list is charged for more candidates than were found."""
    lengths = [min(trial.lengths.get(rule, 0), trial.candidates) for trial in trials]
    error = share(trial.rank > length for trial, length in zip(trials, lengths, strict=True))
    fixed = shortest_fixed_length([trial.rank for trial in trials], error.count)
    fixed_effort = fmean(min(fixed, trial.candidates) for trial in trials)
    return Effort(fmean(lengths), error, fixed, 1 - fmean(lengths) / (fixed_effort or 1))
