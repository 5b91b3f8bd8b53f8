"""Semi-continuous hidden Markov models: every state mixes the same codebooks of Gaussians."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.signal import savgol_filter

from offhook_tools.model import naming
from offhook_tools.model.features import CEPSTRA, STATES_PER_UNIT, Floats

BASELINE_FILE = "baseline.npz"
STREAMS = 3  # cepstra, their slopes and their curvatures
NEAREST = 4  # the Gaussians of each stream that a frame keeps
RANGE_STEPS = 260  # 49 dB: what lies further under the peak is all the same silence
UNIT_PENALTY_NATS = 4.0

Modelling = Literal["normal", "special"]
# The models that follow the speech units, and the two of them that each modelling listens for.
SILENCE_BEFORE, SILENCE_AFTER, NON_SPEECH, SILENCE = range(4)
GAP_MODELS = {"normal": (SILENCE_BEFORE, SILENCE_AFTER), "special": (SILENCE, NON_SPEECH)}

Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class Baseline:
    codebooks: Floats  # by stream and Gaussian: the factors of x * x, x and 1 in its logarithm
    weights: Floats  # by stream, Gaussian and state
    edit_costs: Codes  # the lexical access's table, with a row for each unit
    unit_of_phoneme: Codes

    @classmethod
    def load(cls, path: Path) -> Baseline:
        with naming(path), np.load(path) as saved:
            return cls(**saved)

    def save(self, path: Path) -> None:
        with naming(path), path.open("wb") as file:
            np.savez_compressed(file, **{f.name: getattr(self, f.name) for f in fields(self)})


def stream_terms(log_mel: Floats) -> Floats:
    """By stream and frame: x * x, x and 1. One word is too short to take its mean away."""
    static = dct(np.maximum(log_mel - log_mel.max(), -RANGE_STEPS) / 64, norm="ortho")[:, :CEPSTRA]
    slope = savgol_filter(static, 5, 1, deriv=1, axis=0, mode="nearest")
    curve = savgol_filter(static, 9, 2, deriv=2, axis=0, mode="nearest")
    streams = np.stack([static, slope, curve])
    return np.concatenate([streams**2, streams, np.ones_like(streams[..., :1])], axis=2)


def quantise(terms: Floats, codebooks: Floats) -> tuple[Codes, Floats]:
    """By stream and frame: the nearest Gaussians, and their densities over the best one's."""
    scores = terms @ codebooks.transpose(0, 2, 1)
    codes = np.argpartition(scores, -NEAREST)[..., -NEAREST:]
    nearest = np.take_along_axis(scores, codes, 2)
    return codes.astype(np.uint8), np.exp(nearest - nearest.max(axis=2, keepdims=True))


def state_scores(codes: Codes, densities: Floats, weights: Floats) -> Floats:
    """Log-likelihoods by frame and state."""
    mixed = weights[np.arange(STREAMS)[:, None, None], codes]
    return np.asarray(np.log((densities[:, :, None] @ mixed).prod(axis=0)[:, 0]))


def build_string(scores: Floats, modelling: Modelling) -> bytes:
    """The best path through a loop of units. Silence and non-speech are dropped from it."""
    by_model = scores.reshape(len(scores), -1, STATES_PER_UNIT)
    units = by_model.shape[1] - (SILENCE + 1)
    heard = [*range(units), *(units + gap for gap in GAP_MODELS[modelling])]
    path = _one_pass(by_model[:, heard], UNIT_PENALTY_NATS)
    return path[path < units].tobytes()


@numba.njit(cache=True)
def _one_pass(scores: Floats, penalty: float) -> Codes:
    frames, models, states = scores.shape
    totals = np.full((models, states), -np.inf)
    entered = np.zeros((models, states), np.int64)  # the frame at which each path began its model
    ends = np.zeros((frames, 2), np.int64)  # the best model to end at a frame, and where it began
    leaving = 0.0
    for frame in range(frames):
        for model in range(models):
            for state in range(states - 1, -1, -1):
                arriving = totals[model, state - 1] if state else leaving - penalty
                if arriving > totals[model, state]:
                    totals[model, state] = arriving
                    entered[model, state] = entered[model, state - 1] if state else frame
                totals[model, state] += scores[frame, model, state]
        best = np.argmax(totals[:, -1])
        leaving = totals[best, -1]
        ends[frame, 0], ends[frame, 1] = best, entered[best, -1]
    path = []
    frame = frames - 1
    while frame >= states - 1:
        path.append(ends[frame, 0])
        frame = ends[frame, 1] - 1
    return np.array(path[::-1], np.uint8)
