"""The quantised network as an integer-only ONNX graph, and back.

`features` is int32 [batch, 3 * frames, bands]; `logits` is int32 [batch, frames, units], in 32nds
of a nat. The integers are those of the firmware after a reset, its delay included. `cues`, which
may be left out, and `signs` have a row for each frame too.
"""

import json
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from offhook_tools.model.cues import CUES
from offhook_tools.model.features import BANDS
from offhook_tools.model.integer_network import (
    LINEAR,
    RELU,
    Block,
    Foreground,
    IntegerNetwork,
    Layer,
)
from offhook_tools.model.inventory import Inventory


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: ArrayLike, dtype: type = np.int64, name: str = "") -> str:
        name = name or f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def apply(self, operator: str, *inputs: str, output: str = "", **attributes: int) -> str:
        output = output or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def delayed(self, frames: str, by: int) -> str:
        """Frames from before the start are zero."""
        padded = self.apply("Pad", frames, self.constant([0, by, 0, 0, 0, 0]))
        return self.apply("Slice", padded, *map(self.constant, ([0], [-by], [1]))) if by else padded

    def paired(self, frames: str) -> str:
        """Each frame after the one before it."""
        return self.apply("Concat", self.delayed(frames, 1), frames, axis=2)

    def weights(self, name: str, layer: Layer) -> str:
        stored = self.constant(layer.weights.T, np.int8, f"{name}.weights")
        return self.apply("Cast", stored, to=TensorProto.INT32)

    def requantised(self, name: str, layer: Layer, sums: str, floor: int, skip: str = "") -> str:
        sums = self.apply("Add", sums, self.constant(layer.biases, np.int32, f"{name}.biases"))
        divisors = self.constant(1 << layer.shifts, np.int32, f"{name}.divisors")
        # Div rounds towards zero and a shift rounds down, so take the remainder off first.
        exact = self.apply("Sub", sums, self.apply("Mod", sums, divisors))
        result = self.apply("Div", exact, divisors)
        if skip:
            result = self.apply("Add", result, skip)
        bounds = self.constant(floor, np.int32), self.constant(32767, np.int32)
        return self.apply("Clip", result, *bounds, output=name)

    def dense(self, name: str, layer: Layer, frames: str, floor: int, skip: str = "") -> str:
        sums = self.apply("MatMul", frames, self.weights(name, layer))
        return self.requantised(name, layer, sums, floor, skip)

    def depthwise(self, name: str, layer: Layer, frames: str) -> str:
        weights, taps = self.weights(name, layer), layer.weights.shape[1]
        sums = ""
        for tap in range(taps):
            row = self.apply("Gather", weights, self.constant(tap))
            product = self.apply("Mul", self.delayed(frames, taps - 1 - tap), row)
            sums = self.apply("Add", sums, product) if sums else product
        return self.requantised(name, layer, sums, LINEAR)


def write_graph(network: IntegerNetwork, inventory: Inventory, path: Path) -> None:
    graph = _Graph()
    step = network.stem.weights.shape[1] // 2
    inputs, outputs = {"features": ("hops", BANDS)}, {"logits": network.head}
    cued = ""
    if foreground := network.foreground:
        inputs["cues"], outputs["signs"] = ("frames", CUES), foreground.signs
        cues = graph.constant(np.zeros((1, 1, CUES)), np.int32, "cues")  # the input's default
        cued = graph.dense("cue_stem", foreground.cues, graph.paired(cues), LINEAR)
    recent = graph.apply("Reshape", "features", graph.constant([0, -1, step]))
    stream = graph.dense("stem", network.stem, graph.paired(recent), RELU, cued)
    for index, block in enumerate(network.blocks):
        filtered = graph.depthwise(f"depthwise{index}", block.depthwise, stream)
        hidden = graph.dense(f"expand{index}", block.expand, filtered, RELU)
        skip = graph.delayed(stream, block.frames_ahead)
        stream = graph.dense(f"project{index}", block.project, hidden, LINEAR, skip)
    for name, layer in outputs.items():
        graph.dense(name, layer, stream, LINEAR)

    body = helper.make_graph(
        graph.nodes,
        "offhook",
        [_port(name, *sizes) for name, sizes in inputs.items()],
        [_port(name, "frames", len(layer.biases)) for name, layer in outputs.items()],
        graph.constants,
    )
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    facts = {
        "phonemes": inventory.phonemes,
        "vowels": sorted(inventory.vowels),
        "frames_ahead": [block.frames_ahead for block in network.blocks],
    }
    helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def _port(name: str, time: str, width: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.INT32, ["batch", time, width])


def read_graph(path: Path) -> tuple[IntegerNetwork, Inventory]:
    model = onnx.load(path)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    facts = {entry.key: json.loads(entry.value) for entry in model.metadata_props}

    def layer(name: str) -> Layer:
        shifts = np.log2(arrays[f"{name}.divisors"]).astype(np.int32)
        return Layer(arrays[f"{name}.weights"].T, arrays[f"{name}.biases"], shifts)

    blocks = tuple(
        Block(layer(f"depthwise{index}"), layer(f"expand{index}"), layer(f"project{index}"), ahead)
        for index, ahead in enumerate(facts["frames_ahead"])
    )
    inventory = Inventory(tuple(facts["phonemes"]), frozenset(facts["vowels"]))
    foreground = Foreground(layer("cue_stem"), layer("signs")) if "cues" in arrays else None
    return IntegerNetwork(layer("stem"), blocks, layer("logits"), foreground), inventory
