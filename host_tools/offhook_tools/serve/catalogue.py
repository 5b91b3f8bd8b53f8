"""What a server recognises: compiled once by the supervisor, and opened by each worker."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offhook.blob import Blob
from offhook.vocabulary import Vocabulary
from offhook_tools.kiosk.file import KioskFile, kiosk_of_list, load_kiosk
from offhook_tools.kiosk.speech import takes_digits
from offhook_tools.model import ModelFolder
from offhook_tools.settings import Options, make_settings
from offhook_tools.vocabulary.source import Source


@dataclass(frozen=True)
class Catalogue:
    model_folder: Path
    board_file: bytes  # so that a worker started later has the same model as the others
    lexicon: Path | None
    vocabularies: dict[str, bytes]  # packed; the first is the default
    sizes: dict[str, int]  # in entries, or a grammar's words and entries
    settings: dict[str, dict[str, Any]]  # for each, the keywords of the firmware's `Settings`
    secret: tuple[str, ...]  # the vocabularies whose answers may be PINs
    kiosk: KioskFile | None
    origins: tuple[str, ...]
    idle_s: float
    records: bool


@dataclass(frozen=True)
class Recipe:
    """What the command line asked for, from which each new catalogue is compiled."""

    model: ModelFolder
    source: Source = Source()
    kiosk_file: Path | None = None
    needs_kiosk: bool = False
    options: Options = field(default_factory=Options)
    origins: tuple[str, ...] = ()
    idle_s: float = 120
    records: bool = False

    def named_files(self) -> tuple[Path, ...]:
        names = self.source.list_file, self.source.grammar, self.kiosk_file
        return tuple(Path(name) for name in names if name)

    def compile(self) -> Catalogue:
        kiosk, model = None, self.model
        if self.kiosk_file:
            kiosk = load_kiosk(self.kiosk_file, model)
            kiosk.open(model)  # an application that cannot start must not reach the workers
            vocabularies, settings = kiosk.vocabularies, kiosk.config["settings"]
            secret = kiosk.config["secret"]
        else:
            packed = bytes(self.source.load(model).blob.data)
            vocabularies, settings = {"": packed}, {"": vars(make_settings(**self.options))}
            secret = [""] if takes_digits(packed, model) else []
            kiosk = self._kiosk_of(packed, settings[""]) if self.needs_kiosk else None
        sizes = {
            name: Vocabulary(Blob(one), model.firmware).choices
            for name, one in vocabularies.items()
        }
        return Catalogue(
            model.folder,
            model.board_file,
            model.lexicon,
            vocabularies,
            sizes,
            settings,
            tuple(secret),
            kiosk,
            self.origins,
            self.idle_s,
            self.records,
        )

    def _kiosk_of(self, packed: bytes, settings: dict[str, Any]) -> KioskFile:
        """The settings that the user gave are for the list, which is its first vocabulary."""
        kiosk = kiosk_of_list(packed, self.model, self.source.spelled)
        given = {name: settings[name] for name, one in self.options.items() if one is not None}
        kiosk.config["settings"][next(iter(kiosk.vocabularies))] |= given
        return kiosk
