"""Holds back the rows of whatever came before the caller: other talkers, music and tones.

With each row the network gives the chance that all up to four frames earlier was background. That
chance leaps when a louder voice begins, and falls four frames into its first word.
"""

from micropython import const

from offhook.caller_level import CallerLevel
from offhook.model import Model

START_AGAIN = bytearray(1)  # in place of a row: all the rows before it were background
_HINDSIGHT_FRAMES = const(4)
_RING = const(_HINDSIGHT_FRAMES + 1)
# Chances, in 255ths.
_BACKGROUND_CHANCE = const(112)  # any lower, and a pause can lose a string's first digits
_DOUBTFUL_CHANCE = const(32)


class Foreground:
    """Write a frame's costs in `newest`, `take` it, and draw rows while any are `waiting`."""

    def __init__(self, model: Model, level: CallerLevel) -> None:
        self._level = level
        self._rows = [bytearray(model.row_bytes) for _ in range(_RING)]
        self._background = model.background
        self.reset()

    def reset(self) -> None:
        self.waiting = 0
        self.chance = 0  # that all that has been let through was background
        self._next = 0  # in the ring
        self._held = 0
        self._is_open = False
        self.newest = self._rows[0]

    def take(self) -> bool:
        """True if a new voice takes over from the rows that were let through."""
        was_open = self._is_open
        self.chance = self.newest[self._background]
        self._is_open = self.chance < _BACKGROUND_CHANCE and not self._level.is_awaited
        if self._is_open:
            self.waiting = 1 if was_open else self._held + 1
        if self._held < _HINDSIGHT_FRAMES:
            self._held += 1
        self._next = (self._next + 1) % _RING
        self.newest = self._rows[self._next]
        return was_open and not self._is_open

    def draw(self) -> bytearray:
        self.waiting -= 1
        return self._rows[self._next - 1 - self.waiting]

    def is_doubtful(self) -> bool:
        """True if what was let through may well be somebody else's talk."""
        return self.chance >= _DOUBTFUL_CHANCE or self._level.is_faint()
