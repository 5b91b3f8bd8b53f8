"""Calls as Asterisk makes them, many at once, and HAProxy in front of two servers."""

import asyncio
import json
import re
import socket
import struct
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from uuid import uuid4

from websockets.asyncio.client import connect

from offhook_tools.resources import EXAMPLES
from offhook_tools.serve.audiosocket import Kind, message

PORTS = {"vosk": 2700, "audiosocket": 9092, "agi": 4573, "metrics": 9793}
HOSTS = {"one": "127.0.0.11", "two": "127.0.0.12"}


async def vosk_call(port, samples, on_open=lambda port: None):
    """Speak in real time, and give the reply. `on_open` is told this end's port."""
    url, audio = f"ws://127.0.0.1:{port}", samples.tobytes()
    line = socket.create_connection(("127.0.0.1", port))
    on_open(line.getsockname()[1])
    async with connect(url, sock=line, proxy=None, compression=None, open_timeout=60) as client:
        async for block in _paced(audio, 3200):
            await client.send(block)
            if "text" in (reply := json.loads(await client.recv())):
                return reply
        await client.send('{"eof" : 1}')
        return json.loads(await client.recv())


async def kiosk_call(ports, samples, on_open=lambda port: None):
    """Speak in real time until the server leaves, then give the number that FastAGI hands over."""
    call = uuid4()
    reader, writer = await asyncio.open_connection("127.0.0.1", ports["audiosocket"])

    async def speak():
        async for block in _paced(samples.tobytes(), 320):
            writer.write(message(Kind.AUDIO, block))

    with closing(writer):
        on_open(writer.get_extra_info("sockname")[1])
        writer.write(message(Kind.UUID, call.bytes))
        speaking = asyncio.create_task(speak())
        try:
            while length := struct.unpack(">xH", await reader.readexactly(3))[0]:
                await reader.readexactly(length)
        finally:
            speaking.cancel()
    reader, writer = await asyncio.open_connection("127.0.0.1", ports["agi"])
    with closing(writer):
        writer.write(f"agi_network: yes\nagi_arg_1: {call}\n\n".encode())
        for _ in range(2):
            command = await reader.readline()
            writer.write(b"200 result=1\n")
    return command.decode().partition('"')[2].rstrip('"\n')


async def _paced(audio, block_bytes):
    clock = asyncio.get_running_loop().time
    began = clock()
    for at in range(0, len(audio), block_bytes):
        await asyncio.sleep(began + at / 16_000 - clock())
        yield audio[at : at + block_bytes]


def free_ports():
    """One for each service."""
    with ExitStack() as stack:
        held = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in PORTS}
        return {name: listener.getsockname()[1] for name, listener in held.items()}


@contextmanager
def haproxy(folder, ports):
    """The example's configuration, with only its addresses and ports changed."""
    text = (EXAMPLES / "deployment" / "haproxy.cfg").read_text()
    moved = {str(usual): str(ports[name]) for name, usual in PORTS.items()}
    text = re.sub(rf"\b({'|'.join(moved)})\b", lambda port: moved[port[0]], text)
    (folder / "haproxy.cfg").write_text(text.replace("10.0.0.", "127.0.0."))
    command = ["haproxy", "-db", "-n", "1000", "-f", folder / "haproxy.cfg"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with (
                    suppress(ConnectionError),
                    socket.create_connection(("127.0.0.1", ports["vosk"])),
                ):
                    break
                time.sleep(0.05)
            assert process.poll() is None, "HAProxy refused its configuration"
            yield
        finally:
            process.terminate()
