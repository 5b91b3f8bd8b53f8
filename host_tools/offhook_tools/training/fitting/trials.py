"""Running a task's clips through the recogniser, for the fitting steps to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from offhook.fixed_point import WEIGHT_ONE
from offhook.recognizer import Recognizer
from offhook.result import Hypothesis, Result, Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.manifest import Clip
from offhook_tools.model import ModelFolder
from offhook_tools.training.fitting.tasks import Task

RIDGE = 0.3


@dataclass(frozen=True)
class Trial:
    clip: Clip
    result: Result
    recognizer: Recognizer  # as the clip left it, until the next trial is drawn
    vocabulary: Vocabulary

    def is_right(self, hypothesis: Hypothesis) -> bool:
        if self.clip.slots is not None:
            return hypothesis.slots == self.clip.slots
        return plain(hypothesis.text) == plain(self.clip.text)


def play(model: ModelFolder, task: Task, settings: Settings) -> Iterator[Trial]:
    vocabulary = Vocabulary(task.vocabulary, model.firmware)
    recognizer = Recognizer(model.firmware, (vocabulary.kind,))
    for clip, samples in zip(task.clips, task.audio, strict=True):
        recognizer.start(vocabulary, settings)
        recognizer.feed(samples.data, 0, len(samples))
        recognizer.finish()
        yield Trial(clip, recognizer.result(), recognizer, vocabulary)


def fit_logistic(
    features: ArrayLike, truths: ArrayLike, shares: ArrayLike, rising: slice
) -> NDArray[np.int64]:
    """Q12 weights for features that start with a constant. Those in `rising` are never negative."""
    table, truth, share = (np.asarray(values, float) for values in (features, truths, shares))
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1
    mean[0], spread[0] = 0, 1
    table = (table - mean) / spread

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = table @ weights
        value = share @ (np.logaddexp(0, odds) - truth * odds) + RIDGE * weights @ weights / 2
        return value, (share * (expit(odds) - truth)) @ table + RIDGE * weights

    lowest = np.full(table.shape[1], -np.inf)
    lowest[rising] = 0
    bounds = [(low, np.inf) for low in lowest]
    weights = minimize(loss, np.zeros(len(lowest)), jac=True, bounds=bounds).x / spread
    weights[0] -= weights @ mean
    return np.asarray(np.rint(weights * WEIGHT_ONE), np.int64)
