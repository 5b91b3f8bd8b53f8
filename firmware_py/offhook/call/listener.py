"""The recogniser as a call needs it: able to begin in the past, and deaf to the prompt's echo.

An answer begins before it can be told from an echo, so the last third of a second is kept, with
the echo guard's cuts for it. The cuts are taken off the features on their way to the network.
"""

from array import array

import micropython
from micropython import const

from offhook.buffers import copy16, fill16, int16s
from offhook.call.echo import EchoGuard
from offhook.call.line import STEP_SAMPLES
from offhook.front_end import FrontEnd
from offhook.gate import PRE_ROLL
from offhook.model import Model
from offhook.recognizer import Recognizer
from offhook.result import Settings
from offhook.viper import ptr16
from offhook.vocabulary import Vocabulary

_STEPS = const(16)
_LEAD_IN_STEPS = const(5)  # enough for a word that has only just begun
_BLOCK_STEPS = const(6)
_PROOF_STEPS = const(2)  # a key is known for one this long after it begins
_NOTICE_STEPS = const(4)  # talk is noticed this long after it begins
_PAUSE_STEPS = const(15)  # a shorter pause does not end it
# A word's weak sounds lie this near its strong ones. Deep cuts there do more harm than the echo.
_BEFORE_STEPS = const(6)
_AFTER_STEPS = const(15)
_GENTLE_CUT = const(32)  # 6 dB
_ANY_CUT = const(1000)


class Listener:
    def __init__(self, model: Model, kinds: "tuple[bytes, ...]") -> None:
        self.recognizer = Recognizer(model, kinds)
        self.recognizer.acoustics.front_end = self._cutter = _Cutter(model)
        self._samples = int16s(_STEPS * STEP_SAMPLES)
        self._cuts = int16s(_STEPS * model.bands)
        self._is_near_talk = bytearray(_STEPS)
        self._next = self._after_steps = 0
        self.has_missed_start = False  # the caller began before anything that was kept
        self.forget()

    def forget(self) -> None:
        self._kept = self._unread = self._talk_steps = self._pause_left = 0

    def keep(self, heard: "array[int]", guard: EchoGuard, is_key: bool) -> None:
        """Take every step. A key becomes silence, so that a stuck one cannot stop the timers."""
        step, items = self._next, len(guard.cuts)
        if is_key:
            self._silence_key(step)
        else:
            copy16(self._samples, step * STEP_SAMPLES, heard, 0, STEP_SAMPLES)
        copy16(self._cuts, step * items, guard.cuts, 0, items)
        self._is_near_talk[step] = self._after_steps > 0
        if guard.has_caller:
            self._after_steps = _AFTER_STEPS
            for back in range(_BEFORE_STEPS + 1):
                self._is_near_talk[(step - back) % _STEPS] = True
        elif self._after_steps:
            self._after_steps -= 1
        if guard.is_talking():
            self._pause_left = _PAUSE_STEPS
        if self._pause_left:
            self._pause_left -= 1
            self._talk_steps = min(self._talk_steps + 1, _STEPS) if self._pause_left else 0
        self._next = (step + 1) % _STEPS
        self._kept += self._kept < _STEPS
        self._unread += self._unread < _STEPS

    def _silence_key(self, step: int) -> None:
        """Its tone began before it was proved, so that part is taken back too."""
        for back in range(_PROOF_STEPS + 1):
            fill16(self._samples, (step - back) % _STEPS * STEP_SAMPLES, STEP_SAMPLES, 0)
        self.recognizer.take_back()

    def start_early(self, vocabulary: Vocabulary, settings: Settings, has_talk: bool) -> None:
        self.recognizer.start(vocabulary, settings)
        self._cutter.reset()
        self.has_missed_start = self._talk_steps + _NOTICE_STEPS > _STEPS
        self._unread = min(self._kept, _STEPS if has_talk else _LEAD_IN_STEPS)

    def catch_up(self) -> None:
        """Hear two steps at the most, so that the converters are never starved."""
        for _ in range(min(self._unread, 2)):
            step = (self._next - self._unread) % _STEPS
            self._unread -= 1
            self._cutter.add(self._cuts, step, self._is_near_talk[step])
            self.recognizer.feed(self._samples, step * STEP_SAMPLES, (step + 1) * STEP_SAMPLES)


class _Cutter(FrontEnd):
    """Holds the cuts for the gate's two blocks: the one before, and the current one."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._step_items = model.bands  # two frames, with a cut for each pair of bands
        self._block_items = _BLOCK_STEPS * model.bands
        self._cuts = int16s(2 * self._block_items)
        self.reset()

    def reset(self) -> None:
        self._steps = 0
        fill16(self._cuts, 0, self._block_items, 0)

    def add(self, cuts: "array[int]", step: int, is_near_talk: int) -> None:
        items, block = self._step_items, self._block_items
        if self._steps == _BLOCK_STEPS:
            copy16(self._cuts, 0, self._cuts, block, block)
            self._steps = 0
        most = _GENTLE_CUT if is_near_talk else _ANY_CUT
        _copy_limited(self._cuts, block + self._steps * items, cuts, step * items, items, most)
        self._steps += 1

    def run(
        self, samples: "array[int]", start: int, hops: int, features: "array[int]", to: int
    ) -> None:
        super().run(samples, start, hops, features, to)
        first = 0 if start == PRE_ROLL else self._block_items
        _subtract(features, to, self._cuts, first, self._block_items)


@micropython.viper
def _copy_limited(target: ptr16, to: int, source: ptr16, start: int, count: int, most: int):
    for index in range(count):
        target[to + index] = source[start + index] if source[start + index] < most else most


@micropython.viper
def _subtract(features: ptr16, to: int, cuts: ptr16, first: int, count: int):
    for index in range(count):
        cut = cuts[first + index]
        if cut:
            for band in range(to + 2 * index, to + 2 * index + 2):
                feature = ((features[band] << 16) >> 16) - cut
                features[band] = feature if feature > -256 else -256
