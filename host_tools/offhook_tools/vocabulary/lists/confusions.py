"""Which entries a listener would mix up: those that sound alike, or differ by one phoneme."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary.lists.entry import Entry


class Confusion(NamedTuple):
    cost: int  # of hearing one for the other, by the model's edit costs
    length: int  # one slip matters more in a short name
    entries: tuple[int, int]
    phonemes: tuple[str, str]  # what differs; one is empty if it is simply missing


class Confusions:
    def __init__(self, entries: Sequence[Entry], model: ModelFolder) -> None:
        self._names = (*model.inventory.phonemes, "")
        self._edits = model.firmware.blob.table("edit_costs")
        self._owners: dict[bytes, list[int]] = defaultdict(list)
        for index, entry in enumerate(entries):
            # A person has every form of one name with every form of the other: too many to pair.
            for form in dict.fromkeys(map(b"".join, entry.forms[: 1 if entry.listing else None])):
                self._owners[form].append(index)

    def sound_alikes(self) -> list[tuple[int, ...]]:
        """Groups of entries, by index, that share a spoken form."""
        return sorted({tuple(owners) for owners in self._owners.values() if len(owners) > 1})

    def closest(self, count: int) -> list[Confusion]:
        """The pairs of entries that are one phoneme apart, the likeliest slip first."""
        alike = defaultdict(set)
        for number, group in enumerate(self.sound_alikes()):
            for index in group:
                alike[index].add(number)
        best: dict[tuple[int, int], Confusion] = {}
        for first, second, heard, other in self._neighbours():
            pair = self._owners[first][0], self._owners[second][0]
            if pair[0] != pair[1] and alike[pair[0]].isdisjoint(alike[pair[1]]):
                if pair[0] > pair[1]:
                    pair, heard, other = (pair[1], pair[0]), other, heard
                names = self._names[heard], self._names[other]
                found = Confusion(self._cost(heard, other), len(first), pair, names)
                best[pair] = min(found, best.get(pair, found))
                if len(best) > 2 * count + 1000:
                    best = {one.entries: one for one in heapq.nsmallest(count, best.values())}
        return heapq.nsmallest(count, best.values())

    def _neighbours(self) -> Iterator[tuple[bytes, bytes, int, int]]:
        """Forms that differ at one place meet under the same key once that place is cut out.

        No more forms meet than there are phonemes, so the time is linear in the list's size.
        """
        by_length = defaultdict(list)
        for form in self._owners:
            by_length[len(form)].append(form)
        for length, forms in by_length.items():
            for at in range(length):
                rests = [form[:at] + form[at + 1 :] for form in forms]
                last = dict(zip(rests, forms, strict=True))
                meetings: dict[bytes, list[bytes]] = {}
                for rest, form in zip(rests, forms, strict=True):
                    if last[rest] is not form:
                        meetings.setdefault(rest, [last[rest]]).append(form)
                    if rest in self._owners:
                        yield form, rest, form[at], len(self._names) - 1
                for met in meetings.values():
                    yield from ((one, two, one[at], two[at]) for one, two in combinations(met, 2))

    def _cost(self, one: int, other: int) -> int:
        row = len(self._names)
        return self._edits[one * row + other] + self._edits[other * row + one]
