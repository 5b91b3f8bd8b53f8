"""`GET /health` and `GET /metrics`, on a port of their own."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

PATIENCE_S = 5


async def serve_status(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    registry: CollectorRegistry,
    trouble: Callable[[], str],
) -> None:
    """`trouble` says why a call could not be taken now, or nothing."""
    with closing(writer), suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
        async with asyncio.timeout(PATIENCE_S):
            method, target, *_ = (await reader.readuntil(b"\r\n\r\n")).split()
            match target.partition(b"?")[0].rstrip(b"/"):
                case b"/metrics":
                    status, body = HTTPStatus.OK, generate_latest(registry)
                case b"/health" if cause := trouble():
                    status, body = HTTPStatus.SERVICE_UNAVAILABLE, f"{cause}\n".encode()
                case b"/health":
                    status, body = HTTPStatus.OK, b"ready\n"
                case _:
                    status, body = HTTPStatus.NOT_FOUND, b"There are /health and /metrics.\n"
            writer.write(http_head(status, len(body)) + (b"" if method == b"HEAD" else body))
            await writer.drain()


def http_head(status: HTTPStatus, length: int = 0) -> bytes:
    return (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n"
        f"Content-Type: {CONTENT_TYPE_PLAIN_0_0_4}\r\nContent-Length: {length}\r\n\r\n"
    ).encode()
