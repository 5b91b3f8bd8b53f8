"""A grammar as its author wrote it, with every word pronounced and every name resolved."""

from dataclasses import dataclass, field

from offhook_tools.lexicon.lexicon import SpokenForm

MOST_NESTING = 50  # of brackets in a rule, and of rules that are not at the end of another


@dataclass(frozen=True, slots=True)
class Word:
    """A word, a quoted phrase or a list's entry. With no text it is an unreported filler."""

    text: str
    forms: tuple[SpokenForm, ...]
    value: str = ""
    is_entry: bool = False
    is_surplus: bool = False  # listened for only to find out that the caller said too much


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


@dataclass(eq=False, slots=True)
class Rule:
    name: str
    body: Expansion


@dataclass(frozen=True, slots=True)
class Reference:
    rule: Rule
    place: str = field(default="", compare=False)  # file, line and rule, for messages


Expansion = Word | Garbage | Sequence | Choice | Repeat | Tagged | Reference

NULL = Sequence(())
VOID = Choice(())


def one_of(*options: Expansion) -> Choice:
    return Choice(tuple((option, 0) for option in options))


def in_turn(*items: Expansion) -> Sequence:
    return Sequence(items)


def optional(item: Expansion) -> Choice:
    return one_of(item, NULL)
