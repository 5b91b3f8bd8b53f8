"""The example HAProxy configuration, for real, while a copy is replaced under load."""

import asyncio
from contextlib import ExitStack

import numpy as np

from offhook_tools.resources import EXAMPLES
from tests.support.demo_clips import clip, quiet
from tests.support.server_process import PATIENCE_S, Server
from tests.support.switchboard import HOSTS, free_ports, haproxy, kiosk_call, vosk_call

APPLICATION = """
async def run(call):
    await call.ask((), "names", {"no_input_ms": 400})
    await call.dial("4417")
"""
WORD = np.concatenate([clip("henderson"), quiet(1)])
LINES = 4  # of each protocol


def test_the_manual_shows_the_configuration_that_is_run():
    manual = (EXAMPLES.parent / "docs" / "servers.md").read_text("utf-8")
    assert (EXAMPLES / "deployment" / "haproxy.cfg").read_text() in manual


def test_a_copy_is_replaced_under_load_and_no_call_is_lost(tmp_path):
    (tmp_path / "app.py").write_text(APPLICATION)
    (tmp_path / "names.txt").write_text("Henderson | value=4417\nSales | value=1\n")
    (kiosk := tmp_path / "k.toml").write_text("application='app.py'\nlists.names.file='names.txt'")
    ports, numbers, is_over = free_ports(), [], asyncio.Event()

    def copy(name):
        addresses = ("--host", HOSTS[name], "--metrics-host", HOSTS[name])
        options = [word for service, port in ports.items() for word in (f"--{service}", port)]
        return Server("--kiosk", kiosk, "--workers", 1, *addresses, *options)

    async def line(at):
        await asyncio.sleep(at / 7)
        while not is_over.is_set():
            if at % 2:
                numbers.append((await vosk_call(ports["vosk"], WORD))["value"])
            else:
                numbers.append(await kiosk_call(ports, quiet(3)))

    async def until_it_has_calls(server):
        while not all(server.metrics()[f"calls_total {one}"] for one in ("vosk", "audiosocket")):
            await asyncio.sleep(0.1)

    async def update(old, stack):
        async with asyncio.timeout(PATIENCE_S), asyncio.TaskGroup() as group:
            for at in range(2 * LINES):
                group.create_task(line(at))
            await until_it_has_calls(old)
            old.process.terminate()
            assert await asyncio.to_thread(old.process.wait) == 0
            await until_it_has_calls(await asyncio.to_thread(stack.enter_context, copy("one")))
            is_over.set()

    with ExitStack() as stack:
        one, _ = map(stack.enter_context, [copy("one"), copy("two")])
        stack.enter_context(haproxy(tmp_path, ports))
        asyncio.run(update(one, stack))
    assert "draining: calls 0" not in "".join(one.log)
    assert len(numbers) > 2 * LINES and set(numbers) == {"4417"}
