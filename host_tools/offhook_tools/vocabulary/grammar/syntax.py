"""A grammar as its author wrote it, with every word pronounced and every name resolved."""

from collections import abc
from dataclasses import dataclass, field
from typing import NamedTuple

from offhook import semantics
from offhook.keyed import KEYS
from offhook_tools.lexicon.lexicon import SpokenForm
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import weight_cost

MOST_NESTING = 50  # of brackets in a rule, and of rules that are not at the end of another


@dataclass(frozen=True, slots=True)
class Word:
    """A word, a quoted phrase or a list's entry. With no text it is an unreported filler."""

    text: str
    forms: tuple[SpokenForm, ...]
    value: str = ""
    is_entry: bool = False
    is_surplus: bool = False  # listened for only to find out that the caller gave no answer
    is_key: bool = False  # pressed, not said
    is_pause: bool = False  # its units are silence


@dataclass(frozen=True, slots=True)
class Garbage:
    """Any speech, or none."""


@dataclass(frozen=True, slots=True)
class Sequence:
    items: tuple[Expansion, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[tuple[Expansion, int], ...]  # each with its weight, as a cost


@dataclass(frozen=True, slots=True)
class Repeat:
    """Once or more."""

    item: Expansion


@dataclass(frozen=True, slots=True)
class Tagged:
    item: Expansion
    slot: str
    literal: str | None  # None puts the item's words in the slot


class Tag(NamedTuple):
    """One instruction; `offhook/semantics.py` has the kinds."""

    kind: int
    first: str = ""
    second: str = ""
    depth: int = 0  # of a capture: how many enclose its item, itself included


@dataclass(frozen=True, slots=True)
class Action:
    """Tags that are run on the way past."""

    tags: tuple[Tag, ...]


@dataclass(eq=False, slots=True)
class Rule:
    name: str
    body: Expansion


@dataclass(frozen=True, slots=True)
class Reference:
    rule: Rule
    place: str = field(default="", compare=False)  # file, line and rule, for messages


Expansion = Word | Garbage | Sequence | Choice | Repeat | Tagged | Action | Reference

NULL = Sequence(())
VOID = Choice(())
SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID, "GARBAGE": Garbage()}


def one_of(*options: Expansion) -> Choice:
    return Choice(tuple((option, 0) for option in options))


def in_turn(*items: Expansion) -> Sequence:
    return Sequence(items)


def optional(item: Expansion) -> Choice:
    return one_of(item, NULL)


def weighted(options: abc.Sequence[Expansion], weights: abc.Sequence[float]) -> Choice:
    """Only ratios matter, as in a list. An option of weight 0 cannot be said."""
    heaviest = max(weights)
    return Choice(
        tuple(
            (option, weight_cost(weight, heaviest))
            for option, weight in zip(options, weights, strict=True)
            if weight
        )
    )


def any_entry(entries: abc.Sequence[Entry]) -> Choice:
    words = [Word(entry.text, entry.forms, entry.value, is_entry=True) for entry in entries]
    return weighted(words, [entry.weight for entry in entries])


def key(name: str) -> Word:
    return Word(name, ((bytes([KEYS.index(name)]),),), name, is_key=True)


def scoped(item: Expansion, name: str = "", check: str = "") -> Sequence:
    """The item with variables of its own. Its value goes to its caller, or else to the result."""
    enter, leave = Tag(semantics.ENTER), Tag(semantics.LEAVE, name, check)
    return in_turn(Action((enter,)), item, Action((leave,)))


def assigning(text: str) -> Action:
    return Action((Tag(semantics.TEXT, text), Tag(semantics.STORE)))


def leading_to[Node](goals: set[Node], links: list[tuple[Node, Node]]) -> set[Node]:
    """The goals, and every rule or state from which links `(source, target)` lead to one."""
    sources: dict[Node, list[Node]] = {}
    for source, target in links:
        sources.setdefault(target, []).append(source)
    reached, pending = set(goals), list(goals)
    while pending:
        for source in sources.get(pending.pop(), ()):
            if source not in reached:
                reached.add(source)
                pending.append(source)
    return reached
