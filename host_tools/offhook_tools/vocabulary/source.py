"""What a user asks to be heard, before it is compiled: a list or a grammar, and how to read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offhook.vocabulary import Vocabulary
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary.loading import load_vocabulary


@dataclass(frozen=True)
class Source:
    """The arguments of `load_vocabulary`, as one value. None leaves a default alone."""

    list_file: Path | None = None
    grammar: str | None = None
    say: Sequence[str] | None = None
    value: str | None = None
    encoding: str | None = None
    fillers: bool | None = None
    spelled: bool | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def load(self, model: ModelFolder) -> Vocabulary:
        return load_vocabulary(model, **self.given())
