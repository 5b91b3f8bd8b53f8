"""Board files, `offhook boards`, `offhook image` and the mip package."""

import json
import struct
import subprocess
import sys

import pytest
from littlefs import UserContext

from offhook.board.boot import STATE, STORE, WIRING
from offhook_tools.boards.config import board_names, load_board
from offhook_tools.boards.image import ImageDisk
from offhook_tools.boards.package import PACKAGE_FILE, package_json
from offhook_tools.boards.release import chosen_kiosk, make_release
from offhook_tools.boards.store import Listing
from offhook_tools.errors import OffhookError
from offhook_tools.resources import BOARD_CONFIGS, EXAMPLES
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list
from offhook_tools.vocabulary.source import Source

NAMES = EXAMPLES / "demo" / "names.txt"


def offhook(*arguments):
    command = [sys.executable, "-m", "offhook_tools", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_the_shipped_boards_are_valid():
    assert [load_board(name).name for name in board_names()] == [
        "emulator",
        "pico2",
        "pico2-w",
        "teensy41",
    ]


def test_the_emulator_has_the_limits_and_pins_of_a_pico2():
    emulator, pico2 = load_board("emulator"), load_board("pico2")
    assert (emulator.processor, emulator.wiring) == (pico2.processor, pico2.wiring)
    assert emulator.storage == pico2.storage.model_copy(
        update={"uf2_family": None, "uf2_address": None}
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ws = 11", "ws = 20", "ws must be the pin number after sck"),
        ("hook = 16", "hook = 12", "pin 12 is used twice"),
        ("id = 1", "id = 0", "need an id each"),
        ("uart = 0", "uart = 0\nwatchdog_ms = 9000", "8388 at most"),
        ("uart = 0", "uart = 0\nspeed = 3", "wiring.speed: Extra"),
        ("clock_mhz = 150", "", "processor.clock_mhz: Field required"),
        ("size_kb = 3072", "size_kb = 3070", "multiple of 4"),
        ("armv7emsp", "armv6m", "micropython.arch"),
        ("uf2_family", "# ", "go together"),
        ("in_place = true", "in_place = false\nromfs_kb = 2048", "no longer supported"),
        ("uart = 0", 'uart = 0\ncountry = "England"', "no country 'England': there are at au"),
        ("[wiring]", "[wiring", "line"),
    ],
)
def test_a_mistake_in_a_board_file_is_named(tmp_path, old, new, message):
    path = tmp_path / "mine.toml"
    path.write_text((BOARD_CONFIGS / "pico2.toml").read_text().replace(old, new))
    with pytest.raises(OffhookError, match=f"mine.toml: .*{message}"):
        load_board(str(path))


def test_an_unknown_board_lists_the_known():
    with pytest.raises(OffhookError, match="no board 'pico'.*pico2"):
        load_board("pico")


def test_the_pyboard_is_refused_with_the_reason():
    with pytest.raises(OffhookError, match="no longer supported.*cannot pass the self-test"):
        load_board("pyboard-d")


def test_the_country_gives_the_board_its_busy_tones(model):
    kiosk = chosen_kiosk(model, Source(NAMES))
    for country, cadences in ((None, []), ("IN", [[750, 750], [250, 250]])):
        release = make_release(load_board("pico2", country), model, kiosk)
        assert json.loads(release.files[WIRING])["busy_cadences"] == cadences


def test_a_new_board_is_one_file(tmp_path):
    text = (BOARD_CONFIGS / "pico2.toml").read_text()
    (tmp_path / "slow.toml").write_text(text.replace("clock_mhz = 150", "clock_mhz = 48"))
    boards = ["pico2", "teensy41", "pico2-w", tmp_path / "slow.toml"]
    done = offhook("boards", "--list", NAMES, "--json", *(f"--board={name}" for name in boards))
    pico2, teensy, wireless, slow = map(json.loads, done.stdout.splitlines())
    assert (pico2["lines"], pico2["problems"]) == (1, [])
    assert teensy["lines"] > 1
    assert (wireless["lines"], wireless["problems"]) == (1, [])
    assert (slow["board"], slow["lines"]) == ("slow", 0)
    assert "48 MHz" in slow["problems"][0]


@pytest.mark.parametrize(
    ("board", "address", "blocks"), [("pico2", 0x10100000, 768), ("pico2-w", 0x10180000, 640)]
)
def test_the_image_is_the_boards_whole_file_system(tmp_path, model, board, address, blocks):
    done = offhook("image", "--board", board, "--list", NAMES, "-o", tmp_path / "a.uf2")
    assert done.returncode == 0
    uf2, flash = (tmp_path / "a.uf2").read_bytes(), bytearray()
    for number, start in enumerate(range(0, len(uf2), 512)):
        assert uf2[start : start + 8] + uf2[start + 508 : start + 512] == b"UF2\nWQ]\x9e0o\xb1\n"
        header = struct.unpack_from("<6I", uf2, start + 8)
        assert header == (0x2000, address + 256 * number, 256, number, 16 * blocks, 0xE48BFF57)
        flash += uf2[start + 32 : start + 288]
    assert flash[8:16] == b"littlefs"
    assert struct.unpack_from("<3I", flash, 20) == (0x00020001, 4096, blocks)
    disk = ImageDisk(UserContext(buffer=flash))
    listing = Listing.parse(disk.read(f"{STORE}/{json.loads(disk.read(STATE))['current']}"))
    assert disk.read(f"{STORE}/{listing.files['model']}") == model.board_file
    assert str(EXAMPLES).encode() not in flash


def test_a_list_too_big_for_the_board_is_refused_with_the_numbers(tmp_path, model):
    entries = [Entry(f"{number:0250}", ((bytes([1, 2]),),)) for number in range(9000)]
    (tmp_path / "big.bin").write_bytes(pack_list(entries, model.inventory))
    done = offhook("image", "--list", tmp_path / "big.bin", "-o", tmp_path / "a.uf2")
    assert done.returncode == 1
    assert "KB of its 3,072 KB flash (lists and grammars 2," in done.stderr
    assert not (tmp_path / "a.uf2").exists()


def test_the_mip_package_lists_every_firmware_module():
    assert PACKAGE_FILE.read_text() == package_json(), "run python -m offhook_tools.boards.package"
    for target, source in json.loads(package_json())["urls"]:
        assert target.startswith("offhook/")
        assert (PACKAGE_FILE.parent / source).is_file()
