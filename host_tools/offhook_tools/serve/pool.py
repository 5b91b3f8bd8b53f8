"""The worker processes: each connection goes to the least busy, and one that dies is replaced."""

import asyncio
import os
import socket
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from offhook_tools.errors import OffhookError, complain
from offhook_tools.serve.channel import READY, Service

_EXIT_S = 5


class Pool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loads: dict[socket.socket, Counter[int]] = {}  # open connections, by ready worker
        self._changed = asyncio.Condition()

    @property
    def ready_workers(self) -> int:
        return len(self._loads)

    def count(self, *services: Service) -> int:
        return sum(load[service] for load in self._loads.values() for service in services)

    def hand_over(self, service: Service, connection: socket.socket) -> bool:
        """False if no worker can take it."""
        for channel in sorted(self._loads, key=lambda channel: self._loads[channel].total()):
            with suppress(OSError):
                socket.send_fds(channel, [bytes([service])], [connection.fileno()])
                self._loads[channel][service] += 1
                return True
        return False

    async def wait_until(self, is_met: Callable[[], bool]) -> None:
        async with self._changed:
            await self._changed.wait_for(is_met)

    async def keep_a_worker(self) -> None:
        """Run one worker after another, until cancelled."""
        while True:
            ours, theirs = socket.socketpair()
            with theirs:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "offhook_tools.serve.worker"),
                    *(str(theirs.fileno()), self._folder),
                    stdin=asyncio.subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                )
            try:
                await self._follow(ours)
            finally:
                load = self._loads.pop(ours, None)
                ours.close()
                try:
                    await asyncio.wait_for(process.wait(), _EXIT_S)
                except TimeoutError:
                    process.kill()
            if load is None:
                raise OffhookError(f"a worker could not start (exit status {process.returncode})")
            complain(f"a worker died with {load.total()} connections; starting another")
            await self._notify()

    async def _follow(self, channel: socket.socket) -> None:
        channel.setblocking(False)
        with suppress(ConnectionError):
            while news := await asyncio.get_running_loop().sock_recv(channel, 256):
                for byte in news:
                    if byte == READY:
                        self._loads[channel] = Counter()
                    else:
                        self._loads[channel][byte] -= 1
                await self._notify()

    async def _notify(self) -> None:
        async with self._changed:
            self._changed.notify_all()
