"""All that examples are made from, small enough to send to a worker: it holds only names."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

from offhook_tools.model.inventory import Inventory
from offhook_tools.training import held_out
from offhook_tools.training.aligner import Utterance
from offhook_tools.training.prepare import read_aligned
from offhook_tools.training.sounds import Sounds


@dataclass(frozen=True)
class Material:
    aligned: list[Path]  # from `prepare`
    weights: list[float]
    dictionary: Path
    inventory: Inventory
    noises: tuple[Path, ...] = ()
    favoured: frozenset[str] = frozenset()
    holds_out: bool = False

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def corpora(self) -> list[list[Utterance]]:
        return self._split[0]

    @property
    def held(self) -> list[Utterance]:
        return self._split[1]

    @cached_property
    def sounds(self) -> Sounds:
        return Sounds(self.noises, [one for corpus in self.corpora for one in corpus])

    @cached_property
    def _split(self) -> tuple[list[list[Utterance]], list[Utterance]]:
        corpora = [read_aligned(file) for file in self.aligned]
        return held_out.split(corpora) if self.holds_out else (corpora, [])
