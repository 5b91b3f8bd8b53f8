"""A language's customs for reading aloud, from the `spoken.toml` in its model's folder."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from offhook_tools.errors import OffhookError

CUSTOMS_FILE = "spoken.toml"


class Notation(TypedDict):
    typed: str  # a regular expression
    said: list[str]  # templates


@dataclass(frozen=True)
class Customs:
    """The defaults assume no language: words are said as they are written, and nothing else is."""

    language: str = ""
    cardinals: list[str] = field(default_factory=lambda: ["spellout-numbering"])
    ordinals: list[str] = field(default_factory=list)
    ordinal_endings: list[str] = field(default_factory=list)
    zeros: list[str] = field(default_factory=list)
    point: str = ""
    vowels: str = ""
    titles: list[str] = field(default_factory=list)
    suffixes: list[str] = field(default_factory=list)
    pairs: dict[str, str] = field(default_factory=dict)
    number_openings: dict[str, str] = field(default_factory=dict)
    respellings: dict[str, str] = field(default_factory=dict)
    endings: dict[str, list[str]] = field(default_factory=dict)
    readings: dict[str, list[str]] = field(default_factory=dict)
    notations: list[Notation] = field(default_factory=list)
    tables: dict[str, dict[str, list[str]]] = field(default_factory=dict)


def read_customs(folder: Path) -> Customs:
    path = folder / CUSTOMS_FILE
    if not path.exists():
        return Customs()
    try:
        customs = Customs(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise OffhookError(f"{path}: {error}") from error
    for name, default in vars(Customs()).items():
        if type(getattr(customs, name)) is not type(default):
            raise OffhookError(f"{path}: {name} must be a {type(default).__name__}")
    for table in (customs.readings, customs.endings, *customs.tables.values()):
        for name, ways in table.items() if isinstance(table, dict) else [("each table", None)]:
            if not isinstance(ways, list):
                raise OffhookError(f"{path}: {name!r} must be a list")
    for notation in customs.notations:
        match notation:
            case {"typed": str(), "said": list()}:
                continue
        raise OffhookError(f"{path}: a notation needs `typed`, a pattern, and `said`, a list")
    if customs.pairs and set(customs.pairs) != {"zero", "hundred"}:
        raise OffhookError(f"{path}: pairs must give zero and hundred")
    return customs
