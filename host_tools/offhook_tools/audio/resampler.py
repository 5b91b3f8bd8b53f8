"""Changes the rate of 16-bit audio, with a windowed sinc in whole numbers.

So the samples never depend on how the audio was cut into pieces. The kernel is viper, which the
simulator compiles to the processor's vector instructions.
"""

import math
from array import array
from functools import lru_cache

import micropython  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray

from offhook.viper import ptr16, ptr32

_SPAN = 64  # samples at the lower rate that the filter covers
_CUTOFF = 0.475  # of the lower rate: at 8 kHz, flat to 3,550 Hz and 70 dB down from 4,100
_KAISER_BETA = 7.0
_LANES = 16
_MOST_WEIGHTS = 1 << 17  # an odd rate takes the nearest of fewer phases
_TAPS, _PHASES, _STEP, _PERIOD, _FRACTION = 0, 1, 2, 3, 4


class Resampler:
    def __init__(self, from_rate: int, to_rate: int) -> None:
        common = math.gcd(from_rate, to_rate)
        self._step, self._period = from_rate // common, to_rate // common
        self._weights = _filter(self._step, self._period)
        phases, self._taps = self._weights.shape
        self._state = array("i", [self._taps, phases, self._step, self._period, 0])
        self._held = bytearray(self._taps - 2)  # half a filter of silence comes first

    def resample(self, samples: bytes | memoryview, is_last: bool = False) -> NDArray[np.int16]:
        """Take whole samples in the machine's order. The output lags by half the filter."""
        held = self._held
        held += samples
        if is_last:
            held += bytes(self._taps)
        starts = len(held) // 2 - self._taps + 1
        count = -((self._state[_FRACTION] - starts * self._period) // self._step)
        output = np.empty(max(count, 0), np.int16)
        if count > 0:
            del held[: 2 * _convolve(held, self._weights, output, count, self._state)]
        return output


@lru_cache(16)
def _filter(step: int, period: int) -> NDArray[np.int16]:
    """A row of Q15 weights for each place between two inputs where an output may fall."""
    stretch = max(1, step / period)
    taps = _LANES * math.ceil(_SPAN * stretch / _LANES)
    phases = min(period, _MOST_WEIGHTS // taps)
    distances = np.arange(taps) - (taps // 2 - 1) - np.arange(phases)[:, None] / phases
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (2 * distances / taps) ** 2))
    weights = window * np.sinc(2 * _CUTOFF / stretch * distances)
    return np.asarray(np.rint(32768 * weights / weights.sum(axis=1, keepdims=True)), np.int16)


@micropython.viper  # type: ignore[untyped-decorator]
def _convolve(source: ptr16, weights: ptr16, output: ptr16, count: int, state: ptr32) -> int:
    """Give how many inputs are finished with."""
    taps = state[_TAPS]
    period = state[_PERIOD]
    fraction = state[_FRACTION]
    start = 0
    for at in range(count):
        row = fraction * state[_PHASES] // period * taps
        total = 16384
        for tap in range(taps):
            total += ((weights[row + tap] << 16) >> 16) * ((source[start + tap] << 16) >> 16)
        total >>= 15
        output[at] = -32768 if total < -32768 else 32767 if total > 32767 else total
        fraction += state[_STEP]
        start += fraction // period
        fraction %= period
    state[_FRACTION] = fraction
    return start
