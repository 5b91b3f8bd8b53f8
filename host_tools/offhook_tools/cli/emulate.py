"""`offhook emulate`: `recognize`, run by real MicroPython on an emulated Cortex-M4."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from offhook_tools.api import result_fields
from offhook_tools.audio import SAMPLE_RATE, Samples, stream_audio
from offhook_tools.cli import options
from offhook_tools.cli.printing import Fields, print_each
from offhook_tools.emulator.build import micropython_image
from offhook_tools.emulator.recognition import LONGEST_S, BoardRecognizer
from offhook_tools.errors import OffhookError
from offhook_tools.settings import make_settings


def command(
    audio: options.AudioArgument,
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.SettingsGroup,
    kiosk: options.KioskOption = None,
    as_json: options.JsonOption = False,
    channel: options.ChannelOption = None,
) -> None:
    """Recognise audio files on an emulated Cortex-M4, counting instructions and heap.

    With --kiosk, the files are one caller's answers to the kiosk's prompts.
    """
    chosen = make_settings(**settings, no_input_ms=0)
    options.check_kiosk(kiosk, source, **settings, channel=channel)
    if kiosk:
        from offhook_tools.emulator.rehearsal import emulate_kiosk

        emulate_kiosk(model, kiosk, [Path(file) for file in audio], as_json)
        return
    board = BoardRecognizer(model, source.load(model), chosen)
    micropython_image()  # so that a missing tool is named once, and not for each file

    def recognise(file: str) -> Iterator[Fields]:
        samples = _opening(file, channel)
        try:
            (emulated,) = board.recognize([samples])
        except OffhookError as error:
            raise OffhookError(f"{file}: {error}") from error
        yield {
            **result_fields(emulated.result),
            **({"answered_at": emulated.answered_at} if chosen.explain else {}),
            "board": asdict(emulated.costs),
        }

    print_each(audio, recognise, as_json)


def _opening(file: str, channel: int | None) -> Samples:
    """A file's samples, stopping as soon as they are more than the emulator takes."""
    pieces, count = [np.empty(0, np.int16)], 0
    for piece in stream_audio(file, channel):
        pieces.append(piece)
        count += len(piece)
        if count > LONGEST_S * SAMPLE_RATE:
            break
    return np.concatenate(pieces)
