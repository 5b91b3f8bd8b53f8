"""Tries a release before it is switched to: the live input, and then one answer over a prompt.

The answer is a recording, taken at the pace of the real ADC while the real DAC plays.
"""

import gc
import json
from binascii import b2a_base64

import micropython
from micropython import const

from offhook.board.loading import TEST_CLIP, open_kiosk
from offhook.buffers import int16s, int32s
from offhook.call import STEP_MS, STEP_SAMPLES, Call
from offhook.call.line import BoardLine
from offhook.viper import ptr16

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from io import BufferedIOBase
    from typing import Any

    from offhook.board.boot import Release
    from offhook.board.converters import Converters

_SETTLING_STEPS = const(40)  # a microphone may be mute for half a second after power comes
_EXAMINED_STEPS = const(10)
_SECOND_STEPS = const(48)  # nearly a second, in whole blocks of the network
_PROMPT_STEPS = const(60)  # before the answer begins


class Question(BoardLine):
    """Asks once. The host runs this too, and the two answers must agree exactly."""

    def __init__(self, vocabulary: str) -> None:
        self.answer: list[object] = []
        self._vocabulary = vocabulary

    def steps(self, call: Call, clip: "BufferedIOBase") -> "Iterator[None]":
        """Yields after each step. The prompt comes back as an echo."""
        call.begin()
        speech, steps = int16s(STEP_SAMPLES), 0
        while call.is_active:
            steps += 1
            if steps > _PROMPT_STEPS:
                clip.readinto(speech)  # it ends in quiet, which is held once it has run out
            _mix(call.heard, speech, call.played, STEP_SAMPLES)
            call.step()
            yield

    async def ask(self, call: Call) -> None:
        try:
            prompt = call.speak("1234567890")
        except ValueError:  # it has no voice
            prompt = ["beep"] * 20
        timers = {"no_input_ms": 3000, "threshold": 0}
        answer = await call.ask(prompt, self._vocabulary, timers, keys=0)
        self.answer = [answer.status, answer.text, answer.confidence]


def run(release: "Release", wiring: "dict[str, Any]", vocabulary: str, watchdog: "Any") -> None:
    """Prints the input's words, a line for each step, and then a report."""
    from offhook.board.converters import Converters
    from offhook.board.telephone import Telephone

    if "hook" in wiring:
        Telephone(wiring)  # raises if a pin or the UART does not exist
    converters, kiosk, question = Converters(wiring), open_kiosk(release), Question(vocabulary)
    kiosk.run = question.ask
    call = Call(kiosk, question)
    with open(release.path(TEST_CLIP), "rb") as clip:
        try:
            watchdog.feed()
            _print_input(converters, clip)
            converters.stop()
            clip.seek(0)
            report = _time_answer(converters, call, question.steps(call, clip), watchdog)
        finally:
            converters.stop()
    report["answer"] = question.answer
    print(json.dumps(report))


def _print_input(converters: "Converters", clip: "BufferedIOBase") -> None:
    """Both channels, while speech is played: it may be the earpiece that makes the input clip."""
    words, speech = int32s(2 * STEP_SAMPLES), int16s(STEP_SAMPLES)
    converters.start(is_stereo=True)
    for step in range(_SETTLING_STEPS + _EXAMINED_STEPS):
        if step > _SETTLING_STEPS - _EXAMINED_STEPS:
            clip.readinto(speech)
        converters.write(speech)
        converters.read_words(words)
        if step >= _SETTLING_STEPS:
            print("input", b2a_base64(bytes(words)).decode(), end="")


def _time_answer(
    converters: "Converters", call: Call, steps: "Iterator[None]", watchdog: "Any"
) -> "dict[str, object]":
    from time import ticks_diff, ticks_us

    live, busy_us = int16s(STEP_SAMPLES), [0] * _SECOND_STEPS
    converters.start()
    heap_bytes = gc.mem_alloc()
    is_whole = converters.read(live)
    converters.begin_output()
    count = second_us = busiest_us = listening_us = step_us = 0
    began = last = ticks_us()
    for _ in steps:
        step_us, listening_us = ticks_diff(ticks_us(), last), second_us
        converters.reply(call)
        watchdog.feed()
        is_whole &= converters.read(live)
        now = ticks_us()
        count += 1
        second_us -= busy_us[count % _SECOND_STEPS]
        busy_us[count % _SECOND_STEPS] = ticks_diff(now, last) - converters.slept_us
        second_us += busy_us[count % _SECOND_STEPS]
        busiest_us, last = max(busiest_us, second_us), now
    return {
        "load_percent": listening_us // (_SECOND_STEPS * STEP_MS * 10),
        # What does not fit in its second is borrowed from the input's buffer.
        "busiest_percent": min(busiest_us // (_SECOND_STEPS * STEP_MS * 10), 100),
        "answer_ms": step_us // 1000,
        "heap_bytes": heap_bytes,
        "is_whole": is_whole and not call.counters["overruns"],
        "audio_ms": count * STEP_MS,
        "clock_ms": (ticks_diff(last, began) - step_us) // 1000,
    }


@micropython.viper
def _mix(heard: ptr16, speech: ptr16, played: ptr16, count: int):
    for index in range(count):
        heard[index] = ((speech[index] << 16) >> 17) + ((played[index] << 16) >> 20)
