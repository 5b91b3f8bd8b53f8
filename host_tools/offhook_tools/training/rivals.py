"""A sequence loss: what was said must beat the dictionary's words that sound nearly the same.

CTC weighs all wrong strings alike, though only those that are words can cost a caller anything.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numba
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from offhook_tools.lexicon.dictionary import Dictionary
from offhook_tools.model.inventory import STRESS_MARKS, Inventory

MOST_TRIED = 150  # for a word
CLOSEST = 3  # for an example
SCALE, MARGIN_NATS = 0.7, 1.0


class Rivals:
    def __init__(self, dictionary: Dictionary, inventory: Inventory) -> None:
        self._by_shortening: dict[bytes, list[bytes]] = defaultdict(list)
        self._variants: dict[bytes, list[bytes]] = defaultdict(list)
        for pronunciations in dictionary.values():
            forms = [inventory.encode(form) for form in pronunciations]
            for form in forms:
                self._variants[form] += forms
        for form in self._variants:
            for shortened in _shortenings(form):
                self._by_shortening[shortened].append(form)
        names = [name.rstrip(STRESS_MARKS) for name in inventory.phonemes]
        self._unstressed = bytes(map(names.index, names)).ljust(256)

    def of(self, words: Sequence[bytes], rng: Generator) -> Iterator[bytes]:
        """The phonemes of `words`, with one of them replaced."""
        for place, word in enumerate(words):
            before, after = b"".join(words[:place]), b"".join(words[place + 1 :])
            near = self._near(word)
            for index in rng.permutation(len(near))[:MOST_TRIED]:
                yield before + near[index] + after

    def _near(self, word: bytes) -> list[bytes]:
        """Other words that match once each has lost a phoneme at most."""
        own = {form.translate(self._unstressed) for form in self._variants.get(word, [word])}
        found = {form for key in _shortenings(word) for form in self._by_shortening.get(key, ())}
        return sorted(form for form in found if form.translate(self._unstressed) not in own)


def rival_loss(
    scores: Tensor, lengths: Tensor, costs: Tensor, rivals: Sequence[tuple[int, bytes]]
) -> Tensor:
    """`scores` and `lengths` are CTC's inputs, `costs` its losses; a rival names its example."""
    if not rivals:
        return torch.zeros(())
    examples = np.array([example for example, _ in rivals])
    chances = _chances(
        scores.detach().double().exp().numpy(),
        lengths.numpy(),
        examples,
        np.frombuffer(b"".join(units for _, units in rivals), np.uint8),
        np.cumsum([0, *(len(units) for _, units in rivals)]),
    )
    closest = [
        (example, rank, rivals[index][1])
        for example, group in groupby(np.lexsort((-chances, examples)), examples.item)
        for rank, index in zip(range(CLOSEST), group, strict=False)
    ]
    owners, ranks, strings = map(list, zip(*closest, strict=True))
    rival_costs = functional.ctc_loss(
        scores[:, owners],
        torch.tensor(list(b"".join(strings))),
        lengths[owners],
        torch.tensor(list(map(len, strings))),
        scores.shape[2] - 1,
        "none",
        zero_infinity=True,
    )
    leads = SCALE * (costs[owners] - rival_costs) + MARGIN_NATS
    odds = torch.full((len(costs), CLOSEST + 1), -torch.inf)
    odds[:, CLOSEST] = 0  # what was said
    odds[owners, ranks] = leads.masked_fill(rival_costs == 0, -torch.inf)  # too long to fit
    return odds.logsumexp(1).sum()


def _shortenings(units: bytes) -> set[bytes]:
    return {units[:place] + units[place + 1 :] for place in range(len(units) + 1)}


@numba.njit(cache=True, fastmath=True)
def _chances(
    frames: NDArray[np.float64],
    lengths: NDArray[np.int64],
    examples: NDArray[np.int64],
    units: NDArray[np.uint8],
    starts: NDArray[np.int64],
) -> NDArray[np.float64]:
    """CTC's forward sums for thousands of strings; torch would copy the frames for each."""
    chances = np.zeros(len(examples))
    for index, example in enumerate(examples):
        string = units[starts[index] : starts[index + 1]]
        saying, waiting = np.zeros(len(string) + 1), np.zeros(len(string) + 1)
        waiting[0] = 1
        for time in range(lengths[example]):
            frame = frames[time, example]
            for said in range(len(string), 0, -1):
                entering = waiting[said - 1]
                if said > 1 and string[said - 1] != string[said - 2]:
                    entering += saying[said - 1]
                waiting[said] = (waiting[said] + saying[said]) * frame[-1]
                saying[said] = (saying[said] + entering) * frame[string[said - 1]]
            waiting[0] *= frame[-1]
        chances[index] = waiting[-1] + saying[-1]
    return chances
