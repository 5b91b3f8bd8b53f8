"""Phoneme-string build-up: groups frames into places, each keeping its runners-up."""

import micropython
from micropython import const

from offhook.model import Model
from offhook.viper import ptr8

MOST_PLACES = const(250)
FAINTEST_COST = const(28)  # a phoneme this far behind the blank still opens a place


class BuildUp:
    """A place is a run of frames with one leading phoneme; silence and non-speech make none.

    `place` is laid out as a frame's row: what it costs to read the place as each phoneme, and,
    at the blank, as nothing.
    """

    def __init__(self, model: Model, most_places: int = MOST_PLACES) -> None:
        self.place = bytearray(model.row_bytes)
        self.string = bytearray(most_places)  # the leaders that beat the blank
        self._open = bytearray(model.row_bytes)
        self._blank = model.blank
        self.reset()

    def reset(self) -> None:
        self.length = 0
        self.doubt = 0  # the build-up score: it grows with every close runner-up
        self.place_leader = self._leader = self._blank

    def step(self, row: bytearray) -> bool:
        """Take a frame. True when that closes a place."""
        blank = self._blank
        leader = _leader(row, blank)
        closes = self._leader != blank and self._leader != leader
        if closes:
            self.close()
        if leader != blank:
            _merge(self._open, row, blank, leader != self._leader)
        self._leader = leader
        return closes

    def close(self) -> bool:
        """End the open place, if there is one."""
        leader, blank = self._leader, self._blank
        if leader == blank:
            return False
        self.place, self._open = self._open, self.place
        self.place_leader, self._leader = leader, blank
        if self.place[leader] == 0 and self.length < len(self.string):
            self.string[self.length] = leader
            self.length += 1
        self.doubt += _doubt(self.place, blank)
        return True

    def blur(self) -> int:
        """The doubt for each phoneme: high on a poor line, whatever the vocabulary."""
        return self.doubt // (self.length + 1)


@micropython.viper
def _leader(row: ptr8, blank: int) -> int:
    leader = blank
    lowest = FAINTEST_COST
    for unit in range(blank):
        if row[unit] < lowest:
            lowest = row[unit]
            leader = unit
    return leader


@micropython.viper
def _merge(place: ptr8, row: ptr8, blank: int, is_new: int):
    """Another phoneme must stand in, or give way to the blank, in every frame of the place."""
    nothing = 0 if is_new else place[blank]
    for unit in range(blank):
        cost = nothing + row[unit]
        if not is_new:
            carried = place[unit] + (row[unit] if row[unit] < row[blank] else row[blank])
            if carried < cost:
                cost = carried
        place[unit] = cost if cost < 255 else 255
    nothing += row[blank]
    place[blank] = nothing if nothing < 255 else 255


@micropython.viper
def _doubt(place: ptr8, blank: int) -> int:
    """Count the runners-up, the nearer the more: 16 for a tie, halving with each nat."""
    total = -16
    for unit in range(blank + 1):
        total += 16 >> (place[unit] >> 3)
    return total
