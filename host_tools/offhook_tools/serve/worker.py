"""A worker process: serves the connections that the supervisor hands it."""

import asyncio
import json
import os
import pickle
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from offhook_tools.model import ModelFolder
from offhook_tools.serve.agi import serve_agi
from offhook_tools.serve.audiosocket import serve_call
from offhook_tools.serve.catalogue import Catalogue, published_in
from offhook_tools.serve.channel import READY, SWITCH_S, Service
from offhook_tools.serve.complaints import Complaints
from offhook_tools.serve.handover import Handovers
from offhook_tools.serve.vosk import VoskService

_FLUSH_S = 2
_complaints = Complaints()


class Edition:
    """One catalogue, opened. A call keeps the edition it began with."""

    def __init__(self, catalogue: Catalogue) -> None:
        model = ModelFolder(catalogue.model_folder, catalogue.board_file)
        self._logs_calls = catalogue.logs_calls
        self.kiosk = catalogue.kiosk.open(model) if catalogue.kiosk else None
        self.vosk = VoskService(model, catalogue, self.log)

    def log(self, event: dict[str, Any]) -> None:
        if event["event"] == "error":
            _complaints.add(json.dumps(event))
        elif self._logs_calls:
            with suppress(OSError):  # a full disk or a closed pipe must not end the call
                os.write(1, json.dumps(event).encode() + b"\n")  # whole, as workers share it


class Worker:
    def __init__(self, channel: socket.socket, folder: Path) -> None:
        self._channel, self._folder = channel, folder
        self._calls: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._handovers = Handovers(folder)
        self._version = (0, 0)
        self._refresh()

    async def run(self) -> None:
        asyncio.get_running_loop().add_reader(self._channel, self._receive)
        self._channel.send(bytes([READY]))
        await self._stopping.wait()

    def _refresh(self) -> None:
        path = published_in(self._folder)
        with suppress(FileNotFoundError):  # swept from /tmp: the edition in hand is still good
            status = path.stat()
            if (version := (status.st_ino, status.st_mtime_ns)) != self._version:
                self._edition = Edition(pickle.loads(path.read_bytes()))
                self._version = version

    def _receive(self) -> None:
        try:
            message, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        except ConnectionError:
            message = b""
        if not message:
            asyncio.get_running_loop().remove_reader(self._channel)
            self._stopping.set()
            return
        call = asyncio.create_task(self._call(Service(message[0]), descriptors))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)

    async def _call(self, service: Service, descriptors: list[int]) -> None:
        try:
            for descriptor in descriptors:  # none, if this process has too many files open
                reader, writer = await asyncio.open_connection(
                    sock=socket.socket(fileno=descriptor)
                )
                try:
                    await self._serve(service, reader, writer)
                    writer.close()
                    await asyncio.wait_for(writer.wait_closed(), _FLUSH_S)
                finally:
                    writer.transport.abort()
        except ConnectionError, TimeoutError:
            pass
        except Exception:  # one call's fault must not end the others
            _complaints.add(traceback.format_exc())
        finally:
            with suppress(OSError):
                self._channel.send(bytes([service]))

    async def _serve(
        self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._refresh()
        edition = self._edition
        if service is Service.VOSK:
            await edition.vosk.serve(reader, writer)
        elif service is Service.AGI:
            await serve_agi(reader, writer, self._handovers)
        elif edition.kiosk:
            await serve_call(reader, writer, edition.kiosk, self._handovers, edition.log)


def main() -> None:
    # A terminal or a service manager signals every process, but the supervisor decides.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    sys.setswitchinterval(SWITCH_S)
    asyncio.run(Worker(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2])).run())


if __name__ == "__main__":
    main()
