"""A level meter on the terminal's last line."""

import math
import sys

import numpy as np

from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.errors import complain

_FLOOR_DB, _WIDTH = -60, 30
_CLIPPING = 32_000
_SHOWN_SAMPLES = SAMPLE_RATE // 10
_MUTED_SAMPLES = 3 * SAMPLE_RATE


class Meter:
    def __init__(self) -> None:
        self._is_shown = sys.stderr.isatty()
        self._peak = self._count = 0
        self._until_muted = float(_MUTED_SAMPLES)

    def hear(self, samples: Samples) -> None:
        self._peak = max(self._peak, int(np.abs(samples.astype(np.int32)).max(initial=0)))
        self._count += len(samples)
        self._until_muted = math.inf if self._peak else self._until_muted - len(samples)
        if self._until_muted < 0:
            self._until_muted = math.inf
            self.clear()
            complain("the microphone gives pure silence: is it muted, or not permitted?")
        if self._count >= _SHOWN_SAMPLES:
            level_db = max(_FLOOR_DB, 20 * math.log10(max(self._peak, 1) / 32768))
            bar = "#" * round(_WIDTH * (1 - level_db / _FLOOR_DB))
            warning = " too loud" if self._peak >= _CLIPPING else ""
            self._show(f"[{bar:<{_WIDTH}}] {level_db:3.0f} dB{warning}")
            self._peak = self._count = 0

    def clear(self) -> None:
        """Make way for another line."""
        self._show("")

    def _show(self, text: str) -> None:
        if self._is_shown:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
