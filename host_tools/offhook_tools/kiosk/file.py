"""Compiles a kiosk, from its file or from a list alone."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offhook.attendant.dialogue import NAMES, REPLIES
from offhook.attendant.extensions import EXTENSIONS_FILE
from offhook.blob import LIST, MAGIC, Blob
from offhook.call import Kiosk
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import SAMPLE_RATE, Samples, read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk import attendant
from offhook_tools.kiosk.application import Application, read_application
from offhook_tools.kiosk.description import (
    Description,
    GrammarTable,
    ListTable,
    as_list,
    read_description,
)
from offhook_tools.kiosk.prompts import pack_prompts
from offhook_tools.kiosk.speech import pack_speech, takes_digits
from offhook_tools.model import ModelFolder, naming
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.unpacking import unpack_list
from offhook_tools.vocabulary.source import Source
from offhook_tools.voice.sayer import Sayer, voice_folder

MOST_PROMPT_SECONDS = 1800  # all clips together, which then fit one packed file
AUDIO_SUFFIXES = ".aif .aiff .alaw .au .flac .gsm .mp3 .ogg .opus .sln .ulaw .wav".split()
_LIST_APPLICATION = EXAMPLES / "kiosk" / "any_list.py"


@dataclass(frozen=True)
class KioskFile:
    """A kiosk, compiled: what goes onto a board or to a server's workers."""

    application: Path
    source: bytes  # the application's
    vocabularies: dict[str, bytes]
    prompts: bytes
    config: dict[str, Any]  # JSON can hold it
    sources: tuple[Path, ...]  # the files and folders it was made from
    extras: dict[str, bytes] = field(default_factory=dict)  # the voice's and the attendant's files

    def open(self, model: ModelFolder) -> Kiosk:
        """Run the application's file, and give the kiosk that a `Call` takes."""
        names: dict[str, Any] = {"__name__": self.application.stem}
        try:
            exec(compile(self.source, self.application, "exec"), names)
        except Exception as error:
            raise OffhookError(f"{self.application}: {error!r}") from error
        blobs, extras = (
            {name: Blob(packed) for name, packed in files.items()}
            for files in (self.vocabularies, self.extras)
        )
        return Kiosk(model.firmware, names["run"], blobs, Blob(self.prompts), self.config, extras)


def load_kiosk(path: Path, model: ModelFolder) -> KioskFile:
    """Compile a kiosk file's lists, grammars and prompts. Its paths start from its folder."""
    described, folder = read_description(path), path.parent
    if described.lexicon and model.lexicon:
        raise OffhookError(f"--lexicon does not go with {path}, which names its own")
    if described.lexicon:
        model = ModelFolder(model.folder, model.board_file, folder / described.lexicon)
    application = read_application(folder / (described.application or attendant.APPLICATION))
    if application.attends and NAMES not in described.lists:
        raise OffhookError(f"{path}: give an application, or [lists.{NAMES}] for the attendant")
    chosen = {name: _source(folder, table) for name, table in described.tables.items()}
    vocabularies = {name: _load(source, model) for name, source in chosen.items()}
    folders = [folder / name for name in as_list(described.prompts)]
    clips = {name: file for each in folders for name, file in _find_clips(each).items()}
    prompts = pack_prompts(_read_clips(clips))
    read = [path, application.path, model.lexicon, *map(_file_of, chosen.values())]
    sources = (*filter(None, read), *folders, *clips.values())
    try:
        return _assemble(described, application, vocabularies, prompts, sources, model)
    except OffhookError as error:
        raise OffhookError(f"{path}: {error}") from error


def kiosk_of_list(packed: bytes, model: ModelFolder, spelled: bool | None = False) -> KioskFile:
    """The attendant, for a list with numbers to dial. Anything else is heard after a beep."""
    prompts = pack_prompts([])
    if not spelled and attendant.has_numbers(_entries_of(packed, model)) and voice_folder(model):
        application = read_application(attendant.APPLICATION)
        return _assemble(Description(), application, {NAMES: packed}, prompts, (), model)
    described = Description.model_validate({"settings": {"spelled": spelled or None}})
    application = read_application(_LIST_APPLICATION)
    return _assemble(described, application, {"entries": packed}, prompts, (), model)


def _assemble(
    described: Description,
    application: Application,
    vocabularies: dict[str, bytes],
    prompts: bytes,
    sources: tuple[Path, ...],
    model: ModelFolder,
) -> KioskFile:
    options, texts, extras = dict(described.options), described.texts or {}, {}
    chosen = {name: table.secret for name, table in described.tables.items()}
    secret = [
        name
        for name, packed in vocabularies.items()
        if (takes_digits(packed, model) if chosen.get(name) is None else chosen[name])
    ]
    if application.attends or application.speaks or described.texts is not None:
        sayer = Sayer(model)
        if application.attends:
            entries = _entries_of(vocabularies[NAMES], model)
            options["operator"] = attendant.operator_of(options.get("operator"), entries, sayer)
            texts = sayer.talk["prompts"] | texts
            extras[EXTENSIONS_FILE] = attendant.pack_extensions(entries)
            vocabularies = vocabularies | {REPLIES: attendant.pack_replies(sayer)} | vocabularies
            if NAMES not in described.lists or described.lists[NAMES].spelled is None:
                vocabularies[NAMES] = attendant.with_spelling(vocabularies[NAMES], entries, sayer)
        strings = [*application.strings, *(one for one in options.values() if isinstance(one, str))]
        extras |= pack_speech(sayer, texts, strings, vocabularies.values())
    settings = {name: described.settings_of(name) for name in vocabularies}
    config = {"settings": settings, "options": options, "secret": secret}
    return KioskFile(
        application.path, application.source, vocabularies, prompts, config, sources, extras
    )


def _entries_of(packed: bytes, model: ModelFolder) -> list[Entry]:
    """A grammar has none."""
    vocabulary = Vocabulary(Blob(packed), model.firmware)
    return unpack_list(vocabulary) if vocabulary.kind == LIST else []


def _source(folder: Path, table: ListTable | GrammarTable) -> Source:
    if isinstance(table, GrammarTable):
        is_file = bool(Path(table.grammar).suffix)
        return Source(grammar=str(folder / table.grammar) if is_file else table.grammar)
    return Source(
        folder / table.file,
        say=as_list(table.say) or None,
        value=table.value,
        encoding=table.encoding,
        fillers=table.fillers,
        spelled=table.spelled,
    )


def _file_of(source: Source) -> Path | None:
    grammar = Path(source.grammar or "")
    return grammar if grammar.suffix else source.list_file


def _load(source: Source, model: ModelFolder) -> bytes:
    """A compiled file keeps its phonemes, though the kiosk has a lexicon for its other parts."""
    if (file := _file_of(source)) and model.lexicon and _is_compiled(file):
        model = ModelFolder(model.folder, model.board_file)
    return bytes(source.load(model).blob.data)


def _is_compiled(path: Path) -> bool:
    with naming(path), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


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
