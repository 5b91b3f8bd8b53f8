"""Packs the board's model file: front-end tables, the plan of layers, weights and fitted values."""

from collections.abc import Mapping, Sequence

import numpy as np

from offhook.blob import MODEL
from offhook.model import BLOCK_FRAMES
from offhook_tools.model import features as spectrum
from offhook_tools.model.container import ContainerWriter
from offhook_tools.model.cues import CUES
from offhook_tools.model.integer_network import (
    LINEAR,
    LOGIT_STEPS_PER_NAT,
    RELU,
    IntegerNetwork,
    Layer,
)
from offhook_tools.model.inventory import Inventory

DENSE, DEPTHWISE, MOVE = range(3)
BYTE_TABLES = ("edit_costs",)  # the other fitted tables hold 32-bit integers

Fitted = Mapping[str, Sequence[int]]


def pack_model(network: IntegerNetwork, inventory: Inventory, fitted: Fitted) -> bytes:
    writer = ContainerWriter(MODEL)
    writer.add_table("phonemes", " ".join(inventory.phonemes).encode())
    writer.add_table("vowels", bytes(name in inventory.vowels for name in inventory.phonemes))
    writer.add_integers("inventory", [inventory.checksum])
    writer.add_table("fft", _fft_tables())
    writer.add_table("bands", _band_table())
    gaps = np.arange(136) / LOGIT_STEPS_PER_NAT
    writer.add_table("log_sums", _rounded(LOGIT_STEPS_PER_NAT * np.log1p(np.exp(-gaps)), "u1"))
    for name, values in sorted(fitted.items()):
        if name in BYTE_TABLES:
            writer.add_table(name, bytes(values))
        else:
            writer.add_integers(name, values)
    _add_network(writer, network)
    return writer.finish()


def _add_network(writer: ContainerWriter, network: IntegerNetwork) -> None:
    """Share out the arena, and write the layers in the order of `offhook/layers.py`'s fields."""
    plan: list[int] = []
    arena_items = 0

    def allot(items: int) -> int:
        nonlocal arena_items
        arena_items += items
        return arena_items - items

    def compute(
        kind: int, layer: Layer, source: int, stride: int, target: int, floor: int, skip: int = -1
    ) -> None:
        outputs, inputs = layer.weights.shape
        headers = (layer.biases << 5 | layer.shifts).astype("<i4")
        weights = np.pad(layer.weights, ((0, 0), (0, -inputs % 4)))
        address = writer.add_all(
            h.tobytes() + w.tobytes() for h, w in zip(headers, weights, strict=True)
        )
        plan.extend([kind, address, inputs, outputs, source, stride, target, skip, floor])

    def move(source: int, target: int, items: int) -> None:
        plan.extend([MOVE, 0, 0, items, source, 0, target, -1, 0])

    width, stem_inputs = network.stem.weights.shape
    step = stem_inputs // 2
    past = (network.blocks[0].depthwise.weights.shape[1] - 1) * width
    block_items = BLOCK_FRAMES * width
    features = allot((BLOCK_FRAMES + 1) * step)
    window = allot(past + block_items)  # a block's past inputs, then the stream's four frames
    cues = allot(CUES if network.foreground else 0)  # the last frame's; new ones borrow `filtered`
    stream, filtered, hidden = window + past, allot(block_items), allot(block_items)

    if foreground := network.foreground:
        compute(DENSE, foreground.cues, cues, CUES, hidden, LINEAR)
        move(cues + BLOCK_FRAMES * CUES, cues, CUES)
        writer.add_integers("foreground", [cues + CUES, hidden])
        writer.add_table("chances", _rounded(255 / (1 + np.exp(-np.arange(-32, 32) / 4)), "u1"))
    compute(DENSE, network.stem, features, step, stream, RELU, hidden if foreground else -1)
    move(features + BLOCK_FRAMES * step, features, step)
    for block in network.blocks:
        history = allot(past)
        move(history, window, past)
        move(window + block_items, history, past)
        compute(DEPTHWISE, block.depthwise, window, width, filtered, LINEAR)
        compute(DENSE, block.expand, filtered, width, hidden, RELU)
        compute(
            DENSE, block.project, hidden, width, stream, LINEAR, stream - block.frames_ahead * width
        )
    compute(DENSE, network.head, stream, width, filtered, LINEAR)
    if foreground:
        compute(DENSE, foreground.signs, stream, width, hidden, LINEAR)

    delay = sum(block.frames_ahead for block in network.blocks)
    writer.add_integers("network", [spectrum.BANDS, delay, arena_items, features + step, filtered])
    writer.add_integers("layers", plan)


def _fft_tables() -> bytes:
    points = spectrum.FFT_SIZE // 2
    angles = np.pi * np.arange(points) / points
    twiddles = np.column_stack([np.cos(angles), np.sin(angles)]).ravel()
    reversal = bytes(2 * int(f"{index:07b}"[::-1], 2) for index in range(points))
    return _rounded(np.concatenate([spectrum.WINDOW, twiddles]) * 2**14, "<i2") + reversal


def _band_table() -> bytes:
    table = _rounded(spectrum.STEPS_PER_OCTAVE * np.log2(1 + (np.arange(64) + 0.5) / 64), "u1")
    for weights in np.rint(spectrum.filter_bank(1.0).T * 128):
        bins = np.flatnonzero(weights)
        table += bytes([bins[0], len(bins)]) + _rounded(weights[bins], "u1")
    return table


def _rounded(values: np.ndarray, dtype: str) -> bytes:
    return bytes(np.rint(values).astype(dtype).tobytes())
