"""Turns the network's logits into each frame's row of costs, a byte for each unit."""

from array import array

import micropython
from micropython import const

from offhook.model import Model
from offhook.viper import ptr8, ptr16, ptr32

_SUM_STEPS = const(136)  # beyond this gap, in 32nds of a nat, the smaller term adds nothing
_SIGNS = const(2)
_CHANCE_STEPS = const(64)  # of a quarter of a nat, with even odds in the middle


class Scorer:
    """Phonemes and the blank cost what they lose to the frame's best, after fitted penalties.

    So a path's total is how far it falls short of the best phoneme string of all.
    `no_speech` and `non_speech` cost their plain negative log-probabilities.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._log_sums = model.blob.table("log_sums")
        self._penalties = model.blob.table("unit_penalties")  # in 32nds of a nat
        self._chances = model.blob.table("chances") if model.signs_at else None

    def run(self, arena: "array[int]", frame: int, row: bytearray) -> None:
        model = self._model
        start = model.logits_at + frame * (model.non_speech + 1)
        _score(arena, start, model.blank, self._log_sums, self._penalties, row)
        if self._chances:
            _read_signs(
                arena, model.signs_at + frame * _SIGNS, self._chances, row, model.background
            )


@micropython.viper
def _read_signs(logits: ptr16, start: int, chances: ptr8, row: ptr8, to: int):
    for sign in range(_SIGNS):
        step = (((logits[start + sign] << 16) >> 16) + 4 >> 3) + _CHANCE_STEPS // 2
        step = 0 if step < 0 else step if step < _CHANCE_STEPS else _CHANCE_STEPS - 1
        row[to + sign] = chances[step]


@micropython.viper
def _log_sum(first: int, second: int, log_sums: object) -> int:
    gap = first - second
    if gap < 0:
        first = second
        gap = 0 - gap
    return first + ptr8(log_sums)[gap] if gap < _SUM_STEPS else first


@micropython.viper
def _score(logits: ptr16, start: int, blank: int, log_sums: object, penalties: ptr32, row: ptr8):
    hold = (logits[start + blank] << 16) >> 16
    silence = (logits[start + blank + 1] << 16) >> 16
    non_speech = (logits[start + blank + 2] << 16) >> 16
    no_speech = int(_log_sum(silence, non_speech, log_sums))
    total = int(_log_sum(hold, no_speech, log_sums))
    logits[start + blank] = total
    best = total - penalties[blank]
    for unit in range(blank):
        logit = (logits[start + unit] << 16) >> 16
        if logit + _SUM_STEPS > total:
            total = int(_log_sum(total, logit, log_sums))
        if logit - penalties[unit] > best:
            best = logit - penalties[unit]
    for unit in range(blank + 1):
        cost = (best - ((logits[start + unit] << 16) >> 16) + penalties[unit] + 2) >> 2
        row[unit] = cost if cost < 255 else 255
    cost = (total - no_speech + 2) >> 2
    row[blank + 1] = cost if cost < 255 else 255
    cost = (total - non_speech + 2) >> 2
    row[blank + 2] = cost if cost < 255 else 255
