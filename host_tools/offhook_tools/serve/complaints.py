"""Complaints that a client can provoke are rationed, so that none can fill the log."""

import time

from offhook_tools.errors import complain

MOST_A_MINUTE = 10


class Complaints:
    def __init__(self) -> None:
        self._minute = self._count = 0

    def add(self, problem: str) -> None:
        if (minute := int(time.monotonic() / 60)) != self._minute:
            self._minute, self._count = minute, 0
        self._count += 1
        if self._count <= MOST_A_MINUTE:
            for line in problem.splitlines():
                complain(line)
