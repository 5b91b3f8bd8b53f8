"""A kiosk's main loop: wait for the handset, run the application, wait for the hook, again."""

import gc
from time import sleep_ms

import machine
from micropython import const

from offhook.board.converters import Converters
from offhook.board.loading import open_kiosk
from offhook.board.telephone import Telephone
from offhook.call import KEYS, SPEECH, STEP_MS, Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from offhook.board.boot import Release, State

_HEALTH_EVERY_S = const(60)


class Handset:
    def __init__(
        self,
        release: "Release",
        state: "State",
        wiring: "dict[str, Any]",
        watchdog: "machine.WDT | None",
    ) -> None:
        self._release, self._state, self._watchdog = release, state, watchdog
        self._longest_call_s = wiring["longest_call_s"]
        self._telephone = Telephone(wiring)
        self._converters = Converters(wiring)
        self._seconds = 0  # since the application last ended

    def run(self) -> None:
        telephone = self._telephone
        telephone.log(
            {
                "event": "boot",
                "release": self._release.name,
                "rejected": self._state.fields.get("rejected"),
                "watchdog": machine.reset_cause() == machine.WDT_RESET,
            }
        )
        try:
            self._call = Call(open_kiosk(self._release), telephone)
            self._log_health()
            while True:
                self._idle_until_lifted()
                self._serve()
        except Exception as error:
            telephone.report(error)
            raise
        finally:
            self._converters.stop()
            telephone.release()

    def _serve(self) -> None:
        call, telephone, converters = self._call, self._telephone, self._converters
        before = dict(call.counters)
        call.begin()
        is_whole = converters.read(call.heard)
        converters.begin_output()
        while call.is_active and telephone.is_lifted:
            if not is_whole:
                call.overrun()
                converters.begin_output()  # it has long run dry
            telephone.is_ahead = converters.is_ahead()
            call.step()
            converters.reply(call)
            is_whole = converters.read(call.heard)
            self._step()
        call.hang_up()
        sleep_ms(telephone.delay_ms)  # for the end of the last prompt
        converters.stop()
        self._idle_until_replaced()
        if self._state.is_on_trial():
            self._judge_release([name for name in before if call.counters[name] != before[name]])
        self._log_health()

    def _idle_until_lifted(self) -> None:
        """The input starts at the hook's first touch, and holds what is said while it bounces."""
        telephone = self._telephone
        while not telephone.is_lifted:
            self._idle()
            if telephone.is_moving():
                self._converters.start()
                while telephone.is_moving():
                    self._idle()
                if not telephone.is_lifted:
                    self._converters.stop()

    def _idle_until_replaced(self) -> None:
        """The caller is talking to whoever was dialled, or has walked away."""
        telephone = self._telephone
        self._seconds = 0
        while telephone.is_lifted:
            self._idle()
            if self._seconds >= self._longest_call_s and telephone.is_connected():
                telephone.release()
                telephone.log({"event": "time-out"})
        telephone.release()

    def _idle(self) -> None:
        uptime_s = self._telephone.uptime_s
        sleep_ms(STEP_MS)
        self._step()
        if self._telephone.uptime_s != uptime_s:
            self._seconds = min(self._seconds + 1, self._longest_call_s)
            if not (self._telephone.uptime_s % _HEALTH_EVERY_S or self._telephone.is_moving()):
                self._log_health()

    def _step(self) -> None:
        if self._watchdog:
            self._watchdog.feed()
        self._telephone.step()

    def _judge_release(self, counted: "list[str]") -> None:
        """A caller understood makes a release good, and an error counts against it."""
        if not ("errors" in counted or SPEECH in counted or KEYS in counted):
            return
        if "errors" in counted:
            self._state.count_failure()
            self._state.excuse_next_reset()  # rp2 would take it for the watchdog's
            machine.reset()  # which goes back to the last good release, if this was its last try
        self._state.approve()

    def _log_health(self) -> None:
        gc.collect()
        heap_bytes = gc.mem_alloc()
        event: dict[str, object] = {"event": "health", "heap_bytes": heap_bytes}
        event["longest_backlog_ms"] = self._converters.longest_backlog_ms
        event.update(self._call.counters)
        self._telephone.log(event)
