"""Hears a keypad's tones and the busy tone, by the share of the energy at their frequencies."""

from array import array

import micropython
from micropython import const

from offhook.buffers import copy16, int16s, int32s
from offhook.call.line import STEP_MS, STEP_SAMPLES
from offhook.viper import ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

KEYPAD = "123A456B789C*0#D"

# A frequency is held as 2 * cos(2 * pi * Hz / 8000) in Q13, and a share in 256ths.
# Each tone of the keypad: 1.5% and 0.75% low, exact, then 0.75% and 1.5% high.
# fmt: off
_KEYPAD_TONES = array("i", (
    14059, 14025, 13990, 13955, 13919,  # 697 Hz
    13562, 13520, 13478, 13436, 13393,  # 770 Hz
    12952, 12902, 12851, 12800, 12748,  # 852 Hz
    12231, 12170, 12109, 12048, 11986,  # 941 Hz
     9725,  9631,  9536,  9441,  9346,  # 1209 Hz
     8385,  8274,  8162,  8050,  7938,  # 1336 Hz
     6803,  6673,  6542,  6411,  6280,  # 1477 Hz
     4959,  4808,  4657,  4506,  4354,  # 1633 Hz
))
# fmt: on
_VARIANTS = const(5)
_EXACT = const(2)
_COLUMNS = const(20)
_HZ_425 = const(15480)
_HZ_480 = const(15233)
_HZ_620 = const(14480)

_BLOCK_SAMPLES = const(80)
_FIRST_END = const(240)  # in the samples kept
_SECOND_END = const(320)
_NOTHING = const(-1)
_BUSY = const(-2)
_PROOF_BLOCKS = const(3)  # a tone of 40 ms fills this many, wherever it starts
_PROOF_SAMPLES = const(_PROOF_BLOCKS * _BLOCK_SAMPLES)
_RELEASE_BLOCKS = const(4)  # a gap of 40 ms spoils this many, and a lost packet fewer
_FAINTEST_PEAK = const(200)  # -44 dB of full scale
_WEAKER_SHARE = const(22)  # of the pair's weaker tone: 8 dB of twist, and off frequency
_BLOCK_SHARE = const(154)
_PROOF_SHARE = const(216)
_BUSY_SHARE = const(180)
_SHORTEST_BEAT_MS = const(140)
_LONGEST_BEAT_MS = const(840)
_BUSY_BEATS = const(5)  # on, off, on, off, on: a British ring has only two bursts in a row


class Tones:
    """A glance at every 10 ms finds a likely key; 30 ms of two steady, pure tones prove it."""

    def __init__(self, busy_cadences: "Sequence[Sequence[int]]" = ()) -> None:
        self._cadences = busy_cadences
        self._lengths = int16s(_BUSY_BEATS)  # of the last bursts and gaps, in ms
        self._samples = int16s(2 * STEP_SAMPLES)  # the last step and this one
        self._work = int32s(_PROOF_SAMPLES + 1)
        self.reset()

    def reset(self) -> None:
        self.is_busy = False
        self._down = self._likely = _NOTHING
        self._likely_blocks = self._missed_blocks = 0
        self._is_tone = False
        self._beats = self._beat_ms = 0

    def is_key_down(self) -> bool:
        return self._down >= 0

    def is_beating(self) -> bool:
        """True during what may yet prove to be a busy tone."""
        return self._beat_ms <= _LONGEST_BEAT_MS and (self._is_tone or self._beats > 0)

    def hear(self, heard: "array[int]") -> str:
        """Take a step, and return the key that went down in it, if any."""
        samples, pressed = self._samples, ""
        copy16(samples, 0, samples, STEP_SAMPLES, STEP_SAMPLES)
        copy16(samples, STEP_SAMPLES, heard, 0, STEP_SAMPLES)
        glance = _glance(samples, _SECOND_END, self._work, _KEYPAD_TONES)
        self._follow_beat(glance == _BUSY)
        # A key fills three blocks, so the step's first is worth a glance only beside a likely one.
        if glance >= 0 or self._likely >= 0 or self._down >= 0:
            first = _glance(samples, _FIRST_END, self._work, _KEYPAD_TONES)
            pressed = self._follow_key(first, _FIRST_END) + self._follow_key(glance, _SECOND_END)
        return pressed

    def _follow_key(self, key: int, end: int) -> str:
        self._likely_blocks = (
            min(self._likely_blocks, _PROOF_BLOCKS) + 1 if key == self._likely else 1
        )
        self._likely = key
        if self._down >= 0:
            self._missed_blocks = 0 if key == self._down else self._missed_blocks + 1
            if self._missed_blocks < _RELEASE_BLOCKS:
                return ""
            self._down = _NOTHING
        if key < 0 or self._likely_blocks < _PROOF_BLOCKS:
            return ""
        _load(self._samples, end - _PROOF_SAMPLES, _PROOF_SAMPLES, self._work)
        if _proof_share(self._work, _KEYPAD_TONES, key) < _PROOF_SHARE:
            return ""
        self._down, self._missed_blocks = key, 0
        return KEYPAD[key]

    def _follow_beat(self, is_tone: bool) -> None:
        if is_tone != self._is_tone:
            copy16(self._lengths, 0, self._lengths, 1, _BUSY_BEATS - 1)
            self._lengths[-1] = self._beat_ms
            is_beat = _SHORTEST_BEAT_MS <= self._beat_ms <= _LONGEST_BEAT_MS
            self._beats = self._beats + 1 if is_beat and (self._beats or not is_tone) else 0
            if not is_tone:
                self.is_busy = self._beats >= _BUSY_BEATS and self._has_cadence()
            self._is_tone, self._beat_ms = is_tone, 0
        if self._beat_ms <= _LONGEST_BEAT_MS:
            self._beat_ms += STEP_MS

    def _has_cadence(self) -> bool:
        """With no country to go by, any will do that repeats itself after one burst or two."""
        lengths = self._lengths
        for cadence in self._cadences:
            for first in range(0, len(cadence), 2):
                for beat in range(_BUSY_BEATS):
                    if not _is_near(lengths[beat], cadence[(first + beat) % len(cadence)]):
                        break
                else:
                    return True
        return not self._cadences and _is_near(lengths[-1], lengths[0])


def _is_near(length_ms: int, wanted_ms: int) -> bool:
    return abs(length_ms - wanted_ms) <= 2 * STEP_MS + wanted_ms // 10


@micropython.viper
def _load(samples: ptr16, start: int, count: int, work: ptr32) -> int:
    """Centre samples and scale them to 8 bits, after their energy. Zero if they are too faint."""
    total = highest = 0
    lowest = 0xFFFF
    for index in range(count):
        sample = samples[start + index] ^ 0x8000
        total += sample
        if sample > highest:
            highest = sample
        if sample < lowest:
            lowest = sample
    if highest - lowest < 2 * _FAINTEST_PEAK:
        return 0
    mean = total // count
    shift = 0
    while (highest - mean) >> shift > 255 or (mean - lowest) >> shift > 255:
        shift += 1
    energy = 0
    for index in range(count):
        sample = ((samples[start + index] ^ 0x8000) - mean) >> shift
        work[index + 1] = sample
        energy += sample * sample
    work[0] = energy
    return 1


@micropython.viper
def _share(loaded: object, count: int, tone: int) -> int:
    """Goertzel's filter, two samples a turn. Its state stays under 2 ** 17."""
    work = ptr32(loaded)
    newer = older = 0
    for index in range(1, count, 2):
        older = work[index] + (tone * newer >> 13) - older
        newer = work[index + 1] + (tone * older >> 13) - newer
    newer >>= 2
    older >>= 2
    power = newer * newer + older * (older - (tone * newer >> 13))
    return power // (((work[0] >> 3) * count >> 10) + 1)


@micropython.viper
def _strongest(work: object, count: int, tones: object, first: int, stop: int, stride: int) -> int:
    """The largest share among these tones, times 64, plus its place in the table."""
    best = 0
    while first < stop:
        found = (int(_share(work, count, ptr32(tones)[first])) << 6) + first
        if found > best:
            best = found
        first += stride
    return best


@micropython.viper
def _likely_key(work: object, tones: object) -> int:
    column = int(
        _strongest(work, _BLOCK_SAMPLES, tones, _COLUMNS + _EXACT, 2 * _COLUMNS, _VARIANTS)
    )
    if column >> 6 < _WEAKER_SHARE:
        return _NOTHING
    row = int(_strongest(work, _BLOCK_SAMPLES, tones, _EXACT, _COLUMNS, _VARIANTS))
    if row >> 6 < _WEAKER_SHARE or (row >> 6) + (column >> 6) < _BLOCK_SHARE:
        return _NOTHING
    return 4 * ((row & 63) // _VARIANTS) + ((column & 63) - _COLUMNS) // _VARIANTS


@micropython.viper
def _proof_share(work: object, tones: object, key: int) -> int:
    row = (key >> 2) * _VARIANTS
    column = _COLUMNS + (key & 3) * _VARIANTS
    low = int(_strongest(work, _PROOF_SAMPLES, tones, row, row + _VARIANTS, 1))
    high = int(_strongest(work, _PROOF_SAMPLES, tones, column, column + _VARIANTS, 1))
    return (low >> 6) + (high >> 6)


@micropython.viper
def _busy_share(work: object) -> int:
    """North America's pair, or the single tone of 400 to 450 Hz that most other places use."""
    single = int(_share(work, _BLOCK_SAMPLES, _HZ_425))
    pair = int(_share(work, _BLOCK_SAMPLES, _HZ_480)) + int(_share(work, _BLOCK_SAMPLES, _HZ_620))
    return single if single > pair else pair


@micropython.viper
def _glance(samples: object, end: int, work: object, tones: object) -> int:
    """What the block before `end` seems to hold: a key's index, the busy tone or nothing."""
    if not int(_load(samples, end - _BLOCK_SAMPLES, _BLOCK_SAMPLES, work)):
        return _NOTHING
    if int(_busy_share(work)) >= _BUSY_SHARE:
        return _BUSY
    return int(_likely_key(work, tones))
