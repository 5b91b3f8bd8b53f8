"""Keeps compiled lists, so that a command that is given the same source again starts at once."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from offhook import tree
from offhook.blob import Blob, FormatError
from offhook_tools.files import write_whole
from offhook_tools.lexicon.customs import CUSTOMS_FILE
from offhook_tools.model import DICTIONARY_FILE, PRONOUNCER_FILE, ModelFolder
from offhook_tools.resources import CACHE
from offhook_tools.vocabulary.language import LANGUAGE_FILES, language_file

FOLDER = CACHE / "lists"
COMPILER_PACKAGES = ("lexicon", "model", "vocabulary")  # all that decides what is packed
MOST_FILES, MOST_BYTES = 32, 64 << 20


def cached(model: ModelFolder, source: bytes, options: object, build: Callable[[], bytes]) -> Blob:
    """`build` is called unless its result is here. A cache that cannot be used is done without."""
    saved = FOLDER / _key(model, source, options)
    with suppress(OSError, FormatError):
        _make_private()
        blob = Blob(saved.read_bytes())
        os.utime(saved)
        return blob
    packed = build()
    with suppress(OSError):
        _make_private()
        write_whole(saved, packed)
        _forget_oldest()
    return Blob(packed)


def _key(model: ModelFolder, source: bytes, options: object) -> str:
    tools, firmware = Path(__file__).parents[1], Path(tree.__file__).parent
    compiler = [*(tools / name for name in COMPILER_PACKAGES), firmware]
    files = [model.folder / name for name in (DICTIONARY_FILE, PRONOUNCER_FILE, CUSTOMS_FILE)]
    files += [language_file(model, name) for name in LANGUAGE_FILES]
    files += [model.lexicon] if model.lexicon else []
    files += [path for folder in compiler for path in sorted(folder.rglob("*.py"))]
    parts = [source, repr(options).encode(), model.board_file]
    parts += [path.read_bytes() if os.access(path, os.R_OK) else b"" for path in files]
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def _make_private() -> None:
    FOLDER.mkdir(0o700, parents=True, exist_ok=True)
    FOLDER.chmod(0o700)  # which fails if the folder is another user's


def _forget_oldest() -> None:
    files = {path: path.stat() for path in FOLDER.iterdir()}
    size = 0
    for count, path in enumerate(sorted(files, key=lambda path: -files[path].st_mtime_ns), 1):
        size += files[path].st_size
        if count > MOST_FILES or size > MOST_BYTES:
            path.unlink()
