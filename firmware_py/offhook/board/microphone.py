"""A board with only a microphone: a program of its own loops over `listen()`."""

from offhook.board.converters import Converters
from offhook.board.loading import PROGRAM, open_only_vocabulary
from offhook.buffers import int16s
from offhook.call import STEP_SAMPLES
from offhook.recognizer import Recognizer
from offhook.result import NO_INPUT, Result, Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from offhook.board.boot import Release

_microphone: "_Microphone"


def listen() -> "Iterator[Result]":
    """A result for everything that is said, for ever. Its `text` is empty unless it is a match."""
    return _microphone.listen()


def run_program(release: "Release", wiring: "dict[str, Any]") -> None:
    global _microphone
    _microphone = _Microphone(release, wiring)
    try:
        with open(release.path(PROGRAM)) as file:
            source = file.read()
        exec(compile(source, "main.py", "exec"), {"__name__": "__main__"})
    finally:
        _microphone.converters.stop()


class _Microphone:
    def __init__(self, release: "Release", wiring: "dict[str, Any]") -> None:
        self.converters = Converters(wiring)
        model, self._vocabulary, choices = open_only_vocabulary(release)
        choices["no_input_ms"] = 0
        self._settings = Settings(**choices)
        self._recognizer = Recognizer(model, (self._vocabulary.kind,))
        self._samples = int16s(STEP_SAMPLES)

    def listen(self) -> "Iterator[Result]":
        converters, recognizer = self.converters, self._recognizer
        converters.stop()  # an earlier loop may have been left
        converters.start()
        while True:
            recognizer.start(self._vocabulary, self._settings)
            while not recognizer.is_done and converters.read(self._samples):
                recognizer.feed(self._samples, 0, STEP_SAMPLES)
            if recognizer.is_done:  # and not cut short by lost audio
                result = recognizer.result()
                if result.status != NO_INPUT:
                    yield result
