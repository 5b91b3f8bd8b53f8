"""Lays out a tree of spoken forms or spellings; `offhook/tree.py` reads it."""

from collections.abc import Iterable
from os.path import commonprefix

import numpy as np

from offhook import tree
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import SpokenForm
from offhook_tools.model.container import ContainerWriter

type Leaf = tuple[SpokenForm, int, int]  # a form, and the cost and address of what it links to


def linkable(address: int) -> int:
    if address > tree.ADDRESS_MASK:
        raise OffhookError("the entries' texts and values pass the limit of 8 MB")
    return address


def add_tree(writer: ContainerWriter, leaves: Iterable[Leaf]) -> int:
    """Give its root. Of forms that sound alike, the cheapest comes first."""
    nodes, ends = [0], [0]  # for each branch, the index after its last descendant
    path = [0]  # the open branches
    stem, last = b"", (b"", 0)
    for units, _, address, form in sorted((b"".join(f), c, a, f) for f, c, a in leaves):
        if (units, address) != last:
            if stem != (new_stem := units[:-1]):
                shared = len(commonprefix([stem, new_stem]))
                stem = new_stem
                for branch in path[shared + 1 :]:
                    ends[branch] = len(nodes)
                path[shared + 1 :] = range(len(nodes), len(nodes) + len(stem) - shared)
                nodes += stem[shared:]
            echo = tree.ECHO if units == last[0] else 0
            nodes.append(address << tree.LINK_SHIFT | tree.LEAF | echo | units[-1])
            ends += [0] * (len(nodes) - len(ends))
            last = units, address
        depth = 0
        for word in form[:-1]:
            depth += len(word)
            nodes[path[depth]] |= tree.WORD_END
    for branch in path:
        ends[branch] = len(nodes)
    names = writer.word_addresses(len(nodes)) // 4
    links = np.where(np.array(ends) > 0, names[ends], 0)
    writer.add_words(np.array(nodes) | links << tree.LINK_SHIFT)
    return int(names[0])
