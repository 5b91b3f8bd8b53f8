"""The assembler, viper on MicroPython and viper on the host give the same integers."""

import json
from array import array

import numpy as np
import pytest

from offhook import layers
from offhook.blob import MODEL, Blob
from offhook.front_end import HISTORY_SAMPLES, FrontEnd
from offhook.network import Network
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.model.container import ContainerWriter
from offhook_tools.model.integer_network import BIAS_BITS, LINEAR, RELU
from offhook_tools.model.packing import DENSE, DEPTHWISE, MOVE
from tests.support.big_list import big_list

CHOOSE = {
    "assembler": "import offhook.processor\nassert offhook.processor.HAS_DSP\n",
    "viper": "import offhook.processor\noffhook.processor.HAS_DSP = False\n",
}
ARENA_ITEMS, SCRATCH_ITEMS, END = 2048, 4 * 208, 3
LAYERS = 60

RUN_LAYERS = f"""
import emulator
from offhook.kernels import run_layers
from offhook.storage import open_blob

blob, arenas = open_blob("layers.bin"), memoryview(emulator.exchange())
plans, size = blob.integers("plans"), len(arenas) // {LAYERS}
for index in range({LAYERS}):
    run_layers(blob.data, blob.pieces, arenas[index * size :], plans[11 * index :])
"""

# Each block of audio is replaced by the arena that it led to.
RUN_MODEL = """
import emulator
from offhook.front_end import HISTORY_SAMPLES, FrontEnd
from offhook.model import Model
from offhook.network import Network
from offhook.storage import open_blob

model = Model(open_blob("model.bin"))
front_end, network = FrontEnd(model), Network(model)
blocks = memoryview(emulator.exchange())
for start in range(0, len(blocks), {size}):
    block = blocks[start : start + {size}]
    front_end.run(block, HISTORY_SAMPLES, 12, network.arena, model.features_at)
    if {with_network}:
        network.run()
    block[:] = bytes(network.arena)[:{size}]
"""


def extreme_or_random(random, dtype, shape):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    wide, narrow = random.integers(low, high + 1, shape), random.integers(-99, 100, shape)
    choices = [np.full(shape, low), np.full(shape, high), np.where(wide < 0, low, high), wide]
    return random.choice([*choices, narrow, narrow]).astype(dtype)


def random_layer(random, writer, kind):
    """One layer's plan. Its records start anywhere in a piece, and most cross into the next."""
    writer.add(bytes(random.integers(4000)))
    if kind == MOVE:
        return [ARENA_ITEMS, MOVE, 0, 0, 2 * random.integers(20), 2, 0, 1002, -1, 0, END]
    inputs = 16 * random.integers(1, 14) if kind == DENSE else random.integers(1, 10)
    outputs = 2 * random.integers(1, 40)
    biases = extreme_or_random(random, np.int32 if random.random() < 0.3 else np.int16, outputs)
    biases = np.clip(biases.astype(int), -(1 << BIAS_BITS - 1), (1 << BIAS_BITS - 1) - 1)
    headers = (biases << 5 | random.integers(0, random.choice([1, 10, 32]), outputs)).astype("<i4")
    address = writer.add_all(
        header.tobytes() + extreme_or_random(random, np.int8, inputs + -inputs % 4).tobytes()
        for header in headers
    )
    stride = random.choice([inputs, inputs // 2]) if kind == DENSE else outputs
    target = 1400
    skip = random.choice([-1, 0, target, target - outputs]) if kind == DENSE else -1
    floor = random.choice([RELU, LINEAR])
    return [ARENA_ITEMS, kind, address, inputs, outputs, 2, stride, target, skip, floor, END]


@pytest.mark.parametrize("form", CHOOSE)
def test_layers_of_any_shape_match_the_host(form):
    random, writer = np.random.default_rng(1), ContainerWriter(MODEL)
    kinds = [DENSE, DENSE, DEPTHWISE, MOVE] * (LAYERS // 4)
    plans = [array("i", random_layer(random, writer, kind)) for kind in kinds]
    writer.add_integers("plans", plans)
    packed = writer.finish()
    before = np.array(
        [extreme_or_random(random, np.int16, ARENA_ITEMS + SCRATCH_ITEMS) for _ in plans]
    )

    expected, blob = before.copy(), Blob(packed)
    for arena, plan in zip(expected, plans, strict=True):
        layers.run_layers(blob.data, blob.pieces, arena, plan)
    run = run_script(
        CHOOSE[form] + RUN_LAYERS, make_flash({"layers.bin": packed}), before.tobytes()
    )

    found = np.frombuffer(run.exchange, np.int16).reshape(before.shape)
    assert {-32768, 0, 32767} < set(expected[expected != before].tolist())
    np.testing.assert_array_equal(found[:, :ARENA_ITEMS], expected[:, :ARENA_ITEMS])


def hard_sounds(length):
    random, time = np.random.default_rng(2), np.arange(length)
    return [
        32767 * (-1) ** time - time % 2,  # the largest differences that there are
        np.where(time // 5 % 2, 32767, -32768),
        *(np.clip(random.normal(0, level, length), -32768, 32767) for level in (0.4, 9, 900, 1e6)),
        *(32767 * np.sin(time * 2 * np.pi * hertz / 8000) for hertz in (250, 2000, 3650)),
        np.where(time % 199, -32768, 32767),
        np.full(length, -32768),
    ]


@pytest.mark.parametrize(
    ("form", "with_network", "count"),
    [("assembler", False, 11), ("viper", False, 11), ("assembler", True, 11), ("viper", True, 2)],
)
def test_the_model_matches_the_host_on_full_scale_sound(model, form, with_network, count):
    firmware = model.firmware
    blocks = np.array(hard_sounds(firmware.arena_items)[:count]).astype(np.int16)
    front_end, network, expected = FrontEnd(firmware), Network(firmware), []
    for block in blocks:
        front_end.run(block, HISTORY_SAMPLES, 12, network.arena, firmware.features_at)
        if with_network:
            network.run()
        expected.append(network.arena[: firmware.arena_items])

    script = CHOOSE[form] + RUN_MODEL.format(size=blocks[0].nbytes, with_network=with_network)
    run = run_script(script, make_flash({"model.bin": model.board_file}), blocks.tobytes())

    found = np.frombuffer(run.exchange, np.int16).reshape(blocks.shape)
    np.testing.assert_array_equal(found, expected)


# The same text runs on the host. Costs that are nearly all alike overflow the tokens, and tie.
WALK_TREE = """
from binascii import crc32
from offhook.lexical_access import LexicalAccess

def walk(model, vocabulary, places):
    trace = []
    for tokens in 1024, 64, 7:
        access = LexicalAccess(model, tokens)
        for start in range(0, len(places), model.row_bytes):
            if start % (6 * model.row_bytes) == 0:
                access.start(vocabulary)
            place = places[start : start + model.row_bytes]
            access.advance(place, place[model.no_speech])
            trace.append(list(access._state) + [crc32(access._tokens)])
    return trace
"""
WALK_ON_BOARD = """
import emulator
from offhook.model import Model
from offhook.storage import open_blob
from offhook.vocabulary import Vocabulary

model = Model(open_blob("model.bin"))
print(walk(model, Vocabulary(open_blob("list.bin"), model), emulator.exchange()))
"""


@pytest.mark.parametrize("form", CHOOSE)
def test_the_tree_walk_matches_the_host(model, form):
    random, firmware = np.random.default_rng(3), model.firmware
    places = random.integers(0, random.choice([2, 40, 256, 256], (24, 1)), (24, firmware.row_bytes))
    places[:, firmware.no_speech] = places[:, : firmware.blank].argmin(axis=1)
    places = places.astype(np.uint8).tobytes()
    host = {}
    exec(WALK_TREE, host)

    flash = make_flash({"model.bin": model.board_file, "list.bin": bytes(big_list().blob.data)})
    run = run_script(CHOOSE[form] + WALK_TREE + WALK_ON_BOARD, flash, places)

    assert json.loads(run.output) == host["walk"](firmware, big_list(), places)
