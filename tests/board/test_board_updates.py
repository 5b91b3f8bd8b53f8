"""Updates and boots on the host's littlefs, with the board's own boot code choosing the release."""

import io
import random
from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import pytest
from littlefs import LittleFSError, UserContext

from offhook.board import boot
from offhook_tools.boards.image import ImageDisk
from offhook_tools.boards.store import Release
from offhook_tools.boards.update import Update, flash_bytes
from offhook_tools.errors import OffhookError

BLOCK = 4096


class Flash(UserContext):
    """Remembers what it held after each write, and half-way through each."""

    def __init__(self, content):
        super().__init__(buffer=bytearray(content))
        self.writes = []

    def read(self, cfg, block, off, size):
        return self.buffer[block * BLOCK + off : block * BLOCK + off + size]

    def prog(self, cfg, block, off, data):
        start = block * BLOCK + off
        assert self.buffer[start : start + len(data)] == b"\xff" * len(data)
        return self._put(start, bytes(data))

    def erase(self, cfg, block):
        return self._put(block * BLOCK, b"\xff" * BLOCK)

    def _put(self, start, data):
        self.writes.append((start, data))
        self.buffer[start : start + len(data)] = data
        return 0


def power_cuts(before, writes):
    content = bytearray(before)
    for start, data in writes:
        for length in (len(data) // 8, len(data) // 2, len(data)):
            content[start : start + length] = data[:length]
            yield bytes(content)


def release(boot_file=b"# main", **versions):
    blocks = {"model": 9, "names": 7, "prompts": 2, "application": 1}
    files = {
        name: random.Random(f"{name}{versions.get(name, 0)}").randbytes(count * 4000)
        for name, count in blocks.items()
    }
    return Release(boot_file, files, {"model": "modl-1", "names": versions.get("form", "list-1")})


def updated(content, new, **options):
    flash = Flash(content)
    update = Update(ImageDisk(flash), new, **options)
    update.run()
    return SimpleNamespace(content=bytes(flash.buffer), writes=flash.writes, update=update)


def installed(first, blocks=96):
    return updated(b"\xff" * blocks * BLOCK, first).content


@pytest.fixture
def board(monkeypatch):
    """`board(content)` is a board with that flash, whose `start()` gives the files it would run."""

    class Board:
        def __init__(self, content):
            self.flash = Flash(content)
            self.disk = ImageDisk(self.flash)

        def open(self, path, mode="r"):
            try:
                return self.disk.files.open(path, mode)
            except LittleFSError as error:
                raise OSError(error.code) from error

        def start(self, was_watchdog=False):
            monkeypatch.setattr(boot, "open", self.open_whole, raising=False)
            monkeypatch.setattr(boot, "os", SimpleNamespace(getcwd=lambda: "/"))
            self.state = boot.State()
            chosen = self.state.choose(was_watchdog)
            return {name: self.disk.read(chosen.path(name)) for name in chosen.files}

        def open_whole(self, path, mode="r"):
            if mode != "rb":
                return self.open(path, mode)
            with self.open(path, mode) as file:
                return io.BytesIO(file.read())

        @property
        def content(self):
            return bytes(self.flash.buffer)

    return Board


def test_only_what_changed_is_sent(board):
    done = updated(installed(release()), release(names=1))
    assert board(done.content).start() == release(names=1).files
    assert sum(data != b"\xff" * BLOCK and len(data) for _, data in done.writes) < 9 * BLOCK
    assert list(Update(ImageDisk(Flash(done.content)), release(names=2)).to_send) == ["names"]
    assert not Update(ImageDisk(Flash(done.content)), release(names=1)).to_send


def test_a_power_cut_at_every_write_leaves_the_old_kiosk_or_the_new(board):
    old, new = release(), release(b"# new main", model=1, names=1, prompts=1, application=1)
    before = installed(old)
    done = updated(before, new)
    assert not done.update.is_file_by_file
    outcomes = []
    for content in power_cuts(before, done.writes):
        cut = board(content)
        assert cut.disk.read("main.py") in (old.boot, new.boot)
        outcomes.append([old.files, new.files].index(cut.start()))
    assert outcomes == sorted(outcomes)
    assert outcomes.count(0) > 300
    assert outcomes[-1] == 1


def test_file_by_file_where_two_sets_do_not_fit(board):
    old, new = release(), release(model=1, names=1, prompts=1, application=1)
    before = installed(old, blocks=48)
    done = updated(before, new)
    assert done.update.is_file_by_file
    seen = []
    for number, content in enumerate(power_cuts(before, done.writes)):
        files = board(content).start()
        changed = {name for name in files if files[name] != old.files[name]}
        assert all(files[name] == new.files[name] for name in changed)
        assert changed <= {"model", "names"} or files == new.files
        if changed not in seen:
            seen.append(changed)
        if number % 25 == 0:
            assert board(updated(content, new).content).start() == new.files
    assert [len(changed) for changed in seen] == [0, 1, 2, 4]


def test_new_firmware_is_switched_before_any_file_that_only_it_may_read(board):
    def with_firmware(files, version):
        return replace(files, files=files.files | {"offhook/blob.mpy": bytes([version]) * 4000})

    old = with_firmware(release(), 0)
    new = with_firmware(release(model=1, names=1, prompts=1, application=1), 1)
    before = installed(old, blocks=50)
    done = updated(before, new)
    assert done.update.is_file_by_file
    for content in islice(power_cuts(before, done.writes), 0, None, 3):
        files = board(content).start()
        assert files == old.files or files["offhook/blob.mpy"] == new.files["offhook/blob.mpy"]
    assert board(done.content).start() == new.files


def test_a_list_of_another_format_is_never_given_to_the_old_application(board):
    before = installed(release(), blocks=48)
    new = release(model=1, names=1, prompts=1, application=1, form="list-2")
    flash = Flash(before)
    with pytest.raises(OffhookError, match=r"needs 152 KB .* room for \d+ KB.* --erase"):
        Update(ImageDisk(flash), new)
    assert not flash.writes
    assert board(updated(before, new, erase=True).content).start() == new.files


def test_what_cannot_fit_is_refused_before_any_write():
    flash = Flash(installed(release()))
    with pytest.raises(OffhookError, match="needs 404 KB of flash, and the board has room for 3"):
        Update(ImageDisk(flash), Release(b"", {"names": bytes(409_600)}))
    assert not flash.writes


def test_somebody_elses_main_is_kept_unless_erasing(board):
    theirs = board(b"\xff" * 96 * BLOCK)
    theirs.disk.write("main.py", b"blink()")
    theirs.disk.write("notes.txt", b"mine")
    with pytest.raises(OffhookError, match="main.py that is not offhook's"):
        updated(theirs.content, release())
    ours = board(updated(theirs.content, release(), erase=True).content)
    assert ours.start() == release().files
    assert ours.disk.read("notes.txt") == b"mine"


def test_a_list_truncated_on_the_way_is_refused_and_the_old_one_stays(board):
    class Lossy(ImageDisk):
        def write(self, path, data):
            super().write(path, data[:20_000])

    flash = Flash(updated(installed(release()), release(names=1)).content)
    with pytest.raises(OffhookError, match="damaged"):
        Update(Lossy(flash), release(names=2)).run()
    assert board(flash.buffer).start() == release(names=1).files


def test_a_failed_check_leaves_the_old_release(board):
    def refuse(name):
        raise OffhookError("too slow")

    flash = Flash(installed(release()))
    with pytest.raises(OffhookError, match="too slow"):
        Update(ImageDisk(flash), release(names=1)).run(refuse)
    assert board(flash.buffer).start() == release().files


def test_a_boot_loop_falls_back_to_the_last_good_release(board):
    good = board(installed(release()))
    good.start()
    good.state.approve()
    untried = updated(good.content, release(names=1)).content
    looping = board(updated(untried, release(application=2)).content)
    # The first reset is the one that ends an update.
    for _ in range(boot.MOST_FAILURES):
        assert looping.start(was_watchdog=True) == release(application=2).files
    before, looping.flash.writes = looping.content, []
    assert looping.start(was_watchdog=True) == release().files
    assert looping.state.fields["rejected"] == release(application=2).listing.name
    for content in power_cuts(before, looping.flash.writes):
        assert board(content).start(was_watchdog=True) == release().files


def test_power_cuts_and_resets_of_a_good_release_change_and_wear_nothing(board):
    kiosk = board(updated(installed(release()), release(names=1)).content)
    kiosk.start()
    kiosk.flash.writes.clear()
    assert [kiosk.start() for _ in range(5)] == [release(names=1).files] * 5
    assert not kiosk.flash.writes
    kiosk.state.approve()
    kiosk.flash.writes.clear()
    assert [kiosk.start(was_watchdog=True) for _ in range(5)] == [release(names=1).files] * 5
    assert not kiosk.flash.writes


def test_a_file_damaged_in_flash_falls_back_and_is_sent_again(board):
    new = release(names=1)
    content = bytearray(updated(installed(release()), new).content)
    content[content.index(new.files["names"][:64]) + 7] ^= 1
    assert board(content).start() == release().files
    assert list(Update(ImageDisk(Flash(content)), new).to_send) == ["names"]
    assert board(updated(content, new).content).start() == new.files


def test_updates_leave_nothing_behind(board):
    content = installed(release())
    for version in range(1, 12):
        kiosk = board(updated(content, release(names=version, prompts=version)).content)
        kiosk.start()
        kiosk.state.approve()
        content = kiosk.content
    assert len(kiosk.disk.sizes(boot.STORE)) == 8


@pytest.mark.parametrize("size", [0, 512, 513, 4096, 4097, 8188, 8189, 100_000])
def test_flash_bytes_is_what_littlefs_takes(size):
    disk = ImageDisk(Flash(b"\xff" * 64 * BLOCK))
    before = disk.free_bytes()
    disk.write("file", bytes(size))
    assert before - disk.free_bytes() == flash_bytes(size)
