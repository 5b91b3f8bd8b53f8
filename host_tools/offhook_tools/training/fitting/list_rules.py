"""Fits the four rules for the list's length. The first three are those of Ferreiros and others."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from offhook.blob import LIST
from offhook.list_length import BIN_FRAMES, LONGEST, SHORTEST
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.entries import Entries
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting.logistic import fit_logistic
from offhook_tools.training.fitting.scoring import survey
from offhook_tools.training.fitting.tasks import Task

DEFAULTS = {
    "fixed_length": [100],
    "linear_rule": [100, 1000],
    "histogram_rule": [100],
    "learned_rule": [64, 0, 0, 0, 0, 0, 1, 0],  # every candidate within eight nats of the best
}
INCLUSION_ERROR = 0.02  # the paper's aim; here, beyond the words that no list would hold
LEARNED_MEAN_LENGTH = 8  # the few misses of a small set would place the cut by luck
BINS = 12
SMOOTHING_BINS = 1.0

Integers = NDArray[np.int64]


def fit(bench: Bench, tasks: list[Task]) -> dict[str, list[int]]:
    """The first task sets the learned rule's effort. The others are fitted to all the speech."""
    model = bench.model({"fixed_length": [1]})
    tables: list[list[tuple[Integers, int]]] = []
    frames = []
    for task in tasks:
        tables.append([])
        for trial, player in survey(
            model, task, Entries(Vocabulary(task.vocabulary, model.firmware))
        ):
            if found := player.recognizer.searches[LIST].preselection:  # type: ignore[union-attr]
                features = np.array([found.features(n) for n in range(found.found)])
                tables[-1].append((features, min(trial.rank, LONGEST + 1)))
                frames.append(found.frames)
    if not tables[0]:
        return DEFAULTS
    every = [table for of_task in tables for table in of_task]
    ranks = [rank for _, rank in every]
    observed = np.array(frames), np.array(ranks)
    allowed = int(INCLUSION_ERROR * len(ranks)) + ranks.count(LONGEST + 1)
    return {
        "fixed_length": [
            int(np.clip(sorted(ranks)[max(len(ranks) - 1 - allowed, 0)], SHORTEST, LONGEST))
        ],
        "linear_rule": fit_line(*observed, allowed),
        "histogram_rule": fit_histogram(*observed, allowed),
        "learned_rule": _fit_learned(every, len(tables[0])),
    }


def fit_line(frames: Integers, ranks: Integers, allowed: int) -> list[int]:
    """The C0 and P0 of the least effort that misses no more than `allowed` words."""
    best = (float(LONGEST), [LONGEST, 100_000])
    starts = np.unique(np.geomspace(SHORTEST, 4 * LONGEST, 200).astype(int))[:, None]
    for end in np.unique(np.geomspace(5, 2000, 100).astype(int)):
        lengths = np.clip(starts - starts * frames // end, SHORTEST, LONGEST)
        enough = np.flatnonzero((lengths < ranks).sum(axis=1) <= allowed)
        if len(enough):
            best = min(best, (lengths[enough[0]].mean(), [int(starts[enough[0], 0]), int(end)]))
    return best[1]


def fit_histogram(frames: Integers, ranks: Integers, allowed: int) -> list[int]:
    """Prune the worst word of whichever bin saves most; smooth; scale to the same error."""
    bins = np.minimum(frames // BIN_FRAMES, BINS - 1)
    needs = [[SHORTEST, *sorted(ranks[(bins == n) & (ranks <= LONGEST)])] for n in range(BINS)]
    sizes = np.bincount(bins, minlength=BINS)
    for _ in range(allowed - int((ranks > LONGEST).sum())):
        savings = [
            size * (need[-1] - need[-2:][0]) for need, size in zip(needs, sizes, strict=True)
        ]
        if max(savings) > 0:
            needs[np.argmax(savings)].pop()
    logs, votes = np.log([max(need) for need in needs]), np.sqrt(sizes + 0.01)
    shape = np.exp(
        gaussian_filter1d(logs * votes, SMOOTHING_BINS) / gaussian_filter1d(votes, SMOOTHING_BINS)
    )
    for scale in np.geomspace(0.5, LONGEST, 200):
        lengths = np.clip(shape * scale, SHORTEST, LONGEST).astype(int)
        if (lengths[bins] < ranks).sum() <= allowed:
            break
    return [int(length) for length in lengths]


def _fit_learned(tables: list[tuple[Integers, int]], first_task: int) -> list[int]:
    """Learn each candidate's odds of being right, and put zero where the effort is spent."""
    # Those under the floor are verified whatever their odds.
    features = np.vstack([table[SHORTEST - 1 :] for table, _ in tables])
    truths = np.concatenate([np.arange(SHORTEST, len(table) + 1) == rank for table, rank in tables])
    if truths.sum() < 10:
        return DEFAULTS["learned_rule"]
    weights = fit_logistic(features, truths, np.ones(len(truths)), slice(-3, None))
    odds = np.sort(np.concatenate([table[SHORTEST:] @ weights for table, _ in tables[:first_task]]))
    affordable = (LEARNED_MEAN_LENGTH - SHORTEST) * first_task
    weights[0] -= odds[-affordable:][0] if len(odds) else 0
    return [int(weight) for weight in weights]
