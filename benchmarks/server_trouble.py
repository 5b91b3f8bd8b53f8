"""Ten minutes of 100 calls at once, while workers are killed and files are changed."""

import asyncio
import os
import random
import shutil
import signal
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from websockets.exceptions import WebSocketException

from benchmarks import table
from tests.support.demo_clips import NAMES, clip, quiet
from tests.support.server_process import Server
from tests.support.switchboard import kiosk_call, vosk_call

APPLICATION = """
async def run(call):
    answer = await call.ask((), "names")
    await call.dial(answer.value or "0")
"""
KIOSK = "application = 'app.py'\nlists.names.file = 'names.txt'"
CALL = np.concatenate([quiet(1), clip("henderson"), quiet(3)]).astype(np.int16)
CALL_LIMIT_S = 60
OUTCOMES = RIGHT, NOT_HEARD, WRONG, KILLED, LOST = (
    "Given the right number",
    "Answered, but not understood",
    "Given a wrong or no number",
    "Lost with a killed worker",
    "Lost otherwise",
)


def measure(speech: Path, quick: bool) -> str:
    lines, seconds, between_s = (10, 40, 12) if quick else (100, 600, 60)
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tmp").mkdir()
        (folder / "app.py").write_text(APPLICATION)
        (folder / "kiosk.toml").write_text(KIOSK)
        _write_list(folder, 0)
        ports = ("--vosk", 0, "--audiosocket", 0, "--agi", 0)
        environment = {**os.environ, "TMPDIR": str(folder / "tmp")}
        with Server(
            "--kiosk", folder / "kiosk.toml", "--workers", 2, *ports, env=environment
        ) as server:
            run = _Run(server, folder)
            asyncio.run(run.go(lines, seconds, between_s))
            counted = server.metrics()
    rows = [
        *((outcome, f"{run.outcomes[outcome]:,}") for outcome in OUTCOMES),
        ("Workers killed", f"{counted['worker_deaths_total']:.0f}"),
        ("Lists taken up", f"{counted['reloads_total done']:.0f}"),
    ]
    return (
        f"## The server in trouble\n\n{lines} lines call for {seconds} s on loopback, half by "
        "Vosk's protocol and half by AudioSocket and FastAGI, each saying one **synthetic** name "
        "in real time. The server has two workers. Its temporary folder is deleted at the "
        f"start. Every {between_s} s its list is changed and a worker is killed, and every other "
        "time that worker's replacement is killed as it starts. A lost call counts as the killed "
        "worker's only if that process held its socket.\n\n" + table(("Calls", "Count"), rows)
    )


class _Run:
    def __init__(self, server: Server, folder: Path) -> None:
        self.outcomes = Counter[str]()
        self._server, self._folder = server, folder
        self._doomed: set[int] = set()  # callers' ports
        self._is_over = False

    async def go(self, lines: int, seconds: float, between_s: float) -> None:
        shutil.rmtree(self._folder / "tmp")
        async with asyncio.TaskGroup() as group:
            for at in range(lines):
                group.create_task(self._line(at))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._make_trouble(between_s), seconds)
            self._is_over = True

    async def _line(self, at: int) -> None:
        await asyncio.sleep(random.Random(at).uniform(0, 3))
        while not self._is_over:
            self.outcomes[await self._call(is_vosk=at % 2 == 0)] += 1

    async def _call(self, is_vosk: bool) -> str:
        ports, own = self._server.ports, []

        def on_open(port: int) -> None:
            own.append(port)

        try:
            async with asyncio.timeout(CALL_LIMIT_S):
                if is_vosk:
                    number = (await vosk_call(ports["vosk"], CALL, on_open)).get("value", "0")
                else:
                    number = await kiosk_call(ports, CALL, on_open)
        except OSError, EOFError, WebSocketException:
            return KILLED if self._doomed.intersection(own) else LOST
        return {"4417": RIGHT, "0": NOT_HEARD}.get(number, WRONG)

    async def _make_trouble(self, between_s: float) -> None:
        for turn in count(1):
            await asyncio.sleep(between_s / 2)
            _write_list(self._folder, turn)
            await asyncio.sleep(between_s / 2)
            workers = self._server.worker_ids()
            os.kill(workers[0], signal.SIGSTOP)  # so that its sockets stay as they are read
            self._doomed = _callers_of(workers[0])
            os.kill(workers[0], signal.SIGKILL)
            while turn % 2 and not (new := set(self._server.worker_ids()) - set(workers)):
                await asyncio.sleep(0.01)
            if turn % 2:
                os.kill(new.pop(), signal.SIGKILL)


def _write_list(folder: Path, turn: int) -> None:
    names = NAMES.read_text("utf-8").replace("Henderson", "Henderson | value=4417")
    (folder / "names.txt").write_text(f"{names}\nRoom {turn}\n", "utf-8")


def _callers_of(process: int) -> set[int]:
    """The far port of each TCP socket that a process holds."""
    held = {os.readlink(link) for link in Path(f"/proc/{process}/fd").iterdir()}
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {int(row[2].partition(":")[2], 16) for row in rows if f"socket:[{row[9]}]" in held}
