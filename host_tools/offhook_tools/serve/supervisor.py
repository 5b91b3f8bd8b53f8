"""The first process: listens, limits the calls, hands each to a worker, and drains on a signal."""

import asyncio
import resource
import signal
import socket
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from offhook_tools.errors import OffhookError, complain
from offhook_tools.serve.catalogue import Recipe
from offhook_tools.serve.channel import SWITCH_S, Service
from offhook_tools.serve.complaints import Complaints
from offhook_tools.serve.pool import Pool
from offhook_tools.serve.reloading import Reloader

_CALLS = (Service.VOSK, Service.AUDIOSOCKET)
_BUSY = b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
_REQUEST_BYTES = 8192
_PAUSE_S = 1
_AGI_GRACE_S = 2  # a dialplan asks for its result just after the call's audio ends
_SPARE_FILES = 1024


def serve(
    recipe: Recipe,
    host: str,
    ports: Mapping[Service, int],
    workers: int,
    max_calls: int,
    drain_s: float,
) -> None:
    """Return once SIGTERM or SIGINT has drained the server."""
    _allow_open_files(2 * max_calls + _SPARE_FILES)
    sys.setswitchinterval(SWITCH_S)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="offhook-")))
        reloader = Reloader(recipe, folder)
        listeners = {
            service: stack.enter_context(_listen(host, port)) for service, port in ports.items()
        }
        try:
            asyncio.run(
                Supervisor(Pool(folder), max_calls).run(listeners, reloader, workers, drain_s)
            )
        except* OffhookError as errors:
            raise errors.exceptions[0] from None


class Supervisor:
    def __init__(self, pool: Pool, max_calls: int) -> None:
        self._pool, self._max_calls = pool, max_calls
        self._complaints = Complaints()

    async def run(
        self,
        listeners: Mapping[Service, socket.socket],
        reloader: Reloader,
        workers: int,
        drain_s: float,
    ) -> None:
        loop, pool = asyncio.get_running_loop(), self._pool
        stop = asyncio.Event()
        _on_stop_signal(stop.set)
        loop.add_signal_handler(signal.SIGHUP, reloader.force)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(pool.keep_a_worker()) for _ in range(workers)]
            tasks.append(group.create_task(reloader.watch()))
            await pool.wait_until(lambda: pool.ready_workers == workers)
            accepting = {
                service: group.create_task(self._accept(service, listener, group))
                for service, listener in listeners.items()
            }
            for service, listener in listeners.items():
                complain("{} on {}:{}".format(service.name.lower(), *listener.getsockname()))
            complain(f"ready: workers {workers}, most calls {self._max_calls}")

            await stop.wait()
            for service in accepting.keys() & _CALLS:
                accepting[service].cancel()
                await asyncio.wait([accepting[service]])
            complain(f"draining: calls {pool.count(*_CALLS)}; signal again to stop at once")
            draining = group.create_task(self._drain(Service.AGI in listeners))
            _on_stop_signal(draining.cancel)
            await asyncio.wait([draining], timeout=drain_s)
            for task in (*tasks, *accepting.values(), draining):
                task.cancel()

    async def _drain(self, has_agi: bool) -> None:
        await self._pool.wait_until(lambda: not self._pool.count(*_CALLS))
        if has_agi:
            await asyncio.sleep(_AGI_GRACE_S)
            await self._pool.wait_until(lambda: not self._pool.count(Service.AGI))

    async def _accept(
        self, service: Service, listener: socket.socket, group: asyncio.TaskGroup
    ) -> None:
        loop = asyncio.get_running_loop()
        # A full server must still hand over the results of the calls that it has.
        counted = _CALLS if service in _CALLS else (service,)
        with listener:
            while True:
                await asyncio.sleep(0)  # under a flood, accepting would never give way
                try:
                    connection, _ = await loop.sock_accept(listener)
                except OSError as error:
                    self._complaints.add(f"cannot accept a connection: {error.strerror}")
                    await asyncio.sleep(_PAUSE_S)
                    continue
                with suppress(OSError):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                has_room = self._pool.count(*counted) < self._max_calls
                if has_room and self._pool.hand_over(service, connection):
                    connection.close()
                else:
                    self._complaints.add(
                        f"refusing connections: {self._pool.count(*_CALLS)} calls are open"
                    )
                    group.create_task(_refuse(service, connection))


async def _refuse(service: Service, connection: socket.socket) -> None:
    with connection, suppress(OSError):
        if service is Service.VOSK:
            request = asyncio.get_running_loop().sock_recv(connection, _REQUEST_BYTES)
            await asyncio.wait_for(request, _PAUSE_S)  # left unread, it would reset the answer away
            connection.send(_BUSY)


def _on_stop_signal(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, action)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        raise OffhookError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    listener.setblocking(False)
    return listener


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard)
        )
