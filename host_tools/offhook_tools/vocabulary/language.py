"""A language's files in its model's folder: fillers, letters, people's names and Spanish ones.

Every field has an empty default, so a language needs only what it has.
"""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.customs import read_customs
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL

FILLERS_FILE, LETTERS_FILE = "fillers.toml", "letters.toml"
PEOPLE_FILE, SPANISH_FILE = "people.toml", "spanish.toml"
LANGUAGE_FILES = FILLERS_FILE, LETTERS_FILE, PEOPLE_FILE, SPANISH_FILE

type Ways = dict[str, list[str]]


@dataclass(frozen=True)
class Fillers:
    hesitations: list[str] = field(default_factory=list)
    openings: list[str] = field(default_factory=list)
    closings: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    operator: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Letters:
    names: Ways = field(default_factory=dict)
    alphabet: Ways = field(default_factory=dict)
    examples: Ways = field(default_factory=dict)
    joiners: list[str] = field(default_factory=list)
    repeats: dict[str, int] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    keypad: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class NameCustoms:
    nicknames: list[str] = field(default_factory=list)
    particles: list[str] = field(default_factory=list)
    earned_titles: Ways = field(default_factory=dict)
    courtesy_titles: Ways = field(default_factory=dict)


@dataclass(frozen=True)
class Spanish:
    marks: str = ""
    endings: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    rules: list[list[str]] = field(default_factory=list)


def read_fillers(model: ModelFolder) -> Fillers:
    return _read(Fillers, language_file(model, FILLERS_FILE))


def read_letters(model: ModelFolder) -> Letters:
    return _read(Letters, language_file(model, LETTERS_FILE))


def read_name_customs(model: ModelFolder) -> NameCustoms:
    return _read(NameCustoms, language_file(model, PEOPLE_FILE))


def read_spanish(model: ModelFolder) -> Spanish:
    return _read(Spanish, language_file(model, SPANISH_FILE))


def language_file(model: ModelFolder, name: str) -> Path:
    """A folder that lacks the file takes the bundled model's, if it has its language and units."""
    own = model.folder / name
    if own.exists() or read_customs(model.folder).language != read_customs(DEFAULT_MODEL).language:
        return own
    return DEFAULT_MODEL / name if model.inventory == ModelFolder().inventory else own


def _read[Table](kind: type[Table], path: Path) -> Table:
    if not path.exists():
        return kind()
    try:
        table = kind(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise OffhookError(f"{path}: {error}") from error
    for name, default in vars(kind()).items():
        if type(getattr(table, name)) is not type(default):
            raise OffhookError(f"{path}: {name} must be a {type(default).__name__}")
    return table
