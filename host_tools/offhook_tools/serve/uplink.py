"""How a call reports to the supervisor, which keeps the logs, metrics, transfers and recordings."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from offhook_tools.serve.channel import Event, Mark

_SETTLE_S = 5


class Uplink:
    def __init__(self, send: Callable[[object], None]) -> None:
        self.send = send
        self._marks: deque[asyncio.Event] = deque()

    def log(self, call: object, event: dict[str, Any], delay_s: float | None = None) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.send(Event(json.dumps({"time": now, "call": call, **event}, default=str), delay_s))

    def complain(self, call: object, problem: object) -> None:
        self.log(call, {"event": "error", "error": str(problem)})

    async def settle(self) -> None:
        """Wait until the supervisor has acted on all that was sent."""
        self._marks.append(returned := asyncio.Event())
        self.send(Mark())
        with suppress(TimeoutError):
            await asyncio.wait_for(returned.wait(), _SETTLE_S)

    def take_mark(self) -> None:
        self._marks.popleft().set()
