"""Updates of an emulated board that has a stand-in for stm32's ROMFS partition."""

import json
import random
from contextlib import contextmanager
from dataclasses import replace

import pytest
from littlefs import UserContext

from offhook.board.boot import STATE
from offhook_tools.boards.config import load_board
from offhook_tools.boards.fit import estimate
from offhook_tools.boards.image import ImageDisk
from offhook_tools.boards.manifest import Release
from offhook_tools.boards.release import chosen_kiosk, make_release
from offhook_tools.boards.romfs import SerialRom, pack_romfs
from offhook_tools.boards.serial_disk import connected
from offhook_tools.boards.update import Update
from offhook_tools.emulator.rehearsal import emulated_board
from offhook_tools.errors import OffhookError
from offhook_tools.resources import BOARD_CONFIGS, EXAMPLES
from offhook_tools.vocabulary import vocabulary_of_texts
from offhook_tools.vocabulary.source import Source

ROM_BYTES = 2 << 20

# Follows ports/stm32/vfs_rom_ioctl.c, but erases so slowly that three blocks outlast the watchdog.
BOOT = f"""
import emulator, micropython, sys, time, vfs as real

@micropython.viper
def program(target: ptr8, data: ptr8, count: int):
    for index in range(count):
        target[index] = target[index] & data[index]

class Timer:
    callback = None
    def __init__(self, id, freq, callback):
        Timer.callback = callback
    def deinit(self):
        Timer.callback = None

class vfs:
    mount, umount, VfsRom, VfsLfs2 = real.mount, real.umount, real.VfsRom, real.VfsLfs2
    def rom_ioctl(request, partition=0, offset=0, data=None):
        rom = memoryview(emulator.exchange())[-{ROM_BYTES}:]
        if request == 3:
            for start in range(0, offset, 4096):
                rom[start : start + 4096] = b"\\xff" * 4096
                time.sleep(3)
                if Timer.callback:
                    Timer.callback(None)
        if request == 4:
            program(rom[offset:], data, len(data))
        return {{1: 1, 2: rom, 3: 4, 4: 0}}.get(request, -22)

class pyb:
    Timer = Timer

sys.modules.update(vfs=vfs, pyb=pyb)
try:
    real.mount(real.VfsRom(vfs.rom_ioctl(2)), "/rom")
except OSError:
    pass
"""


@pytest.fixture
def board(tmp_path):
    text = (BOARD_CONFIGS / "emulator.toml").read_text()
    path = tmp_path / "rom.toml"
    path.write_text(text.replace("in_place = true", "in_place = false\nromfs_kb = 2048"))
    return load_board(str(path))


@contextmanager
def powered(model, rom=b""):
    flash = UserContext(buffer=bytearray(b"\xff" * (3 << 20)))
    ImageDisk(flash).write("boot.py", BOOT.encode())
    with emulated_board(model, bytes(flash.buffer), rom.ljust(ROM_BYTES, b"\xff")) as running:
        yield running


def release(names, application=b"one"):
    files = {"model": random.Random(0).randbytes(9001), "names": names, "application": application}
    return Release(b"# main", files, rom_names=frozenset(["model", "names"]))


def install(disk, board, new, erase=False):
    update = Update(disk, new, erase, SerialRom(disk, board))
    sent = sorted(update.to_send)
    update.run(lambda name: disk.run(f"release = Release({name!r})"))
    return sent


def test_every_file_starts_on_a_word():
    rng = random.Random(0)
    for size in [*range(100, 140), *range(16_300, 16_400)]:
        files = {"/rom/a": rng.randbytes(size), "/rom/b": rng.randbytes(33)}
        image = pack_romfs(files)
        assert [image.index(data) % 4 for data in files.values()] == [0, 0]


def test_the_romfs_is_read_in_place_and_rewritten_only_for_a_change(model, board):
    packed = bytes(vocabulary_of_texts(model, ["Sales"]).blob.data)
    with powered(model) as running, connected(running.port, board) as disk:
        assert install(disk, board, release(b"old")) == ["application", "model", "names"]
        assert install(disk, board, release(b"old", b"two")) == ["application"]
        assert json.loads(disk.read(STATE))["good"] == release(b"old").manifest.name
        assert install(disk, board, release(packed, b"two")) == ["model", "names"]
        assert json.loads(disk.read(STATE))["good"] is None  # its list is gone
        disk.run("import uctypes; names = memoryview(open(release.path('names'), 'rb'))")
        start = disk.value("uctypes.addressof(names) - uctypes.addressof(vfs.rom_ioctl(2))")
        assert start % 4 == 0
        assert running.memory.exchange()[-ROM_BYTES:][start : start + len(packed)] == packed
        disk.run(f"vfs.rom_ioctl(2)[{start + 30}] ^= 1")
        assert "is damaged" in disk.run(
            "try: Release(release.name)\nexcept OSError as error: print(error)"
        )
        assert install(disk, board, release(packed, b"two")) == ["model", "names"]


def test_an_interrupted_rewrite_says_so_and_the_next_update_mends_it(model, board, monkeypatch):
    def pull_the_cable(code, *patience):
        if "rom_ioctl(4, 0, 0," in code:
            raise ConnectionError
        return run(code, *patience)

    with powered(model) as running, connected(running.port, board) as disk:
        install(disk, board, release(b"old"))
        run = disk.run
        with monkeypatch.context() as patch, pytest.raises(ConnectionError):
            patch.setattr(disk, "run", pull_the_cable)
            install(disk, board, release(b"new"))
        assert running.memory.exchange()[-ROM_BYTES:][:4] == b"\xff" * 4
        logged = json.loads(disk.run("execfile('main.py')").splitlines()[0])
        assert logged["error"].endswith("did not finish: run offhook flash again")
        assert install(disk, board, release(b"new")) == ["model", "names"]
        assert disk.read("main.py") == b"# main"
        assert disk.value("open(release.path('names'), 'rb').read()") == b"new"


def test_somebody_elses_romfs_is_kept_unless_erasing(model, board):
    theirs = pack_romfs({"/rom/font.bin": b"theirs"})
    with powered(model, theirs) as running, connected(running.port, board) as disk:
        with pytest.raises(OffhookError, match="not offhook's: save them"):
            install(disk, board, release(b"new"))
        assert disk.read("/rom/font.bin") == b"theirs"
        install(disk, board, release(b"new"), erase=True)
        assert "font.bin" not in disk.sizes("/rom")


def test_a_board_without_a_romfs_is_refused(model, board):
    with (
        emulated_board(model) as running,
        connected(running.port, board) as disk,
        pytest.raises(OffhookError, match="has no ROMFS"),
    ):
        SerialRom(disk, board)


def test_what_overflows_the_romfs_does_not_fit(model, board):
    kiosk = chosen_kiosk(model, Source(EXAMPLES / "demo" / "names.txt"))
    fitting = make_release(board, model, kiosk)
    assert not estimate(board, model, kiosk, fitting).problems
    too_big = replace(fitting, files=fitting.files | {"prompts": b"\1" * ROM_BYTES})
    assert "of its 2,048 KB ROMFS" in estimate(board, model, kiosk, too_big).problems[0]
