"""The float network, in the same causal form in which the firmware streams it.

A batch is one long run of frames with no padding. `ages` counts each frame from the start of its
example; whatever lies before that start reads as zero, as on a board that has just woken.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from offhook_tools.model.features import BANDS, Floats

STRIDE = 3  # feature frames to a network frame; the first layer sees twice as many
FEATURE_SCALE = 64  # feature steps to one unit of input
GAP_UNITS = ("hold", "silence", "non-speech")  # after the phonemes; together they are CTC's blank


@dataclass(frozen=True)
class Shape:
    phonemes: int
    width: int = 192  # a multiple of 16
    taps: int = 6
    frames_ahead: tuple[int, ...] = (1, 1, 1, 1, 1, 1, 1, 0, 0)  # one number a block

    @property
    def delay(self) -> int:
        """Network frames between a sound and its output."""
        return sum(self.frames_ahead)


@numba.njit(cache=True, fastmath=True)
def _filter(
    frames: Floats, taps: Floats, ages: NDArray[np.int64], ahead: int
) -> tuple[Floats, Floats]:
    filtered, delayed = np.zeros_like(frames), np.zeros_like(frames)
    for time in range(len(frames)):
        for back in range(min(len(taps), ages[time] + 1)):
            for channel in range(frames.shape[1]):
                filtered[time, channel] += taps[back, channel] * frames[time - back, channel]
        if ages[time] >= ahead:
            for channel in range(frames.shape[1]):
                delayed[time, channel] = frames[time - ahead, channel]
    return filtered, delayed


@numba.njit(cache=True, fastmath=True)
def _filter_gradients(
    frames: Floats,
    taps: Floats,
    ages: NDArray[np.int64],
    ahead: int,
    filtered: Floats,
    delayed: Floats,
) -> tuple[Floats, Floats]:
    of_frames, of_taps = np.zeros_like(frames), np.zeros_like(taps)
    for time in range(len(frames)):
        for back in range(min(len(taps), ages[time] + 1)):
            for channel in range(frames.shape[1]):
                of_frames[time - back, channel] += taps[back, channel] * filtered[time, channel]
            for channel in range(frames.shape[1]):
                of_taps[back, channel] += frames[time - back, channel] * filtered[time, channel]
        if ages[time] >= ahead:
            for channel in range(frames.shape[1]):
                of_frames[time - ahead, channel] += delayed[time, channel]
    return of_frames, of_taps


class _Depthwise(torch.autograd.Function):
    """Filter each channel over time, and delay it to match. Conv1d would cross examples."""

    @staticmethod
    def forward(
        ctx: Any, frames: Tensor, taps: Tensor, ages: Tensor, ahead: int
    ) -> tuple[Tensor, ...]:
        ctx.inputs = (frames.detach().numpy(), taps.detach().numpy(), ages.numpy(), ahead)
        return tuple(map(torch.from_numpy, _filter(*ctx.inputs)))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        arrays = (gradient.contiguous().numpy() for gradient in gradients)
        return *map(torch.from_numpy, _filter_gradients(*ctx.inputs, *arrays)), None, None


class Block(nn.Module):
    def __init__(self, shape: Shape, ahead: int) -> None:
        super().__init__()
        self.ahead = ahead
        taps = torch.randn(shape.taps, shape.width) * 0.3  # the newest frame's first
        taps[ahead] += 0.5
        self.taps = nn.Parameter(taps)
        self.norm = nn.BatchNorm1d(shape.width, momentum=0.02)
        self.expand = nn.Linear(shape.width, shape.width, bias=False)
        self.project = nn.Linear(shape.width, shape.width, bias=False)

    def forward(self, frames: Tensor, ages: Tensor) -> Tensor:
        filtered, delayed = _Depthwise.apply(frames, self.taps, ages, self.ahead)
        hidden = self.expand(self.norm(filtered)).relu_()
        return torch.addmm(delayed, hidden, self.project.weight.T)


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.stem = nn.Linear(2 * STRIDE * BANDS, shape.width, bias=False)
        self.stem_norm = nn.BatchNorm1d(shape.width, momentum=0.02)
        self.blocks = nn.ModuleList(Block(shape, ahead) for ahead in shape.frames_ahead)
        self.head_norm = nn.BatchNorm1d(shape.width, momentum=0.02)
        self.head = nn.Linear(shape.width, shape.phonemes + len(GAP_UNITS))
        # Only for training: names each frame's phoneme from two thirds of the way up.
        self.guide = nn.Linear(shape.width, shape.phonemes + 2)
        self.guided_blocks = len(self.blocks) * 2 // 3

    def forward(self, features: Tensor, ages: Tensor) -> tuple[Tensor, Tensor]:
        """Give the head's and the guide's logits, from STRIDE rows of features for each age."""
        recent = features.view(-1, STRIDE * BANDS) / FEATURE_SCALE
        stacked = torch.hstack([recent.roll(1, 0) * (ages > 0)[:, None], recent])
        frames = guided = self.stem_norm(self.stem(stacked)).relu()
        for depth, block in enumerate(self.blocks, 1):
            frames = block(frames, ages)
            if depth == self.guided_blocks:
                guided = frames
        return self.head(self.head_norm(frames)), self.guide(guided / 4)
