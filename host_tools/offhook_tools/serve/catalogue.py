"""What a server recognises: compiled once by the supervisor, and opened by each worker."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offhook_tools.api import Options
from offhook_tools.files import write_whole
from offhook_tools.model import ModelFolder
from offhook_tools.settings import make_settings
from offhook_tools.vocabulary import load_vocabulary

if TYPE_CHECKING:
    from offhook_tools.kiosk.file import KioskFile


@dataclass(frozen=True)
class Catalogue:
    model_folder: Path
    board_file: bytes  # so that a worker started later has the same model as the others
    vocabularies: dict[str, bytes]  # packed; the first is the default
    settings: dict[str, dict[str, Any]]  # for each, the keywords of the firmware's `Settings`
    kiosk: KioskFile | None
    sources: tuple[Path, ...]  # the files to watch
    origins: tuple[str, ...]
    idle_s: float
    logs_calls: bool

    def publish(self, folder: Path) -> None:
        """`folder` must be private to the server: workers unpickle what is in it."""
        write_whole(published_in(folder), pickle.dumps(self))


def published_in(folder: Path) -> Path:
    return folder / "catalogue"


@dataclass(frozen=True)
class Recipe:
    """What the command line asked for, from which each new catalogue is compiled."""

    model: ModelFolder
    list_file: Path | None = None
    grammar: str | None = None
    kiosk_file: Path | None = None
    say: list[str] | None = None
    value: str | None = None
    fillers: bool = False
    needs_kiosk: bool = False
    options: Options = field(default_factory=Options)
    origins: tuple[str, ...] = ()
    idle_s: float = 120
    logs_calls: bool = False

    def named_files(self) -> tuple[Path, ...]:
        return tuple(Path(name) for name in (self.list_file, self.grammar, self.kiosk_file) if name)

    def compile(self) -> Catalogue:
        kiosk = None
        if self.kiosk_file:
            from offhook_tools.kiosk.file import load_kiosk

            kiosk = load_kiosk(self.kiosk_file, self.model)
            kiosk.open(self.model)  # an application that cannot start must not reach the workers
            vocabularies, sources = kiosk.vocabularies, kiosk.sources
            settings = kiosk.config["settings"]
        else:
            vocabulary = load_vocabulary(
                self.model,
                self.list_file,
                self.grammar,
                say=self.say,
                value=self.value,
                fillers=self.fillers,
            )
            vocabularies = {"": bytes(vocabulary.blob.data)}
            settings = {"": vars(make_settings(**self.options))}
            sources = self.named_files()
            if self.needs_kiosk:
                from offhook_tools.kiosk.file import kiosk_of_list

                kiosk = kiosk_of_list(vocabularies[""], self.model)
                kiosk.config["settings"] = dict.fromkeys(kiosk.vocabularies, settings[""])
        return Catalogue(
            self.model.folder,
            self.model.board_file,
            vocabularies,
            settings,
            kiosk,
            sources,
            self.origins,
            self.idle_s,
            self.logs_calls,
        )
