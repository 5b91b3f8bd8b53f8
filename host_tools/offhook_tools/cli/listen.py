"""`offhook listen`: recognition, or a kiosk's call, from a microphone."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

from typer import Option

from offhook_tools.api import Options, Recognizer, Result
from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.audio.microphone import Microphone, SoundSystem
from offhook_tools.cli import options
from offhook_tools.cli.choice import check_choice
from offhook_tools.cli.meter import Meter
from offhook_tools.cli.printing import print_fields
from offhook_tools.cli.recognize import ChannelOption
from offhook_tools.errors import OffhookError, complain, printable
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL

_NEAR_S = 0.1
_REMEMBERED_HOLES = 2000  # one in every block of the longest answer


def _option(name: str, about: str, **more: Any) -> Any:
    return Option(name, help=about, rich_help_panel="Microphone", **more)


def command(
    list_file: options.ListOption = None,
    grammar: options.GrammarOption = None,
    kiosk: options.KioskOption = None,
    say: options.SayOption = None,
    value: options.ValueOption = None,
    fillers: options.FillersOption = False,
    as_json: options.JsonOption = False,
    explain: options.ExplainOption = False,
    devices: Annotated[bool, _option("--devices", "List the sound devices.")] = False,
    device: Annotated[str | None, _option("--device", "Its number, or part of its name.")] = None,
    speaker: Annotated[str | None, _option("--speaker", "Where a kiosk's prompts play.")] = None,
    rate: Annotated[int | None, _option("--rate", "In Hz.", show_default="the device's")] = None,
    channel: ChannelOption = None,
    count: Annotated[int | None, _option("--count", "Stop after so many answers.", min=1)] = None,
    no_input_ms: Annotated[
        int | None, _option("--no-input-ms", "Answer no-input after this long without speech.")
    ] = None,
    model: options.ModelOption = DEFAULT_MODEL,
    threshold: options.ThresholdOption = None,
    n_best: options.NBestOption = None,
    list_rule: options.ListRuleOption = None,
    picker: options.PickerOption = None,
    silence_ms: options.SilenceOption = None,
    incomplete_ms: options.IncompleteOption = None,
    max_speech_ms: options.MaxSpeechOption = None,
) -> None:
    """Recognise from a microphone until Ctrl-C, or run one call of a kiosk."""
    if devices:
        return _list_devices()
    settings = Options(
        explain=explain,
        threshold=threshold,
        n_best=n_best,
        list_rule=list_rule,
        picker=picker,
        no_input_ms=no_input_ms,
        silence_ms=silence_ms,
        incomplete_ms=incomplete_ms,
        max_speech_ms=max_speech_ms,
    )
    others = {**settings, "say": say, "value": value, "fillers": fillers, "count": count}
    check_choice(list_file, grammar, kiosk, others)
    settings["no_input_ms"] = no_input_ms or 0
    folder, meter = ModelFolder(model), Meter()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        system = stack.enter_context(closing(SoundSystem()))
        source, sink = system.choose(device), system.choose(speaker, True) if kiosk else None
        microphone = stack.enter_context(closing(Microphone(system, source, rate, channel, sink)))
        stack.callback(meter.clear)
        blocks = _metered(microphone, meter)
        if kiosk:
            from offhook_tools.cli.desk_line import DeskLine, run_call
            from offhook_tools.kiosk.file import load_kiosk

            opened = load_kiosk(kiosk, folder).open(folder)
            run_call(opened, DeskLine(meter, as_json), microphone, blocks)
        else:
            recognizer = Recognizer(
                list_file,
                grammar=grammar,
                say=say,
                value=value,
                fillers=fillers,
                model=folder,
                **settings,
            )
            for result in islice(answers(recognizer, blocks), count):
                meter.clear()
                print_fields({"start": result.start, "end": result.end, **result.fields()}, as_json)
    return None


def answers(recognizer: Recognizer, blocks: Iterable[tuple[Samples, bool]]) -> Iterator[Result]:
    """An answer with a hole in it may sound like another, so it is never a match."""
    stream, holes, seconds = recognizer.stream(), deque[float](maxlen=_REMEMBERED_HOLES), 0.0
    for samples, was_lost in blocks:
        if was_lost:
            holes.append(seconds)
        seconds += len(samples) / SAMPLE_RATE
        for result in stream.feed(samples):
            if any(result.start - _NEAR_S < hole < result.end + _NEAR_S for hole in holes):
                complain("audio was lost during this answer: the computer is too busy")
                if result.status == "match":
                    result = replace(result, status="no-match", text="", value="")
            yield result


def _metered(microphone: Microphone, meter: Meter) -> Iterator[tuple[Samples, bool]]:
    complain(f"listening to {microphone.device.name} at {microphone.rate} Hz; Ctrl-C stops")
    for block in microphone.blocks():
        meter.hear(block[0])
        yield block


def _list_devices() -> None:
    with closing(SoundSystem()) as system:
        for one in system.devices():
            about = f"{one.inputs} in, {one.outputs} out, {one.rate} Hz"
            print(printable(f"{one.index:2} {one.name} ({about})"))
        if not system.devices():
            raise OffhookError("no sound device was found")
