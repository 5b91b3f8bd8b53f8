"""Boots an image on the emulated board, with a scripted caller at its handset."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from littlefs import UserContext

from offhook.call import STEP_SAMPLES
from offhook_tools.audio import SAMPLE_RATE, Samples, read_audio
from offhook_tools.boards import fit
from offhook_tools.boards.config import Board, load_board
from offhook_tools.boards.image import ImageDisk, file_system
from offhook_tools.boards.mpy import compile_module
from offhook_tools.boards.release import chosen_kiosk
from offhook_tools.emulator.runner import SerialBoard, run_script, serial_board
from offhook_tools.errors import OffhookError, printable
from offhook_tools.model import ModelFolder

Event = dict[str, Any]

STAND_INS = Path(__file__).with_name("stand_ins.py")
_END, _HOOK, _WAIT, _SAY, _AWAIT_SOUND, _AWAIT_QUIET, _REPEAT = range(7)  # as in stand_ins.py
STAND_IN_HEAP_BYTES = 12_000  # what they take is not the kiosk's
_HEADER_WORDS = 8
_PLAYED_SAMPLES = 1 << 20
_WDT_RESET = 3
_SAMPLES_PER_MS = SAMPLE_RATE // 1000
_PATIENCE_MS = 60_000
_PROMPT_PAUSE_MS = 600  # longer than any pause inside a prompt

# The stand-ins are the script, so that the image is run as it is.
_BOOT = """
sys.modules["machine"] = __import__("__main__")
{prelude}
try:
    execfile("main.py", {{"__name__": "__main__"}})
except Exception as error:
    _tell("crash", error=repr(error))
reset("watchdog" if _words[_WATCHDOG_MS] else "stopped")
"""


@dataclass
class Caller:
    """A script, made by chaining: `Caller().lift().answer(speech).wait(8000).hang_up()`."""

    actions: list[tuple[int, int, int]] = field(default_factory=list)
    clips: list[Samples] = field(default_factory=list)

    def lift(self) -> Self:
        return self._add(_HOOK, 1, 0)

    def hang_up(self) -> Self:
        return self._add(_HOOK, 0, 0).wait(500)

    def wait(self, duration_ms: int) -> Self:
        return self._add(_WAIT, 0, duration_ms * _SAMPLES_PER_MS)

    def await_sound(self, at_most_ms: int = _PATIENCE_MS) -> Self:
        return self._add(_AWAIT_SOUND, 0, at_most_ms * _SAMPLES_PER_MS)

    def await_quiet(self, quiet_ms: int = _PROMPT_PAUSE_MS) -> Self:
        return self._add(_AWAIT_QUIET, quiet_ms * _SAMPLES_PER_MS, _PATIENCE_MS * _SAMPLES_PER_MS)

    def say(self, speech: Samples) -> Self:
        known = [index for index, clip in enumerate(self.clips) if clip is speech]
        if not known:
            self.clips.append(speech)
        index = known[0] if known else len(self.clips) - 1
        return self._add(_SAY, index, len(speech) - len(speech) % STEP_SAMPLES)

    def answer(self, speech: Samples) -> Self:
        """Hear the next prompt out, then speak."""
        return self.await_sound(10_000).await_quiet().say(speech)

    def repeat_until(self, seconds: int) -> Self:
        """Go back to the start, unless that long has passed."""
        return self._add(_REPEAT, seconds * SAMPLE_RATE, 0)

    def _add(self, kind: int, first: int, second: int) -> Self:
        self.actions.append((kind, first, second))
        return self


@dataclass(frozen=True)
class Rehearsal:
    events: list[Event]  # the UART's lines, and with `outside` the stand-ins' own
    flash: bytes  # as the run left it
    played: Samples  # into the earpiece, for the first two minutes

    @property
    def end(self) -> Event:
        """Why it ended, and the stand-ins' totals."""
        return self.events[-1]

    def all(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]


def rehearse(
    image: bytes,
    model: ModelFolder,
    caller: Caller,
    *,
    echo_db: int = 24,
    after_watchdog: bool = False,
    clock_ms: int = 0,
    prelude: str = "",
    heap_bytes: int | None = None,
    timeout_s: float = 600,
) -> Rehearsal:
    """Run until the script ends or the board resets.

    `clock_ms` is where `ticks_ms` starts, and `prelude` is MicroPython to run before main.py.
    """
    board = load_board("emulator")
    exchange = _exchange(board, model, caller, echo_db, _WDT_RESET * after_watchdog, ends=True)
    wind_clock = f"import time; time.sleep_ms({clock_ms})\n"
    run = run_script(
        wind_clock + STAND_INS.read_text() + _BOOT.format(prelude=prelude),
        image,
        exchange,
        heap_bytes=(heap_bytes or board.processor.heap_kb * 1024) + STAND_IN_HEAP_BYTES,
        timeout_s=timeout_s,
    )
    events = [_event(line) for line in run.output.split("\n") if line]
    played = np.frombuffer(run.exchange, "<i2")[-_PLAYED_SAMPLES:]
    return Rehearsal(events, run.flash, played)


@contextmanager
def emulated_board(
    model: ModelFolder, image: bytes | None = None, memory: bytes = b""
) -> Iterator[SerialBoard]:
    """An emulated board on a serial port, for `offhook flash --board emulator`.

    `memory` ends its exchange area, and outlives resets.
    """
    board = load_board("emulator")
    flash = UserContext(buffer=bytearray(image or b"\xff" * board.storage.size_kb * 1024))
    disk = ImageDisk(flash)
    if "lib" not in disk.sizes(""):
        disk.make_folder("lib")
    disk.write("lib/machine.mpy", compile_module(STAND_INS, STAND_INS.parent, "armv7emsp"))
    exchange = _exchange(board, model, Caller(), 24, 0, ends=False) + memory
    heap_bytes = board.processor.heap_kb * 1024 + STAND_IN_HEAP_BYTES
    with serial_board(bytes(flash.buffer), exchange, heap_bytes=heap_bytes) as running:
        yield running


def emulate_kiosk(
    model: ModelFolder, kiosk_file: Path, audio: Sequence[Path], as_json: bool
) -> None:
    """One call, in which each audio file is the caller's answer to the next prompt."""
    caller = Caller().lift()
    for file in audio:
        caller.answer(read_audio(file))
    caller.await_sound(5000).await_quiet(5000).hang_up()
    board = load_board("emulator")
    release = fit.fitting_release(board, model, chosen_kiosk(model, kiosk_file))
    rehearsal = rehearse(file_system(board, release), model, caller)
    for event in rehearsal.events:
        print(json.dumps(event) if as_json else printable(_described(event)))
    for failure in rehearsal.all("error") + rehearsal.all("crash"):
        raise OffhookError(f"on the emulated board: {failure['error']}")
    if rehearsal.end["event"] != "end":
        raise OffhookError(f"the emulated board was reset: {rehearsal.end['event']}")


def _exchange(
    board: Board, model: ModelFolder, caller: Caller, echo_db: int, cause: int, ends: bool
) -> bytes:
    first_clip = 2 * (_HEADER_WORDS + 3 * (len(caller.actions) + 1))
    starts = np.cumsum([first_clip, *map(len, caller.clips)])
    played = int(starts[-1] + starts[-1] % 2)
    charges = fit.driver_us(board), fit.flash_us(board, model)
    words = [cause, 0, 0, *charges, min(echo_db // 6, 15), int(board.wiring.hook), played]
    for kind, first, second in [*caller.actions, (_END, ends, 0)]:
        words += [kind, starts[first] if kind == _SAY else first, second]
    parts = [np.array(words, "<i4"), *(clip.astype("<i2") for clip in caller.clips)]
    return b"".join(part.tobytes() for part in parts).ljust(2 * (played + _PLAYED_SAMPLES), b"\0")


def _event(line: str) -> Event:
    """The application may print too."""
    try:
        event = json.loads(line)
    except ValueError:
        event = None
    return (
        event if isinstance(event, dict) and "event" in event else {"event": "print", "text": line}
    )


def _described(event: Event) -> str:
    hidden = ("event", "outside", "traceback", "uptime_s")
    fields = [f"{name}={event[name]!r}" for name in sorted(event) if name not in hidden]
    clock = f"{event['uptime_s']:4} s" if "uptime_s" in event else " " * 6
    return f"{clock}  {event['event']:8} {' '.join(fields)}".rstrip()
