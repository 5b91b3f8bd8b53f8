"""Finds things by name in a blob.

The table "index" holds the index's address and its number of records, which are sorted by name and
run on from one piece to the next.
"""

import struct

from micropython import const

from offhook.blob import PIECE_BYTES, Blob

RECORD_FORMAT = "<IIII"  # the name's address and length, and then the thing's
RECORD_BYTES = const(16)


class Index:
    def __init__(self, blob: Blob) -> None:
        self._blob = blob
        self._first, self._count = blob.integers("index")

    def find(self, name: str) -> "tuple[int, int] | None":
        """An address and a length."""
        blob, wanted, low, high = self._blob, name.encode(), 0, self._count
        while low < high:
            middle = (low + high) // 2
            record = blob.view(address_after(self._first, middle * RECORD_BYTES), RECORD_BYTES)
            name_at, name_bytes, address, length = struct.unpack(RECORD_FORMAT, record)
            found = bytes(blob.view(name_at, name_bytes))
            if found == wanted:
                return address, length
            if found < wanted:
                low = middle + 1
            else:
                high = middle
        return None


def address_after(address: int, count: int) -> int:
    """The address `count` bytes on."""
    offset = (address & 4095) + count
    return ((address >> 12) + offset // PIECE_BYTES << 12) + offset % PIECE_BYTES
