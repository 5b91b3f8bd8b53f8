"""The built-in grammars' names, `builtin:` URIs included, and the files that they are made of."""

import re
import string
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.vocabulary.grammar.pattern import Pattern

FOLDER = "grammars"
KINDS = ("yesno", "boolean", "digits", "number", "currency", "date", "time", "phone", "code")
NAMES = f"{', '.join(KINDS[:-1])}, digits:4, digits:4-6, digits:16:luhn and code:AA999"
MOST_PLACES = 64
PLACES = {
    "9": string.digits,
    "A": string.ascii_uppercase,
    "X": string.digits + string.ascii_uppercase,
}
SUFFIXES = (".jsgf", ".jsg", ".gram", ".abnf", ".grxml", ".srgs", ".grx")


@dataclass(frozen=True)
class BuiltIn:
    kind: str
    pattern: Pattern | None = None
    has_luhn: bool = False
    verdict_keys: tuple[str, str] = "1", "2"  # a boolean's
    is_spoken: bool = True


def is_built_in(name: str) -> bool:
    return name.partition(":")[0] in (*KINDS, "builtin")


def is_grammar(path: Path, content: bytes) -> bool:
    """By its suffix, or by how it starts."""
    start = content[:4096].replace(b"\0", b"")
    return path.suffix.lower() in SUFFIXES or bool(
        re.match(rb"[\xef\xbb\xbf\xff\xfe\s]*(#JSGF|#ABNF|(<.*)?<(\w+:)?grammar\b)", start, re.S)
    )


def built_in_files(model: ModelFolder) -> dict[str, Path]:
    """By name. Where the model's folder has no file of its own, it takes the English one."""
    folders = DEFAULT_MODEL / FOLDER, model.folder / FOLDER
    return {path.name: path for folder in folders for path in sorted(folder.glob("*.*"))}


def parse_name(name: str) -> BuiltIn:
    if name.startswith("builtin:"):
        return _parse_uri(name)
    kind, _, details = name.partition(":")
    if kind == "code" and re.fullmatch(rf"[AX9]{{1,{MOST_PLACES}}}", details):
        return BuiltIn(kind, Pattern(tuple(map(PLACES.__getitem__, details)), {len(details)}))
    if name in KINDS and name != "code":
        return BuiltIn(kind)
    if name == "digits:luhn":
        return BuiltIn(kind, has_luhn=True)
    if kind == "digits" and (pattern := _counted(details.removesuffix(":luhn"))):
        return BuiltIn(kind, pattern, details.endswith(":luhn"))
    raise OffhookError(f"{name}: the built-in grammars are {NAMES}, with 1 to {MOST_PLACES} places")


def _counted(counts: str) -> Pattern | None:
    """Such as "4", "4-6" or "7,10-11"."""
    lengths: set[int] = set()
    for part in counts.split(","):
        found = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", part)
        if not (found and 1 <= int(found[1]) <= int(found[2] or found[1]) <= MOST_PLACES):
            return None
        lengths.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return Pattern((PLACES["9"],) * max(lengths), lengths)


def _parse_uri(uri: str) -> BuiltIn:
    """As in VoiceXML: `builtin:grammar/digits?minlength=3;maxlength=5`."""
    path, _, query = uri.removeprefix("builtin:").partition("?")
    name = re.sub("^(grammar|voice|speech|dtmf)/", "", path)
    given = dict(parse_qsl(query.replace(";", "&"), keep_blank_values=True))
    keys = given.pop("y", "1"), given.pop("n", "2")
    if name == "digits" and "length" in given:
        name += ":" + given.pop("length")
    elif name == "digits" and given:
        name += f":{given.pop('minlength', 1)}-{given.pop('maxlength', MOST_PLACES)}"
    if given or keys[0] == keys[1] or not all(re.fullmatch("[0-9*#]", key) for key in keys):
        raise OffhookError(
            f"{uri}: digits takes length, or minlength and maxlength; boolean takes keys y and n"
        )
    if name.startswith("builtin:"):
        raise OffhookError(f"{uri}: the built-in grammars are {NAMES}")
    found = parse_name(name)
    return BuiltIn(found.kind, found.pattern, found.has_luhn, keys, not path.startswith("dtmf/"))
