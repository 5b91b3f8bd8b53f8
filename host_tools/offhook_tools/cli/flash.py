"""`offhook flash`: installs on, or updates, a board on a serial port."""

from contextlib import ExitStack
from typing import Annotated

from rich.console import Console

from offhook_tools.boards.fit import fitting_release, kilobytes
from offhook_tools.boards.self_test import SelfTest, run_self_test
from offhook_tools.boards.serial_disk import connected
from offhook_tools.boards.update import Update
from offhook_tools.cli import options
from offhook_tools.cli.image import BuildGroup
from offhook_tools.cli.parsing import Option
from offhook_tools.emulator.rehearsal import emulated_board

_MOST_NAMES = 4


def command(
    source: options.SourceGroup,
    model: options.ModelGroup,
    build: BuildGroup,
    port: Annotated[
        str | None, Option("--port", help="A serial port.", show_default="the only USB one")
    ] = None,
    erase: Annotated[
        bool, Option("--erase", help="Remove the board's main.py and its old kiosk first.")
    ] = False,
) -> None:
    """Send what has changed, test it on the board, and switch to it in one step."""
    board, kiosk = build.board, build.kiosk(source, model)
    release = fitting_release(board, model, kiosk, build.program)
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    with ExitStack() as stack, console.status("working"):
        if port is None and board.micropython.platform == "qemu":
            console.print("starting a blank emulated board, which lasts as long as this command")
            port = stack.enter_context(emulated_board(model)).port
        disk = stack.enter_context(connected(port, board))
        update = Update(disk, release, erase)
        console.print(_sending(update))
        update.run(lambda _: console.print(_passed(run_self_test(disk, release, model, kiosk))))
    console.print(f"release {release.listing.name} is installed, and the board is restarting")


def _sending(update: Update) -> str:
    files = update.to_send
    if not files:
        return "the board has every file already"
    names = ", ".join(files) if len(files) <= _MOST_NAMES else f"{len(files)} files"
    manner = ", file by file as two sets do not fit" if update.is_file_by_file else ""
    return f"sending {names} ({kilobytes(sum(files.values()))} KB){manner}"


def _passed(test: SelfTest) -> str:
    return (
        f"self-test passed: real-time load {test.load_percent}% while listening and "
        f"{test.busiest_percent}% in the busiest second, "
        f"{test.answer_ms} ms to answer, {kilobytes(test.heap_bytes)} KB of heap"
    )
