"""The emulator itself, reading files in place on it, and `offhook emulate`."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile

from offhook.blob import LIST
from offhook_tools.emulator import build, make_flash, run_script, serial_board
from offhook_tools.emulator.recognition import busiest_second
from offhook_tools.emulator.runner import BoardError
from offhook_tools.errors import OffhookError
from offhook_tools.model.container import ContainerWriter
from tests.support.demo_clips import FOLDER, NAMES, json_lines, offhook

COUNT_A_LOOP = """
import micropython, time

@micropython.asm_thumb
def spin(r0):
    label(again)
    sub(r0, 1)
    bne(again)

def timed(turns):
    before = time.ticks_cpu()
    spin(turns)
    return time.ticks_diff(time.ticks_cpu(), before)

timed(1)
print(timed(1_000_001) - timed(1))
"""
OPEN = """
import gc, json, os
from offhook.blob import FormatError
from offhook.storage import open_blob

def report(path):
    gc.collect()
    before = gc.mem_alloc()
    try:
        blob = open_blob(path)
    except (FormatError, OSError) as error:
        print(json.dumps(type(error).__name__))
        return
    gc.collect()
    print(json.dumps([gc.mem_alloc() - before < 4000, blob.integers("last")[0], list(blob.pieces)]))
"""


def container(pieces, mark):
    writer = ContainerWriter(LIST)
    for _ in range(pieces - 1):
        writer.add(bytes(range(250)) * 16)
    writer.add_integers("last", [mark])
    return writer.finish()


def opened(script, files, exchange=b""):
    return json_lines(run_script(OPEN + script, make_flash(files), exchange).output)


def test_the_counter_counts_instructions():
    assert int(run_script(COUNT_A_LOOP, make_flash()).output) == pytest.approx(2_000_000, abs=2)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("print('first')\n1 // 0", "ZeroDivisionError"),
        ("@micropython.asm_thumb\ndef f():\n    data(2, 0xDE00)\nf()", "HardFault"),
        ("bytearray(500_000)", "MemoryError"),
    ],
)
def test_a_failure_is_named(script, cause):
    with pytest.raises(BoardError, match=cause):
        run_script(script, make_flash())


def test_a_script_that_never_ends_is_stopped():
    with pytest.raises(BoardError, match="no end after 0.5 s"):
        run_script("while True: pass", make_flash(), timeout_s=0.5)


def test_flash_and_exchange_come_back():
    script = """
import emulator
emulator.exchange()[1] = 66
with open("a", "w") as file:
    file.write("é" * 3000)
"""
    run = run_script(script, make_flash(), b"aaa")
    assert run.exchange == b"aBa"
    assert run_script("print(open('a').read())", run.flash).output == "é" * 3000 + "\n"


def test_mpremote_interrupts_main_and_copies_a_file(tmp_path):
    (tmp_path / "sent").write_bytes(content := np.random.default_rng(0).bytes(3000))
    with serial_board(make_flash({"main.py": b"input()"})) as board:
        mpremote = [sys.executable, "-m", "mpremote", "connect", board.port]
        subprocess.run([*mpremote, "cp", tmp_path / "sent", ":kept"], check=True, timeout=120)
        assert content in board.memory.flash()


def test_files_too_big_for_the_flash_are_refused():
    with pytest.raises(OffhookError, match="do not fit"):
        make_flash({"big": bytes(3 << 20)})


def test_the_busiest_second_spans_eight_blocks_and_a_third():
    assert busiest_second([0] * 9 + [300] + [900] * 8 + [0] * 9) == 7300
    assert busiest_second([5, 6]) == 11
    assert busiest_second([]) == 0


@pytest.fixture
def never_built(monkeypatch, tmp_path):
    monkeypatch.setattr(build, "CACHE", tmp_path)
    monkeypatch.delenv(build.SOURCE_VARIABLE, raising=False)
    return build.micropython_image.__wrapped__


def test_missing_tools_are_named(never_built, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OffhookError, match="qemu-system-arm make gcc-arm-none-eabi libnewlib"):
        never_built()


def test_missing_source_is_named(never_built, monkeypatch, tmp_path):
    monkeypatch.setattr(build, "DEBIAN_KEYS", tmp_path / "none")
    with pytest.raises(OffhookError, match="set OFFHOOK_MICROPYTHON"):
        never_built()
    monkeypatch.setenv(build.SOURCE_VARIABLE, str(tmp_path))
    with pytest.raises(OffhookError, match="not MicroPython's source"):
        never_built()


def test_a_scattered_file_is_read_in_place():
    files = {"one": container(1, 1), "deep/many": container(70, 2)}
    one, many, relative = opened(
        "report('/one'); report('deep/many'); os.chdir('deep'); report('many')", files
    )
    assert one[:2] == [True, 1]
    assert many[:2] == [True, 2]
    assert np.count_nonzero(np.diff(np.array(many[2]) // 4096) != 1) >= 10
    assert relative == many


def test_a_file_that_the_board_wrote_is_read_in_place():
    script = (
        "import emulator\nwith open('new', 'wb') as f: f.write(emulator.exchange())\nreport('new')"
    )
    assert opened(script, {}, container(9, 3))[0][:2] == [True, 3]


def test_damaged_files_are_refused():
    good = container(5, 0)
    files = {
        "empty": b"",
        "inline": good[:400],
        "short": good[:-1],
        "a piece short": good[: len(container(4, 0))],
        "long": good + b"\0",
        "flipped": good[:9000] + b"\xff" + good[9001:],
        "text": b"x" * 4096,
    }
    found = opened(f"for name in {[*files, 'absent']}: report(name)", files)
    assert found == ["FormatError"] * len(files) + ["OSError"]


def test_a_broken_chain_of_blocks_is_refused():
    flash = bytearray(make_flash({"file": container(4, 0)}))
    pieces = json_lines(run_script(OPEN + "report('file')", flash).output)[0][2]
    flash[pieces[3] - 4 : pieces[3]] = b"\xff" * 4
    with pytest.raises(BoardError, match="FormatError|OSError"):
        run_script(OPEN + "open_blob('file')", flash)


def test_flash_mounted_as_on_a_teensy_is_read_in_place():
    script = """
import mimxrt, rp2, vfs
vfs.umount("/")
vfs.mount(vfs.VfsLfs2(mimxrt.Flash()), "/flash")
report("/flash/file")
"""
    files = {
        "file": container(3, 7),
        "rp2.py": b"Flash = object",
        "mimxrt.py": b"from urp2 import *",
    }
    assert opened(script, files)[0][:2] == [True, 7]


def test_a_port_that_maps_no_flash_loads_the_file():
    files = {"file": container(3, 4), "rp2.py": b"Flash = object"}
    assert opened("report('file')", files)[0][:2] == [False, 4]


def romfs(name, content, misalignment):
    """A ROMFS of one file. A record is a kind and a length, seven bits a byte, and then a body."""

    def record(kind, body):
        return (
            kind
            + bytes([128 | len(body) >> 14, 128 | len(body) >> 7 & 127, len(body) & 127])
            + body
        )

    file = record(b"\x05", bytes([len(name)]) + name + record(b"\x02", content))
    padding = record(b"\x01", bytes((misalignment - 19 - len(name)) % 4))
    return record(b"\xd2\xcd\x31", padding + file)


@pytest.mark.parametrize(("has_dsp", "misalignment"), [(False, 0), (False, 1), (True, 3)])
def test_romfs_is_read_in_place_where_alignment_allows(has_dsp, misalignment):
    script = f"""
import emulator, offhook.storage, vfs
offhook.storage.HAS_DSP = {has_dsp}
vfs.mount(vfs.VfsRom(emulator.exchange()), "/rom")
report("/rom/file")
"""
    image = romfs(b"file", container(3, 5), misalignment)
    hidden = {"rom/file": container(3, 6)}
    assert opened(script, hidden, image)[0][:2] == [has_dsp or not misalignment, 5]


def test_the_assembler_reads_a_model_at_any_address(model):
    script = """
import emulator
from binascii import crc32
from offhook.blob import Blob
from offhook.front_end import FrontEnd
from offhook.model import Model
from offhook.network import Network

both = memoryview(emulator.exchange())
for data in both[: len(both) // 2], both[len(both) // 2 + 1 :]:
    model = Model(Blob(data))
    network = Network(model)
    FrontEnd(model).run(both, 9000, 12, network.arena, model.features_at)
    network.run()
    print(crc32(network.arena))
"""
    exchange = model.board_file + b"\0" + model.board_file
    aligned, odd = run_script(script, make_flash(), exchange).output.split()
    assert aligned == odd


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (("--list", NAMES, "--n-best", 2), "maria-garcia"),
        (("--grammar", "digits"), "four-one-seven"),
    ],
)
def test_emulate_prints_what_recognize_does(options, word, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(900), 8000)
    files = FOLDER / f"{word}.wav", tmp_path / "absent.wav", tmp_path / "quiet.wav"
    host, board = (
        offhook(name, *options, "--json", "--explain", *files) for name in ("recognize", "emulate")
    )
    results = json_lines(board.stdout)
    costs = [result.pop("board") for result in results]
    assert results == json_lines(host.stdout)
    assert results[0]["alternatives"]
    assert (board.returncode, board.stderr) == (1, host.stderr)
    assert list(costs[0]) == [
        "listen_instructions",
        "peak_instructions",
        "answer_instructions",
        "heap_bytes",
    ]
    assert all(costs[0].values())
