"""Packs a list's entries and the tree of their pronunciations; `offhook/tree.py` reads them."""

import math
from collections.abc import Sequence
from itertools import accumulate
from os.path import commonprefix

import numpy as np

from offhook import tree
from offhook.blob import LIST
from offhook.model import COST_PER_NAT
from offhook_tools.errors import OffhookError
from offhook_tools.model.container import ContainerWriter
from offhook_tools.model.inventory import Inventory
from offhook_tools.vocabulary.lists.entry import Entry

MOST_TEXT_BYTES = 255  # of a spelling, and of a value
MOST_ENTRY_ADDRESS = 1 << 23
HIGHEST_WEIGHT_COST = 6 * COST_PER_NAT  # so that the rarest entry can still be heard


def weight_cost(weight: float, heaviest: float) -> int:
    cost: float = min(COST_PER_NAT * math.log(heaviest / weight), HIGHEST_WEIGHT_COST)
    return round(cost)


def pack_list(entries: Sequence[Entry], inventory: Inventory) -> bytes:
    """The caller has checked each entry against MOST_TEXT_BYTES and `tree.MOST_PHONEMES`."""
    writer = ContainerWriter(LIST)
    heaviest = max(entry.weight for entry in entries)
    forms = set()
    for entry in entries:
        text, value = entry.text.encode(), entry.value.encode()
        cost = weight_cost(entry.weight, heaviest)
        address = writer.add(bytes([cost, len(text), len(value)]) + text + value, align=1)
        if address >= MOST_ENTRY_ADDRESS:
            raise OffhookError("the entries' texts and values pass the limit of 8 MB")
        for words in entry.forms:
            forms.add((b"".join(words), address, tuple(accumulate(map(len, words[:-1])))))
    nodes, ends = _lay_out_tree(sorted(forms))
    names = writer.word_addresses(len(nodes)) // 4
    links = np.where(np.array(ends) > 0, names[ends], 0)
    writer.add_words(np.array(nodes) | links << tree.LINK_SHIFT)
    writer.add_integers("inventory", [inventory.checksum])
    writer.add_integers("layout", [names[0], len(entries)])
    return writer.finish()


def _lay_out_tree(forms: list[tuple[bytes, int, tuple[int, ...]]]) -> tuple[list[int], list[int]]:
    """Give the nodes, root first, and for each branch the index after its last descendant."""
    nodes, ends = [0], [0]
    path = [0]  # the open branches
    stem = b""
    for phonemes, address, word_ends in forms:
        shared = len(commonprefix([stem, phonemes[:-1]]))
        stem = phonemes[:-1]
        for branch in path[shared + 1 :]:
            ends[branch] = len(nodes)
        path[shared + 1 :] = range(len(nodes), len(nodes) + len(stem) - shared)
        nodes += stem[shared:]
        nodes.append(address << tree.LINK_SHIFT | tree.LEAF | phonemes[-1])
        ends += [0] * (len(nodes) - len(ends))
        for depth in word_ends:
            nodes[path[depth]] |= tree.WORD_END
    for branch in path:
        ends[branch] = len(nodes)
    return nodes, ends
