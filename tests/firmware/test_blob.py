"""The container: whole files open, scattered or not, and every other file is refused by name."""

import random
import struct
from array import array
from pathlib import Path
from zlib import crc32

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.blob import LIST, Blob, FormatError, stored_bytes
from offhook.model import Model
from offhook.vocabulary import Vocabulary
from offhook_tools import Recognizer
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.model.container import ContainerWriter
from offhook_tools.model.inventory import Inventory
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list
from tests.support.demo_clips import FOLDER

STORED = Path(__file__).parents[1] / "stored"
TABLES = {f"table{n}": random.Random(n).randbytes(1500 + 400 * n) for n in range(6)}


def packed():
    writer = ContainerWriter(LIST)
    for name, table in TABLES.items():
        writer.add_table(name, table)
    return writer.finish()


def test_pieces_fill_littlefs_blocks():
    assert [4096 - stored_bytes(piece) for piece in range(9)] == [0, 4, 8, 4, 12, 4, 8, 4, 16]


def test_a_scattered_file_reads_the_same():
    file = packed()
    whole = Blob(file)
    pieces = array("i", (4096 * n for n in random.Random(0).sample(range(20), len(whole.pieces))))
    flash = bytearray(20 * 4096)
    for piece, start in enumerate(pieces):
        flash[start : start + stored_bytes(piece)] = whole.view(piece << 12, stored_bytes(piece))
    scattered = Blob(flash, pieces)
    assert {name: bytes(scattered.table(name)) for name in TABLES} == TABLES


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, 60) | st.integers(0, len(packed()) - 1), st.integers(1, 255))
def test_any_changed_byte_or_cut_is_refused(position, change):
    file = bytearray(packed())
    for damaged in (file[:position], file + file[: position + 1]):
        with pytest.raises(FormatError):
            Blob(damaged)
    file[position] ^= change
    with pytest.raises(FormatError):
        Blob(file)


def test_a_newer_format_is_named():
    file = bytearray(packed())
    struct.pack_into("<H", file, 12, 99)
    struct.pack_into("<I", file, 4, crc32(file[8:]))
    with pytest.raises(FormatError, match="newer offhook"):
        Blob(file)


def test_kinds_and_inventories_must_match(model):
    foreign = Blob(pack_list([Entry("a", ((b"\0",),))], Inventory(("a", "b"), frozenset("a"))))
    with pytest.raises(FormatError, match="other phonemes"):
        Vocabulary(foreign, model.firmware)
    with pytest.raises(FormatError, match="not a model"):
        Model(foreign)
    with pytest.raises(FormatError, match="not a compiled list"):
        Vocabulary(model.firmware.blob, model.firmware)


def test_a_damaged_or_missing_model_is_one_line_naming_the_file(model, tmp_path):
    with pytest.raises(OffhookError, match="model.bin: No such file"):
        ModelFolder(tmp_path)
    (tmp_path / "model.bin").write_bytes(model.board_file[:-1])
    with pytest.raises(OffhookError, match="model.bin: damaged"):
        ModelFolder(tmp_path)


def test_files_stored_in_format_1_still_work():
    result = Recognizer(STORED / "list-1.bin").recognize(FOLDER / "henderson.wav")
    assert (result.text, result.value) == ("Henderson", "4417")
    result = Recognizer(grammar=STORED / "digits-1.bin").recognize(FOLDER / "four-one-seven.wav")
    assert result.value == "417"
