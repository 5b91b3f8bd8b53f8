"""How loud the caller is, told to the network as cues so that it can ignore fainter voices.

A level is a frame's strongest band, in feature steps of 0.19 dB.
"""

from array import array

import micropython
from micropython import const

from offhook.buffers import int32s
from offhook.model import Model
from offhook.viper import ptr16, ptr32

UNKNOWN = const(-512)
_RING = const(32)  # frames whose levels are kept: more than any network holds
_RING_MASK = const(_RING - 1)
_BLOCK_FRAMES = const(4)
_FRAME_HOPS = const(3)
_TILT = const(2)  # for each band: takes back half of the front end's emphasis
# A frame's cues: a ladder of how far it lies under the caller, and then two more.
_RUNGS = const(14)
_RUNG = const(24)  # 4.5 dB
_LEVEL_CUE = const(_RUNGS)
_IS_HEARD_CUE = const(_RUNGS + 1)
_CUES = const(_RUNGS + 2)
_FAINT = const(90)  # speech at about -33 dBFS
_FAR_UNDER = const(80)  # 15 dB
_CARRY_MARGIN = const(16)  # 3 dB, since the next answer may be softer


class CallerLevel:
    def __init__(self, model: Model) -> None:
        self.carried = UNKNOWN  # from an earlier question
        self.heard = UNKNOWN  # the loudest speech of this one
        self._model = model
        self._levels = int32s(_RING)
        self.reset()

    def reset(self) -> None:
        self.heard = UNKNOWN
        self.is_awaited = bool(self._model.cues_at)  # nothing has come near the carried level
        self._frames = 0

    def carry(self) -> None:
        """What was just heard was the caller: expect them to be as loud again."""
        self.carried = max(self.heard - _CARRY_MARGIN, UNKNOWN)

    def forget(self) -> None:
        """The caller has gone, or has not been heard at that level."""
        self.carried = UNKNOWN

    def is_faint(self) -> bool:
        """True if the speech so far is softer than callers are, this one included."""
        return UNKNOWN < self.heard < _FAINT and not UNKNOWN < self.carried <= self.heard

    def write_cues(self, arena: "array[int]") -> None:
        """Measure a block of features, and put its cues beside them."""
        model = self._model
        loudest = _measure(arena, model.features_at, model.bands, self._levels, self._frames)
        self.is_awaited = self.is_awaited and loudest < self.carried - _FAR_UNDER
        _write_cues(arena, model.cues_at, self._levels, self._frames, self.heard, self.carried)
        self._frames += _BLOCK_FRAMES

    def hear(self, frame: int) -> None:
        """The network's output for this frame of the block is speech."""
        late = _BLOCK_FRAMES - frame + self._model.delay_frames
        level = self._levels[(self._frames - late) & _RING_MASK]
        if level > self.heard:
            self.heard = level


@micropython.viper
def _measure(features: ptr16, at: int, bands: int, levels: ptr32, first: int) -> int:
    loudest = UNKNOWN
    for frame in range(_BLOCK_FRAMES):
        level = UNKNOWN
        for _ in range(_FRAME_HOPS):
            for band in range(bands):
                feature = ((features[at + band] << 16) >> 16) - _TILT * band
                if feature > level:
                    level = feature
            at += bands
        levels[(first + frame) & _RING_MASK] = level
        if level > loudest:
            loudest = level
    return loudest


@micropython.viper
def _write_cues(cues: ptr16, at: int, levels: ptr32, first: int, heard: int, carried: int):
    caller = heard if heard > carried else carried
    for frame in range(_BLOCK_FRAMES):
        under = caller - levels[(first + frame) & _RING_MASK] + 2 * _RUNG
        for rung in range(_RUNGS):
            cues[at + rung] = 0 if under < 0 else 2 * _RUNG if under > _RUNG else 2 * under
            under -= _RUNG
        cues[at + _LEVEL_CUE] = (caller + 320) >> 2 if caller > -320 else 0
        cues[at + _IS_HEARD_CUE] = 64 if heard > UNKNOWN else 0
        at += _CUES
