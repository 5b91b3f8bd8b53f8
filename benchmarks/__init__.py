"""The measurements in docs/results.md. Run `python -m benchmarks SPEECH [topic...]`.

A topic is a module here with `measure(speech: Path, quick: bool) -> str`, a Markdown section.
"""

from collections.abc import Iterable
from pathlib import Path

import offhook_tools  # noqa: F401  (the firmware can be imported only after it)

DOCS = Path(__file__).parents[1] / "docs"


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
