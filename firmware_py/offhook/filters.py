"""The echo canceller's two inner loops. These define the arithmetic."""

import micropython
from micropython import const

from offhook.viper import ptr16, ptr32

TAPS = const(96)  # 12 ms of echo
SUMS = const(160)  # that `correlate` gives, and samples that `adapt` takes

# The words of `adapt`'s work area. A sample fills the top half of its word.
WEIGHTS = const(0)  # Q29, the latest echo's first
PLAYED = const(96)
HEARD = const(352)
GAIN = const(512)  # up to 32767
SHIFT = const(513)
WORK_WORDS = const(514)


@micropython.viper
def correlate(sums: ptr32, pattern: ptr16, samples: ptr16, place: ptr32):
    """Slide a pattern along samples. `place` is their start, and its length: a multiple of 8."""
    first = 0
    for lag in range(SUMS):
        start = place[0] + lag
        total = 0
        for index in range(place[1]):
            total += ((pattern[first + index] << 16) >> 16) * ((samples[start + index] << 16) >> 16)
        sums[lag] = total


@micropython.viper
def _clamp(value: int) -> int:
    return -32768 if value < -32768 else 32767 if value > 32767 else value


@micropython.viper
def adapt(work: ptr32):
    """Least mean squares. An echo dies away, so after 32 taps the step halves every 16."""
    weights = WEIGHTS
    for sample in range(SUMS):
        played = PLAYED + sample
        echo = 0
        for tap in range(TAPS):
            echo += (work[weights + tap] >> 16) * (work[played + tap] >> 16)
        error = int(_clamp((work[HEARD + sample] >> 16) - (echo >> 13)))
        step = int(_clamp(error * work[GAIN] >> work[SHIFT]))
        for part in range(TAPS >> 4):
            share = step >> (4 - part) if part < 4 else step
            for tap in range(part << 4, (part + 1) << 4):
                work[tap] += share * (work[played + tap] >> 16)
