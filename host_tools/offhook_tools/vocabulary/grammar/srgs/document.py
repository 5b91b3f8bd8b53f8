"""One SRGS file as it was written, in either form. Nothing is resolved or pronounced yet."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from offhook_tools.errors import OffhookError

SPECIAL_RULES = ("NULL", "VOID", "GARBAGE")
MOST_REPEATS = 1000


@dataclass(frozen=True, slots=True)
class Token:
    line: int
    text: str


@dataclass(frozen=True, slots=True)
class RuleRef:
    line: int
    uri: str  # or a special rule's name after `#`
    media_type: str = ""


@dataclass(frozen=True, slots=True)
class Script:
    line: int
    text: str


@dataclass(frozen=True, slots=True)
class Items:
    line: int
    items: list[Node]


@dataclass(frozen=True, slots=True)
class OneOf:
    line: int
    options: list[Node]
    weights: list[str | None]


@dataclass(frozen=True, slots=True)
class Repeated:
    line: int
    item: Node
    counts: str  # "2", "2-4" or "2-"
    chance: str | None  # of each repetition past the least


type Node = Token | RuleRef | Script | Items | OneOf | Repeated


@dataclass(eq=False)
class Document:
    path: Path
    media_type: str
    settings: dict[str, str] = field(default_factory=dict)  # root, mode, tag-format and base
    meta: dict[str, str] = field(default_factory=dict)
    lexicons: list[RuleRef] = field(default_factory=list)
    rules: dict[str, Node] = field(default_factory=dict)
    public: list[str] = field(default_factory=list)

    def fault(self, line: int, cause: str, rule: str = "") -> OffhookError:
        return OffhookError(f"{self.place(line, rule)}: {cause}")

    def place(self, line: int, rule: str = "") -> str:
        return f"{self.path}:{line}" + (f": in ${rule}" if rule else "")

    def declare(self, line: int, name: str, value: str) -> None:
        if name in self.settings:
            raise self.fault(line, f"{name} is declared twice")
        if name == "mode" and value not in ("voice", "dtmf"):
            raise self.fault(line, f"the mode is voice or dtmf, not {value!r}")
        self.settings[name] = value

    def define(self, line: int, name: str, is_public: bool, body: Node) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", name):
            raise self.fault(line, f"{name[:20]!r} cannot name a rule")
        if name in self.rules or name in SPECIAL_RULES:
            raise self.fault(line, f"${name} is already defined")
        self.rules[name] = body
        self.public += [name] * is_public

    def add_header_tag(self, line: int, text: str) -> None:
        if text.strip():
            raise self.fault(line, "a tag outside the rules would need a script engine")
