"""`offhook image`: one UF2 file that holds a board's whole file system."""

import sys
from pathlib import Path
from typing import Annotated

from offhook_tools.boards.config import load_board
from offhook_tools.boards.fit import fitting_release
from offhook_tools.boards.image import file_system, pack_uf2, uf2_target
from offhook_tools.boards.release import chosen_kiosk
from offhook_tools.cli import options
from offhook_tools.cli.parsing import Option
from offhook_tools.errors import OffhookError
from offhook_tools.files import write_whole
from offhook_tools.model import naming

BoardOption = Annotated[str, Option("--board", help="A board's name or TOML file.")]


def command(
    output: Annotated[Path, Option("-o", "--output", help="The UF2 file to write.")],
    source: options.SourceGroup,
    model: options.ModelGroup,
    board_name: BoardOption = "pico2",
    kiosk_file: options.KioskOption = None,
) -> None:
    """Build one file to drop on a board with stock MicroPython. It replaces every file there."""
    if output.suffix.lower() != ".uf2":
        raise OffhookError(f"{output}: an image's name must end in .uf2")
    board = load_board(board_name)
    target = uf2_target(board)
    options.check_kiosk(kiosk_file, source)
    kiosk = chosen_kiosk(model, kiosk_file or source)
    release = fitting_release(board, model, kiosk)
    with naming(output):
        write_whole(output, pack_uf2(file_system(board, release), *target))
    print(
        f"{output}: release {release.manifest.name} for a {board.title} with MicroPython "
        f"{board.micropython.oldest} or later. It replaces every file on the board.",
        file=sys.stderr,
    )
