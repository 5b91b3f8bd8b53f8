"""Forced alignment of a transcript with three-state hidden Markov models."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from offhook_tools.model.features import STATES_PER_UNIT, Floats

MAX_PRONUNCIATIONS = 4
PAUSE = -1
BEAM_NATS = 400.0

Indices = NDArray[np.int32]


@dataclass(frozen=True)
class Transcript:
    """Words in order, each in any of its pronunciations, with optional pauses around them."""

    models: Indices  # of each state: unit * STATES_PER_UNIT + its place in the unit
    words: Indices  # of each state: the word it belongs to, or PAUSE
    sources: Indices  # of each state: the states that lead to it, padded with -1
    starts: Indices
    ends: Indices

    @classmethod
    def of_words(cls, words: list[list[bytes]], silence: int) -> Transcript:
        models: list[int] = []
        owners: list[int] = []
        entries: dict[int, list[int]] = {}
        starts: list[int] = []

        def add_chain(units: bytes, word: int, after: list[int]) -> int:
            entries[len(models)] = after
            if word == 0 or not models:
                starts.append(len(models))
            models.extend(u * STATES_PER_UNIT + s for u in units for s in range(STATES_PER_UNIT))
            owners.extend([word] * (len(units) * STATES_PER_UNIT))
            return len(models) - 1

        exits = [add_chain(bytes([silence]), PAUSE, [])]
        for word, forms in enumerate(words):
            exits = [add_chain(form, word, exits) for form in forms[:MAX_PRONUNCIATIONS]]
            exits = [*exits, add_chain(bytes([silence]), PAUSE, exits)]
        sources = np.full((len(models), MAX_PRONUNCIATIONS + 2), -1, np.int32)
        sources[:, 0] = np.arange(len(models)) - 1
        for state, after in entries.items():
            sources[state, : len(after)] = after
        arrays = (models, owners, sources, starts, exits)
        return cls(*(np.asarray(values, np.int32) for values in arrays))

    def align(self, scores: Floats) -> Indices | None:
        """Give each frame's state, from log-likelihoods by frame and model; None if none fits."""
        path = _best_path(scores, self.models, self.sources, self.starts, self.ends)
        return path if len(path) else None


@numba.njit(cache=True)
def _best_path(
    scores: Floats, models: Indices, sources: Indices, starts: Indices, ends: Indices
) -> Indices:
    frames, states = len(scores), len(models)
    came_from = np.empty((frames, states), np.int32)
    totals = np.full(states, -np.inf)
    totals[starts] = 0
    cutoff = -BEAM_NATS
    for frame in range(frames):
        leader = -np.inf
        for state in range(states - 1, -1, -1):
            best, origin = totals[state], state
            for slot in range(sources.shape[1] if frame else 0):  # a path begins at a start
                source = sources[state, slot]
                if source < 0:
                    break
                if totals[source] > best:
                    best, origin = totals[source], source
            if best < cutoff:
                totals[state] = -np.inf
                continue
            totals[state] = best + scores[frame, models[state]]
            came_from[frame, state] = origin
            leader = max(leader, totals[state])
        cutoff = leader - BEAM_NATS
    state = ends[np.argmax(totals[ends])]
    path = np.empty(frames if np.isfinite(totals[state]) else 0, np.int32)
    for frame in range(len(path) - 1, -1, -1):
        path[frame] = state
        state = came_from[frame, state]
    return path
