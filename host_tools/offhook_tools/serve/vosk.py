"""Vosk's websocket protocol: each message of audio gets exactly one JSON reply."""

import asyncio
from collections import defaultdict, deque
from contextlib import ExitStack
from http import HTTPStatus
from typing import Annotated, Any
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError
from websockets.frames import CloseCode

from offhook.blob import Blob
from offhook.recognizer import Recognizer
from offhook.result import Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.api import Result, Stream
from offhook_tools.audio import HIGHEST_RATE, LOWEST_RATE, SAMPLE_RATE, Converter
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.serve.catalogue import Catalogue
from offhook_tools.serve.channel import Began, Protocol
from offhook_tools.serve.linear import CodingWatch, container_of, wav_mismatch
from offhook_tools.serve.phrases import Phrases, compile_phrases
from offhook_tools.serve.replies import PARTIAL, reply_to
from offhook_tools.serve.tape import Tape
from offhook_tools.serve.uplink import Uplink
from offhook_tools.serve.websocket import WebSocket
from offhook_tools.settings import RANGES

HANDSHAKE_S = 10
QUESTION_GAP_S = 1.5  # Asterisk sends no audio between questions, and no reset either
MOST_PHRASES = 1000
MOST_TEXT_BYTES = 1 << 16

_TURN_BYTES = 8000  # of audio, heard before the other calls have their turn
_IDLE = 16  # recognisers of each kind
_LEAD_IN_S = 0.5  # recorded before an answer
_KEYWORDS = vars(Settings()).keys()  # a kiosk has settings for keys too
_RESTARTING = ("sample_rate", "phrase_list", "secret")  # a change drops the answer in hand
_WORDLESS_FIELDS = ("event", "vocabulary", "status", "confidence", "sure")


class Config(BaseModel):
    """Keys that are not here are ignored, as Vosk does."""

    sample_rate: float = Field(default=SAMPLE_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    words: bool = True
    max_alternatives: int = Field(default=0, ge=0)
    phrase_list: Annotated[tuple[str, ...], Field(max_length=MOST_PHRASES)] | None = None
    secret: bool | None = None


class _Command(BaseModel):
    config: Config | None = None
    eof: bool = False
    reset: bool = False


class VoskServer:
    """Serves any number of connections from one catalogue."""

    def __init__(self, model: ModelFolder, catalogue: Catalogue, uplink: Uplink) -> None:
        self.model, self.catalogue, self.uplink = model, catalogue, uplink
        self.vocabularies = {
            name: Vocabulary(Blob(packed), model.firmware)
            for name, packed in catalogue.vocabularies.items()
        }
        self._idle: defaultdict[bytes, deque[Recognizer]] = defaultdict(lambda: deque(maxlen=_IDLE))

    def lend(self, kind: bytes, until: ExitStack) -> Recognizer:
        """Making one costs a quarter of what hearing a name does, so they are used again."""
        idle = self._idle[kind]
        recognizer = idle.pop() if idle else Recognizer(self.model.firmware, (kind,))
        until.callback(idle.append, recognizer)
        return recognizer

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        socket, call, idle_s = WebSocket(reader, writer), uuid4(), self.catalogue.idle_s
        try:
            async with asyncio.timeout(min(HANDSHAKE_S, idle_s)):
                name = await self._open(socket)
            if name is not None:
                self.uplink.send(Began(Protocol.VOSK))
                with ExitStack() as loans:
                    await _Conversation(self, call, name, loans).run(socket)
            await socket.close()
        except (OffhookError, TimeoutError) as error:
            cause = str(error) or f"no audio for {idle_s:g} s"
            self.uplink.complain(call, cause)
            await socket.close(CloseCode.POLICY_VIOLATION, cause)
        except OSError:
            await socket.close()
        except asyncio.CancelledError:
            socket.start_closing(CloseCode.GOING_AWAY, "the server is stopping")
            raise

    async def _open(self, socket: WebSocket) -> str | None:
        """Give the name of the vocabulary asked for, or None after a health check."""
        request = await socket.request()
        name = request.path.partition("?")[0].strip("/")
        if name == "health" and "Upgrade" not in request.headers:
            await socket.respond(HTTPStatus.OK, "ready")
            return None
        if not name or "" in self.vocabularies:  # only a kiosk's vocabularies have names
            name = next(iter(self.vocabularies), "")
        if name not in self.vocabularies:
            await socket.respond(HTTPStatus.NOT_FOUND, "The kiosk has no such vocabulary.")
            raise OffhookError(f"the kiosk has no vocabulary named {name[:40]!r}")
        await socket.accept(request, self.catalogue.origins)
        return name


class _Conversation:
    def __init__(self, server: VoskServer, call: object, name: str, loans: ExitStack) -> None:
        self._server, self._uplink, self._call, self._name = server, server.uplink, call, name
        self._loans = loans
        self._config = Config()
        self._stream: Stream | None = None
        self._converter = Converter(SAMPLE_RATE)
        self._tape: Tape | None = None
        self._phrases: Phrases | None = None
        self._is_secret = True
        self._coding: CodingWatch | None = None  # from the first audio

    async def run(self, socket: WebSocket) -> None:
        clock, idle_s = asyncio.get_running_loop().time, self._server.catalogue.idle_s
        # Only audio puts off the deadline, which also covers a client that does not read.
        async with asyncio.timeout(idle_s) as deadline:
            while True:
                waiting_since = clock()
                message, is_text = await socket.receive()
                received = clock()
                if (
                    self._stream
                    and socket.is_asterisk
                    and received - waiting_since > QUESTION_GAP_S
                ):
                    self._stream.finish()  # half an answer to one question must not answer the next
                command = _parse(message) if is_text else None
                if command and command.config:
                    self._configure(command.config)
                    continue
                stream = self._stream or await self._start()
                if message and not command:
                    deadline.reschedule(received + idle_s)
                results = self._finish(stream) if command else await self._hear(stream, message)
                if self._phrases:
                    results = list(map(self._phrases.settled, results))
                for result in results:
                    self._report(result, clock() - received)
                config = self._config
                await socket.send(
                    reply_to(results, config.words, config.max_alternatives) if results else PARTIAL
                )
                if command and command.eof:
                    return

    def _configure(self, change: Config) -> None:
        old = self._config
        new = self._config = old.model_copy(update=change.model_dump(exclude_unset=True))
        if any(getattr(new, key) != getattr(old, key) for key in _RESTARTING):
            self._stream = None

    async def _start(self) -> Stream:
        server, config, catalogue = self._server, self._config, self._server.catalogue
        keywords = catalogue.settings[self._name]
        settings = Settings(**{key: keywords[key] for key in keywords.keys() & _KEYWORDS})
        settings.no_input_ms = 0  # clients keep that timer themselves
        settings.n_best = min(max(settings.n_best, config.max_alternatives), RANGES["n_best"][1])
        vocabulary, may_be_secret = server.vocabularies[self._name], self._name in catalogue.secret
        self._phrases = None
        if config.phrase_list:
            self._phrases = await compile_phrases(server.model, config.phrase_list)
        if self._phrases:
            vocabulary = self._phrases.vocabulary
            may_be_secret |= self._phrases.takes_digits
            self._phrases.adjust(settings)
        self._is_secret = may_be_secret if config.secret is None else config.secret
        is_recorded = catalogue.records and not self._is_secret
        self._tape = Tape(self._call, self._uplink.send) if is_recorded else None
        self._converter = Converter(config.sample_rate)
        self._loans.close()
        recognizer = server.lend(vocabulary.kind, self._loans)
        self._stream = Stream(server.model, vocabulary, settings, SAMPLE_RATE, recognizer)
        return self._stream

    async def _hear(self, stream: Stream, audio: bytes) -> list[Result]:
        self._check_coding(audio)
        results = []
        for start in range(0, len(audio), _TURN_BYTES):
            if start:
                await asyncio.sleep(0)
            results += self._feed(stream, audio[start : start + _TURN_BYTES])
        return results

    def _finish(self, stream: Stream) -> list[Result]:
        results = self._feed(stream, b"", is_last=True) + stream.finish()
        self._converter = Converter(self._config.sample_rate)
        return results

    def _feed(self, stream: Stream, audio: bytes, is_last: bool = False) -> list[Result]:
        samples = self._converter.convert(audio, is_last)
        if self._tape:
            self._tape.hear(samples.data)
        return stream.feed(samples)

    def _check_coding(self, audio: bytes) -> None:
        problem = ""
        if audio and not self._coding:
            self._coding = CodingWatch()
            if container := container_of(audio):
                raise OffhookError(f"the audio is {container}: send 16-bit mono PCM")
            problem = wav_mismatch(audio, self._config.sample_rate)
        if problem := problem or (self._coding.problem(audio) if self._coding else ""):
            self._uplink.complain(self._call, problem)

    def _report(self, result: Result, delay_s: float) -> None:
        event: dict[str, Any] = {"event": "answer", "vocabulary": self._name, **result.fields()}
        if result.alternatives:
            event["nearest"] = result.alternatives[0].text
        if self._tape:
            self._tape.cut(event, result.start - _LEAD_IN_S, result.answered_at)
            self._tape.hand_in()
        if self._is_secret:
            event = {key: event[key] for key in _WORDLESS_FIELDS} | {"secret": True}
        self._uplink.log(self._call, event, delay_s)


def _parse(message: bytes) -> _Command:
    if len(message) > MOST_TEXT_BYTES:
        raise OffhookError(f"a text message may have {MOST_TEXT_BYTES} bytes at most")
    try:
        command = _Command.model_validate_json(message)
    except ValidationError as error:
        first = error.errors()[0]
        raise OffhookError(": ".join(map(str, (*first["loc"], first["msg"])))) from error
    if not (command.config or command.eof or command.reset):
        raise OffhookError("a text message must be config, eof or reset")
    return command
