"""The server's two logs: calls' events on standard output, and its own news on standard error."""

import os
import sys
import time
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from typing import TextIO

from offhook_tools.errors import printable
from offhook_tools.serve.metrics import Metrics
from offhook_tools.serve.outlet import Outlet

MOST_WAITING_LINES = 1000
MOST_COMPLAINTS = 10  # of each kind, in a minute


class Journal:
    def __init__(self, metrics: Metrics) -> None:
        self._dropped = metrics.dropped_lines
        self._minute, self._complaints = 0, Counter[str]()
        self.output = Outlet(partial(_write, sys.stdout), MOST_WAITING_LINES, self._lose_event)
        self.errors = Outlet(
            partial(_write, sys.stderr), MOST_WAITING_LINES, lambda _: self._dropped.inc()
        )

    def announce(self, news: str) -> None:
        self.errors.put(f"offhook: {printable(news)}\n".encode())

    def say(self, news: str) -> None:
        self.announce(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {news}")

    def complain(self, kind: str, problem: str) -> None:
        """What a client can provoke is rationed, so that none can fill the log."""
        if (minute := int(time.monotonic() / 60)) != self._minute:
            self._minute, self._complaints = minute, Counter()
        self._complaints[kind] += 1
        if self._complaints[kind] <= MOST_COMPLAINTS:
            self.say(problem)

    def close(self) -> None:
        self.output.close()
        self.errors.close()

    def _lose_event(self, cause: str) -> None:
        self._dropped.inc()
        self.complain("output", f"dropped a line of standard output: {cause}")


def _write(stream: TextIO | None, line: bytes) -> None:
    """Not through the stream's buffer, whose lock a stalled write would hold at exit."""
    while stream and line:
        line = line[os.write(stream.fileno(), line) :]
