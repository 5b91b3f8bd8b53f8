"""Fits the units' penalties, and the costs of lexical access's edits."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from scipy.special import softmax

from offhook.list_length import LONGEST
from offhook.model import COST_PER_NAT
from offhook.result import Result
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.entries import Entries, sounds_of
from offhook_tools.evaluation.judge import is_right
from offhook_tools.evaluation.list_trials import ListTrial, list_trial
from offhook_tools.evaluation.player import Player
from offhook_tools.manifest import Clip
from offhook_tools.model import ModelFolder
from offhook_tools.model.fitted import Bench
from offhook_tools.model.integer_network import LOGIT_STEPS_PER_NAT
from offhook_tools.training.fitting.edit_costs import learn_costs
from offhook_tools.training.fitting.tasks import Task

BLANK_NATS = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
PRIOR_SCALES = (0.0, 0.2, 0.4, 0.6)
BOUND_SCALES = (1.0, 1.5, 2.0, 3.0)
MISSING_SCALES = (1.0, 1.4, 1.8, 2.4)
MOST_CLIPS = 300  # of each task, where every point of a grid costs a pass over them


def defaults(phonemes: int) -> dict[str, list[int]]:
    edits = [12 * COST_PER_NAT] * phonemes * (phonemes + 1) + [7 * COST_PER_NAT] * (phonemes + 1)
    return {"unit_penalties": [0] * phonemes + [LOGIT_STEPS_PER_NAT], "edit_costs": edits}


def fit_penalties(bench: Bench, tasks: list[Task]) -> dict[str, list[int]]:
    """CTC favours its blank and the phonemes it heard most; a list's entries are equally likely."""
    entries = Entries(Vocabulary(tasks[0].vocabulary, bench.model().firmware)).all
    counts = Counter(unit for entry in entries for word in entry.forms[0] for unit in word)
    prior = np.log([counts[unit] + 50 for unit in range(len(bench.inventory.phonemes))])

    def penalties(blank: float, scale: float) -> dict[str, list[int]]:
        nats = np.append(scale * (prior - prior.mean()), blank)
        return {"unit_penalties": np.rint(nats * LOGIT_STEPS_PER_NAT).astype(int).tolist()}

    def expected_errors(blank: float, scale: float) -> float:
        model = bench.model({**penalties(blank, scale), "fixed_length": [40]})
        options = {"explain": False, "picker": "off", "list_rule": "fixed", "n_best": 8}
        plays = (one for task in tasks for one in task.some(MOST_CLIPS).play(model, **options))
        return sum(_miss(clip, result) for clip, result, _ in plays)

    return penalties(*_descend(expected_errors, BLANK_NATS, PRIOR_SCALES))


def fit_edit_costs(bench: Bench, tasks: list[Task]) -> dict[str, list[int]]:
    """Count the edits between strings built and words said, then scale them to rank words best."""
    model = bench.model({"fixed_length": [1]})
    entries = [Entries(Vocabulary(task.vocabulary, model.firmware)) for task in tasks]
    pairs = []
    for task, listed in zip(tasks, entries, strict=True):
        for trial, _ in survey(model, task, listed):
            built = bench.inventory.encode(trial.phonemes)
            said = sorted(sounds_of(listed.meant(trial.clip)))
            nearest = max(said, key=lambda form: len(set(form) & set(built)))
            if 0 < len(built) <= 2 * len(nearest):  # not a string of somebody else's words
                pairs.append((built, nearest))
    learned = learn_costs(pairs, np.arange(len(bench.inventory.phonemes), dtype=np.uint8))

    def costs(bound: float, missing: float) -> dict[str, list[int]]:
        table = np.vstack([learned[:-1] * bound + COST_PER_NAT, learned[-1] * missing])
        return {"edit_costs": np.rint(table).clip(0, 255).astype(int).ravel().tolist()}

    def log_ranks(bound: float, missing: float) -> float:
        trial_model = bench.model({**costs(bound, missing), "fixed_length": [1]})
        ranks = [
            min(trial.rank, LONGEST + 1)
            for task, listed in zip(tasks, entries, strict=True)
            for trial, _ in survey(trial_model, task.some(MOST_CLIPS), listed)
        ]
        return float((np.log(np.add(ranks, 2)) ** 2).sum())

    return costs(*_descend(log_ranks, BOUND_SCALES, MISSING_SCALES))


def survey(model: ModelFolder, task: Task, entries: Entries) -> Iterator[tuple[ListTrial, Player]]:
    """What lexical access made of each clip that names an entry."""
    for clip, result, player in task.play(model, picker="off", list_rule="fixed"):
        if (trial := list_trial(clip, result, entries)).has_truth:
            yield trial, player


def _miss(clip: Clip, result: Result) -> float:
    """The chance of a wrong answer; unlike a count of errors it changes smoothly."""
    found = result.alternatives
    if not found:
        return 1.0
    shares = softmax([-one.cost / COST_PER_NAT for one in found])
    return 1 - float(shares @ [is_right(clip, one) for one in found])


def _descend(
    loss: Callable[[float, float], float], firsts: Sequence[float], seconds: Sequence[float]
) -> tuple[float, float]:
    """Walk a grid downhill from near its middle; each point costs a pass over the clips."""

    @cache
    def height(point: tuple[int, int]) -> float:
        row, column = point
        inside = 0 <= row < len(firsts) and 0 <= column < len(seconds)
        return loss(firsts[row], seconds[column]) if inside else np.inf

    here = (len(firsts) - 1) // 2, (len(seconds) - 1) // 2
    for down, right in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        while height(step := (here[0] + down, here[1] + right)) < height(here):
            here = step
    return firsts[here[0]], seconds[here[1]]
