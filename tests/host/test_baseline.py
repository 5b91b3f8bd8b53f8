"""The preselection paper's HMM recogniser."""

from itertools import product

import numpy as np
import pytest

from offhook_tools.audio import read_audio
from offhook_tools.baseline import hmm
from offhook_tools.baseline.preselector import Preselector
from offhook_tools.manifest import read_manifest
from offhook_tools.model.features import HOP_SAMPLES, log_mel
from offhook_tools.model.inventory import Inventory
from offhook_tools.resources import EXAMPLES
from offhook_tools.training import baseline as training
from offhook_tools.training.aligner import Utterance, Word
from offhook_tools.training.fitting.edit_costs import learn_costs
from offhook_tools.training.sounds import Sounds
from offhook_tools.vocabulary import load_vocabulary


def best_by_brute_force(scores, penalty):
    """Every way of cutting the frames into models of three states."""
    frames, models, _ = scores.shape
    best = {0: (0.0, ())}
    for end in range(3, frames + 1):
        best[end] = max(
            (
                best[a][0]
                - penalty
                + scores[a:b, m, 0].sum()
                + scores[b:c, m, 1].sum()
                + scores[c:end, m, 2].sum(),
                (*best[a][1], m),
            )
            for a, b, c, m in product(list(best), range(end), range(end), range(models))
            if a < b < c
        )
    return best[frames][1]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("modelling", hmm.GAP_MODELS)
def test_the_string_is_the_best_path_less_its_gaps(seed, modelling):
    units = 3
    scores = np.random.default_rng(seed).normal(0, 4, (13, units + 4, 3)).astype(np.float32)
    heard = [0, 1, 2, *(units + gap for gap in hmm.GAP_MODELS[modelling])]
    path = best_by_brute_force(scores[:, heard], hmm.UNIT_PENALTY_NATS)
    assert hmm.build_string(scores.reshape(13, -1), modelling) == bytes(
        m for m in path if m < units
    )


def test_costs_learn_the_edits_that_happen():
    # Phoneme 1 is heard as unit 2, phoneme 3 is lost, and unit 3 comes from nowhere.
    pairs = [(bytes([0, 2]), bytes([0, 1])), (bytes([0, 2]), bytes([0, 3, 2]))] * 50
    pairs += [(bytes([0, 3, 2]), bytes([0, 2]))] * 20 + [(bytes([1]), bytes([1]))] * 5
    costs = learn_costs(pairs, np.arange(4, dtype=np.uint8)).astype(int)
    assert costs[2, 1] + 24 < costs[2, 0]
    assert costs[-1, 3] + 24 < costs[-1, 0]
    assert costs[3, -1] + 24 < costs[0, -1]


def test_the_shipped_baseline_has_the_papers_units_and_finds_names(model):
    assert hmm.Baseline.load(model.folder / hmm.BASELINE_FILE).unit_of_phoneme.max() + 1 == 23
    baseline = Preselector(model, load_vocabulary(model, EXAMPLES / "demo" / "names.txt"))
    clips = read_manifest(EXAMPLES / "demo" / "names.jsonl")
    for modelling in hmm.GAP_MODELS:
        found = [baseline.candidates(read_audio(c.audio_filepath), modelling, 1) for c in clips]
        assert (
            sum(first == [c.text] for first, c in zip(found, clips, strict=True)) > len(clips) / 2
        )


def test_training_clusters_alike_phonemes_and_learns_to_tell_the_rest(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "UNITS", 3)
    monkeypatch.setattr(training, "GAUSSIANS", 32)
    hertz, rng = np.array([500, 1200, 510, 2600, 0]), np.random.default_rng(0)

    def utterance(units):
        labels = np.repeat([4, *units, 4], 14).astype(np.uint8)
        phase = np.cumsum(np.repeat(hertz[labels], HOP_SAMPLES)) * 2 * np.pi / 8000
        samples = np.sin(phase) * np.repeat(labels < 4, HOP_SAMPLES) * 9000
        samples += rng.normal(0, 30, len(samples))
        word = Word("w", 14, len(labels) - 14, bytes(units))
        return Utterance(samples.astype(np.int16), [word], labels)

    corpus = [utterance(rng.permutation(4).tolist()) for _ in range(60)]
    inventory = Inventory(("A", "B", "C", "D"), frozenset("A"))
    training.train_baseline([corpus], inventory, Sounds((), corpus), tmp_path / "baseline.npz")
    baseline = hmm.Baseline.load(tmp_path / "baseline.npz")
    assert baseline.unit_of_phoneme.tolist() == [0, 1, 0, 2]
    frames = hmm.quantise(
        hmm.stream_terms(log_mel(utterance([3, 0, 1]).samples)), baseline.codebooks
    )
    string = hmm.build_string(hmm.state_scores(*frames, baseline.weights), "special")
    assert list(dict.fromkeys(string)) == [2, 0, 1]
