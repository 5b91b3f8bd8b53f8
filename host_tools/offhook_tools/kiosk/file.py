"""The kiosk file: one TOML file that names an application and all that it needs."""

import ast
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, StringConstraints, ValidationError

from offhook.blob import Blob
from offhook.call import Kiosk
from offhook_tools.audio import SAMPLE_RATE, Samples, read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.prompts import pack_prompts
from offhook_tools.model import ModelFolder, naming
from offhook_tools.resources import EXAMPLES
from offhook_tools.settings import make_settings
from offhook_tools.vocabulary import load_vocabulary

MOST_PROMPT_SECONDS = 1800  # all clips together, which then fit one packed file
AUDIO_SUFFIXES = ".aif .aiff .alaw .au .flac .gsm .mp3 .ogg .opus .sln .ulaw .wav".split()
_LIST_APPLICATION = EXAMPLES / "kiosk" / "any_list.py"

_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,23}$")]
_Path = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$")]


class _Settings(BaseModel, extra="allow"):
    """The recogniser's own settings are checked by `make_settings`."""

    between_keys_ms: int | None = Field(default=None, ge=100, le=60_000, strict=True)


class _List(BaseModel, extra="forbid"):
    file: _Path
    say: list[str] | str = []
    value: str | None = None
    fillers: bool = False
    settings: _Settings = _Settings()


class _Grammar(BaseModel, extra="forbid"):
    grammar: _Path
    settings: _Settings = _Settings()


class _Description(BaseModel, extra="forbid"):
    application: _Path
    prompts: list[_Path] | _Path = []
    lists: dict[_Name, _List] = {}
    grammars: dict[_Name, _Grammar] = {}
    settings: _Settings = _Settings()
    options: dict[str, JsonValue] = {}


@dataclass(frozen=True)
class KioskFile:
    """A kiosk, compiled: what goes onto a board or to a server's workers."""

    application: Path
    source: bytes  # the application's
    vocabularies: dict[str, bytes]
    prompts: bytes
    config: dict[str, Any]  # JSON can hold it
    sources: tuple[Path, ...]  # the files and folders it was made from

    def open(self, model: ModelFolder) -> Kiosk:
        """Run the application's file, and give the kiosk that a `Call` takes."""
        names: dict[str, Any] = {"__name__": self.application.stem}
        try:
            exec(compile(self.source, self.application, "exec"), names)
        except Exception as error:
            raise OffhookError(f"{self.application}: {error!r}") from error
        blobs = {name: Blob(packed) for name, packed in self.vocabularies.items()}
        return Kiosk(model.firmware, names["run"], blobs, Blob(self.prompts), self.config)


def load_kiosk(path: Path, model: ModelFolder) -> KioskFile:
    """Compile a kiosk file's lists, grammars and prompts. Its paths start from its folder."""
    described, folder = _read_description(path), path.parent
    if twice := described.lists.keys() & described.grammars.keys():
        raise OffhookError(f"{path}: '{min(twice)}' names both a list and a grammar")
    tables: dict[str, _List | _Grammar] = {**described.lists, **described.grammars}
    settings = {
        name: _merge_settings(path, described.settings, table.settings)
        for name, table in tables.items()
    }
    application = folder / described.application
    source = _read_application(application)
    sources, vocabularies = [path, application], {}
    for name, table in tables.items():
        if isinstance(table, _List):
            sources.append(folder / table.file)
            say = _as_list(table.say) or None
            vocabulary = load_vocabulary(
                model, sources[-1], say=say, value=table.value, fillers=table.fillers
            )
        elif Path(table.grammar).suffix:
            sources.append(folder / table.grammar)
            vocabulary = load_vocabulary(model, grammar=sources[-1])
        else:
            vocabulary = load_vocabulary(model, grammar=table.grammar)
        vocabularies[name] = bytes(vocabulary.blob.data)
    folders = [folder / name for name in _as_list(described.prompts)]
    clips = {name: file for each in folders for name, file in _find_clips(each).items()}
    return KioskFile(
        application,
        source,
        vocabularies,
        pack_prompts(_read_clips(clips)),
        {"settings": settings, "options": described.options},
        (*sources, *folders, *clips.values()),
    )


def kiosk_of_list(packed_list: bytes, model: ModelFolder) -> KioskFile:
    """A kiosk for a bare list or grammar: it beeps, listens, and shows and logs each answer."""
    source = _read_application(_LIST_APPLICATION)
    config: dict[str, Any] = {"settings": {"entries": {}}, "options": {}}
    return KioskFile(
        _LIST_APPLICATION, source, {"entries": packed_list}, pack_prompts([]), config, ()
    )


def _read_description(path: Path) -> _Description:
    try:
        with naming(path):
            return _Description.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        raise OffhookError(f"{path}: not a TOML file: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise OffhookError(f"{path}: {place}: {first['msg']}") from error


def _merge_settings(path: Path, common: _Settings, own: _Settings) -> dict[str, Any]:
    given = common.model_dump(exclude_none=True) | own.model_dump(exclude_none=True)
    recognition = {name: value for name, value in given.items() if name != "between_keys_ms"}
    try:
        checked = make_settings(**recognition)
    except OffhookError as error:
        raise OffhookError(f"{path}: {error}") from error
    return given | {name: getattr(checked, name) for name in recognition}


def _read_application(path: Path) -> bytes:
    """Check it without running it, as it may import what only a board has."""
    with naming(path):
        source = path.read_bytes()
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        raise OffhookError(f"{path}: {error}") from error
    if not any(isinstance(one, ast.AsyncFunctionDef) and one.name == "run" for one in statements):
        raise OffhookError(f"{path}: an application must define `async def run(call)`")
    return source


def _find_clips(folder: Path) -> dict[str, Path]:
    """A clip's name is its path within the folder, less the suffix."""
    if not folder.is_dir():
        raise OffhookError(f"{folder}: there is no such folder of prompts")
    clips: dict[str, Path] = {}
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() in AUDIO_SUFFIXES and not file.name.startswith("."):
            name = file.relative_to(folder).with_suffix("").as_posix()
            name = unicodedata.normalize("NFC", name)
            if clips.setdefault(name, file) != file:
                raise OffhookError(f"{file}: the prompt '{name}' is also {clips[name].name}")
    return clips


def _read_clips(clips: dict[str, Path]) -> Iterator[tuple[str, Samples]]:
    seconds = 0.0
    for name, file in clips.items():
        samples = read_audio(file, duration=MOST_PROMPT_SECONDS + 1)
        seconds += len(samples) / SAMPLE_RATE
        if seconds > MOST_PROMPT_SECONDS:
            raise OffhookError(f"{file}: the prompts pass their limit of {MOST_PROMPT_SECONDS} s")
        yield name, samples


def _as_list(given: list[str] | str) -> list[str]:
    return [given] if isinstance(given, str) else given
