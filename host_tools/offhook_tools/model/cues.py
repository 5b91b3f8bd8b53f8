"""What the network is told of the caller's level: the float twin of `offhook/caller_level.py`."""

import numpy as np
from numpy.typing import NDArray

from offhook_tools.model.features import BANDS, Floats

STRIDE = 3  # feature frames to a network frame
CUES = 16  # inputs of each network frame, after its features
SIGNS = ("background", "vowel")  # outputs of each, after its units
HINDSIGHT_FRAMES = 4  # "background" speaks of a frame this much older than the units do
UNKNOWN_LEVEL = -512
_BLOCK_FRAMES = 4
_TILT = 2 * np.arange(BANDS, dtype=np.float32)  # takes back half of the front end's emphasis
_RUNG = 24  # feature steps: 4.5 dB
_RUNGS = _RUNG * np.arange(-2, CUES - 4, dtype=np.float32)


def frame_levels(features: Floats) -> Floats:
    """The strongest band of each network frame."""
    return np.asarray((features - _TILT).reshape(-1, STRIDE * BANDS).max(axis=1))


def level_cues(levels: Floats, is_speech: NDArray[np.bool], carried: float, delay: int) -> Floats:
    """Give each frame's cues, from the speech that had left the network when its block began."""
    peaks = np.maximum.accumulate(np.where(is_speech, levels, UNKNOWN_LEVEL))
    known = np.arange(len(levels)) // _BLOCK_FRAMES * _BLOCK_FRAMES - delay
    heard = np.append(np.float32(UNKNOWN_LEVEL), peaks)[known.clip(0)]
    caller = np.maximum(heard, np.float32(carried))
    cues = np.empty((len(levels), CUES), np.float32)
    cues[:, :-2] = 2 * ((caller - levels)[:, None] - _RUNGS).clip(0, _RUNG)
    cues[:, -2] = (caller + 320).clip(0) // 4
    cues[:, -1] = 64 * (heard > UNKNOWN_LEVEL)
    return cues
