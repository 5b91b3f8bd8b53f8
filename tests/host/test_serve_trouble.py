"""The server while things go wrong around it, and what it watches and records."""

import json
import os
import shutil
import signal
import stat
import time
from collections import deque
from contextlib import suppress
from itertools import batched
from uuid import uuid4

import numpy as np
import pytest
import soundfile

from offhook_tools import Recognizer
from offhook_tools.manifest import read_manifest
from offhook_tools.serve.audiosocket import Kind, message
from offhook_tools.serve.catalogue import Recipe
from offhook_tools.serve.channel import Recording
from offhook_tools.serve.journal import MOST_WAITING_LINES
from offhook_tools.serve.recorder import Recorder
from offhook_tools.serve.tape import Tape
from offhook_tools.serve.watching import noting_reads, stamps_of
from tests.support.demo_clips import NAMES, clip, quiet
from tests.support.server_process import PATIENCE_S, Server, exchange, say


def heard(server, name):
    with server.connect() as client:
        return say(client, clip(name))[0]["text"]


def wait_until(is_met):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := is_met()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_worker_and_its_replacement_die_and_the_server_carries_on():
    with Server("--list", NAMES, "--vosk", 0, "--workers", 2) as server, server.connect() as client:
        exchange(client, clip("henderson")[:4000].tobytes())
        known = server.worker_ids()
        idle = min(known, key=lambda worker: len(os.listdir(f"/proc/{worker}/fd")))
        os.kill(idle, signal.SIGKILL)
        (replacement,) = wait_until(lambda: set(server.worker_ids()) - set(known))
        os.kill(replacement, signal.SIGKILL)
        server.wait_for("could not start")
        assert say(client, clip("henderson")[4000:])[0]["text"] == "Henderson"
        wait_until(lambda: server.metrics()["workers"] == 2)
        assert server.metrics()["worker_deaths_total"] == 2


def test_a_transfer_needs_no_folder_and_no_worker_and_a_call_waits_for_one(tmp_path):
    (tmp_path / "app.py").write_text("async def run(call):\n    await call.dial('417', 'Ann')\n")
    (kiosk := tmp_path / "kiosk.toml").write_text("application = 'app.py'")
    (temporary := tmp_path / "tmp").mkdir()
    arguments = ("--kiosk", kiosk, "--audiosocket", 0, "--agi", 0, "--workers", 1)
    with Server(*arguments, env={**os.environ, "TMPDIR": str(temporary)}) as server:
        assert server.get("/health") == (200, "ready\n") and not any(temporary.iterdir())
        shutil.rmtree(temporary)
        for call in (uuid4(), uuid4()):  # the second comes while there is no worker
            with server.open("audiosocket") as line, line.makefile("rb") as played:
                line.sendall(message(Kind.UUID, call.bytes) + message(Kind.AUDIO, bytes(320)))
                while played.read(3) != message(Kind.LEAVE):
                    assert played.read(320)
            os.kill(server.worker_ids()[0], signal.SIGKILL)
            server.wait_for("a worker died")
            assert server.get("/health") == (503, "no worker is ready\n")
            with server.open("agi") as agi:
                agi.sendall(f"agi_arg_1: {call}\n\n".encode() + b"200 result=1\n" * 2)
                assert b'OFFHOOK_NUMBER "417"' in agi.makefile("rb").read()
        assert server.metrics()["transfers_total"] == 2


def test_a_log_that_nobody_reads_loses_lines_and_no_calls():
    unread, output = os.pipe()
    arguments = ("--list", NAMES, "--vosk", 0, "--workers", 1, "--log-calls")
    with Server(*arguments, stdout=output) as server:
        with server.connect() as client:
            for _ in range(MOST_WAITING_LINES + 500):
                exchange(client, '{"reset": 1}')
        server.wait_for("dropped a line of standard output")
        assert heard(server, "henderson") == "Henderson"
        assert server.metrics()["dropped_log_lines_total"] > 0
    assert server.process.returncode == 0
    os.close(unread), os.close(output)


def test_a_collapse_of_an_included_list_is_held_back_until_sighup(tmp_path):
    names, grammar = tmp_path / "names.txt", tmp_path / "menu.jsgf"
    shutil.copy(NAMES, names)
    grammar.write_text("#JSGF V1.0;\ngrammar menu;\npublic <menu> = <names.txt>;\n")
    with Server("--grammar", grammar, "--vosk", 0, "--workers", 1) as server:
        size = server.metrics()["vocabulary_entries default"]
        names.write_text("Reception\nSales\n")
        assert f"until SIGHUP: 2 entries, was {size:.0f}" in server.wait_for("held back")
        assert heard(server, "henderson") == "Henderson"
        assert server.metrics()["vocabulary_stale"] == 1
        server.process.send_signal(signal.SIGHUP)
        server.wait_for("reloaded: 2 entries")
        assert heard(server, "henderson") == "[unk]"
        counts = server.metrics()
        assert (counts["vocabulary_stale"], counts["reloads_total held"]) == (0, 1)


def test_whatever_a_kiosk_reads_is_watched(tmp_path, model):
    (names := tmp_path / "prompts" / "names").mkdir(parents=True)
    (tmp_path / "app.py").write_text("async def run(call):\n    pass\n")
    (kiosk := tmp_path / "kiosk.toml").write_text(
        "application = 'app.py'\nprompts = 'prompts'\nlists.staff.file = 'staff.txt'"
    )
    changes = [
        lambda: (tmp_path / "staff.txt").write_text("Ann\n"),  # which was missing
        lambda: soundfile.write(names / "ann.wav", quiet(1), 8000),
        lambda: soundfile.write(names / "ann.wav", quiet(2), 8000),
        lambda: (tmp_path / "app.py").write_text("async def run(call):\n    return\n"),
    ]
    for change in changes:
        with noting_reads(read := {}), suppress(Exception):
            Recipe(model, kiosk_file=kiosk).compile()
        (tmp_path / f"{uuid4()}.log").touch()
        assert stamps_of(read) == read
        change()
        assert stamps_of(read) != read


def test_recordings_are_private_manifests(tmp_path):
    folder = tmp_path / "calls"
    with Server("--list", NAMES, "--vosk", 0, "--workers", 1, "--record", folder) as server:
        assert heard(server, "henderson") == "Henderson"
    (kept,) = read_manifest(folder / "unlabelled.jsonl")
    assert not kept.text and soundfile.info(kept.audio_filepath).duration == kept.duration
    for path in (folder, *folder.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_what_a_caller_confirms_to_the_attendant_is_labelled(tmp_path):
    (names := tmp_path / "names.csv").write_text("Name,Ext\nHenderson,4417\nDavid Thompson,4426\n")
    arguments = ("--list", names, "--audiosocket", 0, "--workers", 1, "--record", tmp_path)
    with Server(*arguments, "--sure-threshold", 1) as server, server.open("audiosocket") as line:
        played, frames = line.makefile("rb"), deque()
        line.sendall(message(Kind.UUID, uuid4().bytes))
        answers, quiet_frames = deque([clip("henderson"), clip("yes")]), None
        while played.read(3) != message(Kind.LEAVE):
            if any(played.read(320)):
                quiet_frames = 0
            elif quiet_frames is not None and (quiet_frames := quiet_frames + 1) == 40 and answers:
                frames += batched(answers.popleft().tobytes(), 320, strict=False)
            line.sendall(message(Kind.AUDIO, bytes(frames.popleft() if frames else 320)))
        played.close()
    (labelled,) = read_manifest(tmp_path / "labelled.jsonl")
    assert (labelled.text, labelled.value) == ("Henderson", "4417")
    assert Recognizer(names).recognize(labelled.audio_filepath).text == "Henderson"


def test_only_a_confirmed_answer_is_labelled(tmp_path):
    tape = Tape("a call", Recorder(tmp_path, 10**6).write)
    for at, text in enumerate(["Ann", "no", "Anne", "yes"]):
        tape.hear(np.full(8000, at + 1, np.int16).data)
        answer = {"vocabulary": "v", "status": "speech", "text": text, "confidence": 0.5}
        tape.cut(answer, 0, tape.seconds)
    tape.label({"answer": 0, "text": "Ann", "value": "1", "confirmed": False})
    tape.label({"answer": 2, "text": "Anne Lee", "value": "2", "confirmed": True})
    tape.hand_in()
    (labelled,) = read_manifest(tmp_path / "labelled.jsonl")
    assert labelled.text == "Anne Lee"
    assert set(soundfile.read(labelled.audio_filepath, dtype="int16")[0]) == {3}
    others = list(map(json.loads, (tmp_path / "unlabelled.jsonl").read_text().splitlines()))
    assert [one.get("rejected") for one in others] == ["Ann", None, None]


def test_a_secret_is_in_no_clip_even_if_it_runs_into_the_next_answer():
    tape = Tape("a call", (kept := []).append)
    for level, is_secret in enumerate([True, False, False]):
        tape.hear(np.full(800, level, np.int16).data)
        answer = {"vocabulary": "v", "status": "speech", "text": "a", "confidence": 1}
        tape.cut(answer | {"secret": is_secret}, 0, tape.seconds)
    tape.hand_in()
    assert [one.audio for one in kept] == [np.full(800, 2, np.int16).tobytes()]


def test_recording_stops_at_its_limit_over_any_number_of_runs(tmp_path):
    for _ in range(2):
        recorder = Recorder(tmp_path, 50_000)
        with pytest.raises(OSError, match="reached its limit"):
            for _ in range(4):
                recorder.write(Recording(bytes(16_000), {}))
    assert len(read_manifest(tmp_path / "unlabelled.jsonl")) == 3
    assert len(list(tmp_path.glob("clips/*"))) == 3
