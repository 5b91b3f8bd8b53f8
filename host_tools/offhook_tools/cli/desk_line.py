"""A kiosk's call on the computer's own microphone, speaker and keyboard."""

import json
import os
import queue
import threading
from collections.abc import Iterable

import numpy as np

from offhook.call import STEP_SAMPLES, Call, Kiosk, Line
from offhook_tools.audio import Samples
from offhook_tools.audio.microphone import OUTPUT_DELAY_MS, Microphone
from offhook_tools.cli.meter import Meter
from offhook_tools.errors import OffhookError, printable

_KEYS = "0123456789*#"
_TAIL_BLOCKS = 15  # lets the last prompt leave the speaker


class DeskLine(Line):
    delay_ms = OUTPUT_DELAY_MS
    echo_ms = 400  # PortAudio's own latency is not known exactly

    def __init__(self, meter: Meter, as_json: bool) -> None:
        self._meter, self._as_json = meter, as_json
        self.error: Exception | None = None

    def show(self, text: str) -> None:
        self.log({"event": "show", "text": text})

    def report(self, error: Exception) -> None:
        self.error = error

    def log(self, event: dict[str, object]) -> None:
        details = (f"{name}={value}" for name, value in event.items() if name != "event" and value)
        self._meter.clear()
        line = json.dumps(event) if self._as_json else " ".join([str(event["event"]), *details])
        print(printable(line), flush=True)


def run_call(
    kiosk: Kiosk, line: DeskLine, microphone: Microphone, blocks: Iterable[tuple[Samples, bool]]
) -> None:
    """One call, until the application ends it. Keys are read from standard input."""
    call, keys = Call(kiosk, line), _typed_keys()
    heard, played = np.frombuffer(call.heard, np.int16), np.frombuffer(call.played, np.int16)
    waiting, tail = np.empty(0, np.int16), _TAIL_BLOCKS
    call.begin()
    try:
        for samples, was_lost in blocks:
            if was_lost and call.is_active:
                call.overrun()
            waiting = np.concatenate((waiting, samples))
            while call.is_active and len(waiting) >= STEP_SAMPLES:
                if not keys.empty():
                    call.press(keys.get())
                heard[:], waiting = waiting[:STEP_SAMPLES], waiting[STEP_SAMPLES:]
                call.step()
                microphone.play(played)
            if not call.is_active and not (tail := tail - 1):
                break
    finally:
        call.hang_up()
    if line.error:
        raise OffhookError(f"the application failed: {line.error!r}") from line.error


def _typed_keys() -> queue.SimpleQueue[str]:
    keys: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read() -> None:
        while byte := os.read(0, 1):  # sys.stdin would hold a lock that the exit needs
            if (key := chr(byte[0])) in _KEYS:
                keys.put(key)

    threading.Thread(target=read, daemon=True).start()
    return keys
