"""What the supervisor and a worker say to each other. Nothing goes through a file.

One socket pair carries callers' sockets, each with a ticket. Another carries these messages.
When the supervisor closes them, the worker stops.
"""

import asyncio
import pickle
import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from uuid import UUID

from offhook_tools.serve.handover import Handover

SWITCH_S = 0.0002  # how long a thread that compiles may hold up either side's event loop
BEAT_S = 1.0
TICKET = struct.Struct("=BQ")  # the protocol, and the connection's number

_LENGTH = struct.Struct("=I")


class Protocol(IntEnum):
    VOSK = 1
    AUDIOSOCKET = 2
    AGI = 3
    METRICS = 4  # HTTP


# From a worker. It is sent catalogues, and its own `Mark`s back.


@dataclass(frozen=True)
class Opened:
    """It has dealt with one more catalogue. After the first, it is ready for calls."""


@dataclass(frozen=True)
class Beat:
    late_s: float


@dataclass(frozen=True)
class Taken:
    connection: int


@dataclass(frozen=True)
class Ended:
    connection: int


@dataclass(frozen=True)
class Mark:
    """Comes back once the supervisor has acted on all that was sent before it."""


@dataclass(frozen=True)
class Began:
    protocol: Protocol


@dataclass(frozen=True)
class Event:
    line: str  # a JSON object
    delay_s: float | None = None  # of an answer


@dataclass(frozen=True)
class Transfer:
    call: UUID
    handover: Handover  # an empty one cancels it


@dataclass(frozen=True)
class Recording:
    audio: bytes  # line samples
    fields: dict[str, Any]  # for its line in a manifest


def send(writer: asyncio.StreamWriter, message: object) -> None:
    if not writer.is_closing():
        data = pickle.dumps(message)
        writer.write(_LENGTH.pack(len(data)) + data)


async def receive(reader: asyncio.StreamReader) -> object:
    """None, once the other side has gone. Only the server's own processes hold these sockets."""
    try:
        (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
        return pickle.loads(await reader.readexactly(length))
    except asyncio.IncompleteReadError, ConnectionError:
        return None
