"""The voice's file: each pair of phonemes as frames, from the middle of one to that of the next.

A diphone is two bytes, its numbers of frames before and after the boundary, and then the frames.
A frame is one pitch period: ORDER reflection coefficients, a gain, and the number of a pulse.
"""

import micropython
from micropython import const

from offhook.blob import Blob, FormatError
from offhook.viper import ptr8, ptr32

VOICE = b"voic"
ORDER = const(10)
FRAME_BYTES = const(12)
FRAME_SAMPLES = const(80)  # how long a frame lasts, unless its pitch says otherwise
PULSE_SAMPLES = const(96)
VOICED_PULSES = const(128)  # the others are noise


class Diphones:
    """Read-only, and shared by every line. Its methods give offsets into `data`."""

    def __init__(self, blob: Blob) -> None:
        if blob.kind != VOICE:
            raise FormatError("not a voice")
        self.data = blob.data
        self.vowels = blob.table("vowels")
        self.period = blob.integers("period")[0]  # the speaker's usual one, in samples
        self._pieces = blob.pieces
        self._rows, self._pulses = blob.table("rows"), blob.table("pulses")

    def find(self, left: int, right: int, is_one_word: bool) -> int:
        """Within a word, a pair such as the T R of "train" has a recording of its own."""
        row = _look_up(self._rows, 0, left, self._pieces)
        offset: int = _look_up(self.data, row, 2 * right + is_one_word, self._pieces)
        return offset

    def pulse(self, number: int) -> int:
        offset: int = _look_up(self._pulses, 0, number, self._pieces)
        return offset


@micropython.viper
def _look_up(data: ptr8, table: int, index: int, pieces: ptr32) -> int:
    """The offset of what a table of 32-bit addresses points to."""
    at = table + 4 * index
    address = data[at] | data[at + 1] << 8 | data[at + 2] << 16
    return pieces[address >> 12] + (address & 4095)
