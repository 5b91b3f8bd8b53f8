"""Packs a graph of words as arcs between phonemes; docs/grammar-search.md describes the file."""

import heapq
import math
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import TypeGuard

import numpy as np

from offhook import beam, graph
from offhook.blob import GRAMMAR, PIECE_BYTES
from offhook.model import COST_PER_NAT
from offhook.semantics import ENTRY, PLAIN, SURPLUS
from offhook_tools.errors import OffhookError
from offhook_tools.model.container import ContainerWriter
from offhook_tools.model.inventory import Inventory
from offhook_tools.vocabulary.grammar.syntax import Garbage, Tag, Word, leading_to
from offhook_tools.vocabulary.grammar.word_graph import (
    END,
    KEYS_START,
    START,
    Jump,
    Step,
    WordGraph,
)


@dataclass(frozen=True, slots=True, order=True)
class _Path:
    """One spoken form's way through a prefix tree."""

    phonemes: bytes
    output: int
    target: int  # a state
    cost: int
    word_ends: tuple[int, ...] = ()  # within it, in phonemes


def pack_graph(words: WordGraph, inventory: Inventory, is_digits: bool = False) -> bytes:
    """A string of digits, which also takes keys, has a confidence rule of its own."""
    if len(inventory.phonemes) > beam.ANY:
        raise OffhookError(f"grammars need a model with at most {beam.ANY} phonemes")
    return _Packer(words).pack(inventory, is_digits)


class _Packer:
    def __init__(self, words: WordGraph) -> None:
        self._words = words
        self._writer = ContainerWriter(GRAMMAR)
        self._addresses: dict[bytes, int] = {}
        self._arcs: list[list[int]] = []  # each: its target's first arc, flags and unit, output
        # States with the same jumps are one node. The nodes of jumps come first, the trees after.
        sets = dict.fromkeys(words.jumps.values())
        firsts = dict(zip(sets, accumulate(map(len, sets), initial=0), strict=False))
        self._jump_sets = firsts
        self._nodes = {state: firsts[jumps] for state, jumps in words.jumps.items()}
        self._branches: dict[tuple[tuple[int, int, int], ...], int] = {}  # each node's first arc
        self._open_states = _open_states(words)

    def pack(self, inventory: Inventory, is_digits: bool) -> bytes:
        jumps = [jump for jumps in self._jump_sets for jump in jumps]
        self._arcs = [[-1, beam.JUMP, self._jump_output(jump)] for jump in jumps]
        for jump_set, first in self._jump_sets.items():
            self._arcs[first + len(jump_set) - 1][1] |= beam.LAST
        roots = {state: self._add_tree(steps) for state, steps in self._words.steps.items()}
        for arc, jump in zip(self._arcs, jumps, strict=False):
            arc[0] = -1 if jump.target == END else roots[jump.target]

        writer = self._writer
        writer.add(b"", align=8)  # so that no arc straddles two pieces
        targets, units, outputs = np.array(self._arcs).T
        names = writer.word_addresses(2 * len(self._arcs))[::2] // 4
        links = np.where(targets < 0, 0, names[targets])
        writer.add_words(np.column_stack([links << beam.TARGET_SHIFT | units, outputs]).ravel())
        trees = self._words.steps.values()
        spoken = {_identity(s.word) for steps in trees for s in steps if _is_spoken(s.word)}
        layout = [names[self._nodes[START]], max(len(spoken), 1), _widest_choice(self._words)]
        if KEYS_START in self._nodes:
            layout += [names[self._nodes[KEYS_START]], is_digits]
        writer.add_integers("inventory", [inventory.checksum])
        writer.add_integers("layout", layout)
        return writer.finish()

    def _add_tree(self, steps: list[Step]) -> int:
        """Add the prefix tree of these words, and give its first arc.

        Each arc pays for the likeliest word beyond it, so that an unlikely one is dropped early.
        """
        cheapest: dict[tuple[bytes, int, int], _Path] = {}
        for path in sorted(path for step in steps for path in self._paths(step)):
            cheapest.setdefault((path.phonemes, path.output, path.target), path)
        return self._add_branches(list(cheapest.values()), 0, 0)

    def _add_branches(self, paths: list[_Path], depth: int, paid: int) -> int:
        """Add the node for paths that agree up to `depth`, unless another tree has its twin."""
        arcs: list[tuple[int, int, int]] = []
        for unit, group in groupby(paths, lambda path: path.phonemes[depth]):
            longer = []
            for path in group:
                if len(path.phonemes) > depth + 1:
                    longer.append(path)
                    continue
                flags = beam.OPEN * (path.target in self._open_states)
                output = _with_cost(path.output, path.cost - paid)
                arcs.append((self._nodes[path.target], flags | unit, output))
            if longer:
                flags = beam.OPEN * any(depth + 1 in path.word_ends for path in longer)
                least = min(path.cost for path in longer)
                target = self._add_branches(longer, depth + 1, least)
                arcs.append((target, flags | unit, _with_cost(0, least - paid)))
        first = self._branches.setdefault(tuple(arcs), len(self._arcs))
        if first == len(self._arcs):
            self._arcs += map(list, arcs)
            self._arcs[-1][1] |= beam.LAST
        return first

    def _paths(self, step: Step) -> Iterable[_Path]:
        word = step.word
        if not isinstance(word, Word):
            yield _Path(bytes([beam.ANY]), 0, step.target, step.cost)
            return
        kind = SURPLUS if word.is_surplus else ENTRY if word.is_entry else PLAIN
        address = self._add(_record(kind, step.depth, word.text, word.value), 1) if word.text else 0
        for form in word.forms:
            phonemes = b"".join(form)
            sounds = phonemes * (not word.is_pause)
            record = struct.pack(graph.FORM_FORMAT, address, len(sounds)) + sounds
            weight = bytes([min(step.cost, 255)]) * bool(step.cost)
            flags = beam.SPOKEN * bool(address) + beam.WEIGHTED * bool(weight)
            word_ends = tuple(accumulate(map(len, form[:-1]))) if _is_spoken(word) else ()
            output = self._add(record + weight, 4) + flags
            yield _Path(phonemes, output, step.target, step.cost, word_ends)

    def _jump_output(self, jump: Jump) -> int:
        record = bytes([len(jump.tags)]) + b"".join(map(_tag_record, jump.tags))
        if len(record) > PIECE_BYTES:
            raise OffhookError(f"the tags between two words pass the limit of {PIECE_BYTES} bytes")
        return _with_cost(self._add(record, 1) if jump.tags else 0, jump.cost)

    def _add(self, record: bytes, align: int) -> int:
        key = bytes([align]) + record
        if key not in self._addresses:
            self._addresses[key] = self._writer.add(record, align)
        return self._addresses[key]


def _is_spoken(word: Word | Garbage) -> TypeGuard[Word]:
    return isinstance(word, Word) and bool(word.text) and not (word.is_surplus or word.is_key)


def _identity(word: Word | Garbage) -> object:
    return (word.text, word.is_entry and word.value) if isinstance(word, Word) else word


def _widest_choice(words: WordGraph) -> int:
    """The most words that compete, one that the weights make unlikely counting for a part."""
    widest, reached, heap = 0.0, set(), [(0, START)]
    while heap:
        cost, state = heapq.heappop(heap)
        for jump in words.jumps[state]:
            if jump.target != END and jump.target not in reached:
                reached.add(jump.target)
                onward = [(cost + jump.cost + s.cost, s.target) for s in words.steps[jump.target]]
                widest = max(widest, sum(math.exp(-one / COST_PER_NAT) for one, _ in onward))
                for one in set(onward):
                    heapq.heappush(heap, one)
    return round(widest)


def _open_states(words: WordGraph) -> set[int]:
    """The states after which a word may come that is not a filler, garbage or surplus."""
    # A state's jumps and its steps are apart: the steps go by the state's negative, less one.
    links = [(state, ~jump.target) for state, jumps in words.jumps.items() for jump in jumps]
    links += [(~state, step.target) for state, steps in words.steps.items() for step in steps]
    speaking = {
        ~state
        for state, steps in words.steps.items()
        if any(_is_spoken(step.word) for step in steps)
    }
    return leading_to(speaking, links)


def _with_cost(output: int, cost: int) -> int:
    return int(min(cost, beam.HIGHEST_COST) << beam.COST_SHIFT | output)


def _tag_record(tag: Tag) -> bytes:
    return _record(tag.kind, tag.depth, tag.first, tag.second)


def _record(kind: int, depth: int, first: str, second: str) -> bytes:
    strings = first.encode(), second.encode()
    return bytes([kind, depth, *map(len, strings)]) + b"".join(strings)
