"""`offhook boards`: what a list or a kiosk would take of each board."""

import json
from typing import Annotated

from rich.console import Console
from rich.table import Table
from rich.text import Text

from offhook_tools.boards.config import board_names, load_board
from offhook_tools.boards.fit import Fit, estimate, kilobytes
from offhook_tools.boards.release import chosen_kiosk, make_release
from offhook_tools.cli import options
from offhook_tools.cli.parsing import Option
from offhook_tools.errors import complain
from offhook_tools.resources import EXAMPLES

_NOTE = (
    "Estimated from instruction counts, not measured on a board. Load is one line's, while "
    "its caller speaks. Lines is what the processor and the heap could carry; stock I2S wires one."
)


def command(
    source: options.SourceGroup,
    model: options.ModelGroup,
    kiosk_file: options.KioskOption = None,
    names: Annotated[
        list[str] | None, Option("--board", help="A board's name or TOML file.", show_default="all")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show the load, heap, flash and number of lines on each board."""
    boards = [load_board(name) for name in names or board_names()]
    if not (source.list_file or source.grammar or kiosk_file):
        complain("no --list, --grammar or --kiosk was given, so this is for the example kiosk")
        kiosk_file = EXAMPLES / "kiosk" / "kiosk.toml"
    options.check_kiosk(kiosk_file, source)
    kiosk = chosen_kiosk(model, kiosk_file or source)
    fits = [estimate(board, model, kiosk, make_release(board, model, kiosk)) for board in boards]
    if as_json:
        print("\n".join(json.dumps(_fields(fit)) for fit in fits))
    else:
        Console().print(_table(fits), _NOTE, highlight=False)


def _fields(fit: Fit) -> dict[str, object]:
    return {
        "board": fit.board.name,
        "load": round(fit.load, 2),
        "heap_bytes": fit.heap_bytes,
        "flash_bytes": fit.flash_bytes,
        "lines": fit.lines,
        "problems": fit.problems,
    }


def _table(fits: list[Fit]) -> Table:
    table = Table("Board", "MicroPython", "Load", "Heap, KB", "Flash, KB", "Lines", box=None)
    for fit in fits:
        board = fit.board
        flash = f"{kilobytes(fit.flash_bytes)} of {board.storage.size_kb:,}"
        table.add_row(
            Text(board.name),
            f"{board.micropython.oldest}+",
            f"{fit.load:.0%}",
            f"{kilobytes(fit.heap_bytes)} of {board.processor.heap_kb:,}",
            flash,
            str(fit.lines or "does not fit"),
        )
    return table
