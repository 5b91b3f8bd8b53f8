"""Turns a saying into samples, a pitch period at a time. Only `start` allocates."""

from array import array

from micropython import const

from offhook.buffers import copy16, fill16, int16s
from offhook.voice import prosody
from offhook.voice.diphones import FRAME_BYTES, FRAME_SAMPLES, VOICED_PULSES, Diphones
from offhook.voice.saying import PHONEME, WORD_START
from offhook.voice.tract import LONGEST_PERIOD, Tract

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_GLIDE = const(3)  # in each period, the pitch moves a third of the way to where it is heading


class Speaker:
    """One for each line. `most_samples` is the most that `fill` will be asked for."""

    def __init__(self, diphones: Diphones, most_samples: int) -> None:
        self._diphones = diphones
        self._tract = Tract()
        self._ready = int16s(most_samples + LONGEST_PERIOD)
        self._count = 0  # of samples that are ready
        self._periods: Iterator[bool] | None = None

    def start(self, saying: bytes) -> None:
        self._begin_phrase()
        self._periods, self._count = self._speak(saying), 0

    def is_done(self) -> bool:
        return self._periods is None and not self._count

    def fill(self, samples: "array[int]", count: int) -> None:
        """Write the next samples, with silence after the last."""
        while self._periods is not None and self._count <= count:
            if not next(self._periods):
                self._periods = None
        given = min(count, self._count)
        self._count -= given
        copy16(samples, 0, self._ready, 0, given)
        fill16(samples, given, count - given, 0)
        copy16(self._ready, 0, self._ready, given, self._count)

    def _speak(self, saying: bytes) -> "Iterator[bool]":
        """Yields True for each period that it makes ready, and then False.

        A diphone's two sides are the late half of one phoneme and the early half of the next.
        """
        diphones, left = self._diphones, 0
        for at in range(len(saying) + 1):
            code = saying[at] if at < len(saying) else 0
            right = code & PHONEME
            if left or right:
                diphone = diphones.find(left, right, not code & WORD_START)
                first = diphone + 2
                for side in range(2):
                    is_sound = right if side else left
                    pace = self._aim(saying, at - 1 + side, not side) if is_sound else 0
                    time, frames = 0, diphones.data[diphone + side]  # Q8 frames
                    while time >> 8 < frames:
                        period = self._add_period(first + (time >> 8) * FRAME_BYTES)
                        time += period * pace // FRAME_SAMPLES if pace else 256
                        yield True
                    first += frames * FRAME_BYTES
            left = right
            if not right and at < len(saying) - 1:
                self._begin_phrase()
                for _ in range(prosody.pause_frames(code)):
                    fill16(self._ready, self._count, FRAME_SAMPLES, 0)
                    self._count += FRAME_SAMPLES
                    yield True
        yield False

    def _begin_phrase(self) -> None:
        self._tract.reset()
        self._syllables = 0
        self._pitch = self._heading = prosody.FIRST_PITCH << 4

    def _aim(self, saying: bytes, at: int, is_late: bool) -> int:
        """Head for a half phoneme's pitch, and give its pace in Q8.

        A consonant has none: its frames sound once each, so that no burst is dropped or doubled.
        """
        vowels = self._diphones.vowels
        if not vowels[saying[at] & PHONEME]:
            return 0
        ending = prosody.ending_after(saying, at, vowels)
        self._syllables += not is_late
        self._heading = prosody.pitch(saying[at], ending, self._syllables, is_late) << 4
        return (256 * 64) // prosody.length(saying[at], ending)

    def _add_period(self, frame: int) -> int:
        diphones, period = self._diphones, FRAME_SAMPLES
        pulse = diphones.data[frame + FRAME_BYTES - 1]
        self._pitch += (self._heading - self._pitch) // _GLIDE
        if pulse < VOICED_PULSES:
            period = min((diphones.period << 10) // self._pitch, LONGEST_PERIOD)
        self._tract.sound(
            diphones.data, frame, diphones.pulse(pulse), period, self._ready, self._count
        )
        self._count += period
        return period
