"""The first process: listens, limits the calls, hands each to a worker, and drains on a signal."""

import asyncio
import resource
import signal
import socket
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http import HTTPStatus

from offhook_tools.errors import OffhookError
from offhook_tools.serve.agi import serve_agi
from offhook_tools.serve.books import Books
from offhook_tools.serve.catalogue import Recipe
from offhook_tools.serve.channel import SWITCH_S, Protocol
from offhook_tools.serve.pool import Pool
from offhook_tools.serve.reloading import Reloader, describe_sizes
from offhook_tools.serve.status import http_head, serve_status

_CALLS = (Protocol.VOSK, Protocol.AUDIOSOCKET)
_REQUEST_BYTES = 8192
_PAUSE_S = 1
_AGI_GRACE_S = 2  # a dialplan asks for its result just after the call's audio ends
_MOST_ENQUIRIES = 256  # to FastAGI beyond its calls, and to the metrics
_ACCEPTS_A_TURN = 32
_SPARE_FILES = 1024


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    may_move: bool = False  # to a free port, if another program has this one


@dataclass(frozen=True)
class Limits:
    workers: int
    calls: int
    drain_s: float


def serve(
    recipe: Recipe, addresses: Mapping[Protocol, Address], limits: Limits, books: Books
) -> None:
    """Return once SIGTERM or SIGINT has drained the server."""
    _allow_open_files(2 * limits.calls + 4 * limits.workers + _SPARE_FILES)
    sys.setswitchinterval(SWITCH_S)
    with closing(books), ExitStack() as stack:
        reloader = Reloader(recipe, books.journal, books.metrics)
        listeners = {
            protocol: stack.enter_context(_listen(address))
            for protocol, address in addresses.items()
        }
        try:
            asyncio.run(Supervisor(listeners, reloader, limits, books).run())
        except* OffhookError as errors:
            raise errors.exceptions[0] from None


class Supervisor:
    def __init__(
        self,
        listeners: Mapping[Protocol, socket.socket],
        reloader: Reloader,
        limits: Limits,
        books: Books,
    ) -> None:
        self._listeners, self._reloader, self._limits = listeners, reloader, limits
        self._books, self._journal = books, books.journal
        self._pool = Pool(reloader.catalogue, books)
        self._open = Counter[Protocol]()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping, self._one_ended = asyncio.Event(), asyncio.Event()
        books.metrics.open_calls.set_function(self._calls)
        books.metrics.workers.set_function(lambda: self._pool.ready_workers)

    async def run(self) -> None:
        pool, workers = self._pool, self._limits.workers
        _on_stop_signal(self._stopping.set)
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._reloader.force)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(pool.keep_a_worker()) for _ in range(workers)]
            tasks.append(group.create_task(self._reloader.watch(pool.publish)))
            await pool.wait_until(lambda: pool.ready_workers == workers)
            for protocol, listener in self._listeners.items():
                self._start_accepting(protocol)
                address = "{}:{}".format(*listener.getsockname())
                self._journal.announce(f"{protocol.name.lower()} on {address}")
            sizes = describe_sizes(self._reloader.catalogue.sizes, {})
            self._journal.announce(
                f"ready: workers {workers}, most calls {self._limits.calls}; {sizes}"
            )

            await self._stopping.wait()
            for protocol in self._listeners.keys() & _CALLS:
                self._stop_accepting(protocol)
            self._journal.say(f"draining: calls {self._calls()}; signal again to stop at once")
            draining = group.create_task(self._drain())
            _on_stop_signal(draining.cancel)
            await asyncio.wait([draining], timeout=self._limits.drain_s)
            for task in (*tasks, draining):
                task.cancel()

    def _calls(self) -> int:
        return sum(self._open[protocol] for protocol in _CALLS)

    def _trouble(self) -> str:
        if self._stopping.is_set():
            return "draining"
        if not self._pool.ready_workers:
            return "no worker is ready"
        return "full" if self._calls() >= self._limits.calls else ""

    async def _drain(self) -> None:
        await self._wait_for_none(*_CALLS)
        if Protocol.AGI in self._listeners:
            await asyncio.sleep(_AGI_GRACE_S)
            await self._wait_for_none(Protocol.AGI)

    async def _wait_for_none(self, *protocols: Protocol) -> None:
        while any(self._open[protocol] for protocol in protocols):
            self._one_ended.clear()
            await self._one_ended.wait()

    def _start_accepting(self, protocol: Protocol) -> None:
        if (listener := self._listeners[protocol]).fileno() >= 0:
            asyncio.get_running_loop().add_reader(listener, self._accept, protocol, _ACCEPTS_A_TURN)

    def _stop_accepting(self, protocol: Protocol) -> None:
        self._accept(protocol, socket.SOMAXCONN)  # closing would reset those that are queued
        asyncio.get_running_loop().remove_reader(self._listeners[protocol])
        self._listeners[protocol].close()

    def _accept(self, protocol: Protocol, most: int) -> None:
        loop, listener = asyncio.get_running_loop(), self._listeners[protocol]
        for _ in range(most):
            try:
                connection, _ = listener.accept()
            except BlockingIOError, ConnectionAbortedError:
                return
            except OSError as error:
                self._journal.complain("accept", f"cannot accept a connection: {error.strerror}")
                loop.remove_reader(listener)
                loop.call_later(_PAUSE_S, self._start_accepting, protocol)
                return
            with suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._has_room(protocol):
                self._open[protocol] += 1
                task = loop.create_task(self._serve(protocol, connection))
            else:
                task = loop.create_task(self._refuse(protocol, connection, "the server is full"))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def _has_room(self, protocol: Protocol) -> bool:
        """A full server must still hand over the results of its calls, and say that it is full."""
        if protocol in _CALLS:
            return self._calls() < self._limits.calls
        calls = self._limits.calls if protocol is Protocol.AGI else 0
        return self._open[protocol] < calls + _MOST_ENQUIRIES

    async def _serve(self, protocol: Protocol, connection: socket.socket) -> None:
        try:
            if protocol not in _CALLS:
                await self._answer(protocol, *await asyncio.open_connection(sock=connection))
            elif not await self._pool.serve(protocol, connection):
                await self._refuse(protocol, connection, "no worker is ready")
        finally:
            self._open[protocol] -= 1
            self._one_ended.set()

    async def _answer(
        self, protocol: Protocol, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if protocol is Protocol.METRICS:
            await serve_status(reader, writer, self._books.metrics.registry, self._trouble)
        elif problem := await serve_agi(reader, writer, self._books.handovers):
            self._journal.complain("agi", problem)

    async def _refuse(self, protocol: Protocol, connection: socket.socket, cause: str) -> None:
        self._books.metrics.refused.inc(protocol in _CALLS)
        self._journal.complain("full", f"refusing connections: {cause}, with {self._calls()} calls")
        with connection, suppress(OSError):
            if protocol is Protocol.VOSK:
                connection.setblocking(False)
                request = asyncio.get_running_loop().sock_recv(connection, _REQUEST_BYTES)
                await asyncio.wait_for(request, _PAUSE_S)  # left unread, it would reset the answer
                connection.send(http_head(HTTPStatus.SERVICE_UNAVAILABLE))


def _on_stop_signal(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, action)


def _listen(address: Address) -> socket.socket:
    host, port = address.host, address.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        if address.may_move:
            return _listen(Address(host, 0))
        raise OffhookError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    listener.setblocking(False)
    return listener


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard)
        )
