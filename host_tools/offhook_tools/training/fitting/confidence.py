"""Fits the odds that an answer is right, and the thresholds to act on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from offhook.blob import GRAMMAR, LIST
from offhook.fixed_point import probability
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
SMALL_TASK_CLIPS = 120  # a smaller task counts as this many, so that its kind of answer is learned
RIGHT_ANSWERS_KEPT = 0.875  # on the first task, at the default threshold
THRESHOLD_RANGE = (300, 850)
SURE_THRESHOLD = 900
LEAST_OF_EACH = 10  # with fewer right or wrong answers, the defaults are a better guess


class Answer(NamedTuple):
    evidence: tuple[int, ...]
    is_right: bool
    share: float  # what it counts for


def fit(
    bench: Bench, tasks: list[Task], placed: list[Task], places: Places
) -> dict[str, list[int]]:
    """`placed` has each task's copies in places."""
    model = bench.model()
    answers: dict[bytes, list[Answer]] = {kind: [] for kind in TABLES}
    first: list[Answer] = []
    for task, copies in zip(tasks, placed, strict=True):
        found = list(_answers(model, task, max(1, SMALL_TASK_CLIPS / len(task.clips))))
        if task is tasks[0]:
            first = found
        elif sum(one.is_right for one in found) < len(found) / 4:
            continue  # such as dictation: it would only teach that every long answer is wrong
        answers[task.vocabulary.kind] += found
        for variant, share in [(copies, 1), *variants(model, task, copies, tasks, places)]:
            answers[variant.vocabulary.kind] += _answers(model, variant, share)
    fitted = dict(DEFAULTS)
    for kind, name in TABLES.items():
        right = sum(answer.is_right for answer in answers[kind])
        if min(right, len(answers[kind]) - right) >= LEAST_OF_EACH:
            table, truths, shares = zip(*answers[kind], strict=True)
            fitted[name] = fit_logistic(table, truths, shares, RISING).tolist()
    weights = fitted[TABLES[tasks[0].vocabulary.kind]]
    if kept := [probability(int(np.dot(weights, one.evidence))) for one in first if one.is_right]:
        threshold = np.clip(np.quantile(kept, 1 - RIGHT_ANSWERS_KEPT), *THRESHOLD_RANGE)
        fitted["thresholds"] = [int(threshold), SURE_THRESHOLD]
    return fitted


def _answers(model: ModelFolder, task: Task, share: float) -> Iterator[Answer]:
    for clip, result, player in task.play(model, explain=False, n_best=8, threshold=0):
        if result.alternatives:
            is_meant = any(is_right(clip, one) for one in result.sound_alikes())
            yield Answer(player.recognizer.confidence.evidence, is_meant, share)
