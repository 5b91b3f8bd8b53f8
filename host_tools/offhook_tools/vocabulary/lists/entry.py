"""One thing that a caller may say."""

from dataclasses import dataclass
from typing import NamedTuple

from offhook_tools.lexicon.lexicon import SpokenForm


@dataclass(frozen=True, slots=True, eq=False)
class Name:
    """A title, first name, surname or department. All who bear it share the one object."""

    text: str  # as typed
    forms: tuple[SpokenForm, ...] = ()
    variants: tuple[str, ...] = ()  # its nicknames, or its halves
    variant_forms: tuple[SpokenForm, ...] = ()


class Listing(NamedTuple):
    """How a directory of people holds an entry."""

    title: Name | None = None
    first: Name | None = None
    surname: Name | None = None
    department: Name | None = None
    whole: tuple[SpokenForm, ...] = ()  # ways to say it that its names do not make, such as aliases


@dataclass(frozen=True, slots=True)
class Entry:
    text: str  # as typed
    forms: tuple[SpokenForm, ...]
    value: str = ""
    weight: float = 1.0  # how often it is asked for, relative to the others
    listing: Listing | None = None  # for every entry of a directory of people, and for no other
