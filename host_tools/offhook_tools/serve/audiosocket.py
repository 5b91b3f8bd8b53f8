"""Asterisk's AudioSocket: a kiosk's application takes the call, stepped by the clock."""

import asyncio
import re
import struct
import time
from contextlib import closing, suppress
from enum import IntEnum
from typing import Any
from uuid import UUID

from offhook.call import STEP_MS, STEP_SAMPLES, Call, Kiosk, Line
from offhook_tools.audio import SAMPLE_RATE, Converter
from offhook_tools.errors import OffhookError
from offhook_tools.serve.channel import Began, Protocol, Transfer
from offhook_tools.serve.handover import Handover
from offhook_tools.serve.linear import CodingWatch
from offhook_tools.serve.tape import Tape
from offhook_tools.serve.uplink import Uplink

GREETING_S = 5  # for the UUID
IDLE_S = 120  # with no message; the application's own timers usually end such a call sooner
LONGEST_CALL_S = 900
LEAVING_S = 2
FIRST_AUDIO_S = 0.5

_HEADER = struct.Struct(">BH")
_STEP_S, _STEP_BYTES = STEP_MS / 1000, 2 * STEP_SAMPLES
_CUSHION_STEPS = 3  # of audio kept in hand against jitter
_HICCUP_STEPS = 10  # a longer gap is a telephone that sends nothing while its caller is quiet
_MOST_LATE_S = 0.2  # prompts that are later than this are not hurried out
_MOST_UNHEARD_BYTES = 100 * _STEP_BYTES
_MOST_UNSENT_BYTES = 100 * _STEP_BYTES
_NUMBER = re.compile(r"[0-9A-Za-z*#+_.-]{1,64}")  # nothing that a dialplan splits arguments at
_BARGE_IN_S = 1.0  # an answer may have begun this long before its prompt stopped


class Kind(IntEnum):
    LEAVE = 0x00
    UUID = 0x01
    KEY = 0x03
    AUDIO = 0x10
    ERROR = 0xFF


_RATES = dict(
    enumerate((8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000), Kind.AUDIO)
)


def message(kind: int, payload: bytes = b"") -> bytes:
    return _HEADER.pack(kind, len(payload)) + payload


async def serve_call(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    kiosk: Kiosk,
    uplink: Uplink,
    records: bool = False,
) -> None:
    with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
        async with asyncio.timeout(GREETING_S):
            if await reader.readexactly(_HEADER.size) != _HEADER.pack(Kind.UUID, 16):
                uplink.complain(None, "an AudioSocket call must begin with its UUID")
                return
            line = _SocketLine(UUID(bytes=await reader.readexactly(16)), uplink, records)
        await _Conversation(reader, writer, Call(kiosk, line), line).run()
        await uplink.settle()  # the dialplan asks for the number as soon as we leave
        # Closing on unread audio would reset the connection, which ends the caller's whole call.
        writer.write(message(Kind.LEAVE))
        async with asyncio.timeout(LEAVING_S):
            while await reader.read(1 << 16):
                await asyncio.sleep(_STEP_S)


async def _read_message(reader: asyncio.StreamReader) -> tuple[int, bytes]:
    kind, length = _HEADER.unpack(await reader.readexactly(_HEADER.size))
    return kind, await reader.readexactly(length)


class _SocketLine(Line):
    echo_ms = 600  # there and back through a network
    echo_db = -6  # the least loss that a telephone network is meant to give

    def __init__(self, call: UUID, uplink: Uplink, records: bool) -> None:
        self._call, self._uplink = call, uplink
        self._tape = Tape(call, uplink.send) if records else None
        self._prompted_s = 0.0  # on the tape, when a prompt last played
        self._arrived_at = time.monotonic()
        uplink.send(Began(Protocol.AUDIOSOCKET))
        uplink.send(Transfer(call, Handover()))  # an earlier call's, if a UUID is used twice

    def note_step(self, call: Call, waited_s: float) -> None:
        """Before each step, with how long its audio has waited."""
        self._arrived_at = time.monotonic() - waited_s
        if self._tape:
            self._tape.hear(memoryview(call.heard))
            if any(call.played):
                self._prompted_s = self._tape.seconds

    def connect(self, number: str, text: str) -> None:
        bare = re.sub(r"[ ()]", "", number)
        if not _NUMBER.fullmatch(bare):
            raise ValueError(f"{number!r} is not an extension that a dialplan can safely take")
        self._uplink.send(Transfer(self._call, Handover(bare, text)))

    def log(self, event: dict[str, Any]) -> None:
        self._uplink.log(self._call, event, time.monotonic() - self._arrived_at)
        match self._tape, event.get("event"):
            case Tape() as tape, "answer":
                answer = event | {"confidence": event["confidence"] / 1000}
                tape.cut(answer, self._prompted_s - _BARGE_IN_S, tape.seconds)
            case Tape() as tape, "confirmed":
                tape.label(event)
            case Tape() as tape, "end":
                tape.hand_in()

    def complain(self, problem: object) -> None:
        self._uplink.complain(self._call, problem)


class _Conversation:
    """Asterisk paces nothing, so one task gathers its audio and another steps every 20 ms."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        call: Call,
        line: _SocketLine,
    ) -> None:
        self._reader, self._writer, self._call, self._line = reader, writer, call, line
        self._coding = CodingWatch()
        self._converters: dict[int, Converter] = {}
        self._clock = asyncio.get_running_loop().time
        self._heard = memoryview(call.heard).cast("B")
        self._audio = bytearray()
        self._dry_steps = _HICCUP_STEPS  # since the audio ran out
        self._last_message_at = self._clock()

    async def run(self) -> None:
        receiving = asyncio.create_task(self._receive())
        try:
            await self._pace(receiving)
        except OffhookError as error:
            self._line.complain(error)
        finally:
            self._call.hang_up()
            receiving.cancel()
            await asyncio.gather(receiving, return_exceptions=True)

    async def _receive(self) -> None:
        """Until the caller hangs up."""
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                kind, payload = await _read_message(self._reader)
                self._last_message_at = self._clock()
                length = len(self._audio)
                if kind in _RATES:
                    self._take_audio(payload, _RATES[kind])
                elif kind == Kind.KEY:
                    self._call.press(payload.decode("latin-1"))
                elif kind in (Kind.LEAVE, Kind.ERROR):
                    return
                # Reading what is already buffered never yields, and a flood must not be cheap.
                if len(self._audio) - length < _STEP_BYTES // 4:
                    await asyncio.sleep(_STEP_S / 20)
                while len(self._audio) > _MOST_UNHEARD_BYTES:
                    await asyncio.sleep(_STEP_S)

    def _take_audio(self, payload: bytes, rate: int) -> None:
        if problem := self._coding.problem(payload):
            self._line.complain(problem)
        if rate == SAMPLE_RATE:
            self._audio += payload
            return
        if rate not in self._converters:
            self._converters[rate] = Converter(rate)
        self._audio += self._converters[rate].convert(payload).data

    async def _pace(self, receiving: asyncio.Task[None]) -> None:
        call, clock = self._call, self._clock
        began = clock()
        # Until audio flows, a prompt might not be heard.
        while not (self._audio or receiving.done()) and clock() - began < FIRST_AUDIO_S:
            self._send()
            await asyncio.sleep(_STEP_S)
        call.begin()
        due = clock()
        while call.is_active and not receiving.done():
            self._step()
            self._send()
            self._check_limits(began)
            due = max(due + _STEP_S, clock() - _MOST_LATE_S)
            await asyncio.sleep(due - clock())
            if len(self._audio) < _STEP_BYTES and not self._dry_steps:
                await asyncio.sleep(_STEP_S / 2)  # on a busy worker it may be here, but unread
        if receiving.done():
            receiving.result()

    def _send(self) -> None:
        self._writer.write(message(Kind.AUDIO, self._call.played.tobytes()))

    def _step(self) -> None:
        call = self._call
        steps = len(self._audio) // _STEP_BYTES
        if steps < (_CUSHION_STEPS if self._dry_steps else 1):
            self._dry_steps += 1
            # Late audio is waited for, as a gap would break a word, unless a prompt must go on.
            if self._dry_steps >= _HICCUP_STEPS or any(call.played):
                self._heard[:] = bytes(_STEP_BYTES)
                self._line.note_step(call, 0)
                call.step()
            return
        if 0 < self._dry_steps < _HICCUP_STEPS:
            call.slip()
        self._dry_steps = 0
        self._hear()
        if steps > 3 * _CUSHION_STEPS and not any(call.played):  # catch up, losing only silence
            call.slip()
            self._hear()

    def _hear(self) -> None:
        self._heard[:] = self._audio[:_STEP_BYTES]
        del self._audio[:_STEP_BYTES]
        self._line.note_step(self._call, len(self._audio) / _STEP_BYTES * _STEP_S)
        self._call.step()

    def _check_limits(self, began: float) -> None:
        now = self._clock()
        if now - self._last_message_at > IDLE_S:
            raise OffhookError(f"nothing came for {IDLE_S} s")
        if now - began > LONGEST_CALL_S:
            raise OffhookError(f"the call passed its limit of {LONGEST_CALL_S} s")
        if self._writer.transport.get_write_buffer_size() > _MOST_UNSENT_BYTES:
            raise OffhookError("the client does not read its audio")
