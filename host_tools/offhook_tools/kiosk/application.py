"""An application's source, read without running it: it may import what only a board has."""

import ast
from dataclasses import dataclass
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.model import naming


@dataclass(frozen=True)
class Application:
    path: Path
    source: bytes
    attends: bool  # it imports the attendant
    speaks: bool  # it calls `speak`
    strings: tuple[str, ...]  # any of which it may pass to `speak`


def read_application(path: Path) -> Application:
    with naming(path):
        source = path.read_bytes()
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise OffhookError(f"{path}: {error}") from error
    if not any(isinstance(one, ast.AsyncFunctionDef) and one.name == "run" for one in module.body):
        raise OffhookError(f"{path}: an application must define `async def run(call)`")
    nodes = list(ast.walk(module))
    imports = [ast.unparse(one) for one in nodes if isinstance(one, ast.Import | ast.ImportFrom)]
    docstrings = {one.value for one in nodes if isinstance(one, ast.Expr)}
    constants = [
        one.value for one in nodes if isinstance(one, ast.Constant) and one not in docstrings
    ]
    return Application(
        path,
        source,
        any("offhook" in one and "attendant" in one for one in imports),
        any(isinstance(one, ast.Attribute) and one.attr == "speak" for one in nodes),
        tuple(one for one in constants if isinstance(one, str)),
    )
