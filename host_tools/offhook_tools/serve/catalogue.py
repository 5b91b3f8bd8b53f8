"""What a server recognises: compiled once by the supervisor, and opened by each worker."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offhook_tools.files import write_whole
from offhook_tools.model import ModelFolder
from offhook_tools.settings import Options, make_settings
from offhook_tools.vocabulary.source import Source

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
    source: Source = Source()
    kiosk_file: Path | None = None
    needs_kiosk: bool = False
    options: Options = field(default_factory=Options)
    origins: tuple[str, ...] = ()
    idle_s: float = 120
    logs_calls: bool = False

    def named_files(self) -> tuple[Path, ...]:
        names = self.source.list_file, self.source.grammar, self.kiosk_file
        return tuple(Path(name) for name in names if name)

    def compile(self) -> Catalogue:
        kiosk = None
        if self.kiosk_file:
            from offhook_tools.kiosk.file import load_kiosk

            kiosk = load_kiosk(self.kiosk_file, self.model)
            kiosk.open(self.model)  # an application that cannot start must not reach the workers
            vocabularies, sources = kiosk.vocabularies, kiosk.sources
            settings = kiosk.config["settings"]
        else:
            vocabularies = {"": bytes(self.source.load(self.model).blob.data)}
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
