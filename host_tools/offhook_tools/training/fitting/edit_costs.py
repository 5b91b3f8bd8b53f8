"""Learning what it costs to edit a string of units into a word's phonemes."""

import numba
import numpy as np
from numpy.typing import NDArray

from offhook.model import COST_PER_NAT

PASSES = 4
PRIOR_COUNT = 0.5

Codes = NDArray[np.uint8]
Table = NDArray[np.float64]  # by unit and phoneme; the last row and column stand for nothing


def learn_costs(pairs: list[tuple[bytes, bytes]], unit_of_phoneme: Codes) -> Codes:
    """From (units built, phonemes said): align them, count the edits, and do so again."""
    size = len(unit_of_phoneme) + 1
    counts = np.ones((size, size))
    counts[unit_of_phoneme, np.arange(size - 1)] = 4 * size
    counts[-1] = counts[:, -1] = size / 4
    for _ in range(PASSES):
        nats = _nats(counts)
        counts = np.full((size, size), PRIOR_COUNT)
        for built, said in pairs:
            _count_edits(
                np.frombuffer(built, np.uint8), np.frombuffer(said, np.uint8), nats, counts
            )
    nats = _nats(counts)
    # Every candidate reads every place once, so only the differences within a row matter.
    nats[:-1] -= nats[:-1].min(axis=1, keepdims=True)
    return np.asarray(np.rint(nats * COST_PER_NAT).clip(0, 255), np.uint8)


def _nats(counts: Table) -> Table:
    """A phoneme becomes a unit or nothing; an inserted unit competes with all the edits."""
    totals = counts.sum(axis=0)
    totals[-1] = counts.sum()
    return np.asarray(-np.log(counts / totals))


@numba.njit(cache=True)
def _count_edits(built: Codes, said: Codes, nats: Table, counts: Table) -> None:
    best = np.full((len(built) + 1, len(said) + 1), np.inf)
    moves = np.zeros((len(built) + 1, len(said) + 1, 2), np.int64)
    best[0, 0] = 0
    for row in range(len(built) + 1):
        for column in range(len(said) + 1):
            for down, right in ((1, 1), (1, 0), (0, 1)):
                if row >= down and column >= right:
                    unit = built[row - 1] if down else -1
                    phoneme = said[column - 1] if right else -1
                    cost = best[row - down, column - right] + nats[unit, phoneme]
                    if cost < best[row, column]:
                        best[row, column] = cost
                        moves[row, column, 0], moves[row, column, 1] = down, right
    row, column = len(built), len(said)
    while row or column:
        down, right = moves[row, column, 0], moves[row, column, 1]
        counts[built[row - 1] if down else -1, said[column - 1] if right else -1] += 1
        row, column = row - down, column - right
