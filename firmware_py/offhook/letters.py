"""Hears letters: a Viterbi search of every way to say one, any after any other.

The ways are a table of chains. Each is bytes for its symbol, its cost, whether it may only follow a
joiner, and its length; and then its phonemes. The symbols are the letters, after those named here.
"""

import micropython
from micropython import const

from offhook.buffers import fill16, int16s, int32s
from offhook.model import Model
from offhook.viper import ptr8, ptr16, ptr32

NOTHING = const(0)  # "capital", "uh", or any sound at all
JOINER = const(1)  # "as in"
OPERATOR = const(2)
TWICE = const(3)  # "double"
THRICE = const(4)
FIRST_LETTER = const(5)
ANY = const(127)  # in a chain: whichever phoneme leads the frame
HEADER_BYTES = const(4)
KEPT_FRAMES = const(64)

_ANY_COST = const(10)  # for each frame
_BEAM = const(144)
_DEAD = const(0xFFFF)  # a state is `cost << 8 | the frame that its chain began in`
# The fields of the search's state.
_FRAME = const(0)
_REBASE = const(1)  # the lowest cost in the frame before
_AFTER_ANY = const(2)  # the cost of beginning a chain
_AFTER_JOINER = const(3)
_BLANK = const(4)
_SYMBOLS = const(5)
_TABLE_BYTES = const(6)
# A frame's record has a cost for each symbol that could end there, and then these.
_BEST = const(0)
_LENGTH = const(1)  # of the best, in frames
_RECORD_EXTRA = const(2)


class Letters:
    def __init__(self, model: Model) -> None:
        self._state = int32s(_TABLE_BYTES + 1)
        self._state[_BLANK] = model.blank
        self._symbols = self._state[_SYMBOLS] = FIRST_LETTER + model.blank
        self.records = bytearray(KEPT_FRAMES * (self._symbols + _RECORD_EXTRA))
        self._paths = int16s(0)

    def start(self, table: memoryview) -> None:
        """The first chain must be NOTHING's: the search begins as if it had just been said."""
        if len(self._paths) < 2 * len(table):
            self._paths = int16s(2 * len(table))
        self._table, state = table, self._state
        fill16(self._paths, 0, len(self._paths), _DEAD)
        self._paths[0] = self._paths[2 * (HEADER_BYTES + table[HEADER_BYTES - 1]) - 1] = 0
        state[_FRAME] = state[_REBASE] = state[_AFTER_ANY] = self.frames = 0
        state[_AFTER_JOINER], state[_TABLE_BYTES] = 255, len(table)

    def step(self, row: bytearray) -> None:
        self.frames += 1
        _step(self._table, self._paths, row, self.records, self.record(self.frames), self._state)

    def record(self, frames: int) -> int:
        """Where in `records` the costs are of each symbol's ending after this many frames."""
        return frames % KEPT_FRAMES * (self._symbols + _RECORD_EXTRA)

    def best(self, frames: int) -> int:
        return self.records[self.record(frames) + self._symbols + _BEST]

    def began(self, frames: int) -> int:
        """After how many frames the best symbol that ends here began."""
        return frames - self.records[self.record(frames) + self._symbols + _LENGTH]


@micropython.viper
def _step(table: ptr8, paths: ptr16, row: ptr8, records: ptr8, record: int, state: ptr32):
    """`paths` has two states for each byte of the table: in that phoneme, and in a blank after it.

    At a chain's first byte it has its cheapest state instead, so that dead chains are passed over.
    """
    blank = state[_BLANK]
    symbols = state[_SYMBOLS]
    frame = state[_FRAME] & 255
    leading = 255 - _ANY_COST
    for unit in range(blank):
        if row[unit] < leading:
            leading = row[unit]
    leading += _ANY_COST
    for symbol in range(symbols):
        records[record + symbol] = 255
    pause = (row[blank] - state[_REBASE]) << 8
    lowest = ended = _DEAD
    records[record + symbols + _BEST] = NOTHING
    records[record + symbols + _LENGTH] = 1
    chain = 0
    while chain < state[_TABLE_BYTES]:
        stop = chain + HEADER_BYTES + table[chain + HEADER_BYTES - 1]
        ready = (state[_AFTER_ANY + table[chain + 2]] + table[chain + 1]) << 8 | frame
        unit = table[chain + HEADER_BYTES]
        if paths[2 * chain] == _DEAD and unit != ANY and (ready >> 8) + row[unit] > _BEAM:
            chain = stop
            continue
        cheapest = holding = waiting = _DEAD
        for at in range(chain + HEADER_BYTES, stop):
            holding = paths[2 * at]
            waiting = paths[2 * at + 1]
            if holding < waiting:
                waiting = holding
            if ready < holding:
                holding = ready
            ready = waiting
            holding += ((leading if table[at] == ANY else row[table[at]]) - state[_REBASE]) << 8
            waiting += pause
            if holding > _BEAM << 8:
                holding = _DEAD
            if waiting > _BEAM << 8:
                waiting = _DEAD
            paths[2 * at] = holding
            paths[2 * at + 1] = waiting
            if holding < waiting:
                waiting = holding
            if waiting < cheapest:
                cheapest = waiting
        paths[2 * chain] = cheapest
        if cheapest < lowest:
            lowest = cheapest
        if waiting >> 8 < records[record + table[chain]]:
            records[record + table[chain]] = waiting >> 8
        if waiting < ended:
            ended = waiting
            records[record + symbols + _BEST] = table[chain]
            records[record + symbols + _LENGTH] = ((frame - waiting) & 127) + 1
        chain = stop
    state[_FRAME] += 1
    state[_REBASE] = lowest >> 8
    state[_AFTER_ANY] = ended >> 8
    state[_AFTER_JOINER] = records[record + JOINER]
