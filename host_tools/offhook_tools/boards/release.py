"""Gathers what a board needs for a kiosk: firmware, model, vocabularies, prompts, application."""

import json
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path

import numpy as np

from offhook.blob import VERSION, Blob
from offhook.board import boot, loading
from offhook.call import STEP_SAMPLES, Kiosk
from offhook_tools.audio import read_audio
from offhook_tools.boards.config import Board, Wiring
from offhook_tools.boards.countries import BUSY_CADENCES
from offhook_tools.boards.mpy import compile_firmware, compile_module
from offhook_tools.boards.store import Release
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.file import KioskFile, kiosk_of_list, load_kiosk
from offhook_tools.kiosk.prompts import pack_prompts
from offhook_tools.model import ModelFolder, naming
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary.source import Source

TEST_SPEECH = EXAMPLES / "demo" / "maria-garcia.wav"
PRINT_ALL = EXAMPLES / "maker" / "print_all.py"
MICROPHONE_GAIN_DB = 24  # an INMP441 hears talk at arm's length about 55 dB under full scale
_ANY_LIST = EXAMPLES / "kiosk" / "any_list.py"


def chosen_kiosk(model: ModelFolder, chosen: Path | Source) -> KioskFile:
    """The kiosk in a file, or the one that a list or a grammar alone makes."""
    if isinstance(chosen, Source):
        return kiosk_of_list(bytes(chosen.load(model).blob.data), model, chosen.spelled)
    kiosk = load_kiosk(chosen, model)
    if not kiosk.vocabularies:
        raise OffhookError(f"{chosen}: a board needs a list or a grammar")
    return kiosk


def microphone_kiosk(model: ModelFolder, source: Source) -> KioskFile:
    """Only the self-test runs its application: a program takes the place of that."""
    config = {"settings": {"entries": {"spelled": bool(source.spelled)}}, "options": {}}
    vocabularies = {"entries": bytes(source.load(model).blob.data)}
    return KioskFile(_ANY_LIST, _ANY_LIST.read_bytes(), vocabularies, pack_prompts([]), config, ())


def make_release(
    board: Board, model: ModelFolder, kiosk: KioskFile, program: Path | None = None
) -> Release:
    """With a `program`, it is for a board that has only a microphone."""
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
        boot.WIRING: json.dumps(_wiring(board.wiring, program), ensure_ascii=False).encode(),
        loading.TEST_CLIP: self_test_clip(),
    }
    if program:
        with naming(program):
            files[loading.PROGRAM] = program.read_bytes().removeprefix(BOM_UTF8)
        compile_module(program, program.parent, arch)  # to name its mistakes now
    formats = {
        name: f"{Blob(packed).kind.decode()}-{VERSION}-{model.firmware.inventory}"
        for name, packed in blobs.items()
    }
    return Release(Path(boot.__file__).read_bytes(), files, formats)


def _wiring(wiring: Wiring, program: Path | None) -> dict[str, object]:
    fields = wiring.model_dump(exclude_none=True)
    if program:  # it may sleep, or stop at the REPL, so there is no watchdog
        kept = {name: fields[name] for name in fields.keys() & {"adc", "buffer_ms", "lead_ms"}}
        gain_db = fields.get("gain_db", MICROPHONE_GAIN_DB)
        return dict(sorted(kept.items()), gain_db=gain_db, watchdog_ms=0)
    return fields | {"busy_cadences": BUSY_CADENCES.get(fields.get("country", "").lower(), ())}


def without_application(kiosk: KioskFile, model: ModelFolder) -> Kiosk:
    """Open a kiosk on the host, but not its application, which may import what only a board has."""
    return replace(kiosk, source=b"run = None").open(model)


def self_test_clip() -> bytes:
    speech = read_audio(TEST_SPEECH)
    quiet = np.zeros(STEP_SAMPLES + -len(speech) % STEP_SAMPLES)
    return np.concatenate([speech, quiet]).astype("<i2").tobytes()
