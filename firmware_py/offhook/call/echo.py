"""The echo canceller: a bulk delay, and then a filter that adapts by normalised least squares.

A caller may speak before the filter has converged. So the last steps are kept as they were heard,
the filter learns from them again and again, and one is cancelled only when it is asked for.

A level is the energy of a step's loudest 4 ms, after pre-emphasis, in eighths of a doubling.
"""

from array import array

import micropython
from micropython import const

from offhook.buffers import copy16, fill16, int16s, int32s
from offhook.call.delay import DelayFinder
from offhook.call.line import Line
from offhook.processor import HAS_DSP
from offhook.viper import ptr16, ptr32

if HAS_DSP:
    from offhook.thumb.filters import adapt, correlate
else:
    from offhook.filters import adapt, correlate  # type: ignore[assignment]

KEPT_STEPS = const(48)
DB_3 = const(8)
_STEP = const(160)  # samples; viper cannot use another module's constant

# As in filters.py, which a board with the assembler never loads.
_TAPS = const(96)
_PLAYED = const(96)
_HEARD = const(352)
_GAIN = const(512)
_SHIFT = const(513)

_EARLY_TAPS = const(20)  # before the echo's peak
_DRIFT = const(10)  # samples that the peak may move before the filter follows it
_FAINTEST = const(9 * DB_3)  # a prompt this faint teaches nothing
_UNIT_GAIN = const(26 * DB_3 + 3)  # over the level played, this gain would take out a whole error
_FASTEST = const(-1 * DB_3)  # of that gain
_CAUTION = const(-2 * DB_3)
_FOUND = const(-4 * DB_3)  # with this much cancelled, the delay is right
_ALL_ECHO = const(-3 * DB_3)  # a step that cancels by this much has no caller to speak of
_SETTLED = const(-6 * DB_3)
_LEAST_TO_USUAL = const(DB_3)  # between an echo's gains
_QUIETEST_CALLER = const(220)  # mean magnitude of a vowel: 41 dB under full scale
_SOUND = const(2 * DB_3)  # over the noise
_TELLING = const(6 * DB_3)
_AFTER_STEPS = const(5)  # past the last echo, that talk may still be noticed
_STRIDE = const(14)  # between the steps that are learned again
_TRIES = const(4)  # to find one with an echo in it


class EchoCanceller:
    def __init__(self, line: Line) -> None:
        self.clean = int16s(_STEP)  # the step that was last cancelled
        self._finder = DelayFinder(line)
        self._heard = int16s(KEPT_STEPS * _STEP)
        # A ring, and then its first two steps again, so that no window wraps.
        self._ring_samples = (KEPT_STEPS + self._finder.reach_steps + 1) * _STEP
        self._played = int16s(self._ring_samples + 2 * _STEP)
        self._work = int32s(_SHIFT + 1)
        # Each step's level: as heard, the newest first, and then as played.
        self._levels = int16s(KEPT_STEPS + self._ring_samples // _STEP)
        self._filter = int16s(_TAPS)
        self._sums = int32s(_STEP)
        self._place = array("i", (0, _TAPS))
        self._newest = self._now = self._turn = 0
        self._delay = line.delay_ms * 8
        self.clear()

    def clear(self) -> None:
        """Forget what was played too: it went to another line."""
        fill16(self._played, 0, len(self._played), 0)
        fill16(self._levels, 0, len(self._levels), 0)
        self._quiet_steps = self._ring_samples // _STEP  # since a sound was played
        self.reset()

    def reset(self) -> None:
        """Forget the echo, which has changed."""
        self._finder.reset()
        self._forget_filter()
        self._lessons = 0  # kept steps that are of this echo

    def step(self, heard: "array[int]", played: "array[int]") -> None:
        """Take this step's `heard` and the last one's `played`."""
        ring_samples = self._ring_samples
        self._newest = (self._newest + 1) % KEPT_STEPS
        now = self._now = (self._now + _STEP) % ring_samples
        copy16(self._heard, self._newest * _STEP, heard, 0, _STEP)
        if is_sound(played, 0):
            self._quiet_steps = 0
        elif self._quiet_steps * _STEP < ring_samples:
            self._quiet_steps += 1
        else:  # the ring is all silence already
            return
        copy16(self._played, now, played, 0, _STEP)
        if now < 2 * _STEP:
            copy16(self._played, ring_samples + now, played, 0, _STEP)
        if self._quiet_steps > self._finder.reach_steps + _AFTER_STEPS:
            self._lessons = 0
            return
        self._lessons += self._lessons < KEPT_STEPS
        _age(self._levels, len(self._levels))
        self._levels[0] = _emphasise(self._work, _HEARD, heard, 0, _STEP)
        self._levels[KEPT_STEPS] = _emphasise(self._work, _HEARD, played, 0, _STEP)
        if self._quiet_steps > self._finder.reach_steps:
            return
        over_noise = self._levels[0] - self.noise()
        has_sound = over_noise > _SOUND
        if has_sound and self._left > _FOUND:
            self._follow_delay()
        if self._left > _SETTLED:
            self._learn(0, over_noise > _TELLING)
            self._learn_again()
        elif has_sound and self._newest & 1:
            self._learn(0, over_noise > _TELLING)

    def cancel(self, age: int) -> None:
        """Put in `clean` the step that was heard `age` steps ago, less its echo."""
        at = (self._newest - age) % KEPT_STEPS * _STEP
        # Digital silence is a lost packet, which has no echo in it.
        if self._quiet_steps - age > self._delay // _STEP + 2 or not is_sound(self._heard, at):
            copy16(self.clean, 0, self._heard, at, _STEP)
        else:
            self._place[0] = self._window(age)
            correlate(self._sums, self._filter, self._played, self._place)
            _subtract(self._sums, self.clean, self._heard, at)

    def level(self) -> int:
        """Of `clean`."""
        return _emphasise(self._work, _HEARD, self.clean, 0, _STEP)

    def is_loud(self, age: int) -> bool:
        """Whether a step, less its echo, is loud enough for a caller and not a passer-by."""
        self.cancel(age)
        return _spread(self.clean) > _QUIETEST_CALLER

    def noise(self) -> int:
        """The lowest level kept."""
        return _lowest(self._levels, self._lessons)

    def _window(self, age: int) -> int:
        """Where in the ring the samples start whose echo a step holds."""
        return (self._now - age * _STEP - self._delay - _TAPS + 1) % self._ring_samples

    def _forget_filter(self) -> None:
        fill16(self._work, 0, 2 * _TAPS, 0)
        fill16(self._filter, 0, _TAPS, 0)
        self._left = 0  # what cancelling has lately left of the level heard
        self._leak = 0  # the least that it has lately left, over the level played

    def _follow_delay(self) -> None:
        at = self._newest * _STEP
        peak = self._finder.step(self._heard, at, self._played, self._now, self._ring_samples)
        delay = max(peak - _EARLY_TAPS, 0)
        later = delay - self._delay
        if abs(later) > _EARLY_TAPS:
            self._forget_filter()
            self._delay = delay
            self._leak = _least_gain(self._levels, self._cause(), self._lessons) + _LEAST_TO_USUAL
        elif abs(later) > _DRIFT:
            _slide(self._work, later)
            _round(self._work, self._filter)
            self._delay = delay

    def _cause(self) -> int:
        """Where in `_levels` the step played is whose echo has just been heard."""
        return KEPT_STEPS + (self._delay + _EARLY_TAPS + _STEP // 2) // _STEP

    def _learn_again(self) -> None:
        for _ in range(_TRIES):
            self._turn = (self._turn + _STRIDE) & 0xFFFF
            age = self._turn % self._lessons
            if self._levels[self._cause() + age] >= _FAINTEST:
                self._learn(age, False)
                return

    def _learn(self, age: int, is_telling: bool) -> None:
        work, at = self._work, (self._newest - age) % KEPT_STEPS * _STEP
        played = _emphasise(work, _PLAYED, self._played, self._window(age), _TAPS + _STEP)
        if played < _FAINTEST or not is_sound(self._heard, at):
            return
        self.cancel(age)
        left = self.level()
        heard = _emphasise(work, _HEARD, self._heard, at, _STEP)
        leak = left - played
        if is_telling:  # a step near the noise says nothing of how well this works
            self._left += (left - heard - self._left + 2) >> 2
        if not age:
            self._leak += 1 if leak > self._leak else (leak - self._leak) >> 1
        # Whatever is left over the usual leak is the caller: the more there is, the more it holds.
        pace = _FASTEST if left - heard < _ALL_ECHO else min(self._leak - leak + _CAUTION, _FASTEST)
        gain = min(_UNIT_GAIN - played + pace, 14 * DB_3 + 7)
        if gain > -8 * DB_3:
            work[_GAIN], work[_SHIFT] = 8 + (gain & 7) << 11, 14 - (gain >> 3)
            adapt(work)
            _round(work, self._filter)


@micropython.viper
def is_sound(pairs: ptr32, start: int) -> int:
    """Whether the step at `start` is anything but digital silence."""
    index = start >> 1
    end = index + (_STEP >> 1)
    while index < end:
        if pairs[index]:
            return 1
        index += 1
    return 0


@micropython.viper
def _emphasise(work: ptr32, to: int, samples: ptr16, start: int, count: int) -> int:
    """Flatten the spectrum, which makes the filter converge sooner. Returns the level."""
    end = to + count
    distance = start - to
    last = (samples[start] << 16) >> 16
    loudest = 8
    while to < end:
        energy = 0
        stop = to + 32
        while to < stop:
            sample = (samples[to + distance] << 16) >> 16
            rise = (sample - last + (last >> 3)) >> 2
            last = sample
            work[to] = rise << 16
            energy += rise * rise >> 2
            to += 1
        if energy > loudest:
            loudest = energy
    level = 2 * DB_3
    while loudest >= 16:
        loudest >>= 1
        level += DB_3
    return level + loudest


@micropython.viper
def _spread(samples: ptr16) -> int:
    """A step's mean distance from its mean."""
    mean = total = 0
    for index in range(_STEP):
        mean += samples[index] ^ 0x8000
    mean //= _STEP
    for index in range(_STEP):
        distance = (samples[index] ^ 0x8000) - mean
        total += distance if distance > 0 else 0 - distance
    return total // _STEP


@micropython.viper
def _age(levels: ptr16, count: int):
    while count > 1:
        count -= 1
        levels[count] = levels[count - 1]


@micropython.viper
def _lowest(levels: ptr16, count: int) -> int:
    lowest = levels[0]
    for age in range(count):
        if levels[age] < lowest:
            lowest = levels[age]
    return lowest


@micropython.viper
def _least_gain(levels: ptr16, played: int, count: int) -> int:
    """A caller only adds to what is heard, so the least gain is nearest to the echo's own."""
    least = 4 * DB_3
    for age in range(count):
        if levels[played + age] > _FAINTEST and levels[age] - levels[played + age] < least:
            least = levels[age] - levels[played + age]
    return least


@micropython.viper
def _subtract(echo: ptr32, clean: ptr16, heard: ptr16, at: int):
    for index in range(_STEP):
        sample = ((heard[at + index] << 16) >> 16) - (echo[index] >> 13)
        clean[index] = -32768 if sample < -32768 else 32767 if sample > 32767 else sample


@micropython.viper
def _round(weights: ptr32, short: ptr16):
    for tap in range(_TAPS):
        short[tap] = weights[tap] >> 16


@micropython.viper
def _slide(weights: ptr32, later: int):
    """Keep what has been learned, as the filter moves to a later delay."""
    for turn in range(_TAPS):
        tap = _TAPS - 1 - turn if later > 0 else turn
        old = tap - later
        weights[tap] = weights[old] if old >= 0 and old < _TAPS else 0
