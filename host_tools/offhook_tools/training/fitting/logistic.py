"""Logistic regression, in the fixed point of the firmware's `log_odds`."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from offhook.fixed_point import WEIGHT_ONE

RIDGE = 0.3


def fit_logistic(
    features: ArrayLike,
    truths: ArrayLike,
    shares: ArrayLike,
    rising: slice,
    ranges: Mapping[int, tuple[int, int]] = {},
    offsets: ArrayLike = 0,
) -> NDArray[np.int64]:
    """Q12 weights for features that start with a constant.

    Those in `rising` are never negative, and `ranges` bounds others, by their place.
    `offsets` are log-odds that each row has already.
    """
    table, truth, share = (np.asarray(values, float) for values in (features, truths, shares))
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1
    mean[0], spread[0] = 0, 1
    table = (table - mean) / spread

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = table @ weights + np.asarray(offsets)
        value = share @ (np.logaddexp(0, odds) - truth * odds) + RIDGE * weights @ weights / 2
        return value, (share * (expit(odds) - truth)) @ table + RIDGE * weights

    bounds = np.tile([-np.inf, np.inf], (len(spread), 1))
    bounds[rising, 0] = 0
    for place, limits in ranges.items():
        bounds[place] = np.multiply(limits, spread[place] / WEIGHT_ONE)
    weights = minimize(loss, np.zeros(len(spread)), jac=True, bounds=bounds.tolist()).x / spread
    weights[0] -= weights @ mean
    return np.asarray(np.rint(weights * WEIGHT_ONE), np.int64)
