"""`offhook image`: one UF2 file that holds a board's whole file system."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from offhook_tools.boards.config import Board, load_board
from offhook_tools.boards.fit import fitting_release
from offhook_tools.boards.image import file_system, pack_uf2, uf2_target
from offhook_tools.boards.release import PRINT_ALL, chosen_kiosk, microphone_kiosk
from offhook_tools.cli import options
from offhook_tools.cli.parsing import Option
from offhook_tools.errors import OffhookError
from offhook_tools.files import write_whole
from offhook_tools.kiosk.file import KioskFile
from offhook_tools.model import ModelFolder, naming
from offhook_tools.vocabulary.source import Source

BoardOption = Annotated[str, Option("--board", help="A board's name or TOML file.")]


@dataclass(frozen=True)
class Build:
    """What `image` and `flash` are asked to put on a board."""

    board: Board
    kiosk_file: Path | None
    program: Path | None

    def kiosk(self, source: Source, model: ModelFolder) -> KioskFile:
        options.check_kiosk(self.kiosk_file, source)
        if self.program:
            return microphone_kiosk(model, source)
        return chosen_kiosk(model, self.kiosk_file or source)


def _build(
    board_name: BoardOption = "pico2",
    kiosk_file: options.KioskOption = None,
    microphone: Annotated[
        bool, Option("--microphone", help="Only a microphone is wired: print what it hears on USB.")
    ] = False,
    main: Annotated[
        Path | None, Option("--main", help="Your own program for a board with only a microphone.")
    ] = None,
    country: Annotated[
        str | None, Option("--country", help="Whose busy tones: us, gb, in...", show_default="any")
    ] = None,
) -> Build:
    program = main or (PRINT_ALL if microphone else None)
    if program and kiosk_file:
        raise OffhookError("with only a microphone, give --list or --grammar, not --kiosk")
    return Build(load_board(board_name, country), kiosk_file, program)


BuildGroup = Annotated[Build, options.Group(_build)]


def command(
    output: Annotated[Path, Option("-o", "--output", help="The UF2 file to write.")],
    source: options.SourceGroup,
    model: options.ModelGroup,
    build: BuildGroup,
) -> None:
    """Build one file to drop on a board with stock MicroPython. It replaces every file there."""
    if output.suffix.lower() != ".uf2":
        raise OffhookError(f"{output}: an image's name must end in .uf2")
    board = build.board
    target = uf2_target(board)
    release = fitting_release(board, model, build.kiosk(source, model), build.program)
    with naming(output):
        write_whole(output, pack_uf2(file_system(board, release), *target))
    print(
        f"{output}: release {release.listing.name} for a {board.title} with MicroPython "
        f"{board.micropython.oldest} or later. It replaces every file on the board.",
        file=sys.stderr,
    )
