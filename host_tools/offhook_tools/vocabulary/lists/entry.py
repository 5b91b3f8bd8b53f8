"""One thing that a caller may say."""

from dataclasses import dataclass

from offhook_tools.lexicon.lexicon import SpokenForm


@dataclass(frozen=True, slots=True)
class Entry:
    text: str  # as typed
    forms: tuple[SpokenForm, ...]
    value: str = ""
    weight: float = 1.0  # how often it is asked for, relative to the others
