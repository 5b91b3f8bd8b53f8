"""A release as a board stores it: files named by checksum, and a listing of them."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from offhook.board.boot import DIGEST_BYTES


def digest(data: bytes) -> str:
    return hashlib.sha256(data).digest()[:DIGEST_BYTES].hex()


@dataclass(frozen=True)
class Listing:
    files: dict[str, str]  # a name's digest
    formats: dict[str, str]  # files of the same name and format can stand in for each other

    @classmethod
    def parse(cls, data: bytes) -> Self:
        return cls(**json.loads(data))

    @cached_property
    def data(self) -> bytes:
        fields = {"files": self.files, "formats": self.formats}
        return json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()

    @property
    def name(self) -> str:
        return digest(self.data)

    @property
    def stored(self) -> set[str]:
        """Everything that the store must hold for it."""
        return {self.name, *self.files.values()}


@dataclass(frozen=True)
class Release:
    boot: bytes  # main.py
    files: dict[str, bytes]
    formats: dict[str, str] = field(default_factory=dict)

    @cached_property
    def listing(self) -> Listing:
        files = {name: digest(data) for name, data in self.files.items()}
        return Listing(files, self.formats)

    @property
    def contents(self) -> dict[str, bytes]:
        """The store's files and the listing, by digest."""
        files = {self.listing.files[name]: data for name, data in self.files.items()}
        return files | {self.listing.name: self.listing.data}
