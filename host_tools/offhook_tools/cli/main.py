"""Finds the subcommand, imports only that one, and turns expected failures into one line."""

import os
import sys
from argparse import ArgumentParser
from importlib import import_module
from io import TextIOWrapper
from signal import SIGINT

from offhook_tools.cli.parsing import run
from offhook_tools.errors import OffhookError, printable

# Each is the function `command` in the module of its name, and may need an extra installed.
COMMANDS = {
    "demo": ("Recognise a bundled clip.", ""),
    "recognize": ("Recognise audio files against a list or a grammar.", ""),
    "listen": ("Recognise from a microphone.", "listen"),
    "say": ("Say a text in the board's own voice.", ""),
    "compile": ("Pack a list or a grammar.", ""),
    "evaluate": ("Measure errors on a manifest.", "evaluate"),
    "report": ("Write an HTML page of plots for a manifest.", "report"),
    "emulate": ("Recognise with real MicroPython on an emulated Cortex-M4.", "boards"),
    "boards": ("Show what fits each board.", "boards"),
    "image": ("Build one file to drop on a board.", "boards"),
    "flash": ("Install on, or update, a connected board.", "boards"),
    "serve": ("Serve switchboards: Vosk, AudioSocket and FastAGI.", "serve"),
    "train": ("Train, quantise and refit a model.", "train"),
}


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a locale may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        try:
            if name in COMMANDS:
                _run(name)
            elif name == "--version":
                print(import_module("importlib.metadata").version("offhook"))  # slow to import
            else:
                _overview()
        finally:
            print(end="", flush=True)  # so that a full disk is found here, and not at exit
    except OffhookError as error:
        sys.exit(printable(f"offhook: {error}"))
    except KeyboardInterrupt:
        sys.exit(128 + SIGINT)
    except OSError as error:
        _drop_unwritable_output()
        if isinstance(error, BrokenPipeError):  # the reader has had enough, as `head` does
            sys.exit(1)
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(printable(f"offhook: {place}{error.strerror or error}"))
    sys.exit(0)


def _drop_unwritable_output() -> None:
    """Otherwise Python would try it again as it exits, and complain again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(name: str) -> None:
    if name != "train":  # numpy's idle threads would spin for a quarter of a short command's CPU
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        run(import_module(f"offhook_tools.cli.{name}").command, f"offhook {name}", sys.argv[2:])
    except ModuleNotFoundError as error:
        if not (extra := COMMANDS[name][1]):
            raise
        raise OffhookError(
            f'{name} needs {error.name}: in offhook\'s folder, run pip install ".[{extra}]"'
        ) from error


def _overview() -> None:
    about = "Speech recognition for typed lists and grammars over a telephone line."
    parser = ArgumentParser("offhook", description=about, suggest_on_error=True)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (summary, _) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(sys.argv[1:] or ["--help"])
