"""`offhook emulate`: `recognize`, run by real MicroPython on an emulated Cortex-M4."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from offhook_tools.api import result_fields
from offhook_tools.audio import SAMPLE_RATE, Samples, stream_audio
from offhook_tools.cli import options
from offhook_tools.cli.printing import Fields, print_each
from offhook_tools.cli.recognize import AudioArgument, ChannelOption
from offhook_tools.emulator.build import micropython_image
from offhook_tools.emulator.recognition import LONGEST_S, BoardRecognizer
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.settings import make_settings
from offhook_tools.vocabulary import load_vocabulary


def command(
    audio: AudioArgument,
    list_file: options.ListOption = None,
    grammar: options.GrammarOption = None,
    kiosk: options.KioskOption = None,
    say: options.SayOption = None,
    value: options.ValueOption = None,
    fillers: options.FillersOption = False,
    as_json: options.JsonOption = False,
    explain: options.ExplainOption = False,
    channel: ChannelOption = None,
    model: options.ModelOption = DEFAULT_MODEL,
    threshold: options.ThresholdOption = None,
    n_best: options.NBestOption = None,
    list_rule: options.ListRuleOption = None,
    picker: options.PickerOption = None,
    silence_ms: options.SilenceOption = None,
    incomplete_ms: options.IncompleteOption = None,
    max_speech_ms: options.MaxSpeechOption = None,
) -> None:
    """Recognise audio files on an emulated Cortex-M4, counting instructions and heap.

    With --kiosk, the files are one caller's answers to the kiosk's prompts.
    """
    choices = {
        "explain": explain or None,
        "threshold": threshold,
        "n_best": n_best,
        "list_rule": list_rule,
        "picker": picker,
        "silence_ms": silence_ms,
        "incomplete_ms": incomplete_ms,
        "max_speech_ms": max_speech_ms,
    }
    settings, folder = make_settings(**choices, no_input_ms=0), ModelFolder(model)
    if kiosk:
        others = list_file, grammar, say or None, value, fillers or None, channel, *choices.values()
        if any(other is not None for other in others):
            raise OffhookError(f"{kiosk} makes the choices: --kiosk takes only --model and --json")
        from offhook_tools.emulator.rehearsal import emulate_kiosk

        emulate_kiosk(folder, kiosk, [Path(file) for file in audio], as_json)
        return
    vocabulary = load_vocabulary(folder, list_file, grammar, say=say, value=value, fillers=fillers)
    board = BoardRecognizer(folder, vocabulary, settings)
    micropython_image()  # so that a missing tool is named once, and not for each file

    def recognise(file: str) -> Iterator[Fields]:
        samples = _opening(file, channel)
        try:
            (emulated,) = board.recognize([samples])
        except OffhookError as error:
            raise OffhookError(f"{file}: {error}") from error
        yield {
            **result_fields(emulated.result),
            **({"answered_at": emulated.answered_at} if explain else {}),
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
