"""What a kiosk asks of a board, without running it. Tests hold these figures to the emulator's.

A build fits when it is real-time on one core at two cycles an instruction, plus the flash reads.
"""

from dataclasses import dataclass
from pathlib import Path

from offhook.blob import GRAMMAR, LIST
from offhook.call import STEP_MS
from offhook.call.line import BoardLine
from offhook.model import BLOCK_FRAMES, FRAME_MS
from offhook_tools.boards.config import Board
from offhook_tools.boards.heap import heap_bytes
from offhook_tools.boards.release import make_release, without_application
from offhook_tools.boards.store import Release
from offhook_tools.boards.update import SPARE_BYTES, flash_bytes
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.file import KioskFile
from offhook_tools.model import ModelFolder

CYCLES_PER_INSTRUCTION = 2
_BLOCKS_PER_S: float = 1000 / (BLOCK_FRAMES * FRAME_MS)

# Instructions, fitted to the emulator's counts.
_PER_WEIGHT = 4.0  # in each block of four frames
_PER_SECOND = 10e6  # the front end, the call runtime and the main loop
_SEARCH_PER_SECOND = {LIST: 8e6, GRAMMAR: 11e6}  # at any size: each holds a fixed number of paths

# Allowances for what the emulator does not have.
_DRIVER_INSTRUCTIONS_PER_BYTE = 40  # machine_i2s.c pushes and pops its rings a byte at a time
_INPUT_BYTES_PER_MS, _OUTPUT_BYTES_PER_MS = 64, 16
_CUSHION_MS = 240
_VOCABULARY_BYTES_PER_BLOCK = 32_768  # scattered reads, each fetching a whole cache line


@dataclass(frozen=True)
class Fit:
    board: Board
    load: float  # one line's share of one core, while its caller speaks
    shared_heap_bytes: int
    line_heap_bytes: int
    flash_bytes: int

    @property
    def heap_bytes(self) -> int:
        return self.shared_heap_bytes + self.line_heap_bytes

    @property
    def lines(self) -> int:
        """As many as the processor and the heap could carry."""
        spare_bytes = self.board.processor.heap_kb * 1024 - self.shared_heap_bytes
        return 0 if self.problems else min(int(1 / self.load), spare_bytes // self.line_heap_bytes)

    @property
    def problems(self) -> list[str]:
        processor, storage = self.board.processor, self.board.storage
        problems = []
        if self.load >= 1:
            problems.append(f"{self.load:.0%} of its {processor.clock_mhz} MHz processor")
        if self.heap_bytes > processor.heap_kb * 1024:
            problems.append(f"{kilobytes(self.heap_bytes)} KB of its {processor.heap_kb:,} KB heap")
        if self.flash_bytes > storage.size_kb * 1024:
            problems.append(f"{kilobytes(self.flash_bytes)} KB of its {storage.size_kb:,} KB flash")
        return problems


def kilobytes(count: int) -> str:
    return f"{-(-count // 1024):,}"


def estimate(board: Board, model: ModelFolder, kiosk: KioskFile, release: Release) -> Fit:
    blobs = [model.board_file, kiosk.prompts, *kiosk.vocabularies.values(), *kiosk.extras.values()]
    is_mapped = board.storage.read_mb_s is not None
    blob_bytes = sum(len(blob) // 1024 if is_mapped else len(blob) for blob in blobs)
    wiring, opened = board.wiring, without_application(kiosk, model)
    output_ms = max(wiring.lead_ms, _CUSHION_MS) + 3 * STEP_MS  # as in converters.py
    line = BoardLine()
    line.delay_ms = wiring.lead_ms
    shared_bytes, line_bytes = heap_bytes(opened, kiosk.source, release, line)
    return Fit(
        board,
        _load(board, model, opened.kinds),
        shared_bytes + blob_bytes,
        line_bytes + wiring.buffer_ms * _INPUT_BYTES_PER_MS + output_ms * _OUTPUT_BYTES_PER_MS,
        sum(flash_bytes(len(data)) for data in release.contents.values()) + SPARE_BYTES,
    )


def fitting_release(
    board: Board, model: ModelFolder, kiosk: KioskFile, program: Path | None = None
) -> Release:
    """The release, or a refusal with the numbers."""
    release = make_release(board, model, kiosk, program)
    if problems := estimate(board, model, kiosk, release).problems:
        lists = sum(map(len, kiosk.vocabularies.values()))
        raise OffhookError(
            f"this does not fit {board.name}: it needs {' and '.join(problems)} "
            f"(lists and grammars {kilobytes(lists)} KB, prompts {kilobytes(len(kiosk.prompts))} "
            f"KB, model {kilobytes(len(model.board_file))} KB)"
        )
    return release


def driver_us(board: Board) -> int:
    """The time that MicroPython's I2S driver takes over each step."""
    step_bytes: int = STEP_MS * (_INPUT_BYTES_PER_MS + _OUTPUT_BYTES_PER_MS)
    cycles = step_bytes * _DRIVER_INSTRUCTIONS_PER_BYTE * CYCLES_PER_INSTRUCTION
    return cycles // board.processor.clock_mhz


def flash_us(board: Board, model: ModelFolder) -> int:
    """The time spent waiting for flash in each block: every weight is read once."""
    if board.storage.read_mb_s is None:
        return 0
    return int((len(model.board_file) + _VOCABULARY_BYTES_PER_BLOCK) / board.storage.read_mb_s)


def _load(board: Board, model: ModelFolder, kinds: tuple[bytes, ...]) -> float:
    network = len(model.board_file) * _PER_WEIGHT * _BLOCKS_PER_S
    instructions = network + _PER_SECOND + max(_SEARCH_PER_SECOND[kind] for kind in kinds)
    working_us = instructions * CYCLES_PER_INSTRUCTION / board.processor.clock_mhz
    listening_us = working_us + flash_us(board, model) * _BLOCKS_PER_S
    return float(listening_us + driver_us(board) * 1000 / STEP_MS) / 1e6
