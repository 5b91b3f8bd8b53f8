"""Packs a directory of people, each name once; `offhook/directory.py` reads it."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from offhook import tree
from offhook.blob import PIECE_BYTES
from offhook.directory import INEXACT, UNKEYED, WHOLE
from offhook.keypad import LEAST_KEYS
from offhook_tools.lexicon.lexicon import SpokenForm
from offhook_tools.model.container import PIECE_SPAN
from offhook_tools.model.inventory import Inventory
from offhook_tools.vocabulary.lists.entry import Entry, Listing, Name
from offhook_tools.vocabulary.lists.packing import ListWriter, weight_cost
from offhook_tools.vocabulary.lists.people import MOST_NAME_PHONEMES, plain
from offhook_tools.vocabulary.lists.phrases import Alphabet, Phrases
from offhook_tools.vocabulary.lists.trees import Leaf, linkable

PLACE_COST, NO_PLACE_COST = 20, 44  # of a department after "in" and its like, and after nothing


def pack_people(
    entries: Sequence[Entry],
    inventory: Inventory,
    phrases: Phrases,
    alphabet: Alphabet,
    fillers: bool,
) -> bytes:
    """Without `fillers` it still hears titles and departments."""
    packer = _Packer(entries, phrases, alphabet)
    if fillers and phrases.fillers.operator:
        packer.add_operator()
    trees = packer.leaves()
    openings, closings = (phrases.openings(), phrases.closings()) if fillers else ([], [])
    packer.writer.add_fillers([*openings, *phrases.titles()], closings)
    for field, leaves in trees.items():
        packer.writer.add_tree(field, leaves)
    if alphabet:
        packer.writer.add_letters(alphabet)
    return packer.writer.finish(inventory)


class _Groups:
    """For one tree: the items that each sound or spelling stands for."""

    def __init__(self) -> None:
        self.items: dict[bytes, list[int]] = defaultdict(list)
        self.forms: dict[bytes, SpokenForm] = {}

    def add(self, forms: Iterable[SpokenForm], items: list[int], flags: int = 0) -> None:
        for form in forms:
            units = b"".join(form)
            self.items[units] += [item | flags for item in items] if flags else items
            self.forms.setdefault(units, form)


class _Packer:
    def __init__(self, entries: Sequence[Entry], phrases: Phrases, alphabet: Alphabet) -> None:
        self.writer = ListWriter(len(entries))
        self._phrases, self._alphabet = phrases, alphabet
        self._trees: dict[int, _Groups] = defaultdict(_Groups)
        self._name = cache(self._add_name)
        self._group = cache(self._add_group)
        self._costs: dict[int, int] = {}  # of the people whose weight has one
        listings = [entry.listing or Listing(whole=entry.forms) for entry in entries]
        firsts = {name: self._add_first(name) for name in _distinct(one.first for one in listings)}
        self._departments = _distinct(one.department for one in listings)
        heaviest = max(entry.weight for entry in entries)
        bearers: dict[Name, list[int]] = defaultdict(list)
        order = [firsts[one.first] if one.first else 0 for one in listings]
        for index in sorted(range(len(entries)), key=order.__getitem__):
            entry, listing = entries[index], listings[index]
            person = self._add_person(entry, listing, order[index], heaviest)
            self._trees[tree.ROOT].add(listing.whole, [person], WHOLE)
            bearers[listing.surname or Name(entry.text)].append(person)
        for surname, people in bearers.items():
            self._add_forms(surname, people, tree.ROOT, tree.SPELT)

    def add_operator(self) -> None:
        """It is a person with no names. A listed entry that sounds the same is heard instead."""
        texts, names = self._phrases.fillers.operator, self._trees[tree.ROOT]
        operator = self.writer.add_entry(0, texts[0], links=bytes(16))
        self.writer.layout[tree.OPERATOR] = operator
        sounds = [(one,) for one in self._phrases.sounds(texts) if one not in names.items]
        names.add(sounds, [operator], WHOLE)

    def leaves(self) -> dict[int, list[Leaf]]:
        """Add every group, and give each tree's leaves by its field of the layout."""
        fields = [tree.ROOT, tree.FIRST_NAMES]
        fields += [tree.SPELT, tree.SPELT_FIRST_NAMES] if self._alphabet else []
        trees = {field: list(self._leaves(self._trees[field])) for field in fields}
        departments = _Groups()
        for name in self._departments:
            departments.add(name.forms, [self._name(name.text)])
        places = [(one, PLACE_COST) for one in self._phrases.sounds(self._phrases.fillers.places)]
        if departments.items:
            trees[tree.DEPARTMENTS] = [
                (((place + units)[::-1],), cost, self._group(cost, _tidied(items)))
                for units, items in departments.items.items()
                for place, cost in [(b"", NO_PLACE_COST), *places]
            ]
        return trees

    def _leaves(self, groups: _Groups) -> Iterable[Leaf]:
        for units, items in groups.items.items():
            cost = (
                min(self._costs.get(one & tree.ADDRESS_MASK, 0) for one in items)
                if self._costs
                else 0
            )
            yield groups.forms[units], cost, self._group(cost, _tidied(items))

    def _add_first(self, name: Name) -> int:
        """Its value is its keys, for dialling by name."""
        keys = self._alphabet.keys(self._alphabet.spell(name.text)).decode()
        address = self.writer.add_entry(0, name.text, keys[:MOST_NAME_PHONEMES])
        self._add_forms(name, [address], tree.FIRST_NAMES, tree.SPELT_FIRST_NAMES)
        return address

    def _add_forms(self, name: Name, items: list[int], spoken: int, spelt: int) -> None:
        self._trees[spoken].add(name.forms, items)
        self._trees[spoken].add(name.variant_forms, items, INEXACT)
        starts = set()
        for index, text in enumerate((name.text, *name.variants)):
            if units := self._alphabet.spell(text)[:MOST_NAME_PHONEMES]:
                start = self._alphabet.keys(units[:LEAST_KEYS])
                flags = (INEXACT if index else 0) | (UNKEYED if start in starts else 0)
                self._trees[spelt].add([(units,)], items, flags)
                starts.add(start)

    def _add_person(self, entry: Entry, listing: Listing, first: int, heaviest: float) -> int:
        title, _, surname, department, _ = listing
        links = struct.pack(
            "<4I",
            first,
            self._name(surname.text) if surname else 0,
            self._name(department.text) if department else 0,
            self._name(title.text, self._phrases.title_numbers[plain(title.text)]) if title else 0,
        )
        is_implied = (
            listing.first and surname and entry.text == f"{listing.first.text} {surname.text}"
        )
        cost = weight_cost(entry.weight, heaviest)
        person = self.writer.add_entry(cost, "" if is_implied else entry.text, entry.value, links)
        if cost:
            self._costs[person] = cost
        return person

    def _add_name(self, text: str, title: int = 0) -> int:
        return self.writer.add_entry(title, text)

    def _add_group(self, cost: int, items: tuple[int, ...]) -> int:
        """A group runs on from one piece to the next."""
        container = self.writer.container
        words = struct.pack(f"<{len(items) + 1}I", len(items) << 8 | cost, *items)
        address = linkable(container.add(words[:4]))
        room = PIECE_BYTES - address % PIECE_SPAN
        if room > 4:
            container.add(words[4:room])
        for start in range(room, len(words), PIECE_BYTES):
            container.add(words[start : start + PIECE_BYTES])
        return address


def _distinct(names: Iterable[Name | None]) -> list[Name]:
    return [name for name in dict.fromkeys(names) if name]


def _tidied(items: list[int]) -> tuple[int, ...]:
    """In order of address, and each once, with the fewest flags that it has."""
    if len(items) == 1:
        return (items[0],)
    kept = {item & tree.ADDRESS_MASK: item for item in sorted(items, reverse=True)}
    return tuple(kept[address] for address in sorted(kept))
