"""Where each call is to go, from the end of its audio until the dialplan asks by its UUID.

The supervisor keeps them in memory, so a transfer needs no disk and outlives its worker.
"""

import time
from collections import OrderedDict
from typing import NamedTuple
from uuid import UUID

KEEP_S = 30  # a dialplan asks at once, unless its caller has hung up
MOST_HANDOVERS = 10_000


class Handover(NamedTuple):
    number: str = ""
    text: str = ""


class Handovers:
    def __init__(self) -> None:
        self._waiting: OrderedDict[UUID, tuple[float, Handover]] = OrderedDict()  # oldest first

    def put(self, call: UUID, handover: Handover) -> None:
        """An empty one only forgets what the call had."""
        self._waiting.pop(call, None)
        if handover.number:
            self._waiting[call] = time.monotonic() + KEEP_S, handover
        if len(self._waiting) > MOST_HANDOVERS:
            self._waiting.popitem(last=False)

    def take(self, call: UUID) -> Handover:
        """Each is given once. It is empty if the call was not put through, or is unknown."""
        expires, handover = self._waiting.pop(call, (0, Handover()))
        return handover if expires > time.monotonic() else Handover()
