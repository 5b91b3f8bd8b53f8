"""Gathers what a board needs for a kiosk: firmware, model, vocabularies, prompts, application."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from offhook.blob import VERSION, Blob
from offhook.board import boot, loading
from offhook.call import STEP_SAMPLES, Kiosk
from offhook_tools.audio import read_audio
from offhook_tools.boards.config import Board
from offhook_tools.boards.manifest import Release
from offhook_tools.boards.mpy import compile_firmware, compile_module
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.file import KioskFile, kiosk_of_list, load_kiosk
from offhook_tools.model import ModelFolder
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary import load_vocabulary

TEST_SPEECH = EXAMPLES / "demo" / "maria-garcia.wav"


def chosen_kiosk(
    model: ModelFolder,
    list_file: Path | None,
    grammar: str | None,
    kiosk_file: Path | None,
    say: Sequence[str] | None = None,
    value: str | None = None,
    fillers: bool = False,
) -> KioskFile:
    """The kiosk that a command's options ask for."""
    if sum(given is not None for given in (list_file, grammar, kiosk_file)) != 1:
        raise OffhookError("give one of --list, --grammar and --kiosk")
    if kiosk_file is None:
        loaded = load_vocabulary(model, list_file, grammar, say=say, value=value, fillers=fillers)
        return kiosk_of_list(bytes(loaded.blob.data), model)
    if say or value or fillers:
        raise OffhookError(f"with --kiosk, columns and fillers are set in {kiosk_file}")
    kiosk = load_kiosk(kiosk_file, model)
    if not kiosk.vocabularies:
        raise OffhookError(f"{kiosk_file}: a board needs a list or a grammar")
    return kiosk


def make_release(board: Board, model: ModelFolder, kiosk: KioskFile) -> Release:
    arch = board.micropython.arch
    blobs = {loading.MODEL: model.board_file}
    blobs |= {loading.VOCABULARY + name: packed for name, packed in kiosk.vocabularies.items()}
    files = {
        **{name.removeprefix("lib/"): code for name, code in compile_firmware(arch).items()},
        **blobs,
        f"{loading.APPLICATION}.mpy": compile_module(
            kiosk.application, kiosk.application.parent, arch
        ),
        loading.PROMPTS: kiosk.prompts,
        loading.CONFIG: json.dumps(kiosk.config, ensure_ascii=False).encode(),
        boot.WIRING: json.dumps(board.wiring.model_dump(), ensure_ascii=False).encode(),
        loading.TEST_CLIP: self_test_clip(),
    }
    formats = {
        name: f"{Blob(packed).kind.decode()}-{VERSION}-{model.firmware.inventory}"
        for name, packed in blobs.items()
    }
    rom_names = frozenset([*blobs, loading.PROMPTS] if board.storage.romfs_kb else [])
    return Release(Path(boot.__file__).read_bytes(), files, formats, rom_names)


def without_application(kiosk: KioskFile, model: ModelFolder) -> Kiosk:
    """Open a kiosk on the host, but not its application, which may import what only a board has."""
    return replace(kiosk, source=b"run = None").open(model)


def self_test_clip() -> bytes:
    speech = read_audio(TEST_SPEECH)
    quiet = np.zeros(STEP_SAMPLES + -len(speech) % STEP_SAMPLES)
    return np.concatenate([speech, quiet]).astype("<i2").tobytes()
