"""The server as a whole: its processes, limits, reloading and draining."""

import os
import signal
import socket
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from datetime import datetime

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from offhook_tools import Recognizer
from offhook_tools.serve.audiosocket import Kind, message
from tests.support.demo_clips import NAMES, clip, json_lines, offhook, quiet
from tests.support.server_process import PATIENCE_S, Server, exchange, say

WORD = np.concatenate([clip("henderson"), quiet(1.5)])
HALF = 4000


def heard(server, name):
    with server.connect() as client:
        return say(client, clip(name))[0]["text"]


def connect_once_there_is_room(server):
    for _ in range(600):
        with suppress(InvalidStatus):
            return server.connect()
        time.sleep(0.1)
    raise AssertionError("the server stayed full")


def test_calls_are_limited_shared_out_and_outlive_another_workers_death():
    with Server("--list", NAMES, "--vosk", 0, "--workers", 2, "--max-calls", 4) as server:
        assert "vosk on 127.0.0.1:" in server.log[0]
        with ExitStack() as stack:
            clients = [stack.enter_context(server.connect()) for _ in range(4)]
            with pytest.raises(InvalidStatus, match="503"):
                server.connect()
            assert server.get("/health") == (503, "full\n")
            for client in clients:
                exchange(client, WORD[:HALF].tobytes())
            os.kill(server.worker_ids()[0], signal.SIGKILL)
            assert "with 2 connections" in server.wait_for("a worker died")
            texts = []
            for client in clients:
                with suppress(ConnectionClosed):
                    texts.append(say(client, WORD[HALF:])[0]["text"])
        assert texts == ["Henderson"] * 2
        for _ in range(6):  # more than the limit, so each place has been given back
            with connect_once_there_is_room(server) as client:
                assert say(client, clip("reception"))[0]["text"] == "Reception"
        assert len(server.worker_ids()) == 2
        counts = server.metrics()
        assert (counts["calls_total vosk"], counts["lost_calls_total"]) == (10, 2)
        assert counts["answers_total sure"] + counts["answers_total unsure"] == 8
        assert counts["answer_delay_seconds_count"] == 8 and counts["refused_calls_total"] >= 1


def test_bad_clients_do_not_disturb_a_good_one(tmp_path):
    def flood(client):
        with suppress(ConnectionClosed, OSError):
            for _ in range(2000):
                client.send(b"\0\0")  # and read no reply

    with (
        (tmp_path / "out").open("w") as out,
        Server("--list", NAMES, "--vosk", 0, "--workers", 1, stdout=out) as server,
        server.connect() as good,
        server.connect(close_timeout=0.1) as deaf,
        server.open("vosk") as babbler,
        server.open("vosk") as stalled,
    ):
        exchange(good, WORD[:HALF].tobytes())
        flooder = threading.Thread(target=flood, args=[deaf])
        flooder.start()
        babbler.sendall(bytes(range(256)) * 20)
        stalled.sendall(b"GET / HT")
        assert say(good, WORD[HALF:])[0]["text"] == "Henderson"
        flooder.join()
    assert server.process.returncode == 0 and "Traceback" not in "".join(server.log)
    assert "does not speak websocket" in "".join(server.log)
    assert (tmp_path / "out").read_text() == ""  # answers are logged only when asked for


def test_a_changed_list_is_taken_up_and_a_bad_one_is_not(tmp_path, model):
    path = tmp_path / "names"
    path.write_text("Henderson\nSales\n")
    with Server("--list", path, "--vosk", 0, "--workers", 1) as server, server.connect() as old:
        exchange(old, WORD[:HALF].tobytes())
        path.write_text("Reception\nSales\n")
        server.wait_for("reloaded")
        assert (heard(server, "reception"), heard(server, "henderson")) == ("Reception", "[unk]")
        assert say(old, WORD[HALF:])[0]["text"] == "Henderson"

        packed = bytes(Recognizer(["Patterson", "Sales"], model=model).vocabulary.blob.data)
        path.write_bytes(packed[:-100])
        assert f"{path}: damaged" in server.wait_for("the old one stays")
        assert heard(server, "reception") == "Reception"
        path.write_bytes(packed)
        server.wait_for("reloaded")
        assert heard(server, "patterson") == "Patterson"
        server.process.send_signal(signal.SIGHUP)
        assert server.wait_for("reloaded").endswith("Z reloaded: 2 entries, was 2\n")


def test_sigterm_lets_calls_finish_and_takes_no_more(tmp_path):
    arguments = ("--list", NAMES, "--vosk", 0, "--workers", 1, "--log-calls")
    with (tmp_path / "out").open("w") as out, Server(*arguments, stdout=out) as server:
        (worker,) = server.worker_ids()
        with server.connect() as client:
            exchange(client, WORD[:HALF].tobytes())
            for process in (server.process.pid, worker):  # as a service manager does
                os.kill(process, signal.SIGTERM)
            server.wait_for("draining: calls 1")
            with pytest.raises(ConnectionRefusedError):
                server.connect()
            assert say(client, WORD[HALF:])[0]["text"] == "Henderson"
        assert server.process.wait(PATIENCE_S) == 0
    assert not os.path.exists(f"/proc/{worker}")
    event = json_lines((tmp_path / "out").read_text())[0]
    assert event["text"] == event["nearest"] == "Henderson" and uuid.UUID(event["call"])
    assert abs(datetime.fromisoformat(event["time"]).timestamp() - time.time()) < 600


def test_a_kiosks_result_is_handed_over_even_while_draining(tmp_path):
    application, kiosk, call = tmp_path / "app.py", tmp_path / "kiosk.toml", uuid.uuid4()
    asks = "async def run(call):\n    await call.ask((), 'yesno', {'no_input_ms': 0}, keys=1)\n"
    application.write_text(asks + "    await call.dial('100', 'Old')\n")
    kiosk.write_text("application = 'app.py'\ngrammars.yesno.grammar = 'yesno'")
    with Server("--kiosk", kiosk, "--audiosocket", 0, "--agi", 0, "--workers", 2) as server:
        application.write_text("import no_such_module\n" + asks)
        assert "no_such_module" in server.wait_for("the old one stays")
        application.write_text(asks + "    await call.dial('417', 'New')\n")
        server.wait_for("reloaded")
        with server.open("audiosocket") as line, line.makefile("rb") as played:
            line.sendall(message(Kind.UUID, call.bytes) + message(Kind.AUDIO, bytes(320)))
            played.read(10 * (3 + 320))
            server.process.terminate()
            server.wait_for("draining: calls 1")
            assert server.get("/health") == (503, "draining\n")
            line.sendall(message(Kind.KEY, b"1"))
            while played.read(3) != message(Kind.LEAVE):
                assert played.read(320)
            with server.open("agi") as agi:
                agi.sendall(f"agi_arg_1: {call}\n\n".encode() + b"200 result=1\n" * 2)
                assert b'OFFHOOK_NUMBER "417"' in agi.makefile("rb").read()
        assert server.process.wait(PATIENCE_S) == 0


def test_a_drain_has_an_end():
    with Server("--list", NAMES, "--vosk", 0, "--workers", 1, "--drain-s", 0.2) as server:
        with server.connect() as client, pytest.raises(ConnectionClosed, match="1001"):
            server.process.terminate()
            client.recv(PATIENCE_S)
        assert server.process.wait(PATIENCE_S) == 0


def test_mistakes_are_refused_before_serving():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (("--list", NAMES, "--vosk", taken.getsockname()[1]), "cannot listen on 127.0.0.1"),
            (("--vosk", 0), "give one of"),
            (("--list", NAMES, "--vosk", 0, "--threshold", 2), "threshold"),
            (("--kiosk", "k.toml", "--vosk", 0, "--threshold", 0), "does not go with --kiosk"),
        ]:
            done = offhook("serve", *arguments)
            assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1
