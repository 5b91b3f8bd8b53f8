"""`offhook listen`: recognition, or a kiosk's call, from a microphone."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

from offhook_tools.api import Recognizer, Result
from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.audio.microphone import Microphone, SoundSystem
from offhook_tools.cli import options
from offhook_tools.cli.meter import Meter
from offhook_tools.cli.parsing import Option
from offhook_tools.cli.printing import print_fields
from offhook_tools.errors import OffhookError, complain, printable

_NEAR_S = 0.1
_REMEMBERED_HOLES = 2000  # one in every block of the longest answer


def _option(name: str, about: str, **more: Any) -> Any:
    return Option(name, help=about, section="Microphone", **more)


def command(
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.SettingsGroup,
    kiosk: options.KioskOption = None,
    as_json: options.JsonOption = False,
    devices: Annotated[bool, _option("--devices", "List the sound devices.")] = False,
    device: Annotated[str | None, _option("--device", "Its number, or part of its name.")] = None,
    speaker: Annotated[str | None, _option("--speaker", "Where a kiosk's prompts play.")] = None,
    rate: Annotated[int | None, _option("--rate", "In Hz.", show_default="the device's")] = None,
    channel: options.ChannelOption = None,
    count: Annotated[int | None, _option("--count", "Stop after so many answers.", min=1)] = None,
    no_input_ms: Annotated[
        int | None, _option("--no-input-ms", "Answer no-input after this long without speech.")
    ] = None,
) -> None:
    """Recognise from a microphone until Ctrl-C, or run one call of a kiosk."""
    if devices:
        return _list_devices()
    options.check_kiosk(kiosk, source, **settings, no_input_ms=no_input_ms, count=count)
    settings["no_input_ms"] = no_input_ms or 0
    meter = Meter()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        system = stack.enter_context(closing(SoundSystem()))
        inlet, sink = system.choose(device), system.choose(speaker, True) if kiosk else None
        microphone = stack.enter_context(closing(Microphone(system, inlet, rate, channel, sink)))
        stack.callback(meter.clear)
        blocks = _metered(microphone, meter)
        if kiosk:
            from offhook_tools.cli.desk_line import DeskLine, run_call
            from offhook_tools.kiosk.file import load_kiosk

            opened = load_kiosk(kiosk, model).open(model)
            run_call(opened, DeskLine(meter, as_json), microphone, blocks)
        else:
            recognizer = Recognizer(source.load(model), model=model, **settings)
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
                if result.status != "no-input":
                    nothing: dict[str, Any] = {"text": "", "value": "", "slots": {}, "choices": ()}
                    result = replace(result, status="no-match", sure=False, **nothing)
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
