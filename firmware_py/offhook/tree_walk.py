"""One step of lexical access: the tokens before a place become those after it."""

import micropython
from micropython import const

from offhook.viper import ptr8, ptr32

# Viper only inlines constants of its own module; these repeat tree.py's and lexical_access.py's.
_PHONEME_MASK = const(127)
_LEAF = const(128)
_LINK_SHIFT = const(9)
_NODES_PER_PIECE = const(1012)
_WIDEST_BEAM = const(255)
_COUNT = const(0)
_CAPACITY = const(1)
_BEAM = const(2)
_BEST = const(3)
_SPENT = const(4)

_BEAM_STEP = const(8)
_DEAD = const(1000)


@micropython.viper
def advance(
    data: ptr32,
    pieces: ptr32,
    old: ptr32,
    new: ptr32,
    stack: ptr32,
    costs: ptr8,
    blank: int,
    state: ptr32,
):
    rebase = state[_BEST]
    limit = state[_BEAM] + 2 * _BEAM_STEP
    if limit < costs[blank]:  # the best token must survive, if only by skipping the place
        limit = costs[blank]
    if limit > _WIDEST_BEAM:
        limit = _WIDEST_BEAM
    best = _DEAD
    waiting = state[_COUNT]
    read = written = depth = 0
    next_token = old[0] >> 8
    # The branch whose children are being walked: where they end, and its cost before this place
    # and after it. At depth 0 there is none, and the walk jumps from token to token.
    end = 0
    parent_before = parent_after = _DEAD
    node = next_token
    while True:
        while depth and node >= end:
            depth -= 3
            end = stack[depth]
            parent_before = stack[depth + 1]
            parent_after = stack[depth + 2]
        if not depth:
            if read == waiting:
                break
            node = next_token
        word = data[(pieces[node >> 10] >> 2) + (node & 1023)]
        after = parent_before + costs[word & _PHONEME_MASK]  # the place is this phoneme
        missing = parent_after + costs[blank + 1 + (word & _PHONEME_MASK)]
        if missing < after:
            after = missing
        before = _DEAD
        if node == next_token:
            before = (old[read] & 255) - rebase
            if before + costs[blank] < after:  # the place is nothing
                after = before + costs[blank]
            read += 1
            next_token = old[read] >> 8 if read < waiting else 0x3FFFFFFF
        if after <= limit:
            if after < best:
                best = after
            while written == state[_CAPACITY]:  # narrow the beam until there is room
                limit -= _BEAM_STEP >> 1
                kept = 0
                for index in range(written):
                    if new[index] & 255 <= limit:
                        new[kept] = new[index]
                        kept += 1
                if limit < best:  # a tie among more entries than there are tokens
                    limit = best
                    kept = written >> 1
                written = kept
            new[written] = node << 8 | after
            written += 1
        if not word & _LEAF:
            if before > limit and after > limit and next_token >= word >> _LINK_SHIFT:
                node = word >> _LINK_SHIFT
                continue
            stack[depth] = end
            stack[depth + 1] = parent_before
            stack[depth + 2] = parent_after
            depth += 3
            end = word >> _LINK_SHIFT
            parent_before = before
            parent_after = after
        node += 1
        if node & 1023 == _NODES_PER_PIECE:
            node = (node | 1023) + 1
    state[_COUNT] = written
    state[_BEAM] = limit - best
    state[_BEST] = best
    state[_SPENT] += rebase
