"""Samples in, rows of costs out.

samples -> gate -> front end -> network -> scores -> foreground
                                   ^- caller's level -'
"""

from array import array

from micropython import const

from offhook.buffers import fill16
from offhook.caller_level import CallerLevel
from offhook.foreground import START_AGAIN, Foreground
from offhook.front_end import WORK_BYTES, FrontEnd
from offhook.gate import CURRENT, PRE_ROLL, Gate
from offhook.model import BLOCK_FRAMES, BLOCK_SAMPLES, Model
from offhook.network import Network
from offhook.scores import Scorer

_BLOCK_HOPS = const(12)
_SPEECH_COST = const(16)  # of no speech, in a frame that tells the caller's level
_NOTHING_LEFT = CURRENT + BLOCK_SAMPLES


class Acoustics:
    """`take` samples until `is_full`, and `open_block`; then drain `next_features` and `next_row`.

    A block gives no features while the line is calm, and two lots on waking: the block before too.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._gate = Gate()
        self._network = Network(model, WORK_BYTES)
        self._front_end = FrontEnd(model, self._network.spare)
        self._scorer = Scorer(model)
        self.level = CallerLevel(model)
        self.foreground = Foreground(model, self.level)
        self.arena = self._network.arena  # after `next_features`, they are at `model.features_at`
        self.is_awake = False
        self._start = _NOTHING_LEFT  # in the gate's samples, of the next features
        self._frame = BLOCK_FRAMES  # of the next row

    def reset(self) -> None:
        """Begin a new answer."""
        self._gate.reset()
        self.wake()

    def wake(self) -> None:
        """Forget the past: the rows start again from here."""
        self.is_awake = True
        self._unborn_frames = self._model.delay_frames  # outputs for the time before waking
        self._network.reset()
        self.level.reset()
        self.foreground.reset()

    def erase(self) -> None:
        """Turn all that has been taken into silence."""
        fill16(self._gate.samples, 0, len(self._gate.samples), 0)
        self.wake()

    def take(self, samples: "array[int] | memoryview", start: int, stop: int) -> int:
        """Take samples until the block is full, and say how many."""
        return self._gate.take(samples, start, stop)

    def is_full(self) -> bool:
        return self._gate.filled == BLOCK_SAMPLES

    def pad(self) -> None:
        """Fill the block, after the audio's end."""
        self._gate.pad()

    def blocks_held(self) -> int:
        """How many padded blocks it takes to hear out what has been taken."""
        # The network answers late by its delay, and a sound reaches one frame past its end.
        late_samples = (self._model.delay_frames + 1) * BLOCK_SAMPLES // BLOCK_FRAMES
        return (self._gate.filled + late_samples + BLOCK_SAMPLES - 1) // BLOCK_SAMPLES

    def open_block(self, may_sleep: bool) -> bool:
        """Weigh the full block. True if it wakes the network, which makes earlier rows void."""
        if self._gate.is_calm() and may_sleep:
            self.is_awake, self._start = False, _NOTHING_LEFT
            return False
        if self.is_awake and not self._gate.has_made_pre_roll:
            self._start = CURRENT
            return False
        self._start = PRE_ROLL
        self.wake()
        return True

    def next_features(self) -> bool:
        """Put a block's features in `arena`. False, once, when it is ready for more samples."""
        if self._start == _NOTHING_LEFT:
            self._gate.next_block()
            return False
        features_at = self._model.features_at
        self._front_end.run(self._gate.samples, self._start, _BLOCK_HOPS, self.arena, features_at)
        self._start += BLOCK_SAMPLES
        self._frame = 0
        return True

    def next_row(self) -> "bytearray | None":
        """The next frame's costs, or START_AGAIN; None when the features are used up."""
        foreground = self.foreground
        if not self._frame:
            self._run_network()
        while not foreground.waiting:
            frame, row = self._frame, foreground.newest
            if frame == BLOCK_FRAMES:
                return None
            self._frame = frame + 1
            self._scorer.run(self.arena, frame, row)
            if row[self._model.no_speech] >= _SPEECH_COST and self._model.cues_at:
                self.level.hear(frame)
            if foreground.take():
                return START_AGAIN
        return foreground.draw()

    def _run_network(self) -> None:
        if self._model.cues_at:
            self.level.write_cues(self.arena)
        self._network.run()
        self._frame = min(self._unborn_frames, BLOCK_FRAMES)
        self._unborn_frames -= self._frame
