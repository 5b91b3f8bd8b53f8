"""The words behind every live path of the graph search: a tree, in a fixed pool of records."""

import micropython
from micropython import const

from offhook.buffers import int16s, int32s
from offhook.viper import ptr8, ptr16, ptr32

_ROOT = const(0)  # never free, so its parent is the first free record, and each free one's the next
_RECORD_MASK = const(0xFFFF)
_SHARE = const(4)  # one path may take a quarter of the records that are left


class History:
    """A record is a word's form, the tags that were passed just before it, and its parent."""

    def __init__(self, size: int) -> None:
        self.parents = int16s(size)
        self.outputs = int32s(2 * size)
        self._marks = bytearray(size)

    def collect(self, paths: object, first: int, stop: int, stride: int, reserve: int) -> int:
        """Free every record that no path needs, and say how many are free.

        `paths[first:stop:stride]` hold records in their low halves, the best path first.
        One that shares too little with better ones to leave `reserve` free is set to -1.
        """
        size = len(self._marks)
        _mark(self.parents, self._marks, paths, first, stop, stride, size - reserve)
        return _sweep(self.parents, self._marks, size)

    def read(self, record: int, last_tags: int) -> "list[int]":
        """Tags, form, tags, form and so on, from the root down to a record; then the last tags."""
        outputs = [last_tags]
        while record != _ROOT:
            outputs.append(self.outputs[2 * record + 1])
            outputs.append(self.outputs[2 * record])
            record = self.parents[record]
        outputs.reverse()
        return outputs


@micropython.viper
def append(parents: ptr16, outputs: ptr32, parent: int, tags: int, form: int) -> int:
    """Give the new record, or 0 if none is free."""
    record = parents[_ROOT]
    if record:
        parents[_ROOT] = parents[record]
        parents[record] = parent
        outputs[2 * record] = tags
        outputs[2 * record + 1] = form
    return record


@micropython.viper
def _mark(parents: ptr16, marks: ptr8, paths: ptr32, first: int, stop: int, stride: int, room: int):
    marks[_ROOT] = 1
    path = first
    while path < stop:
        needed = 0
        record = paths[path] & _RECORD_MASK
        while not marks[record]:
            needed += 1
            record = parents[record]
        if needed and _SHARE * needed > room and path != first:
            paths[path] = -1
        else:
            room -= needed
            record = paths[path] & _RECORD_MASK
            while not marks[record]:
                marks[record] = 1
                record = parents[record]
        path += stride


@micropython.viper
def _sweep(parents: ptr16, marks: ptr8, size: int) -> int:
    free = count = 0
    for record in range(1, size):
        if marks[record]:
            marks[record] = 0
        else:
            parents[record] = free
            free = record
            count += 1
    parents[_ROOT] = free
    return count
