"""Packs a list: its entries, the tree of their spoken forms, and its fillers and spellings."""

import math
from collections.abc import Iterable, Sequence

from offhook import tree
from offhook.blob import LIST
from offhook.keypad import LEAST_KEYS
from offhook.model import COST_PER_NAT
from offhook_tools.model.container import ContainerWriter
from offhook_tools.model.inventory import Inventory
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.phrases import Alphabet, Phrase, Phrases
from offhook_tools.vocabulary.lists.trees import Leaf, add_tree, linkable

MOST_TEXT_BYTES = 255  # of a spelling, and of a value
HIGHEST_WEIGHT_COST = 6 * COST_PER_NAT  # so that the rarest entry can still be heard


def weight_cost(weight: float, heaviest: float) -> int:
    cost: float = min(COST_PER_NAT * math.log(heaviest / weight), HIGHEST_WEIGHT_COST)
    return round(cost)


def pack_list(
    entries: Sequence[Entry],
    inventory: Inventory,
    fillers: Phrases | None = None,
    spellings: tuple[Alphabet, Iterable[Iterable[str]]] | None = None,
) -> bytes:
    """The caller has checked each entry against MOST_TEXT_BYTES and `tree.MOST_PHONEMES`.

    `spellings` has, for each entry, the texts that it may be spelt as.
    """
    writer = ListWriter(len(entries))
    heaviest = max(entry.weight for entry in entries)
    costs = [weight_cost(entry.weight, heaviest) for entry in entries]
    links = [
        (cost, writer.add_entry(cost, entry.text, entry.value))
        for cost, entry in zip(costs, entries, strict=True)
    ]
    leaves = [
        (form, *link) for entry, link in zip(entries, links, strict=True) for form in entry.forms
    ]
    if fillers and fillers.fillers.operator:
        operator = writer.layout[tree.OPERATOR] = writer.add_entry(0, fillers.fillers.operator[0])
        listed = {b"".join(form) for form, _, _ in leaves}
        sounds = fillers.sounds(fillers.fillers.operator)
        leaves += [((sound,), 0, operator) for sound in sounds if sound not in listed]
    if fillers:
        writer.add_fillers(fillers.openings(), fillers.closings())
    writer.add_tree(tree.ROOT, leaves)
    if spellings:
        alphabet, texts = spellings
        spelt = [
            (form, *link)
            for link, some in zip(links, texts, strict=True)
            for form in _spellings(alphabet, some)
        ]
        writer.add_tree(tree.SPELT, spelt)
        writer.add_letters(alphabet)
    return writer.finish(inventory)


def _spellings(alphabet: Alphabet, texts: Iterable[str]) -> Iterable[tuple[bytes, ...]]:
    """Of those that begin on the same keys, the last."""
    forms = (tuple(filter(None, map(alphabet.spell, text.split()))) for text in texts)
    short = (form for form in forms if 0 < sum(map(len, form)) <= tree.MOST_PHONEMES)
    return {alphabet.keys(b"".join(form)[:LEAST_KEYS]): form for form in short}.values()


class ListWriter:
    """What plain lists and directories share. All that a leaf links to is added before any tree."""

    def __init__(self, entries: int) -> None:
        self.container = ContainerWriter(LIST)
        self.layout = [0] * tree.LAYOUT_FIELDS
        self.layout[tree.ENTRIES] = entries

    def add_entry(self, cost: int, text: str, value: str = "", links: bytes = b"") -> int:
        """Give its address. A person's `links` lie just before it, so it is aligned as they are."""
        first, second = text.encode(), value.encode()
        record = links + bytes([cost, len(first), len(second)]) + first + second
        return linkable(self.container.add(record, 4 if links else 1) + len(links))

    def add_tree(self, field: int, leaves: Iterable[Leaf]) -> None:
        self.layout[field] = add_tree(self.container, leaves)

    def add_fillers(self, openings: list[Phrase], closings: list[Phrase]) -> None:
        """A phrase's leaf links to two bytes: its cost, and the title that it is."""
        kinds = sorted({(cost, title) for _, cost, title in openings + closings})
        records = {kind: linkable(self.container.add(bytes(kind), 1)) for kind in kinds}
        for field, phrases in (tree.OPENINGS, openings), (tree.CLOSINGS, closings):
            if phrases:
                leaves = (((sound,), cost, records[cost, title]) for sound, cost, title in phrases)
                self.add_tree(field, leaves)

    def add_letters(self, alphabet: Alphabet) -> None:
        self.container.add_table("letters", alphabet.table())
        self.container.add_table("keypad", alphabet.keypad)

    def finish(self, inventory: Inventory) -> bytes:
        self.container.add_integers("inventory", [inventory.checksum])
        self.container.add_integers("layout", self.layout)
        return self.container.finish()
