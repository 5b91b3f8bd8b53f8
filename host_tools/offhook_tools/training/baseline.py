"""Training the baseline, on the same cut-out words and simulated lines as the network."""

from dataclasses import dataclass
from itertools import combinations, groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.progress import track
from scipy.special import xlogy

from offhook_tools.baseline import hmm
from offhook_tools.baseline.hmm import Baseline, Codes
from offhook_tools.model.cues import STRIDE
from offhook_tools.model.features import CEPSTRA, STATES_PER_UNIT, Floats
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.aligner import Utterance
from offhook_tools.training.examples import Example, ExampleMaker
from offhook_tools.training.fitting.edit_costs import learn_costs
from offhook_tools.training.sounds import Sounds
from offhook_tools.training.viterbi import Indices, Transcript

UNITS = 23
GAUSSIANS = 256
MOST_EXAMPLES = 10_000  # the quieter half is kept: between two and three hours
CODEBOOK_FRAMES = 100_000
CODEBOOK_PASSES = 12
WEIGHT_PASSES = 3
PRIOR_COUNT = 0.05

Counts = NDArray[np.float64]  # by stream, Gaussian and state


@dataclass
class Quantised:
    codes: Codes
    densities: Floats
    labels: Indices  # of each frame: a phoneme, or after them one of the gap models
    said: bytes


def train_baseline(
    corpora: list[list[Utterance]], inventory: Inventory, sounds: Sounds, out: Path
) -> None:
    """Write both modellings' parameters to the file `out`."""
    rng = np.random.default_rng(0)
    phonemes = len(inventory.phonemes)
    # A small corpus counts for more than its size: that is where the isolated words are.
    shares = [sum(len(one.labels) for one in corpus) ** -0.5 for corpus in corpora]
    maker = ExampleMaker(corpora, shares, sounds, inventory, delay=0)
    count = min(MOST_EXAMPLES, 2 * sum(len(pool.places) for pool in maker.pools))
    examples = [
        maker.make(rng, is_public=False)
        for _ in track(range(count), "Making the baseline's examples")
    ]
    examples = _quieter_half([example for example in examples if example.units])
    codebooks = _fit_codebooks(examples, phonemes, rng)
    data = [
        Quantised(
            *hmm.quantise(hmm.stream_terms(one.features), codebooks),
            _labels(one, phonemes),
            one.units,
        )
        for one in examples
    ]
    every_model = np.arange(phonemes + hmm.SILENCE + 1, dtype=np.int32)
    unit_of_phoneme = _cluster(_fit_states(data, every_model)[..., : phonemes * STATES_PER_UNIT])
    units = int(unit_of_phoneme.max()) + 1
    model_of_label = np.concatenate([unit_of_phoneme, every_model[phonemes:] - phonemes + units])
    weights = _weights(_fit_states(data, model_of_label))
    strings = [
        (hmm.build_string(hmm.state_scores(one.codes, one.densities, weights), "normal"), one.said)
        for one in data
        if phonemes + hmm.NON_SPEECH not in one.labels
    ]
    Baseline(codebooks, weights, learn_costs(strings, unit_of_phoneme), unit_of_phoneme).save(out)


def _quieter_half(examples: list[Example]) -> list[Example]:
    """The network's worst rooms and noises only blur models as simple as these."""
    ranges = [np.ptp(np.percentile(one.features.mean(axis=1), (20, 95))) for one in examples]
    least = np.median(ranges)
    return [one for one, steps in zip(examples, ranges, strict=True) if steps >= least]


def _labels(example: Example, phonemes: int) -> Indices:
    labels = np.repeat(example.labels, STRIDE).astype(np.int32)
    is_silent = labels == phonemes
    is_after = np.cumsum(labels[::-1] < phonemes)[::-1] == 0
    labels[labels > phonemes] = phonemes + hmm.NON_SPEECH
    labels[is_silent & is_after] = phonemes + hmm.SILENCE_AFTER
    return labels


def _fit_codebooks(examples: list[Example], phonemes: int, rng: np.random.Generator) -> Floats:
    """Refit each Gaussian to the frames it wins. Most of the quiet frames are left out."""
    chosen, frames = [], 0
    for example in examples:
        is_kept = np.repeat(example.labels != phonemes, STRIDE)
        is_kept = rng.random(len(is_kept)) < np.where(is_kept, 0.3, 0.06)
        chosen.append(hmm.stream_terms(example.features)[:, is_kept])
        if (frames := frames + int(is_kept.sum())) > CODEBOOK_FRAMES:
            break
    codebooks = []
    for terms in np.concatenate(chosen, axis=1):
        spread = terms[:, CEPSTRA:-1].var(axis=0)
        mean = terms[rng.integers(len(terms), size=GAUSSIANS), CEPSTRA:-1]
        codebook = _gaussians(mean, np.broadcast_to(spread, mean.shape))
        for _ in range(CODEBOOK_PASSES):
            winners = (terms @ codebook.T).argmax(axis=1)
            sums = np.column_stack([np.bincount(winners, term, GAUSSIANS) for term in terms.T])
            sums += terms.mean(axis=0)
            squares, mean = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
            codebook = _gaussians(mean, np.maximum(squares - mean**2, spread / 50))
        codebooks.append(codebook)
    return np.stack(codebooks)


def _gaussians(mean: NDArray[np.floating], variance: NDArray[np.floating]) -> Floats:
    constant = -(np.log(variance) + mean**2 / variance).sum(axis=1) / 2
    return np.column_stack([-0.5 / variance, mean / variance, constant]).astype(np.float32)


def _fit_states(data: list[Quantised], model_of_label: Indices) -> Counts:
    """Start from each label's frames cut in thirds, then align again with each new estimate."""
    models = int(model_of_label.max()) + 1
    first_gap = models - (hmm.SILENCE + 1)
    counts = np.ones((hmm.STREAMS, GAUSSIANS, models * STATES_PER_UNIT))
    for number in track(range(WEIGHT_PASSES), "Training the baseline"):
        weights = _weights(counts)
        counts = np.full(counts.shape, PRIOR_COUNT)
        for one in data:
            runs = [(model_of_label[label], len(list(run))) for label, run in groupby(one.labels)]
            if number:
                chain = Transcript.of_words([[bytes(int(model) for model, _ in runs)]], first_gap)
                path = chain.align(hmm.state_scores(one.codes, one.densities, weights))
                if path is not None:
                    _count(one, chain.models[path], weights, counts)
            else:
                thirds = [np.arange(length) * STATES_PER_UNIT // length for _, length in runs]
                states = model_of_label[one.labels] * STATES_PER_UNIT + np.concatenate(thirds)
                _count(one, states, weights, counts)
        gaps = counts.reshape(hmm.STREAMS, GAUSSIANS, models, -1)[:, :, first_gap:]
        gaps[:, :, hmm.SILENCE] = gaps[:, :, hmm.SILENCE_BEFORE] + gaps[:, :, hmm.SILENCE_AFTER]
    return counts


def _count(one: Quantised, states: Indices, weights: Floats, counts: Counts) -> None:
    """Share each frame among its nearest Gaussians, as its state mixes them."""
    cells = (np.arange(hmm.STREAMS)[:, None, None], one.codes, states[:, None])
    shares = one.densities * weights[cells]
    np.add.at(counts, cells, shares / shares.sum(axis=2, keepdims=True))


def _weights(counts: Counts) -> Floats:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True), np.float32)


def _cluster(counts: Counts) -> Codes:
    """Merge the two units whose pooling loses least likelihood, until UNITS are left."""
    pooled = np.split(counts, counts.shape[2] // STATES_PER_UNIT, axis=2)
    # Rare phonemes count for more than their share: they are what tells words apart.
    units: dict[tuple[int, ...], Counts] = {
        (phoneme,): one / np.sqrt(one.sum()) for phoneme, one in enumerate(pooled)
    }

    def likelihood(one: Counts) -> float:
        return float(xlogy(one, _weights(one)).sum())

    while len(units) > UNITS:
        alone = {members: likelihood(one) for members, one in units.items()}
        first, second = min(
            combinations(units, 2),
            key=lambda two: (
                sum(map(alone.__getitem__, two)) - likelihood(units[two[0]] + units[two[1]])
            ),
        )
        units[first + second] = units.pop(first) + units.pop(second)
    unit_of_phoneme = np.empty(len(pooled), np.uint8)
    for unit, members in enumerate(sorted(units)):
        unit_of_phoneme[list(members)] = unit
    return unit_of_phoneme
