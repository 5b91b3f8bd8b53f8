"""The public Python interface: recognise a file or an array, or feed a stream."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from offhook import recognizer as firmware
from offhook.model import BLOCK_FRAMES, BLOCK_SAMPLES
from offhook.result import NO_INPUT, Settings
from offhook.result import Result as FirmwareResult
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import SAMPLE_RATE, Audio, Converter, CutShortError, Samples, stream_audio
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.settings import Options, make_settings
from offhook_tools.vocabulary import vocabulary_of_texts
from offhook_tools.vocabulary.source import Source

__all__ = ["Alternative", "Choice", "Options", "Recognizer", "Result", "Stream", "result_fields"]

FilePath = str | os.PathLike[str]

_SAMPLES_PER_MS = SAMPLE_RATE // 1000
_FRAME_SAMPLES = BLOCK_SAMPLES // BLOCK_FRAMES


@dataclass(frozen=True)
class Alternative:
    text: str
    value: str
    confidence: float


@dataclass(frozen=True)
class Choice:
    text: str
    value: str


@dataclass(frozen=True)
class Result:
    """One answer. Times are seconds from the start of the audio."""

    status: Literal["match", "ambiguous", "no-match", "no-input"]
    text: str  # empty unless it is a match
    value: str
    confidence: float  # 0 to 1
    alternatives: tuple[Alternative, ...]  # best first; filled on a no-match too
    slots: dict[str, str]
    start: float  # of the speech
    end: float
    answered_at: float
    explanation: dict[str, Any] = field(repr=False)  # with `explain=True`
    choices: tuple[Choice, ...] = ()  # every entry that an ambiguous answer may mean
    sure: bool = False  # an application may act on it without confirming
    cut_short: bool = False  # the file ends before its header says, and so may this answer

    def fields(self) -> dict[str, Any]:
        """What `--json` prints, less `file`."""
        return {
            "status": self.status,
            "text": self.text,
            "value": self.value,
            "confidence": self.confidence,
            "sure": self.sure,
            "choices": [dict(vars(one)) for one in self.choices],
            "alternatives": [dict(vars(one)) for one in self.alternatives],
            "slots": self.slots,
            **({"cut_short": True} if self.cut_short else {}),
            **self.explanation,
            **({"answered_at": self.answered_at} if self.explanation else {}),
        }


def result_fields(result: FirmwareResult) -> dict[str, Any]:
    """The JSON fields of the firmware's result, less `file` and `answered_at`."""
    fields = _public(result, 0, 0, 0).fields()
    fields.pop("answered_at", None)
    return fields


class Recognizer:
    """A list or a grammar, ready to be heard. Threads may share one."""

    def __init__(
        self,
        entries: FilePath | Sequence[str] | Vocabulary | None = None,
        *,
        grammar: FilePath | None = None,
        say: Sequence[str] | None = None,
        value: str | None = None,
        encoding: str | None = None,
        lexicon: FilePath | None = None,
        fillers: bool | None = None,
        check: Callable[[str], bool] | None = None,
        model: FilePath | ModelFolder = DEFAULT_MODEL,
        **options: Unpack[Options],
    ) -> None:
        """`entries` is a list's file, or the texts themselves. The rest are as `recognize`'s.

        `check` says whether a grammar's value is valid, such as by its check digit.
        """
        self._live_settings = make_settings(**options)
        self._recorded_settings = make_settings(**{**options, "no_input_ms": 0})
        self._live_settings.check = self._recorded_settings.check = check
        self._idle: list[firmware.Recognizer] = []  # kept between recordings, with their buffers
        self.model = model if isinstance(model, ModelFolder) else ModelFolder(Path(model))
        if lexicon is not None:
            self.model = ModelFolder(self.model.folder, self.model.board_file, Path(lexicon))
        if entries is not None and grammar is not None:
            raise OffhookError("give either a list or a grammar, not both")
        say = [say] if isinstance(say, str) else say
        source = Source(None, None, say, value, encoding, fillers, options.get("spelled"))
        if isinstance(entries, Vocabulary):
            self.vocabulary = entries
        elif isinstance(entries, str | os.PathLike):
            self.vocabulary = replace(source, list_file=Path(entries)).load(self.model)
        elif entries is None:
            named = None if grammar is None else os.fspath(grammar)
            self.vocabulary = replace(source, grammar=named).load(self.model)
        elif say or value or encoding:
            raise OffhookError("say, value and encoding need a list's file")
        else:
            heard = replace(source, say=None, value=None, encoding=None).given()
            self.vocabulary = vocabulary_of_texts(self.model, entries, **heard)

    def recognize(
        self, audio: FilePath | Audio, rate: float = SAMPLE_RATE, *, channel: int | None = None
    ) -> Result:
        """The first answer in a file, or in mono samples at `rate`."""
        return next(self._answers(audio, rate, channel))

    def recognize_all(
        self, audio: FilePath | Audio, rate: float = SAMPLE_RATE, *, channel: int | None = None
    ) -> Iterator[Result]:
        """Every answer in a recording of any length, or one no-input if there is none."""
        for index, result in enumerate(self._answers(audio, rate, channel)):
            if index == 0 or result.status != NO_INPUT:
                yield result

    def recognize_keys(self, keys: str) -> Result:
        """The answer that pressing these keys gives, with a built-in grammar."""
        from offhook.keyed import read_keys, takes_keys

        if not takes_keys(self.vocabulary):
            raise OffhookError("only the built-in grammars take keys")
        return _public(read_keys(self.vocabulary, keys, self._recorded_settings), 0, 0, 0)

    def stream(self, rate: float = SAMPLE_RATE) -> Stream:
        """A new line, for live audio."""
        return Stream(self.model, self.vocabulary, self._live_settings, rate)

    def _answers(
        self, audio: FilePath | Audio, rate: float, channel: int | None
    ) -> Iterator[Result]:
        pieces: Iterable[Audio]
        if isinstance(audio, str | os.PathLike):
            pieces, rate = stream_audio(os.fspath(audio), channel), SAMPLE_RATE
        elif channel is not None:
            raise OffhookError("channel is for files: slice an array instead")
        else:
            pieces = [audio]
        try:
            idle = self._idle.pop()
        except IndexError:
            idle = None
        stream = Stream(self.model, self.vocabulary, self._recorded_settings, rate, idle)
        try:
            for piece in pieces:
                yield from stream._hear(stream._converter.convert(piece))
            yield from stream.finish()
        except CutShortError:
            yield from (replace(one, sure=False, cut_short=True) for one in stream.finish())
        finally:
            self._idle.append(stream._recognizer)


class Stream:
    """One line: audio goes in, in pieces of any size, and answers come out as they end."""

    def __init__(
        self,
        model: ModelFolder,
        vocabulary: Vocabulary,
        settings: Settings,
        rate: float,
        idle: firmware.Recognizer | None = None,
    ) -> None:
        """Made by `Recognizer.stream`."""
        self._converter = Converter(rate)
        self._rate, self._vocabulary, self._settings = rate, vocabulary, settings
        self._recognizer = idle or firmware.Recognizer(model.firmware, (vocabulary.kind,))
        self._recognizer.start(vocabulary, settings)
        self._delay_samples = model.firmware.delay_frames * _FRAME_SAMPLES
        self._recent = np.empty(0, np.int16)  # the last samples, to hear again after an answer
        self._waiting = bytearray()  # samples that have been fed, and not yet heard
        self._position = self._started_at = 0  # in samples

    def feed(self, audio: Audio) -> list[Result]:
        """Take 16-bit little-endian bytes, int16 or floats. Give the answers that ended in them."""
        self._waiting += self._converter.convert(audio).data
        # An answer can only end with a block, so small pieces wait for one.
        taken = 0 if self._recognizer.is_done else self._position - self._started_at
        if len(self._waiting) // 2 < BLOCK_SAMPLES - taken % BLOCK_SAMPLES:
            return []
        return self._hear_waiting()

    def finish(self) -> list[Result]:
        """The audio has ended. Give the remaining answers: at least one, if only a no-input.

        The stream may be fed again, and its times run on.
        """
        self._waiting += self._converter.convert(b"", is_last=True).data
        results = self._hear_waiting()
        self._converter = Converter(self._rate)
        self._begin()
        self._recognizer.finish()
        # It padded the audio to a whole block that holds the network's delay.
        padded = self._position - self._started_at + self._delay_samples + _FRAME_SAMPLES
        padded += -padded % BLOCK_SAMPLES
        return [*results, self._answer(self._started_at + padded - self._delay_samples)]

    def _hear_waiting(self) -> list[Result]:
        samples, self._waiting = np.frombuffer(self._waiting, np.int16), bytearray()
        return list(self._hear(samples))

    def _begin(self) -> None:
        if self._recognizer.is_done:
            self._recognizer.start(self._vocabulary, self._settings)
            self._started_at = self._position

    def _hear(self, samples: Samples) -> Iterator[Result]:
        recognizer, kept = self._recognizer, self._delay_samples + BLOCK_SAMPLES
        start = len(self._recent)
        samples = np.concatenate((self._recent, samples))
        self._recent = samples[-kept:].copy()
        while start < len(samples):
            self._begin()
            stop = recognizer.feed(samples.data, start, len(samples))
            self._position += stop - start
            start = stop
            if recognizer.is_done:
                result = self._answer(self._position - self._delay_samples)
                # The next answer may have begun in what the network still holds. Hear that again,
                # after a lead-in, but always move on.
                again = min(kept, self._position - self._started_at - BLOCK_SAMPLES)
                if result.status != NO_INPUT:
                    quiet = recognizer.endpointer.quiet_ms() * _SAMPLES_PER_MS
                    again = min(again, self._delay_samples + quiet // 2)
                start -= again
                self._position -= again
                yield result

    def _answer(self, heard_to: int) -> Result:
        """`heard_to` is the sample that the network's outputs have reached."""
        endpointer = self._recognizer.endpointer
        start = end = self._position
        if endpointer.has_started():
            start = max(self._started_at, heard_to - endpointer.span_ms() * _SAMPLES_PER_MS)
            end = min(end, heard_to - endpointer.quiet_ms() * _SAMPLES_PER_MS)
        return _public(self._recognizer.result(), min(start, end), end, self._position)


def _public(result: FirmwareResult, start: int, end: int, answered_at: int) -> Result:
    status: Any = result.status
    explanation: dict[str, Any] = dict(result.explanation)
    if "vowel_rate" in explanation:
        explanation["vowel_rate"] /= 100  # the firmware counts in hundredths
    return Result(
        status,
        result.text,
        result.value,
        result.confidence / 1000,
        tuple(Alternative(a.text, a.value, a.confidence / 1000) for a in result.alternatives),
        dict(result.slots),
        round(start / SAMPLE_RATE, 3),
        round(end / SAMPLE_RATE, 3),
        round(answered_at / SAMPLE_RATE, 3),
        explanation,
        tuple(Choice(one.text, one.value) for one in result.choices),
        result.sure,
    )
