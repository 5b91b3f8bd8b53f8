"""Filtering each channel over time, in a batch that is one long run of examples."""

from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from offhook_tools.model.features import Floats


def depthwise(frames: Tensor, taps: Tensor, ages: Tensor, ahead: int) -> tuple[Tensor, Tensor]:
    """Give the filtered frames, and the frames delayed to match. Conv1d would cross examples."""
    if frames.is_cpu:
        return _Depthwise.apply(frames, taps, ages, ahead)  # type: ignore[no-any-return]
    return plain_depthwise(frames, taps, ages, ahead)


def plain_depthwise(
    frames: Tensor, taps: Tensor, ages: Tensor, ahead: int
) -> tuple[Tensor, Tensor]:
    """The definition, for a GPU. A CPU would spend most of a step on its copies."""
    past = torch.stack([frames.roll(n, 0) * (ages >= n)[:, None] for n in range(len(taps))])
    return (past * taps[:, None]).sum(0), past[ahead]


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
