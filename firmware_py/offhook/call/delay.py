"""Finds the echo's bulk delay: where what is heard has best matched what was played."""

from array import array

import micropython
from micropython import const

from offhook.buffers import fill16, int16s, int32s
from offhook.call.line import STEP_MS, Line
from offhook.processor import HAS_DSP
from offhook.viper import ptr16, ptr32

if HAS_DSP:
    from offhook.thumb.filters import correlate
else:
    from offhook.filters import correlate  # type: ignore[assignment]

_STEP = const(160)  # samples; viper cannot use another module's constant
_LEAK = const(5)  # a match fades by 2 ** -5 a step
_FAINTEST = const(4000)  # a step's sum of magnitudes, under which it counts for less


class DelayFinder:
    def __init__(self, line: Line) -> None:
        self._first_step = max(line.delay_ms // STEP_MS - 1, 0)
        self.reach_steps = (line.delay_ms + line.echo_ms) // STEP_MS + 1
        # For each delay, the longest first: a sum of correlations, each up to about 512.
        self._matches = int16s((self.reach_steps - self._first_step) * _STEP)
        self._pattern = int16s(_STEP)
        self._place = array("i", (0, _STEP))
        self._sums = int32s(_STEP)

    def reset(self) -> None:
        fill16(self._matches, 0, len(self._matches), 0)

    def step(self, heard: "array[int]", at: int, played: "array[int]", now: int, size: int) -> int:
        """Take the step at `heard[at]`, which is `now` in the ring of `size` samples played.

        Returns the best delay so far, in samples.
        """
        _sharpen(heard, at, self._pattern)
        best = 0
        for part in range(self.reach_steps - self._first_step):
            start = self._place[0] = (now - (self.reach_steps - part) * _STEP) % size
            strength = _strength(played, start)
            if strength:
                correlate(self._sums, self._pattern, played, self._place)
            best = max(best, _add(part * _STEP, self._matches, self._sums, strength))
        return self.reach_steps * _STEP - (best & 0x7FFF)


@micropython.viper
def _sharpen(heard: ptr16, at: int, pattern: ptr16):
    """Second differences at a fixed level. They flatten the spectrum of speech on both sides."""
    total = 1
    for index in range(1, _STEP - 1):
        sides = (heard[at + index - 1] ^ 0x8000) + (heard[at + index + 1] ^ 0x8000)
        bend = (2 * (heard[at + index] ^ 0x8000) - sides) >> 2
        pattern[index] = bend
        total += bend if bend > 0 else 0 - bend
    scale = (1 << 24) // (total + (_FAINTEST >> 3))
    for index in range(1, _STEP - 1):
        pattern[index] = ((pattern[index] << 16) >> 16) * scale >> 11


@micropython.viper
def _strength(played: ptr16, start: int) -> int:
    """Of two steps: the magnitudes of every eighth difference, doubled."""
    total = 0
    for index in range(start, start + 2 * _STEP, 8):
        rise = (played[index + 1] ^ 0x8000) - (played[index] ^ 0x8000)
        total += rise if rise > 0 else 0 - rise
    return 2 * total


@micropython.viper
def _add(index: int, matches: ptr16, sums: ptr32, strength: int) -> int:
    """Add a step's correlations. Returns the strongest match times 32768, plus its place."""
    weight = (1 << 24) // (strength + (_FAINTEST >> 1))
    first = index
    best = place = 0
    while index < first + _STEP:
        match = (matches[index] << 16) >> 16
        if strength:
            match += ((sums[index - first] >> 10) * weight >> 12) - (match >> _LEAK)
            match = -32767 if match < -32767 else 32767 if match > 32767 else match
            matches[index] = match
        if match * match > best:
            best = match * match
            place = index
        index += 1
    match = (matches[place] << 16) >> 16
    return ((match if match > 0 else 0 - match) << 15) + place
