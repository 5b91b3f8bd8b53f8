"""A board's littlefs made on the host, and the UF2 file that carries it to the board."""

import struct

from littlefs import LittleFS, UserContext

from offhook_tools.boards.config import BLOCK_BYTES, Board
from offhook_tools.boards.store import Release, digest
from offhook_tools.boards.update import Update
from offhook_tools.errors import OffhookError

UF2_PAYLOAD_BYTES = 256
_UF2_BLOCK = struct.Struct("<8I476sI")
_UF2_MAGIC = 0x0A324655, 0x9E5D5157
_UF2_END_MAGIC = 0x0AB16F30
_UF2_HAS_FAMILY = 0x2000


class ImageDisk:
    """A littlefs with the settings of `vfs.VfsLfs2(flash, progsize=256)`, as rp2 boots with."""

    def __init__(self, flash: UserContext) -> None:
        """Mounts `flash`, and formats it first if it holds no littlefs, as the board does."""
        self.files = LittleFS(
            flash,
            block_size=BLOCK_BYTES,
            block_count=flash.in_size // BLOCK_BYTES,
            read_size=32,
            prog_size=256,
            cache_size=1024,
            lookahead_size=32,
            block_cycles=100,
            disk_version=0x0002_0001,
        )

    def sizes(self, folder: str) -> dict[str, int]:
        return {entry.name: entry.size for entry in self.files.scandir(f"/{folder}")}

    def free_bytes(self) -> int:
        return (self.files.block_count - self.files.used_block_count) * BLOCK_BYTES

    def read(self, path: str) -> bytes:
        with self.files.open(path, "rb") as file:
            return bytes(file.read())

    def digest(self, path: str) -> str:
        return digest(self.read(path))

    def write(self, path: str, data: bytes) -> None:
        with self.files.open(path, "wb") as file:
            file.write(data)

    def rename(self, source: str, target: str) -> None:
        self.files.rename(source, target)

    def remove(self, path: str) -> None:
        self.files.remove(path)

    def make_folder(self, path: str) -> None:
        self.files.mkdir(path)


def file_system(board: Board, release: Release) -> bytes:
    """The board's whole file system: rp2 reformats a littlefs of any other size."""
    flash = UserContext(buffer=bytearray(b"\xff") * (board.storage.size_kb * 1024))
    Update(ImageDisk(flash), release).run()
    return bytes(flash.buffer)


def uf2_target(board: Board) -> tuple[int, int]:
    """The family and the address."""
    if board.storage.uf2_family is None or board.storage.uf2_address is None:
        raise OffhookError(f"{board.name} takes no UF2 image: use `offhook flash`")
    return board.storage.uf2_family, board.storage.uf2_address


def pack_uf2(image: bytes, family: int, address: int) -> bytes:
    """Erased blocks go in too: an old littlefs's folder left in one could outrank the new."""
    count = len(image) // UF2_PAYLOAD_BYTES
    return b"".join(
        _UF2_BLOCK.pack(
            *_UF2_MAGIC,
            *(_UF2_HAS_FAMILY, address + start, UF2_PAYLOAD_BYTES, number, count, family),
            image[start : start + UF2_PAYLOAD_BYTES],
            _UF2_END_MAGIC,
        )
        for number, start in enumerate(range(0, len(image), UF2_PAYLOAD_BYTES))
    )
