"""A worker process: serves the connections that the supervisor hands it."""

import asyncio
import signal
import socket
import sys
import traceback
from functools import partial

from offhook_tools.model import ModelFolder
from offhook_tools.serve import channel
from offhook_tools.serve.audiosocket import serve_call
from offhook_tools.serve.catalogue import Catalogue
from offhook_tools.serve.channel import (
    BEAT_S,
    SWITCH_S,
    TICKET,
    Beat,
    Ended,
    Opened,
    Protocol,
    Taken,
)
from offhook_tools.serve.uplink import Uplink
from offhook_tools.serve.vosk import VoskServer

_FLUSH_S = 2


class Edition:
    """One catalogue, opened. A call keeps the edition it began with."""

    def __init__(self, catalogue: Catalogue, uplink: Uplink) -> None:
        model = ModelFolder(catalogue.model_folder, catalogue.board_file, catalogue.lexicon)
        self._uplink, self._records = uplink, catalogue.records
        self._kiosk = catalogue.kiosk.open(model) if catalogue.kiosk else None
        self._vosk = VoskServer(model, catalogue, uplink)

    async def serve(
        self, protocol: Protocol, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if protocol is Protocol.VOSK:
            await self._vosk.serve(reader, writer)
        elif self._kiosk:
            await serve_call(reader, writer, self._kiosk, self._uplink, self._records)


class Worker:
    def __init__(self, door: socket.socket, uplink: Uplink, catalogue: Catalogue) -> None:
        self._door, self._uplink = door, uplink
        self._edition = Edition(catalogue, uplink)
        self._calls: set[asyncio.Task[None]] = set()

    async def run(self, supervisor: asyncio.StreamReader) -> None:
        asyncio.get_running_loop().add_reader(self._door, self._receive)
        beating = asyncio.create_task(self._beat())
        self._uplink.send(Opened())
        while message := await channel.receive(supervisor):
            if isinstance(message, Catalogue):
                self._open(message)
            else:
                self._uplink.take_mark()
        beating.cancel()

    def _open(self, catalogue: Catalogue) -> None:
        try:
            self._edition = Edition(catalogue, self._uplink)
        except Exception as error:  # an application may start once, and not again
            self._uplink.complain(None, f"a worker keeps the old vocabulary: {error}")
        self._uplink.send(Opened())

    async def _beat(self) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            due = clock() + BEAT_S
            await asyncio.sleep(BEAT_S)
            self._uplink.send(Beat(max(0, clock() - due)))

    def _receive(self) -> None:
        try:
            ticket, descriptors, _, _ = socket.recv_fds(self._door, TICKET.size, 1)
        except ConnectionError:
            ticket = b""
        if not ticket:
            asyncio.get_running_loop().remove_reader(self._door)
            return
        protocol, number = TICKET.unpack(ticket)
        self._uplink.send(Taken(number))
        call = asyncio.create_task(self._call(Protocol(protocol), number, descriptors))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)

    async def _call(self, protocol: Protocol, number: int, descriptors: list[int]) -> None:
        try:
            for descriptor in descriptors:  # none, if this process has too many files open
                reader, writer = await asyncio.open_connection(
                    sock=socket.socket(fileno=descriptor)
                )
                try:
                    await self._edition.serve(protocol, reader, writer)
                    writer.close()
                    await asyncio.wait_for(writer.wait_closed(), _FLUSH_S)
                finally:
                    writer.transport.abort()
        except ConnectionError, TimeoutError:
            pass
        except Exception:  # one call's fault must not end the others
            self._uplink.complain(None, traceback.format_exc())
        finally:
            self._uplink.send(Ended(number))


async def _work(door: socket.socket, line: socket.socket) -> None:
    reader, writer = await asyncio.open_connection(sock=line)
    if isinstance(catalogue := await channel.receive(reader), Catalogue):
        await Worker(door, Uplink(partial(channel.send, writer)), catalogue).run(reader)


def main() -> None:
    # A terminal or a service manager signals every process, but the supervisor decides.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    sys.setswitchinterval(SWITCH_S)
    asyncio.run(_work(*(socket.socket(fileno=int(number)) for number in sys.argv[1:])))


if __name__ == "__main__":
    main()
