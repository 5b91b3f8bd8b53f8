"""The network on the host's vector unit: to `offhook/layers.py` what `thumb/` is on a board.

That file defines the integers. Run channel by channel, it spends most of its time totalling,
shifting and clamping single sums; a tile does those for many at once.
"""

# A tile reads its kernel's variables by name.
# ruff: noqa: F841

from typing import TYPE_CHECKING

from offhook.layers import _dense, _depthwise, _move
from offhook.viper import ptr32
from offhook_tools.simulator.loader import load_kernel, processor_features

KIND, WEIGHTS, INPUTS, OUTPUTS, SOURCE, STRIDE, TARGET, SKIP, FLOOR, FIELDS = range(10)
DENSE, DEPTHWISE, MOVE = range(3)
# A tile's channels, and the inputs that it takes at a time: as many as the registers hold.
DENSE_CHANNELS, LONG_STEP = (4, 32) if "+avx512bw" in processor_features() else (2, 16)
DEPTHWISE_CHANNELS, SHORT_STEP = 16, 16

if TYPE_CHECKING:  # the translator has these two built in; see tiles.py

    def dense_tile(channels: int, step: int) -> None: ...
    def depthwise_tile(channels: int) -> None: ...


@load_kernel
def run_layers(data: object, pieces: ptr32, arena: object, plan: ptr32) -> None:
    layer = 1
    while plan[layer + KIND] <= MOVE:
        kind = plan[layer + KIND]
        address = plan[layer + WEIGHTS]
        inputs = plan[layer + INPUTS]
        outputs = plan[layer + OUTPUTS]
        stride = plan[layer + STRIDE]
        floor = plan[layer + FLOOR]
        has_skip = kind == DENSE and plan[layer + SKIP] >= 0
        if kind == MOVE:
            _move(arena, plan, layer)
        elif kind == DENSE and (inputs < 1 or inputs % SHORT_STEP or outputs % DENSE_CHANNELS):
            _dense(data, pieces, arena, plan, layer)
        elif kind == DENSE:
            source = plan[layer + SOURCE]
            for channel in range(0, outputs, DENSE_CHANNELS):
                target = plan[layer + TARGET] + channel
                skip = plan[layer + SKIP] + channel
                if inputs % LONG_STEP:
                    dense_tile(DENSE_CHANNELS, SHORT_STEP)
                else:
                    dense_tile(DENSE_CHANNELS, LONG_STEP)
        elif inputs < 1 or inputs >> 8 or outputs >> 16 or outputs % DEPTHWISE_CHANNELS:
            _depthwise(data, pieces, arena, plan, layer)
        else:
            for channel in range(0, outputs, DEPTHWISE_CHANNELS):
                source = plan[layer + SOURCE] + channel
                target = skip = plan[layer + TARGET] + channel
                depthwise_tile(DEPTHWISE_CHANNELS)
        layer += FIELDS
