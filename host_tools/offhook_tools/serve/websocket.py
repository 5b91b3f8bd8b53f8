"""Whole websocket messages over asyncio streams, by the `websockets` library's protocol.

It sends no pings and offers no compression: Asterisk's client takes both as errors.
"""

import asyncio
import ipaddress
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import Event, State
from websockets.server import ServerProtocol

from offhook_tools.errors import OffhookError

MOST_MESSAGE_BYTES = 1 << 20  # as Vosk's own server
_READ_BYTES = 8192  # parsed between turns of the other calls
_CLOSE_S = 2
_REASON_BYTES = 123


class ClosedError(ConnectionError):
    """The client has left, or has broken the protocol and been told so."""


class WebSocket:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._protocol = ServerProtocol(
            max_size=MOST_MESSAGE_BYTES,
            select_subprotocol=lambda _, offered: next((p for p in offered if p == "ws"), None),
        )
        self._events: deque[Event] = deque()
        self._reader_is_ahead = False

    @property
    def is_asterisk(self) -> bool:
        """Its client is the one that asks for a subprotocol."""
        return self._protocol.subprotocol is not None

    async def request(self) -> Request:
        """Read by lines, so that frames sent early wait until the request is answered."""
        with suppress(ValueError):  # a line past the reader's limit
            while not self._protocol.handshake_exc and (line := await self._reader.readline()):
                self._protocol.receive_data(line)
                for event in self._protocol.events_received():
                    if isinstance(event, Request):
                        return event
        await self._flush()
        if self._protocol.handshake_exc:
            raise OffhookError("the client does not speak websocket: use ws://, without TLS")
        raise ClosedError

    async def accept(self, request: Request, origins: Collection[str]) -> None:
        """Browsers name their page in `Origin`; only those in `origins` are let in."""
        hosts = request.headers.get_all("Host")
        for origin in request.headers.get_all("Origin"):
            if origin not in origins and not _is_own_address(origin, hosts):
                await self.respond(HTTPStatus.FORBIDDEN, "Web pages need --allow-origin.")
                raise OffhookError(f"refused the Origin {origin[:100]!r}: see --allow-origin")
        self._protocol.send_response(self._protocol.accept(request))
        await self._flush()
        if self._protocol.handshake_exc:
            raise OffhookError(f"a bad handshake: {str(self._protocol.handshake_exc)[:100]}")

    async def respond(self, status: HTTPStatus, text: str) -> None:
        """Answer in plain HTTP, instead of accepting."""
        self._protocol.send_response(self._protocol.reject(status, text + "\n"))
        await self._flush()

    async def receive(self) -> tuple[bytes, bool]:
        """The next message, and whether it is text."""
        message, is_text = bytearray(), False
        while True:
            frame = await self._next_event()
            if not isinstance(frame, Frame) or frame.opcode is Opcode.CLOSE:
                raise ClosedError
            if frame.opcode not in (Opcode.PING, Opcode.PONG):
                is_text = is_text or frame.opcode is Opcode.TEXT
                message += frame.data
                if frame.fin:
                    return bytes(message), is_text

    async def send(self, text: bytes) -> None:
        if self._protocol.state is not State.OPEN:
            raise ClosedError
        self._protocol.send_text(text)
        await self._flush()

    def start_closing(self, code: CloseCode, reason: str = "") -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_close(
                code, reason.encode("ascii", "replace")[:_REASON_BYTES].decode()
            )
            self._write()

    async def close(self, code: CloseCode = CloseCode.NORMAL_CLOSURE, reason: str = "") -> None:
        """Read until the client closes too: unread data would reset away our last words."""
        with suppress(OSError):
            self.start_closing(code, reason)
            async with asyncio.timeout(_CLOSE_S):
                while self._protocol.close_expected() and await self._read():
                    pass

    async def _next_event(self) -> Event:
        if self._events:
            await asyncio.sleep(0)  # a client that sends ahead must not keep the worker to itself
        while not self._events:
            if self._protocol.close_expected() or not await self._read():
                if error := self._protocol.parser_exc:
                    raise OffhookError(f"a bad message: {str(error)[:100]}")
                raise ClosedError
            self._events.extend(self._protocol.events_received())
        return self._events.popleft()

    async def _read(self) -> bool:
        if self._reader_is_ahead:
            await asyncio.sleep(0)  # a full buffer is read without ever giving way
        data = await self._reader.read(_READ_BYTES)
        self._reader_is_ahead = len(data) == _READ_BYTES
        if data:
            self._protocol.receive_data(data)
            await self._flush()
        return bool(data)

    async def _flush(self) -> None:
        if self._write():
            await self._writer.drain()

    def _write(self) -> bool:
        pieces = self._protocol.data_to_send()
        if data := b"".join(pieces):
            self._writer.write(data)
        if pieces and not pieces[-1]:
            self._writer.write_eof()
        return bool(pieces)


def _is_own_address(origin: str, hosts: list[str]) -> bool:
    """Some libraries send the server's address. A name will not do: any site can point one here."""
    try:
        parts = urlsplit(origin)
        if parts.hostname != "localhost":
            ipaddress.ip_address(parts.hostname or "")
    except ValueError:
        return False
    return hosts == [parts.netloc]
