"""Ranked lists of a tree's leaves. A candidate is `cost << COST_SHIFT | leaf`, so they sort."""

import micropython
from micropython import const

from offhook.viper import ptr8, ptr32

COST_SHIFT = const(22)  # a file has 16 MB at most, and a leaf is named by its address over four
LEAF_MASK = const((1 << COST_SHIFT) - 1)
HIGHEST_COST = const(255)  # which keeps a candidate a small integer on the board
OPEN_MARGIN = const(32)  # unfinished entries are noticed up to this far behind the last candidate

# Viper only inlines constants of its own module; these repeat tree.py's.
_LEAF = const(128)
_WORD_END = const(256)
_ECHO = const(256)
_LINK_SHIFT = const(9)
_ADDRESS_MASK = const(0x7FFFFF)


@micropython.viper
def insert(ranked: ptr32, count: int, most: int, candidate: int) -> int:
    """Put a candidate in its place among the `most` cheapest, and give their new number."""
    if count < most:
        count += 1
    elif candidate >= ranked[count - 1]:
        return count
    to = count - 1
    while to and ranked[to - 1] > candidate:
        ranked[to] = ranked[to - 1]
        to -= 1
    ranked[to] = candidate
    return count


@micropython.viper
def gather(
    tokens: ptr32, live: int, limit: int, data: object, pieces: ptr32, found: object, most: int
) -> int:
    """Rank the leaves among the `live` tokens that cost `limit` or less, and give their number.

    `found[most]` is left with the lowest cost of a token between two words of an entry.
    """
    words = ptr32(data)
    entries = ptr8(data)
    ranked = ptr32(found)
    ranked[most] = 2 * HIGHEST_COST
    count = 0
    while live:
        live -= 1
        if tokens[live] & 255 <= limit:
            node = tokens[live] >> 8
            cost = tokens[live] & 255
            word = words[(pieces[node >> 10] >> 2) + (node & 1023)]
            if word & (_LEAF | _ECHO) == _LEAF:
                entry = (word >> _LINK_SHIFT) & _ADDRESS_MASK
                cost += entries[pieces[entry >> 12] + (entry & 4095)]
                node |= (cost if cost < HIGHEST_COST else HIGHEST_COST) << COST_SHIFT
                if count < most or node < ranked[most - 1]:
                    count = int(insert(found, count, most, node))
                    cost = (ranked[count - 1] >> COST_SHIFT) + OPEN_MARGIN
                    if count == most and cost < limit:
                        limit = cost
            elif word & (_LEAF | _WORD_END) == _WORD_END and cost < ranked[most]:
                ranked[most] = cost
    return count


@micropython.viper
def merge(
    found: object, count: int, most: int, others: ptr32, start: int, stop: int, extra: int
) -> int:
    """Rank `others[start:stop]` too, each at `extra` more cost. A leaf keeps its lowest."""
    ranked = ptr32(found)
    for index in range(start, stop):
        leaf = others[index] & LEAF_MASK
        cost = (others[index] >> COST_SHIFT) + extra
        if cost >= HIGHEST_COST:
            break
        at = 0
        while at < count and ranked[at] & LEAF_MASK != leaf:
            at += 1
        if at == count:
            count = int(insert(found, count, most, cost << COST_SHIFT | leaf))
        else:  # as the last of a shorter list, the old one gives way if it costs more
            insert(found, at + 1, at + 1, cost << COST_SHIFT | leaf)
    return count
