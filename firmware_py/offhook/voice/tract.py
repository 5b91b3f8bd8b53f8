"""The vocal tract: an all-pole filter, struck by one pulse in each pitch period."""

from array import array

import micropython
from micropython import const

from offhook.buffers import int32s
from offhook.viper import ptr8, ptr16, ptr32
from offhook.voice.diphones import ORDER, PULSE_SAMPLES

LONGEST_PERIOD = const(128)
EMPHASIS = const(230)  # Q8: frames describe the sound less this much of its previous sample


class Tract:
    def __init__(self) -> None:
        self._taps = int32s(ORDER + 1)  # Q12; then the last sample given out
        self._wave = int32s(ORDER + LONGEST_PERIOD)  # the filter's past, and then this period

    def reset(self) -> None:
        for index in range(ORDER):
            self._wave[index] = 0
        self._taps[ORDER] = 0

    def sound(
        self, data: memoryview, frame: int, pulse: int, period: int, samples: "array[int]", to: int
    ) -> None:
        """Write one period of the frame and the pulse at these offsets in `data`."""
        _set_taps(self._taps, data, frame)
        _strike(self._wave, data, pulse, data[frame + ORDER], period)
        _ring(self._wave, self._taps, period, samples, to)


@micropython.viper
def _set_taps(taps: ptr32, data: ptr8, frame: int):
    """Levinson's step up, from reflection coefficients that are coded finest near 1 and -1."""
    for order in range(int(ORDER)):
        code = data[frame + order] - 128
        reflection = code * (256 - code if code > 0 else 256 + code)  # Q14
        low = 0
        high = order - 1
        while low <= high:
            first = taps[low]
            second = taps[high]
            taps[low] = first - ((reflection * second + 8192) >> 14)
            taps[high] = second - ((reflection * first + 8192) >> 14)
            low += 1
            high -= 1
        taps[order] = reflection >> 2


@micropython.viper
def _strike(wave: ptr32, data: ptr8, pulse: int, gain: int, period: int):
    """The gain is a small float: five bits of exponent and three of mantissa."""
    scale = (8 + (gain & 7)) << (gain >> 3)
    first = int(ORDER)
    length = int(PULSE_SAMPLES)
    for index in range(period):
        wave[first + index] = (data[pulse + index] - 128) * scale if index < length else 0


@micropython.viper
def _ring(wave: ptr32, taps: ptr32, period: int, samples: ptr16, to: int):
    at = 0
    sample = taps[10]
    while at < period:  # unrolled, which takes a third of the instructions
        total = wave[at + 10] + 2048 + taps[0] * wave[at + 9] + taps[1] * wave[at + 8]
        total += taps[2] * wave[at + 7] + taps[3] * wave[at + 6] + taps[4] * wave[at + 5]
        total += taps[5] * wave[at + 4] + taps[6] * wave[at + 3] + taps[7] * wave[at + 2]
        total = (total + taps[8] * wave[at + 1] + taps[9] * wave[at]) >> 12
        wave[at + 10] = total
        sample = total + ((sample * EMPHASIS + 128) >> 8)
        samples[to + at] = 32767 if sample > 32767 else -32767 if sample < -32767 else sample
        at += 1
    taps[10] = sample
    for index in range(10):
        wave[index] = wave[period + index]
