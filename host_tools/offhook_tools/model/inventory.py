"""The phonemes that a model knows, and how dictionary symbols map to them."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from offhook_tools.errors import OffhookError

STRESS_MARKS = "012"
# Unstressed, these vowels sound unlike their stressed forms, so each is a unit of its own.
REDUCED_VOWELS = ("AH0", "ER0", "IH0", "IY0")


@dataclass(frozen=True)
class Inventory:
    """Phoneme `n` is the network's output `n`."""

    phonemes: tuple[str, ...]
    vowels: frozenset[str]

    @classmethod
    def of_symbols(cls, symbols: Iterable[str]) -> Inventory:
        """Derive the inventory of a dictionary in which vowels carry a stress digit."""
        units = {s: s if s in REDUCED_VOWELS else s.rstrip(STRESS_MARKS) for s in set(symbols)}
        vowels = frozenset(unit for symbol, unit in units.items() if symbol[-1] in STRESS_MARKS)
        return cls(tuple(sorted(set(units.values()))), vowels)

    @cached_property
    def checksum(self) -> int:
        """What a compiled vocabulary names its inventory by; 30 bits, a small int on the board."""
        return zlib.crc32(" ".join(self.phonemes).encode()) >> 2

    @cached_property
    def _units(self) -> dict[str, int]:
        plain = {name: unit for unit, name in enumerate(self.phonemes)}
        return {name + mark: unit for name, unit in plain.items() for mark in STRESS_MARKS} | plain

    def encode(self, symbols: Iterable[str]) -> bytes:
        """Give the unit of each symbol; a stress digit that the inventory lacks is ignored."""
        try:
            return bytes(map(self._units.__getitem__, symbols))
        except KeyError as error:
            known = " ".join(self.phonemes)
            raise OffhookError(f"{error} is not a phoneme; the model has {known}") from None
