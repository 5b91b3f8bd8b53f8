"""The most heap that a kiosk can take: the code that it loads, its buffers and its answers."""

import ast
import gc
from array import array
from collections.abc import Iterable, Iterator
from functools import cache
from types import FunctionType, ModuleType

from offhook.blob import GRAMMAR, LIST, Blob
from offhook.board import loading
from offhook.call import Call, Kiosk, Line
from offhook.list_search import MOST_NAMESAKES
from offhook.result import Settings
from offhook_tools.boards.mpy import FIRMWARE
from offhook_tools.boards.store import Release

_PER_CODE_BYTE = 1.4  # of an .mpy file, once it is loaded
_PER_JSON_BYTE = 4
_PER_FILE = 80  # its name and checksum, in the release's table
_WORKING_BYTES = 8192  # a question's objects, and room for the collector
# One alternative with the longest text, value and slots that its kind of file can hold.
_PER_ALTERNATIVE = {LIST: 1200, GRAMMAR: 3000}
_ALWAYS = ("board.service", "board.handset", "storage")
_FOR_KIND = {LIST: (), GRAMMAR: ("keyed",)}


def heap_bytes(kiosk: Kiosk, application: bytes, release: Release, line: Line) -> tuple[int, int]:
    """What all lines share, and what each one adds. An application's own data is not known."""
    parts = list(_parts(Call(kiosk, line), kiosk))
    lazy = [*_ALWAYS, *(name for kind in kiosk.kinds for name in _FOR_KIND[kind])]
    roots = [
        *(f"offhook.{name}" for name in lazy),
        *(type(part).__module__ for part in parts),
        *_imported(ast.walk(ast.parse(application))),
    ]
    code = [f"{loading.APPLICATION}.mpy", *_loaded(roots)]
    shared = sum(len(release.files[name]) for name in code) * _PER_CODE_BYTE
    shared += len(release.files[loading.CONFIG]) * _PER_JSON_BYTE + len(release.files) * _PER_FILE
    shared += len(release.files.get(loading.PROGRAM, b"")) * _PER_CODE_BYTE
    buffers = sum(memoryview(one).nbytes for one in parts if isinstance(one, array | bytearray))
    answers = max(
        (kiosk.settings[name].get("n_best", Settings().n_best) + MOST_NAMESAKES)
        * _PER_ALTERNATIVE[vocabulary.kind]
        for name, vocabulary in kiosk.vocabularies.items()
    )
    return int(shared), buffers + answers + _WORKING_BYTES


def _parts(call: Call, kiosk: Kiosk) -> Iterator[object]:
    """Every object that a line's call holds. The files' own bytes are counted elsewhere."""
    seen: set[int] = set()
    waiting: list[object] = [call, kiosk]
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type | ModuleType | FunctionType | Blob):
            seen.add(id(item))
            yield item
            waiting += gc.get_referents(item)


def _loaded(roots: Iterable[str]) -> set[str]:
    """The .mpy files of these modules, and of all that importing them imports."""
    files, waiting = set(), [name for name in set(roots) if name.startswith("offhook")]
    while waiting:
        name = waiting.pop()
        for stem in (name.replace(".", "/"), name.replace(".", "/") + "/__init__"):
            if f"{stem}.mpy" not in files and (FIRMWARE.parent / f"{stem}.py").is_file():
                files.add(f"{stem}.mpy")
                waiting += [name.rpartition(".")[0], *_imports_of(stem)]
    return files


@cache
def _imports_of(stem: str) -> list[str]:
    """Those at its top level, on a processor that runs the assembler."""
    statements: list[ast.stmt] = []
    for statement in ast.parse((FIRMWARE.parent / f"{stem}.py").read_bytes()).body:
        match statement:
            case ast.If(ast.Name("HAS_DSP"), body):
                statements += body
            case _:
                statements.append(statement)
    return list(_imported(statements))


def _imported(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Import(names):
                yield from (one.name for one in names)
            case ast.ImportFrom(str(module), names):
                yield from (module, *(f"{module}.{one.name}" for one in names))
