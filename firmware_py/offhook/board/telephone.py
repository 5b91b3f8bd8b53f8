"""A kiosk's switches and its log: the hook, the line module, the relay and the UART."""

import io
import json
import sys
from time import ticks_add, ticks_diff, ticks_ms

from machine import UART, Pin
from micropython import const

from offhook.call.line import BoardLine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BOUNCE_STEPS = const(5)
_LARGEST_SMALL_INT = const(0x3FFFFFFF)


class Telephone(BoardLine):
    dials_by_tone = True

    def __init__(self, wiring: "dict[str, Any]") -> None:
        self.delay_ms = wiring["lead_ms"]
        self.busy_cadences = wiring.get("busy_cadences", ())
        self.is_lifted = False
        self.uptime_s = 0
        self._hook = Pin(wiring["hook"], Pin.IN, Pin.PULL_UP)  # grounded while lifted
        self._seize = Pin(wiring["seize"], Pin.OUT, value=0)
        self._relay = Pin(wiring["relay"], Pin.OUT, value=0)
        # With no time-outs, a line longer than the UART's buffer would be cut short.
        self._uart = UART(wiring["uart"], baudrate=wiring["baudrate"], timeout=100, timeout_char=50)
        self._changed_steps = 0
        self._second_at = ticks_ms()

    def step(self) -> None:
        """Read the hook and the clock."""
        is_changed = self._hook.value() == self.is_lifted
        self._changed_steps = self._changed_steps + 1 if is_changed else 0
        if self._changed_steps == _BOUNCE_STEPS:
            self.is_lifted, self._changed_steps = not self.is_lifted, 0
        if ticks_diff(ticks_ms(), self._second_at) >= 1000:
            self._second_at = ticks_add(self._second_at, 1000)
            self.uptime_s = self.uptime_s + 1 if self.uptime_s < _LARGEST_SMALL_INT else 0

    def is_moving(self) -> bool:
        """True from a change of the hook until it has either held or bounced back."""
        return self._changed_steps > 0

    def is_connected(self) -> bool:
        return bool(self._relay.value())

    def seize(self) -> None:
        self._seize.value(1)

    def connect(self, number: str, text: str) -> None:
        self._relay.value(1)

    def release(self) -> None:
        self._relay.value(0)
        self._seize.value(0)

    def show(self, text: str) -> None:
        self.log({"event": "show", "text": text})

    def log(self, event: "dict[str, object]") -> None:
        event["uptime_s"] = self.uptime_s
        self._uart.write(json.dumps(event) + "\n")

    def report(self, error: Exception) -> None:
        trace = io.StringIO()
        sys.print_exception(error, trace)
        self.log({"event": "error", "error": repr(error), "traceback": trace.getvalue()})
