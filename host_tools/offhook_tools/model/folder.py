"""A model's folder: the board file, and the dictionary and pronouncer that go with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from offhook.blob import Blob, FormatError
from offhook.model import Model
from offhook_tools.errors import OffhookError
from offhook_tools.model.inventory import Inventory
from offhook_tools.resources import DEFAULT_MODEL

BOARD_FILE = "model.bin"
GRAPH_FILE = "model.onnx"
FITTED_FILE = "fitted.json"
FLOAT_FILE = "float.pt"
ALIGNER_FILE = "aligner.npy"
DICTIONARY_FILE = "dictionary.txt"
PRONOUNCER_FILE = "pronouncer.onnx"


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Report an unreadable or damaged file as one line that names it."""
    try:
        yield
    except OSError as error:
        raise OffhookError(f"{path}: {error.strerror or error}") from error
    except FormatError as error:
        raise OffhookError(f"{path}: {error}") from error


class ModelFolder:
    def __init__(
        self,
        folder: Path | str = DEFAULT_MODEL,
        board_file: bytes = b"",
        lexicon: Path | None = None,
    ) -> None:
        """`board_file` stands in for the folder's own, while its constants are being fitted.

        `lexicon` is a user's file of pronunciations, which replace the dictionary's.
        """
        self.lexicon = lexicon
        self.folder = Path(folder)
        with naming(self.folder / BOARD_FILE):
            self.board_file = board_file or (self.folder / BOARD_FILE).read_bytes()
            self.firmware = Model(Blob(self.board_file))
        phonemes, flags = self.firmware.phonemes, self.firmware.vowels
        vowels = frozenset(name for name, flag in zip(phonemes, flags, strict=True) if flag)
        self.inventory = Inventory(tuple(phonemes), vowels)
