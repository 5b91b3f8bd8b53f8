"""Where `main.py` hands over to a release.

A board's `main.py` may be older or newer than the release that it starts, after an update that was
cut short or taken back. So this module's name, its class and their arguments never change.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from machine import WDT

    from offhook.board.boot import Release, State


class Service:
    def __init__(
        self, release: "Release", state: "State", wiring: "dict[str, Any]", watchdog: "WDT | None"
    ) -> None:
        self._release, self._state, self._wiring, self._watchdog = release, state, wiring, watchdog

    def run(self) -> None:
        if "hook" in self._wiring:
            from offhook.board.handset import Handset

            Handset(self._release, self._state, self._wiring, self._watchdog).run()
        else:
            from offhook.board.microphone import run_program

            if self._state.is_on_trial():  # it has no callers to be judged by
                self._state.approve()
            run_program(self._release, self._wiring)
