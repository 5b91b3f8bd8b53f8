"""What the emulated board's flash holds: the compiled firmware and other files, in a littlefs."""

import random
from collections.abc import Mapping
from pathlib import PurePosixPath

from littlefs import LittleFS, LittleFSError

from offhook_tools.boards.mpy import compile_firmware
from offhook_tools.errors import OffhookError

BLOCK_BYTES = 4096
PICO2_FLASH_BYTES = 3 << 20
GAPS = 12  # in each long file


def make_flash(files: Mapping[str, bytes] = {}) -> bytes:
    """A Pico 2's file system holding the firmware and `files`, their blocks scattered."""
    system = LittleFS(
        block_size=BLOCK_BYTES, block_count=PICO2_FLASH_BYTES // BLOCK_BYTES, prog_size=256
    )
    files = {**compile_firmware(), **files}
    try:
        for name, content in files.items():
            system.makedirs(str(PurePosixPath("/", name).parent), exist_ok=True)
            _write_scattered(system, name, content)
    except LittleFSError as error:
        if error.code != LittleFSError.Error.LFS_ERR_NOSPC:
            raise
        raise OffhookError(
            f"the files take {sum(map(len, files.values())):,} bytes, and do not fit "
            f"the emulated board's {PICO2_FLASH_BYTES:,} bytes of flash"
        ) from error
    return bytes(system.context.buffer)


def _write_scattered(system: LittleFS, name: str, content: bytes) -> None:
    """Let a second file take blocks in between this one's, and then remove it."""
    starts = range(0, len(content), BLOCK_BYTES)
    gaps = random.Random(name).sample(starts[1:], min(GAPS, len(starts[1:])))
    with system.open(name, "wb", 0) as file, system.open(".gaps", "wb", 0) as filler:
        for start in starts:
            if start in gaps:
                filler.write(bytes(BLOCK_BYTES))
            file.write(content[start : start + BLOCK_BYTES])
    system.remove(".gaps")
