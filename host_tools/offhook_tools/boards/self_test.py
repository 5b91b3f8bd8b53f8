"""Runs a release's self-test on the board, and judges what it reports."""

import base64
import json
from dataclasses import dataclass
from io import BytesIO

import numpy as np

from offhook.board import boot
from offhook.board.self_test import Question
from offhook.call import Call
from offhook_tools.boards.live_input import input_fault
from offhook_tools.boards.release import self_test_clip, without_application
from offhook_tools.boards.serial_disk import SerialDisk
from offhook_tools.boards.store import Release
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.file import KioskFile
from offhook_tools.model import ModelFolder

_CLOCK_TOLERANCE = 0.05
_MOST_LOAD_PERCENT = 95  # the interrupts that come while it sleeps are not counted


@dataclass(frozen=True)
class SelfTest:
    answer: list[object]
    load_percent: int  # while listening, in the last second before the answer
    busiest_percent: int  # in any second: of the prompt, the barge-in or the answer
    answer_ms: int
    heap_bytes: int
    is_whole: bool  # no audio was lost
    audio_ms: int
    clock_ms: int


def run_self_test(
    disk: SerialDisk, release: Release, model: ModelFolder, kiosk: KioskFile
) -> SelfTest:
    """Raises OffhookError unless the board hears, keeps up and answers exactly as the host does."""
    vocabulary = max(kiosk.vocabularies, key=lambda name: len(kiosk.vocabularies[name]))
    printed = disk.run(
        f"release = Release({release.listing.name!r}); watchdog.feed(); release.activate()\n"
        "from offhook.board.self_test import run\n"
        f"run(release, read_json(release.path({boot.WIRING!r})), {vocabulary!r}, watchdog)"
    )
    test = SelfTest(**json.loads(printed.splitlines()[-1]))
    expected = _host_answer(model, kiosk, vocabulary)
    lines = [line.split()[1] for line in printed.splitlines() if line.startswith("input ")]
    words = np.frombuffer(b"".join(map(base64.b64decode, lines)), "<i4")
    if named := input_fault(words, json.loads(release.files[boot.WIRING]).get("gain_db", 0)):
        fault = named
    elif test.answer != expected:
        fault = f"the board answers {test.answer} where the host answers {expected}"
    elif not test.is_whole or test.load_percent > _MOST_LOAD_PERCENT:
        fault = f"the board cannot keep up: its load is {test.load_percent}%"
    elif abs(test.clock_ms - test.audio_ms) > _CLOCK_TOLERANCE * test.audio_ms + 120:
        fault = f"I2S took {test.clock_ms} ms to deliver {test.audio_ms} ms of audio"
    else:
        return test
    raise OffhookError(f"the self-test failed, so the update was not switched on: {fault}")


def _host_answer(model: ModelFolder, kiosk: KioskFile, vocabulary: str) -> list[object]:
    opened, question = without_application(kiosk, model), Question(vocabulary)
    opened.run = question.ask
    for _ in question.steps(Call(opened, question), BytesIO(self_test_clip())):
        pass
    return question.answer
