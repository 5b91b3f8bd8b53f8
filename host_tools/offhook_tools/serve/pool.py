"""The worker processes: each connection goes to the least busy, and one that dies is replaced."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from offhook_tools.errors import OffhookError
from offhook_tools.serve import channel
from offhook_tools.serve.books import Books
from offhook_tools.serve.catalogue import Catalogue
from offhook_tools.serve.channel import BEAT_S, TICKET, Ended, Mark, Opened, Protocol, Taken
from offhook_tools.serve.outlet import Outlet

WORKER_WAIT_S = 15  # a call waits this long for a worker, as while the only one is replaced
SLOW_BEATS = 4  # a worker that misses this many gets no more calls
HUNG_BEATS = 30  # and at this many it is killed

_EXIT_S = 5
_FIRST_TRIES = 3
_LONGEST_PAUSE_S = 10


@dataclass
class _Errand:
    connection: socket.socket
    is_taken: bool = False  # until then, another worker could still serve it
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(eq=False)
class _Worker:
    door: socket.socket
    writer: asyncio.StreamWriter
    errands: dict[int, _Errand] = field(default_factory=dict)
    has_started: bool = False
    unopened: int = 0  # catalogues
    missed_beats: int = 0

    @property
    def is_ready(self) -> bool:
        return self.has_started and self.missed_beats < SLOW_BEATS

    def give(self, catalogue: Catalogue) -> None:
        self.unopened += 1
        channel.send(self.writer, catalogue)


class Pool:
    def __init__(self, catalogue: Catalogue, books: Books) -> None:
        self._catalogue, self._books = catalogue, books
        self._workers: list[_Worker] = []
        self._numbers = count()
        self._changed = asyncio.Event()
        self._has_served = False

    @property
    def ready_workers(self) -> int:
        return sum(worker.is_ready for worker in self._workers)

    async def wait_until(self, is_met: Callable[[], object]) -> None:
        while not is_met():
            self._changed.clear()
            await self._changed.wait()

    async def publish(self, catalogue: Catalogue) -> None:
        """Return once every new call would get it."""
        self._catalogue = catalogue
        for worker in self._workers:
            worker.give(catalogue)
        await self.wait_until(
            lambda: not any(one.has_started and one.unopened for one in self._workers)
        )

    async def serve(self, protocol: Protocol, connection: socket.socket) -> bool:
        """Return when a worker is done with the connection, or False if none could take it."""
        errand = _Errand(connection)
        while not errand.is_taken:
            try:
                async with asyncio.timeout(WORKER_WAIT_S):
                    await self.wait_until(lambda: self.ready_workers)
            except TimeoutError:
                return False
            worker = min(self._workers, key=lambda one: (not one.is_ready, len(one.errands)))
            number = next(self._numbers)
            try:
                socket.send_fds(worker.door, [TICKET.pack(protocol, number)], [connection.fileno()])
            except OSError:
                worker.missed_beats = max(worker.missed_beats, SLOW_BEATS)
                continue
            worker.errands[number] = errand = _Errand(connection)
            await errand.is_over.wait()
        return True

    async def keep_a_worker(self) -> None:
        """Run one worker after another, until cancelled."""
        failures = 0
        while True:
            try:
                await self._run_worker()
                failures = 0
            except (OSError, OffhookError) as error:
                failures += 1
                if failures >= _FIRST_TRIES and not self._has_served:
                    raise OffhookError(f"a worker could not start: {error}") from error
                self._books.journal.say(f"a worker could not start: {error}; trying again")
            self._books.metrics.deaths.inc()
            await asyncio.sleep(min(failures**2 / 4, _LONGEST_PAUSE_S))

    async def _run_worker(self) -> None:
        (door, their_door), (line, their_line) = socket.socketpair(), socket.socketpair()
        with door, line, their_door, their_line:
            descriptors = their_door.fileno(), their_line.fileno()
            process = await asyncio.create_subprocess_exec(
                *(
                    sys.executable,
                    "-Pu",
                    "-m",
                    "offhook_tools.serve.worker",
                    *map(str, descriptors),
                ),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                pass_fds=descriptors,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            )
            their_door.close()
            their_line.close()
            door.setblocking(False)
            reader, writer = await asyncio.open_connection(sock=line)
            worker = _Worker(door, writer)
            await self._follow(worker, reader, process)
        if not worker.has_started:
            raise OffhookError(f"exit status {process.returncode}")

    async def _follow(
        self, worker: _Worker, reader: asyncio.StreamReader, process: asyncio.subprocess.Process
    ) -> None:
        journal = self._books.journal
        jobs = [
            asyncio.create_task(self._watch(worker, process)),
            asyncio.create_task(_forward(process.stdout, journal.output)),
            asyncio.create_task(_forward(process.stderr, journal.errors)),
        ]
        self._workers.append(worker)
        worker.give(self._catalogue)
        try:
            while message := await channel.receive(reader):
                self._take(worker, message)
            if worker.has_started:
                lost = sum(errand.is_taken for errand in worker.errands.values())
                self._books.metrics.lost.inc(lost)
                journal.say(f"a worker died with {lost} connections; starting another")
        finally:
            self._workers.remove(worker)
            for errand in worker.errands.values():
                errand.is_over.set()
            self._changed.set()
            worker.writer.transport.abort()
            try:
                await asyncio.wait_for(process.wait(), _EXIT_S)
            except TimeoutError:
                _kill(process)
            finally:
                for job in jobs:
                    job.cancel()

    def _take(self, worker: _Worker, message: object) -> None:
        if worker.missed_beats >= SLOW_BEATS:
            self._changed.set()
        worker.missed_beats = 0
        match message:
            case Opened():
                worker.unopened -= 1
                worker.has_started |= not worker.unopened
                self._has_served = True
                self._changed.set()
            case Taken(number):
                worker.errands[number].is_taken = True
                worker.errands[number].connection.close()
            case Ended(number):
                worker.errands.pop(number).is_over.set()
            case Mark():
                channel.send(worker.writer, message)
            case _:
                self._books.enter(message)

    async def _watch(self, worker: _Worker, process: asyncio.subprocess.Process) -> None:
        """Counts turns and not seconds, so that a pause of the whole machine kills nobody."""
        await self.wait_until(lambda: worker.has_started)
        while worker.missed_beats < HUNG_BEATS:
            await asyncio.sleep(BEAT_S)
            worker.missed_beats += 1
        self._books.journal.say("a worker has hung")
        _kill(process)


async def _forward(printed: asyncio.StreamReader | None, outlet: Outlet[bytes]) -> None:
    """What an application prints must not stall its worker either."""
    while printed and not printed.at_eof():
        with suppress(ValueError):  # a line past the reader's limit
            if line := await printed.readline():
                outlet.put(line)


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
