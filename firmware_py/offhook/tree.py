"""A compiled list: its entries, and the tree of their pronunciations.

The tree is 32-bit nodes in depth-first order, each `link << 9 | flags | phoneme`. A node is named
by its address over four. A branch links to the first node after all those below it. A leaf is the
last phoneme of one spoken form, and links to its entry's address.
"""

import micropython
from micropython import const

from offhook.blob import Blob
from offhook.viper import ptr8, ptr32

PHONEME_MASK = const(127)
LEAF = const(128)
WORD_END = const(256)  # on a branch: a word ends here, and another follows
ECHO = const(256)  # on a leaf: it sounds the same as the leaf before it, and costs no less
LINK_SHIFT = const(9)
ADDRESS_MASK = const(0x7FFFFF)  # so what a leaf links to lies in the first 8 MB
NODES_PER_PIECE = const(1012)
MOST_PHONEMES = const(120)  # in one spoken form

# The fields of a list's layout. All but the first two are 0 in a list that lacks them.
ROOT = const(0)  # of the entries' tree, or a directory's surnames'
ENTRIES = const(1)
OPENINGS = const(2)  # the root of the fillers before an entry
CLOSINGS = const(3)  # and of those after it, each backwards
OPERATOR = const(4)  # the entry that stands for the operator
FIRST_NAMES = const(5)
DEPARTMENTS = const(6)  # each backwards
SPELT = const(7)  # as ROOT, in letters
SPELT_FIRST_NAMES = const(8)
LAYOUT_FIELDS = const(9)


def read_entry(blob: Blob, address: int) -> "tuple[int, str, str]":
    """Give an entry's cost, text and value. They follow three bytes: the cost and two lengths."""
    text_bytes, value_bytes = byte_at(blob, address + 1), byte_at(blob, address + 2)
    text = str(blob.view(address + 3, text_bytes), "utf-8") if text_bytes else ""
    value = str(blob.view(address + 3 + text_bytes, value_bytes), "utf-8") if value_bytes else ""
    return byte_at(blob, address), text, value


def byte_at(blob: Blob, address: int) -> int:
    return blob.data[blob.pieces[address >> 12] + (address & 4095)]


def previous_node(node: int) -> int:
    return node - 1 if node & 1023 else node - 1024 + NODES_PER_PIECE - 1


def next_node(node: int) -> int:
    return node + 1 if node & 1023 < NODES_PER_PIECE - 1 else (node | 1023) + 1


@micropython.viper
def word_at(data: ptr32, pieces: ptr32, node: int) -> int:
    """Its low 30 bits, which the board holds without allocating."""
    return data[(pieces[node >> 10] >> 2) + (node & 1023)] & 0x3FFFFFFF


@micropython.viper
def entry_of(data: ptr32, pieces: ptr32, leaf: int) -> int:
    """What a leaf links to; of a branch, the node after it and all below it."""
    return (data[(pieces[leaf >> 10] >> 2) + (leaf & 1023)] >> LINK_SHIFT) & ADDRESS_MASK


@micropython.viper
def spell(data: ptr32, pieces: ptr32, root: int, leaf: int, phonemes: ptr8, count: int) -> int:
    """Write the phonemes on the way to a leaf after the first `count`, and give the new count."""
    node = root
    while True:
        node += 1
        if node & 1023 == NODES_PER_PIECE:
            node = (node | 1023) + 1
        word = data[(pieces[node >> 10] >> 2) + (node & 1023)]
        while not word & LEAF and word >> LINK_SHIFT <= leaf:
            node = word >> LINK_SHIFT
            word = data[(pieces[node >> 10] >> 2) + (node & 1023)]
        if node == leaf or not word & LEAF:
            phonemes[count] = word & PHONEME_MASK
            count += 1
        if node >= leaf:
            return count
