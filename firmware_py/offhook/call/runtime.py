"""One line's call: the driver steps it every 20 ms, and the application awaits it.

    heard -+-> tones -> keys -+
           +-> listener ------+-> answer -> application -> player -> played

The application is a bare coroutine, and what it awaits is a generator that yields once a step.
So there is no scheduler, the count of steps is the only clock, and a step allocates nothing.
"""

from micropython import const

from offhook.blob import GRAMMAR
from offhook.buffers import fill16, int16s
from offhook.call.answer import (
    HANG_UP,
    KEYS,
    NO_INPUT,
    NO_MATCH,
    SPEECH,
    Answer,
    fit_keys,
    spoken_answer,
)
from offhook.call.keys import MOST_KEYS, Keys
from offhook.call.kiosk import Kiosk
from offhook.call.line import STEP_MS, STEP_SAMPLES, Line
from offhook.call.listener import Listener
from offhook.call.numbers import MOST_EXTENSION_FIGURES, is_number
from offhook.call.prompts import KEY_PREFIX, PAUSE, Player
from offhook.call.tones import KEYPAD, Tones
from offhook.result import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Coroutine, Generator
    from typing import Any

    from offhook.call.prompts import Prompt
    from offhook.result import Hypothesis

_BETWEEN_KEYS_MS = const(3000)
_DIAL_TONE_MS = const(1000)
_BUSY_WAIT_MS = const(3600)  # for one to begin; one that has begun gets as long again
_COUNTER_MASK = const(0x3FFFFFFF)  # a larger integer would live on the heap
_COUNTERS = ("calls", "errors", "overruns", SPEECH, KEYS, NO_INPUT, NO_MATCH, HANG_UP)


class _Steps:
    """Makes a generator awaitable: CPython asks for `__await__`, and MicroPython for `__iter__`."""

    def __init__(self, generator: "Generator[None, None, Any]") -> None:
        self._generator = generator

    def __await__(self) -> "Generator[None, None, Any]":
        return self._generator

    __iter__ = __await__


class Call:
    def __init__(self, kiosk: Kiosk, line: Line) -> None:
        """Make one for each line; it serves any number of callers in turn."""
        self.heard = int16s(STEP_SAMPLES)
        self.played = int16s(STEP_SAMPLES)
        self.is_active = False
        self.options = kiosk.options
        self.counters = {name: 0 for name in _COUNTERS}  # noqa: C420 (small builds lack fromkeys)
        self.kiosk, self._line = kiosk, line
        self._answers = 0  # of this caller
        self._player = Player(kiosk.prompts)
        self._listener = Listener(kiosk.model, kiosk.kinds, line, self._player)
        for vocabulary in kiosk.vocabularies.values():
            self._listener.prepare(vocabulary)
        self._tones = Tones(line.busy_cadences)
        self._keys = Keys()
        self._application: Coroutine[None, None, object] | None = None
        self._is_hung_up = self._is_seized = self._has_lost_audio = self._was_playing = False

    # What the application calls

    def say(self, prompt: "Prompt") -> "Awaitable[None]":
        """Play a clip, or several in a row, to the end."""
        return _Steps(self._say(prompt))

    def ask(
        self,
        prompt: "Prompt",
        vocabulary: str,
        timers: "dict[str, Any] | None" = None,
        *,
        keys: int = MOST_KEYS,
        barge_in: bool = True,
        secret: "bool | None" = None,
        check: "Callable[[str], bool] | None" = None,
    ) -> "Awaitable[Answer]":
        """Play a prompt, and take one answer: spoken, or up to `keys` keys.

        `timers` override the kiosk file's settings. A `secret` answer's words stay out of the log;
        unless told, those are a digit grammar's, and more keys than an extension has.
        `check` may refuse a grammar's value, as for a wrong check digit.
        """
        given = dict(timers or {})
        if check:
            given["check"] = check
        return _Steps(self._ask(prompt, vocabulary, given, keys, barge_in, secret))

    def dial(self, number: str, text: str = "") -> "Awaitable[bool]":
        """Put the caller through, which ends the application's part; False if it is busy."""
        return _Steps(self._dial(number, text))

    def can_dial(self, number: str) -> bool:
        return is_number(number) and not (self._line.dials_by_tone and "+" in number)

    def note_confirmation(self, answer: Answer, entry: "Hypothesis", is_right: bool) -> None:
        """Log whether the caller agreed that their `answer` meant `entry`."""
        event: dict[str, object] = {"event": "confirmed", "answer": answer.number}
        event["confirmed"] = is_right
        if not answer.is_secret:
            event["text"], event["value"] = entry.text, entry.value
        self._line.log(event)

    def show(self, text: str) -> None:
        self._line.show(text)

    def has_prompt(self, name: str) -> bool:
        return self.kiosk.prompts.find(name) is not None

    def speak(self, text: str) -> "list[str | bytes]":
        """A prompt in which the voice says `text`: an entry, a number, or words of the kiosk's."""
        return self.kiosk.prompts.speak(text)

    def spell(self, text: str) -> "list[str]":
        """The clips of `text`'s letters and digits, with a pause between words."""
        names = [PAUSE if letter == " " else letter for letter in text.lower()]
        return [name for name in names if self.has_prompt(name)]

    # What the line's driver calls

    def begin(self) -> None:
        """A caller has arrived."""
        self.hang_up()
        self.is_active, self._is_hung_up = True, False
        fill16(self.played, 0, STEP_SAMPLES, 0)  # the last caller's, whose echo will not come
        self._listener.begin_call()
        self._tones.reset()
        self._keys.reset()
        self._answers = 0
        self._count("calls")
        self._line.log({"event": "begin"})
        self._application = self._run()
        self._resume()

    def step(self) -> None:
        """Hear `heard`, and fill `played`."""
        if self.is_active:
            tones = self._tones
            self._keys.step(tones.hear(self.heard), tones.is_key_down())
            self._listener.hear(self.heard, self.played, self._was_playing, tones.is_key_down())
            if tones.is_busy and not self._is_seized:
                self.hang_up()  # an exchange's way of saying that the caller has gone
            else:
                self._resume()
        self._was_playing = not self._player.is_done()
        if self._line.is_ahead:
            fill16(self.played, 0, STEP_SAMPLES, 0)
        else:
            self._player.fill(self.played)

    def is_recognising(self) -> bool:
        """True while steps may be slow. Nothing is played meanwhile."""
        return self._listener.is_recognising

    def press(self, key: str) -> None:
        """A key has come as a message."""
        self._keys.message(key)

    def slip(self) -> None:
        """The line's delay has changed, though no audio was lost."""
        self._listener.slip()

    def overrun(self) -> None:
        """Audio was lost, in or out: what is being heard or dialled cannot be trusted."""
        self._has_lost_audio = True
        self._listener.reset()
        self._count("overruns")
        self._line.log({"event": "overrun"})

    def underrun(self) -> None:
        """A gap has broken what was being played, which spoils a number but not an answer."""
        self._has_lost_audio |= self._is_seized
        self._listener.slip()
        self._count("overruns")
        self._line.log({"event": "overrun"})

    def hang_up(self) -> None:
        """The caller has gone. What the application awaits returns, and its next await ends it."""
        if self.is_active:
            self._is_hung_up = True
            self._resume()

    # The application's life

    async def _run(self) -> None:
        await self.kiosk.run(self)

    def _resume(self) -> None:
        application = self._application
        if application is None:
            return
        try:
            if application.send(None) is not None:
                raise TypeError("an application may await only its call")
            if not self._is_hung_up:
                return
            application.close()
        except StopIteration:
            pass
        except Exception as error:  # whatever it was, the next caller is served
            self._count("errors")
            self._line.report(error)
        self._application, self.is_active = None, False
        self._listener.forget()
        self._player.stop()
        self._release()
        self._line.log({"event": "end"})

    def _count(self, name: str) -> None:
        count = self.counters[name]
        self.counters[name] = count + 1 if count < _COUNTER_MASK else 0

    # What the application awaits. Each yields at least once, and returns at a hang-up.

    def _say(self, prompt: "Prompt") -> "Generator[None, None, None]":
        self._player.start(prompt)
        yield
        while not (self._player.is_done() or self._is_hung_up):
            yield

    def _ask(
        self,
        prompt: "Prompt",
        name: str,
        timers: "dict[str, Any]",
        most_keys: int,
        barge_in: bool,
        secret: "bool | None",
    ) -> "Generator[None, None, Answer]":
        if name not in self.kiosk.vocabularies:
            raise ValueError(f"there is no list or grammar named '{name}'")
        given = dict(self.kiosk.settings[name])
        given.update(timers)
        between_keys_ms = given.pop("between_keys_ms", _BETWEEN_KEYS_MS)
        vocabulary, settings = self.kiosk.vocabularies[name], Settings(**given)
        self._keys.pressed, self._has_lost_audio = "", False
        self._player.start(prompt)
        listener = self._listener
        listener.ask(vocabulary, settings, barge_in)
        yield
        while not (self._is_hung_up or (most_keys and self._keys.pressed) or listener.listen()):
            yield
        self._player.stop()
        if most_keys and self._keys.pressed:
            answer = yield from self._collect_keys(min(most_keys, MOST_KEYS), between_keys_ms)
            if vocabulary.kind == GRAMMAR:
                fit_keys(answer, vocabulary, settings)
        elif not self._is_hung_up:
            answer = spoken_answer(listener.result())
            answer.is_sure = answer.is_sure and not listener.is_doubtful
            if listener.has_missed_start and answer.status == SPEECH:
                answer = Answer(NO_MATCH, SPEECH)  # the end of one entry may be all of another
        if self._is_hung_up:
            answer = Answer(HANG_UP)
        elif self._has_lost_audio and answer.source in (SPEECH, "tones"):
            answer = Answer(NO_MATCH, answer.source)
        listener.forget()
        if secret is None:
            is_long = answer.source != SPEECH and len(answer.text) > MOST_EXTENSION_FIGURES
            secret = is_long or name in self.kiosk.secret
        answer.number, answer.is_secret = self._answers, secret
        self._answers += 1
        self._log_answer(name, answer)
        return answer

    def _collect_keys(self, most: int, between_ms: int) -> "Generator[None, None, Answer]":
        """Until there are enough, or #, or a wait."""
        keys, count, waited_ms = self._keys, 0, 0
        while len(keys.pressed) < most and "#" not in keys.pressed:
            waited_ms = waited_ms + STEP_MS if len(keys.pressed) == count else 0
            count = len(keys.pressed)
            if waited_ms >= between_ms or self._is_hung_up:
                break
            yield
        return Answer(KEYS, keys.source, keys.pressed[:most].split("#")[0] or "#")

    def _log_answer(self, vocabulary: str, answer: Answer) -> None:
        self._count(answer.status)
        event: dict[str, object] = {
            "event": "answer",
            "vocabulary": vocabulary,
            "status": answer.status,
            "source": answer.source,
            "confidence": answer.confidence,
            "sure": answer.is_sure,
            "secret": answer.is_secret,
        }
        if answer.choices:
            event["choices"] = len(answer.choices)
        if not answer.is_secret:
            is_one = not answer.choices
            event["text"], event["value"] = (answer.text, answer.value) if is_one else ("", "")
            if not event["text"] and answer.result.alternatives:
                event["nearest"] = answer.result.alternatives[0].text
        self._line.log(event)

    def _dial(self, number: str, text: str) -> "Generator[None, None, bool]":
        if not number:
            raise ValueError(f"there is no number to dial for '{text}'")
        yield
        yield from self._wait(self._line.delay_ms)  # for the end of a prompt that is still queued
        is_through = not self._is_hung_up
        if is_through and self._line.dials_by_tone:
            is_through = yield from self._dial_by_tone(number)
        if is_through:
            self._is_seized = False  # the outside line is the caller's now
            self._line.connect(number, text)
        self._release()
        self._line.log({"event": "dial", "number": number, "text": text, "connected": is_through})
        return is_through

    def _dial_by_tone(self, number: str) -> "Generator[None, None, bool]":
        clips: list[str] = []
        for key in number:
            if key in KEYPAD:
                clips.append(KEY_PREFIX + key)
            elif key == ",":
                clips += [PAUSE] * 4
            elif key not in " -.()":
                raise ValueError(f"'{number}' cannot be dialled with tones")
        self._is_seized, self._has_lost_audio = True, False
        self._line.seize()
        yield from self._wait(_DIAL_TONE_MS)
        if not self._is_hung_up:
            yield from self._say(clips)
        yield from self._wait(self._line.delay_ms)
        if self._has_lost_audio:  # a broken tone is two digits, and a wrong number
            return False
        yield from self._wait(_BUSY_WAIT_MS)
        for _ in range(_BUSY_WAIT_MS // STEP_MS):
            if self._tones.is_beating():
                yield from self._wait(STEP_MS)
        return not (self._tones.is_busy or self._is_hung_up)

    def _wait(self, duration_ms: int) -> "Generator[None, None, None]":
        for _ in range(duration_ms // STEP_MS):
            if self._is_hung_up or self._tones.is_busy:
                return
            yield

    def _release(self) -> None:
        if self._is_seized:
            self._is_seized = False
            self._line.release()
            self._tones.reset()
            self._listener.begin_call()
