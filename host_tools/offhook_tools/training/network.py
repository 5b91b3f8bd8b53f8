"""The float network, in the same causal form in which the firmware streams it.

A batch is one long run of frames with no padding. `ages` counts each frame from the start of its
example; whatever lies before that start reads as zero, as on a board that has just woken.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from offhook_tools.errors import OffhookError
from offhook_tools.model.cues import CUES, SIGNS, STRIDE
from offhook_tools.model.features import BANDS
from offhook_tools.training.depthwise import depthwise

FEATURE_SCALE = 64  # feature steps to one unit of input
GAP_UNITS = ("hold", "silence", "non-speech")  # after the phonemes; together they are CTC's blank


@dataclass(frozen=True)
class Shape:
    phonemes: int
    width: int  # a multiple of 16
    taps: int
    frames_ahead: tuple[int, ...]  # one number a block

    @classmethod
    def of(
        cls, phonemes: int, width: int = 192, blocks: int = 9, taps: int = 6, ahead: int = 7
    ) -> Shape:
        """Share `ahead` frames of look-ahead among the blocks, the earliest first."""
        if width % 16:
            raise OffhookError(f"--width must be a multiple of 16, not {width}")
        if ahead > blocks * (taps - 1):
            raise OffhookError(f"--ahead can be {blocks * (taps - 1)} at most with so few taps")
        shares = (ahead // blocks + (block < ahead % blocks) for block in range(blocks))
        return cls(phonemes, width, taps, tuple(shares))

    @property
    def delay(self) -> int:
        """Network frames between a sound and its output."""
        return sum(self.frames_ahead)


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
        filtered, delayed = depthwise(frames, self.taps, ages, self.ahead)
        change: Tensor = self.project(self.expand(self.norm(filtered)).relu_())
        return delayed + change


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.stem = nn.Linear(2 * STRIDE * BANDS, shape.width, bias=False)
        self.cue_stem = nn.Linear(2 * CUES, shape.width, bias=False)
        self.stem_norm = nn.BatchNorm1d(shape.width, momentum=0.02)
        self.blocks = nn.ModuleList(Block(shape, ahead) for ahead in shape.frames_ahead)
        self.head_norm = nn.BatchNorm1d(shape.width, momentum=0.02)
        self.head = nn.Linear(shape.width, shape.phonemes + len(GAP_UNITS))
        self.signs = nn.Linear(shape.width, len(SIGNS))
        # A model that had neither cues nor signs starts out as it was: all is foreground.
        for weight in (self.cue_stem.weight, self.signs.weight):
            nn.init.zeros_(weight)
        nn.init.constant_(self.signs.bias, -2)
        # Only for training: names each frame's phoneme from two thirds of the way up.
        self.guide = nn.Linear(shape.width, shape.phonemes + 2)
        self.guided_blocks = len(self.blocks) * 2 // 3

    def forward(self, features: Tensor, cues: Tensor, ages: Tensor) -> tuple[Tensor, Tensor]:
        """Give the units' and signs' logits, and the guide's. An age has STRIDE feature rows."""
        with torch.autocast(ages.device.type, enabled=False):  # eight bits would blur the levels
            inputs = self.stem(_paired(features.view(-1, STRIDE * BANDS), ages))
            frames = guided = self.stem_norm(inputs + self.cue_stem(_paired(cues, ages))).relu()
        for depth, block in enumerate(self.blocks, 1):
            frames = block(frames, ages)
            if depth == self.guided_blocks:
                guided = frames
        with torch.autocast(ages.device.type, enabled=False):
            frames = self.head_norm(frames)
            return torch.hstack([self.head(frames), self.signs(frames)]), self.guide(guided / 4)


def _paired(inputs: Tensor, ages: Tensor) -> Tensor:
    """Each frame's inputs, after those of the frame before."""
    return torch.hstack([inputs.roll(1, 0) * (ages > 0)[:, None], inputs]) / FEATURE_SCALE
