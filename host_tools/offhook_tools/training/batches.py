"""Examples joined into batches, with all that the losses compare the network's outputs to."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from offhook_tools.lexicon.dictionary import read_dictionary
from offhook_tools.model.cues import HINDSIGHT_FRAMES
from offhook_tools.training.examples import Example, ExampleMaker
from offhook_tools.training.material import Material
from offhook_tools.training.rivals import Rivals

BATCH_FRAMES = 3600
ONSET_MARGIN_FRAMES = 2  # a word's faint start may come before its first label
VOWEL_BUMP = (0.25, 0.5, 0.25)  # from a vowel's first frame; each vowel adds up to one


class Batch(NamedTuple):
    features: Tensor
    cues: Tensor
    ages: Tensor
    labels: Tensor
    is_unsure: Tensor  # for each frame: no label can be held against the network
    signs: Tensor
    lengths: Tensor
    has_talker: Tensor
    units: Tensor
    unit_counts: Tensor
    rivals: list[tuple[int, bytes]]


@dataclass(frozen=True)
class Batches(Dataset[Batch]):
    """Batch `n` is always the same, so a resumed run goes on as if it had never stopped."""

    material: Material
    delay: int
    frames: int = BATCH_FRAMES
    seed: int = 0

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        examples, frames = [], 0
        while frames < self.frames:
            examples.append(self._maker.make(rng))
            frames += len(examples[-1].labels)
        ages = [np.arange(len(one.labels)) for one in examples]
        arrays = (
            [one.features for one in examples],
            [one.cues for one in examples],
            ages,
            [one.labels.astype(np.int64) for one in examples],
            [age < one.unsure_frames for age, one in zip(ages, examples, strict=True)],
            [self._signs(one) for one in examples],
        )
        features, cues, *per_frame = (torch.from_numpy(np.concatenate(one)) for one in arrays)
        return Batch._make(
            (
                features,
                cues,
                *per_frame,
                torch.tensor([len(one.labels) for one in examples]),
                torch.tensor([one.has_talker for one in examples]),
                torch.tensor([unit for one in examples for unit in one.units], dtype=torch.long),
                torch.tensor([len(one.units) for one in examples]),
                [
                    (n, it)
                    for n, one in enumerate(examples)
                    for it in self._rivals.of(one.words, rng)
                ],
            )
        )

    def _signs(self, example: Example) -> NDArray[np.float32]:
        labels = example.labels
        is_over = np.arange(len(labels)) - HINDSIGHT_FRAMES < example.onset - ONSET_MARGIN_FRAMES
        vowels = self._maker.cutter.is_vowel[labels] & (labels != np.roll(labels, 1))
        bumps = np.convolve(vowels, VOWEL_BUMP)[: len(labels)]
        return np.column_stack([is_over, bumps]).astype(np.float32)

    @cached_property
    def _maker(self) -> ExampleMaker:
        it = self.material
        return ExampleMaker(
            it.corpora, it.weights, it.sounds, it.inventory, self.delay, it.favoured
        )

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(read_dictionary(self.material.dictionary), self.material.inventory)
