"""Verification: scores a candidate against the stored frames, over all its CTC alignments.

A stored cost is one of 16 levels, two to a byte: fine where phonemes compete, and coarse beyond.
"""

from array import array

import micropython
from micropython import const

from offhook.blob import Blob
from offhook.buffers import fill16, int16s
from offhook.model import Model
from offhook.tree import MOST_PHONEMES, spell
from offhook.viper import ptr8, ptr16

MOST_FRAMES = const(250)  # 7.5 s of speech, not counting pauses
FORWARDS = const(1)
BACKWARDS = const(-1)
IMPOSSIBLE = const(30_000)
HIGHEST_LIMIT = const(20_000)  # a sum of impossible paths stays above this
LEVELS = bytes((0, 3, 7, 12, 18, 25, 33, 42, 52, 64, 78, 94, 114, 140, 176, 230))
_LIFT = const(2000)
_EMPTY_COST = const(72)  # no phoneme is this close in a frame that is as good as empty
_SUM_STEPS = const(22)  # beyond this gap the costlier path adds nothing


class Verifier:
    """`choose` a word, and then `cross` or `span` the frames with it.

    Words are chained through *edges*: a cost for each boundary between two frames.
    """

    def __init__(self, model: Model) -> None:
        self._blank = model.blank
        self._row_bytes = model.blank // 2 + 1
        self._rows = bytearray(MOST_FRAMES * self._row_bytes)
        self._log_sums = model.blob.table("log_sums")
        self._paths = int16s(2 * MOST_PHONEMES + 2)
        self._edge = new_edge()
        self.phonemes = bytearray(MOST_PHONEMES)
        self.count = 0  # of the chosen phonemes
        self.boundary = 0  # where the last `span` or `meet` met
        self.reset()

    def reset(self) -> None:
        self.frames = 0
        self._follows_empty = False

    def is_full(self) -> bool:
        return self.frames == MOST_FRAMES

    def store(self, row: bytearray) -> None:
        """Keep a frame, unless it only prolongs a run of empty ones."""
        empty = is_empty(row, self._blank)
        if not (empty and self._follows_empty or self.is_full()):
            _pack(row, self._blank, self._rows, self.frames * self._row_bytes, LEVELS)
            self.frames += 1
        self._follows_empty = bool(empty)

    def recall(self, frame: int, row: bytearray) -> int:
        """Gives the cost of its likeliest phoneme."""
        return _unpack(row, self._blank, self._rows, frame * self._row_bytes, LEVELS)

    def choose(self, blob: Blob, root: int, leaf: int, kept: int = 0) -> int:
        """Take a leaf's phonemes, after `kept` of those chosen before. Gives their number."""
        self.count = spell(blob.data, blob.pieces, root, leaf, self.phonemes, kept)
        return self.count

    def cross(self, near: "array[int]", far: "array[int]", step: int, limit: int) -> None:
        """Lower the edge `far` to what it costs to get there from `near`, saying the word.

        `step` is FORWARDS or BACKWARDS. Paths are dropped once they pass `limit`.
        """
        fill16(self._paths, 0, 2 * self.count + 2, IMPOSSIBLE)
        _cross(
            self._rows,
            self.frames,
            self._blank,
            self.phonemes,
            self.count,
            step,
            limit,
            near,
            far,
            self._paths,
            self._log_sums,
            LEVELS,
        )

    def span(self, near: "array[int]", far: "array[int]", step: int, limit: int) -> int:
        """The cost of the word between two edges. It meets `far` at `boundary`."""
        self.cross(near, cleared(self._edge, self.frames), step, limit)
        return self.meet(self._edge, far)

    def meet(self, one: "array[int]", other: "array[int]") -> int:
        """The cost of the best path through two edges that face each other."""
        self.boundary = boundary = _meet(one, other, self.frames)
        return one[boundary] + other[boundary]


def new_edge() -> "array[int]":
    return int16s(MOST_FRAMES + 1)


def cleared(edge: "array[int]", frames: int = MOST_FRAMES) -> "array[int]":
    fill16(edge, 0, frames + 1, IMPOSSIBLE)
    return edge


@micropython.viper
def is_empty(row: ptr8, blank: int) -> int:
    for unit in range(blank):  # noqa: SIM110
        if row[unit] < _EMPTY_COST:
            return 0
    return 1


@micropython.viper
def _pack(row: ptr8, blank: int, rows: ptr8, start: int, levels: ptr8):
    for unit in range(blank + 1):
        level = 0
        step = 8
        while step:
            if 2 * row[unit] > levels[level + step] + levels[level + step - 1]:
                level += step
            step >>= 1
        at = start + (unit >> 1)
        rows[at] = rows[at] | level << 4 if unit & 1 else level


@micropython.viper
def _unpack(row: ptr8, blank: int, rows: ptr8, start: int, levels: ptr8) -> int:
    lowest = 255
    for unit in range(blank + 1):
        cost = row[unit] = levels[rows[start + (unit >> 1)] >> 4 * (unit & 1) & 15]
        if cost < lowest and unit < blank:
            lowest = cost
    return lowest


@micropython.viper
def _meet(one: ptr16, other: ptr16, frames: int) -> int:
    best = 0
    lowest = 2 * IMPOSSIBLE
    for boundary in range(frames + 1):
        cost = ((one[boundary] << 16) >> 16) + ((other[boundary] << 16) >> 16)
        if cost < lowest:
            lowest = cost
            best = boundary
    return best


@micropython.viper
def _cross(
    rows: ptr8,
    frames: int,
    blank: int,
    phonemes: ptr8,
    count: int,
    step: int,
    limit: int,
    near: ptr16,
    far: ptr16,
    paths: ptr16,
    log_sums: ptr8,
    levels: ptr8,
):
    """`paths[2 * n]` has said n phonemes and is in a blank; `paths[2 * n + 1]` is in the next.

    They are held _LIFT too high, since a sum of paths can cost less than nothing.
    """
    limit += _LIFT
    first = count + 1  # from here to `last`, the phonemes whose states are within the limit
    last = 0
    boundary = 0 if step > 0 else frames
    opening = 0 if step > 0 else count - 1  # the phoneme that is met first
    for _ in range(frames):
        cost = (near[boundary] + _LIFT) & 0xFFFF
        if cost < limit:
            if cost < paths[0]:
                paths[0] = cost
            first = 0
        row = (boundary if step > 0 else boundary - 1) * ((blank >> 1) + 1)
        boundary += step
        if first > count:
            continue
        pause = levels[rows[row + (blank >> 1)] >> 4 * (blank & 1) & 15]
        said = IMPOSSIBLE  # in the phoneme before, a frame ago
        previous = new_last = -1
        new_first = count + 1
        for index in range(first, last + 1):
            waited = paths[2 * index]
            ready = waited if waited < said else said
            gap = waited + said - 2 * ready
            if gap < _SUM_STEPS:
                ready -= (log_sums[4 * gap] + 2) >> 2
            lowest = ready + pause
            paths[2 * index] = lowest
            if index < count:
                phoneme = phonemes[opening + step * index]
                if phoneme == previous:
                    ready = waited  # a blank must part a phoneme from its double
                previous = phoneme
                said = paths[2 * index + 1]
                cost = ready if ready < said else said
                gap = ready + said - 2 * cost
                if gap < _SUM_STEPS:
                    cost -= (log_sums[4 * gap] + 2) >> 2
                cost += levels[rows[row + (phoneme >> 1)] >> 4 * (phoneme & 1) & 15]
                paths[2 * index + 1] = cost
                if cost < lowest:
                    lowest = cost
            if lowest < limit:
                new_last = index
                if new_first > count:
                    new_first = index
            else:
                paths[2 * index] = paths[2 * index + 1] = IMPOSSIBLE
        first = new_first
        if new_last < last:
            last = new_last + 1
        elif last < count:
            last += 1
        said = paths[2 * count - 1]
        waited = paths[2 * count]
        cost = waited if waited < said else said
        gap = waited + said - 2 * cost
        if gap < _SUM_STEPS:
            cost -= (log_sums[4 * gap] + 2) >> 2
        if cost < limit and cost < (far[boundary] + _LIFT) & 0xFFFF:
            far[boundary] = cost - _LIFT
