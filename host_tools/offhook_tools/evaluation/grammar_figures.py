"""The figures for a grammar. Their fields are what `offhook evaluate --json` prints."""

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
from offhook_tools.evaluation.grammar_trials import LONGEST_N_BEST, GrammarTrial, NBestTrial
from offhook_tools.evaluation.shares import Share, share
from offhook_tools.evaluation.word_errors import confused_words, word_error

THIRDS = ("slow", "average", "fast")
N_BEST_LENGTHS = (1, 2, 3, 5, 10, LONGEST_N_BEST)


@dataclass(frozen=True)
class Errors:
    clips: int
    phoneme_rate: float  # their mean, per second of speech
    word_error: Share
    substitutions: int
    deletions: int
    insertions: int
    sentence_error: Share  # clips with any word wrong
    slot_error: Share  # clips with any slot wrong, missing or extra
    digit_error: Share  # as word error, over the characters of the values
    first_choice_error: Share  # by slots, or else by value, or else by words


@dataclass(frozen=True)
class GrammarFigures:
    clips: int
    out_of_grammar: int  # the clips that have no text, value or slots
    outcomes: Outcomes
    errors: Errors
    by_rate: dict[str, Errors]
    by_n: dict[str, dict[int, Share]]  # word error, by the way of choosing among the first N
    acceptance: Acceptance
    confusions: list[Confusion]


def grammar_figures(
    trials: Sequence[GrammarTrial], n_bests: Sequence[NBestTrial], threshold: float
) -> GrammarFigures:
    known = [trial for trial in trials if trial.has_truth]
    by_rate, count = sorted(known, key=lambda trial: trial.phoneme_rate), len(known)
    confused = [pair for trial in known for pair in trial.wrong_slots or ()]
    confused += [pair for one in known if one.edits for pair in confused_words(one.said, one.heard)]
    return GrammarFigures(
        clips=len(trials),
        out_of_grammar=len(trials) - count,
        outcomes=outcomes(trials),
        errors=errors_of(known),
        by_rate={
            name: errors_of(by_rate[third * count // 3 : (third + 1) * count // 3])
            for third, name in enumerate(THIRDS)
            if count >= len(THIRDS)
        },
        by_n={
            way: {n: word_error(one.choice(way, n) for one in n_bests) for n in N_BEST_LENGTHS}
            for way in (n_bests[0].orders if n_bests else ())
        },
        acceptance=acceptance(threshold, trials),
        confusions=worst_confusions(confused),
    )


def errors_of(trials: Sequence[GrammarTrial]) -> Errors:
    edits = [trial.edits for trial in trials if trial.edits]
    return Errors(
        clips=len(trials),
        phoneme_rate=fmean(trial.phoneme_rate for trial in trials) if trials else 0,
        word_error=word_error(edits),
        substitutions=sum(one.substitutions for one in edits),
        deletions=sum(one.deletions for one in edits),
        insertions=sum(one.insertions for one in edits),
        sentence_error=share(one.errors > 0 for one in edits),
        slot_error=share(bool(one.wrong_slots) for one in trials if one.wrong_slots is not None),
        digit_error=word_error(trial.digit_edits for trial in trials if trial.digit_edits),
        first_choice_error=first_choice_error(trials),
    )
