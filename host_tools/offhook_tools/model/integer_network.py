"""The quantised network, as it passes between the quantiser, the ONNX graph and the board file."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LOGIT_STEPS_PER_NAT = 32
BIAS_BITS = 27
RELU, LINEAR = 0, -32768  # the floors that a layer's outputs can have


@dataclass(frozen=True)
class Layer:
    """Output `n` is `(biases[n] + weights[n] . inputs) >> shifts[n]`."""

    weights: NDArray[np.int8]
    biases: NDArray[np.int32]
    shifts: NDArray[np.int32]


@dataclass(frozen=True)
class Block:
    depthwise: Layer  # each channel's taps, the oldest frame's first
    expand: Layer
    project: Layer
    frames_ahead: int


@dataclass(frozen=True)
class Foreground:
    cues: Layer  # its outputs are added to the stem's
    signs: Layer  # beside the head


@dataclass(frozen=True)
class IntegerNetwork:
    stem: Layer
    blocks: tuple[Block, ...]
    head: Layer
    foreground: Foreground | None = None  # the first release's networks have none
