"""The container that models, lists and grammars share; `offhook/blob.py` reads it."""

import struct
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offhook import blob
from offhook_tools.errors import OffhookError

WORDS_PER_PIECE = blob.PIECE_BYTES // 4
PIECE_SPAN = 4096  # of addresses
MOST_RECORDS = 40


class ContainerWriter:
    """Lays records out in pieces. An address is a piece's number times 4096 plus an offset."""

    def __init__(self, kind: bytes) -> None:
        self._kind = kind
        self._space = bytearray(
            blob.HEADER_BYTES + MOST_RECORDS * struct.calcsize(blob.RECORD_FORMAT)
        )
        self._records: dict[str, tuple[int, int]] = {}

    def add(self, record: bytes, align: int = 4) -> int:
        """Append a record, in a new piece if it would straddle two, and give its address."""
        if len(record) > blob.PIECE_BYTES:
            raise ValueError(f"a record of {len(record)} bytes does not fit a piece")
        address = len(self._space) + -len(self._space) % align
        if address % PIECE_SPAN + max(len(record), 1) > blob.PIECE_BYTES:
            address += -address % PIECE_SPAN
        self._space += bytes(address - len(self._space)) + record
        return address

    def add_all(self, records: Iterable[bytes]) -> int:
        """Append records that a kernel walks in order, and give the first one's address."""
        return [self.add(record) for record in records][0]

    def word_addresses(self, count: int) -> NDArray[np.int64]:
        """Where the next `count` 32-bit words will lie, and then the address after them."""
        piece, offset = divmod(self.add(b""), PIECE_SPAN)
        pieces, slots = np.divmod(np.arange(count + 1) + offset // 4, WORDS_PER_PIECE)
        return np.asarray((piece + pieces) * PIECE_SPAN + slots * 4)

    def add_words(self, words: ArrayLike) -> None:
        """Append 32-bit words at the addresses that `word_addresses` foretold."""
        data = np.asarray(words).astype("<u4").tobytes()
        room = blob.PIECE_BYTES - self.add(b"") % PIECE_SPAN
        self.add(data[:room])
        for start in range(room, len(data), blob.PIECE_BYTES):
            self.add(data[start : start + blob.PIECE_BYTES])

    def add_table(self, name: str, table: bytes) -> None:
        """Append a record that the firmware finds by name."""
        if len(name) > blob.NAME_BYTES or len(self._records) == MOST_RECORDS:
            raise ValueError(f"no room in the directory for {name!r}")
        self._records[name] = self.add(table), len(table)

    def add_integers(self, name: str, values: ArrayLike) -> None:
        self.add_table(name, np.asarray(values).astype("<i4").tobytes())

    def finish(self) -> bytes:
        pieces = -(-len(self._space) // PIECE_SPAN)
        if pieces > blob.MOST_PIECES:
            raise OffhookError(f"packed, it takes {len(self._space) >> 20} MB; the limit is 16 MB")
        space = self._space.ljust(pieces * PIECE_SPAN, b"\0")
        directory = b"".join(
            struct.pack(blob.RECORD_FORMAT, name.encode(), *place)
            for name, place in self._records.items()
        )
        space[blob.HEADER_BYTES : blob.HEADER_BYTES + len(directory)] = directory
        file = bytearray().join(
            space[piece * PIECE_SPAN : piece * PIECE_SPAN + blob.stored_bytes(piece)]
            for piece in range(pieces)
        )
        fields = self._kind, blob.VERSION, len(self._records), pieces
        struct.pack_into(blob.HEADER_FORMAT, file, 0, blob.MAGIC, 0, *fields)
        struct.pack_into("<I", file, 4, zlib.crc32(file[blob.CHECKED_FROM :]))
        return bytes(file)
