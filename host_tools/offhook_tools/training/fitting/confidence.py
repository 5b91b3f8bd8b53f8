"""Fits the odds that an answer is right, and the thresholds to act on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from offhook.blob import GRAMMAR, LIST
from offhook.fixed_point import WEIGHT_ONE
from offhook_tools.evaluation.judge import is_right
from offhook_tools.evaluation.places import Places
from offhook_tools.model import ModelFolder
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting.logistic import fit_logistic
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.training.fitting.variants import variants

_GUESS = [8192, 0, 100, 0, 200, 100, 0, -50, 0, 0]
DEFAULTS = {"list_odds": _GUESS, "grammar_odds": _GUESS, "thresholds": [500, 850]}
TABLES = {LIST: "list_odds", GRAMMAR: "grammar_odds"}
RISING = slice(1, 6)  # the evidence of a good fit and a long lead, which never counts against
# The width of the choice. The grammars fitted on are too alike in it to show its weight.
RANGES = {7: (-90, -50)}
# Few clips fit very badly and have no rival, so the data alone would let such an answer through.
LIST_RANGES = RANGES | {1: (390, 4096), 2: (110, 4096)}
SMALL_TASK_CLIPS = 120  # a smaller task counts as this many, so that its kind of answer is learned
RIGHT_ANSWERS_KEPT = 0.875  # on the first task, at the default threshold
MOST_WRONG_ACCEPTED = 0.025  # of all the tasks and their copies; it comes first
THRESHOLD_RANGE = (300, 850)
SURE_THRESHOLD = 900
LEAST_OF_EACH = 10  # with fewer right or wrong answers, the defaults are a better guess


class Answer(NamedTuple):
    evidence: tuple[int, ...]
    is_right: bool
    share: float  # what it counts for
    offset: float  # the log-odds that the firmware takes off by rule, as for a digit too many


def fit(
    bench: Bench, tasks: list[Task], placed: list[Task], places: Places
) -> dict[str, list[int]]:
    """`placed` has each task's copies in places."""
    model = bench.model({name: [0] * len(_GUESS) for name in TABLES.values()})
    answers: dict[bytes, list[Answer]] = {kind: [] for kind in TABLES}
    listed: list[tuple[bytes, list[Answer]]] = []  # to callers who say what the vocabulary holds
    for task, copies in zip(tasks, placed, strict=True):
        kind = task.vocabulary.kind
        found = list(_answers(model, task, max(1, SMALL_TASK_CLIPS / len(task.clips))))
        if listed and sum(one.is_right for one in found) < len(found) / 4:
            continue  # such as dictation: it would only teach that every long answer is wrong
        in_places = list(_answers(model, copies, 1))
        listed += [(kind, found), (kind, in_places)]
        answers[kind] += found + in_places
        for variant, share in variants(model, task, copies, tasks, places):
            answers[variant.vocabulary.kind] += _answers(model, variant, share)
    fitted = dict(DEFAULTS)
    for kind, name in TABLES.items():
        right = sum(answer.is_right for answer in answers[kind])
        if min(right, len(answers[kind]) - right) >= LEAST_OF_EACH:
            table, truths, shares, offsets = zip(*answers[kind], strict=True)
            ranges = LIST_RANGES if kind == LIST else RANGES
            fitted[name] = fit_logistic(table, truths, shares, RISING, ranges, offsets).tolist()
    judged = [
        [(_chance(fitted[TABLES[kind]], one), one.is_right) for one in some]
        for kind, some in listed
    ]
    if kept := [chance for chance, is_meant in judged[0] if is_meant]:
        wrong = [chance * (not is_meant) for some in judged for chance, is_meant in some]
        bounds = (
            np.quantile(kept, 1 - RIGHT_ANSWERS_KEPT),
            np.quantile(wrong, 1 - MOST_WRONG_ACCEPTED),
        )
        fitted["thresholds"] = [int(np.clip(max(bounds), *THRESHOLD_RANGE)), SURE_THRESHOLD]
    return fitted


def _chance(weights: list[int], answer: Answer) -> float:
    """In thousandths."""
    return 1000 * float(expit(np.dot(weights, answer.evidence) / WEIGHT_ONE + answer.offset))


def _answers(model: ModelFolder, task: Task, share: float) -> Iterator[Answer]:
    """The model's weights are all zero, so its confidence shows the firmware's rules alone."""
    for clip, result, player in task.play(model, explain=False, n_best=8, threshold=0):
        if result.alternatives:
            is_meant = any(is_right(clip, one) for one in result.sound_alikes())
            offset = logit(max(result.confidence, 0.1) / 1000)
            yield Answer(player.recognizer.confidence.evidence, is_meant, share, offset)
