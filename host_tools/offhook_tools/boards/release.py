"""Gathers what a board needs for a kiosk: firmware, model, vocabularies, prompts, application."""

import json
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
from offhook_tools.vocabulary.source import Source

TEST_SPEECH = EXAMPLES / "demo" / "maria-garcia.wav"


def chosen_kiosk(model: ModelFolder, chosen: Path | Source) -> KioskFile:
    """The kiosk in a file, or the one that a list or a grammar alone makes."""
    if isinstance(chosen, Source):
        return kiosk_of_list(bytes(chosen.load(model).blob.data), model, chosen.spelled)
    kiosk = load_kiosk(chosen, model)
    if not kiosk.vocabularies:
        raise OffhookError(f"{chosen}: a board needs a list or a grammar")
    return kiosk


def make_release(board: Board, model: ModelFolder, kiosk: KioskFile) -> Release:
    arch = board.micropython.arch
    blobs = {loading.MODEL: model.board_file}
    blobs |= {loading.VOCABULARY + name: packed for name, packed in kiosk.vocabularies.items()}
    in_place = {loading.EXTRA + name: packed for name, packed in kiosk.extras.items()}
    in_place[loading.PROMPTS] = kiosk.prompts
    files = {
        **{name.removeprefix("lib/"): code for name, code in compile_firmware(arch).items()},
        **blobs,
        f"{loading.APPLICATION}.mpy": compile_module(
            kiosk.application, kiosk.application.parent, arch
        ),
        **in_place,
        loading.CONFIG: json.dumps(kiosk.config, ensure_ascii=False).encode(),
        boot.WIRING: json.dumps(board.wiring.model_dump(), ensure_ascii=False).encode(),
        loading.TEST_CLIP: self_test_clip(),
    }
    formats = {
        name: f"{Blob(packed).kind.decode()}-{VERSION}-{model.firmware.inventory}"
        for name, packed in blobs.items()
    }
    rom_names = frozenset([*blobs, *in_place] if board.storage.romfs_kb else [])
    return Release(Path(boot.__file__).read_bytes(), files, formats, rom_names)


def without_application(kiosk: KioskFile, model: ModelFolder) -> Kiosk:
    """Open a kiosk on the host, but not its application, which may import what only a board has."""
    return replace(kiosk, source=b"run = None").open(model)


def self_test_clip() -> bytes:
    speech = read_audio(TEST_SPEECH)
    quiet = np.zeros(STEP_SAMPLES + -len(speech) % STEP_SAMPLES)
    return np.concatenate([speech, quiet]).astype("<i2").tobytes()
