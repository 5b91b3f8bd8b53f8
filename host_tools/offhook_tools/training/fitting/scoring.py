"""Fits the units' penalties, and the costs of lexical access's edits."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.special import softmax

from offhook.list_length import LONGEST
from offhook.model import COST_PER_NAT
from offhook.result import Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.entries import Entries
from offhook_tools.model.fitted import Bench
from offhook_tools.model.integer_network import LOGIT_STEPS_PER_NAT
from offhook_tools.training.fitting.edit_costs import learn_costs
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.training.fitting.trials import Trial, play

BLANK_NATS = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
PRIOR_SCALES = (0.0, 0.2, 0.4, 0.6)
BOUND_SCALES = (1.0, 1.5, 2.0, 3.0)
MISSING_SCALES = (1.0, 1.4, 1.8, 2.4)
_THOROUGH = Settings(no_input_ms=0, picker="off", list_rule="fixed", n_best=8)
_EXPLAINED = Settings(no_input_ms=0, picker="off", list_rule="fixed", explain=True, survey=True)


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
        return sum(_miss(trial) for task in tasks for trial in play(model, task, _THOROUGH))

    return penalties(*_descend(expected_errors, BLANK_NATS, PRIOR_SCALES))


def fit_edit_costs(bench: Bench, tasks: list[Task]) -> dict[str, list[int]]:
    """Count the edits between strings built and words said, then scale them to rank words best."""
    model = bench.model()
    pairs = []
    for task in tasks:
        entries = Entries(Vocabulary(task.vocabulary, model.firmware))
        for trial in play(model, task, _EXPLAINED):
            if said := entries.sounds(trial.clip.text):
                built = bench.inventory.encode(trial.result.explanation["phonemes"])  # type: ignore[arg-type]
                pairs.append(
                    (built, max(sorted(said), key=lambda form: len(set(form) & set(built))))
                )
    learned = learn_costs(pairs, np.arange(len(bench.inventory.phonemes), dtype=np.uint8))

    def costs(bound: float, missing: float) -> dict[str, list[int]]:
        table = np.vstack([learned[:-1] * bound + COST_PER_NAT, learned[-1] * missing])
        return {"edit_costs": np.rint(table).clip(0, 255).astype(int).ravel().tolist()}

    def log_ranks(bound: float, missing: float) -> float:
        trial_model = bench.model({**costs(bound, missing), "fixed_length": [1]})
        trials = (trial for task in tasks for trial in play(trial_model, task, _EXPLAINED))
        return float(sum(np.log(rank_of(trial) + 2) ** 2 for trial in trials))

    return costs(*_descend(log_ranks, BOUND_SCALES, MISSING_SCALES))


def rank_of(trial: Trial) -> int:
    """Where lexical access put the right entry, from 1; past LONGEST if it did not find it."""
    texts: list[str] = trial.result.explanation.get("candidates", [])  # type: ignore[assignment]
    said = trial.clip.text.casefold()
    return next(
        (rank for rank, text in enumerate(texts, 1) if text.casefold() == said), LONGEST + 1
    )


def _miss(trial: Trial) -> float:
    """The chance of a wrong answer; unlike a count of errors it changes smoothly."""
    found = trial.result.alternatives
    if not found:
        return 1.0
    shares = softmax([-one.cost / COST_PER_NAT for one in found])
    return 1 - float(shares @ [trial.is_right(one) for one in found])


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
