"""FastAGI: tells a dialplan where the call with a given UUID is to go."""

import asyncio
from contextlib import closing, suppress
from uuid import UUID

from offhook_tools.serve.handover import Handover, Handovers

PATIENCE_S = 5
MOST_LINES = 200  # Asterisk sends about 20, and one for each of up to 127 arguments
# Asterisk reads a command into 2,048 bytes, and would take what is left over as another.
MOST_VALUE_CHARACTERS = 400


async def serve_agi(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, handovers: Handovers
) -> str:
    """Give what is wrong with the dialplan's request, if anything."""
    problem = ""
    # A health check sends nothing, and ValueError is too many lines.
    with closing(writer), suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
        async with asyncio.timeout(PATIENCE_S):
            if not (call := await _read_call(reader)):
                problem = "a FastAGI request lacks its call's UUID: use AGI(agi://HOST:PORT,UUID)"
            handover = handovers.take(call) if call else Handover()
            # The number is last: a dialplan that has it has the rest.
            for name, value in (("TEXT", handover.text), ("NUMBER", handover.number)):
                writer.write(f"SET VARIABLE OFFHOOK_{name} {quoted(value)}\n".encode())
                if not await _is_accepted(reader):
                    break
    return problem


def quoted(text: str) -> str:
    """One argument of a command, whatever the text holds."""
    printable = "".join(one if one.isprintable() else " " for one in text[:MOST_VALUE_CHARACTERS])
    return '"' + printable.replace("\\", "\\\\").replace('"', '\\"') + '"'


async def _read_call(reader: asyncio.StreamReader) -> UUID | None:
    """The first argument, if it is a UUID."""
    call = None
    for _ in range(MOST_LINES):
        line = (await reader.readuntil()).strip()
        if not line:
            return call
        name, _, value = line.partition(b": ")
        if name == b"agi_arg_1":
            with suppress(ValueError):
                call = UUID(value.decode())
    raise ValueError("too many lines")


async def _is_accepted(reader: asyncio.StreamReader) -> bool:
    """An error, or the HANGUP that may come unasked, leaves nothing more to do."""
    return (await reader.readline()).startswith(b"200 ")
