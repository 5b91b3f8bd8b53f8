"""From the float network to int8 weights and int16 activations."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from offhook_tools.model.integer_network import (
    BIAS_BITS,
    LOGIT_STEPS_PER_NAT,
    Block,
    Foreground,
    IntegerNetwork,
    Layer,
)
from offhook_tools.training.network import FEATURE_SCALE, Network
from offhook_tools.training.network import Block as FloatBlock

PEAK_ACTIVATION = 8192  # where calibration's largest value lands, leaving room for four times it


@torch.no_grad()
def quantise(network: Network, features: Tensor, cues: Tensor, ages: Tensor) -> IntegerNetwork:
    """Scale each activation for the range it has on `features`, folding the batch norms in."""
    scales: dict[nn.Module, float] = {}

    def watch(module: nn.Module, _: object, output: Tensor) -> None:
        scales[module] = PEAK_ACTIVATION / (output.abs().max().item() or 1)

    hooks = [
        module.register_forward_hook(watch)
        for module in network.modules()
        if module is not network and not isinstance(module, nn.ModuleList)
    ]
    network.eval()(features, cues, ages)
    for hook in hooks:
        hook.remove()
    stream = min(scales[module] for module in (network.stem_norm, *network.blocks))

    gain, offset = _as_line(network.stem_norm)
    stem = _layer(network.stem.weight * gain[:, None], offset, FEATURE_SCALE, stream)
    cue_stem = _layer(network.cue_stem.weight * gain[:, None], 0 * offset, FEATURE_SCALE, stream)
    blocks = []
    for block in cast(Iterable[FloatBlock], network.blocks):
        gain, offset = _as_line(block.norm)
        filtered, hidden = scales[block.norm], scales[block.expand]
        no_bias = torch.zeros_like(offset)
        depthwise = _layer(block.taps.flip(0).T * gain[:, None], offset, stream, filtered)
        expand = _layer(block.expand.weight, no_bias, filtered, hidden)
        project = _layer(block.project.weight, no_bias, hidden, stream)
        blocks.append(Block(depthwise, expand, project, block.ahead))
    gain, offset = _as_line(network.head_norm)
    head, signs = (
        _layer(layer.weight * gain, layer(offset), stream, LOGIT_STEPS_PER_NAT)
        for layer in (network.head, network.signs)
    )
    return IntegerNetwork(stem, tuple(blocks), head, Foreground(cue_stem, signs))


def _as_line(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    """A batch norm's gain and offset."""
    state = norm.state_dict()
    gain = norm.weight / (state["running_var"] + norm.eps).sqrt()
    return gain, norm.bias - state["running_mean"] * gain


def _layer(weights: Tensor, biases: Tensor, input_scale: float, output_scale: float) -> Layer:
    rows = weights.double().numpy() * output_scale / input_scale
    offsets = biases.double().numpy() * output_scale + 0.5  # so that the shift rounds
    room_in_weights = 127 / (np.abs(rows).max(axis=1) + 1e-12)
    room_in_bias = (2 ** (BIAS_BITS - 1) - 1) / (np.abs(offsets) + 1e-12)
    shifts: NDArray[np.int32] = (
        np.log2(np.minimum(room_in_weights, room_in_bias)).clip(0, 24).astype(np.int32)
    )
    return Layer(
        np.rint(rows * 2.0 ** shifts[:, None]).clip(-127, 127).astype(np.int8),
        np.floor(offsets * 2.0**shifts).astype(np.int32),
        shifts,
    )
