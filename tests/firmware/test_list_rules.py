"""The list's length and the confidence: the firmware's rules, and their fitting."""

import math
from array import array

import numpy as np
import pytest

from offhook.confidence import Confidence
from offhook.fixed_point import WEIGHT_ONE, log2, probability
from offhook.list_length import LONGEST, RULES, SHORTEST, ListLength, Preselection
from offhook.result import Hypothesis
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting.list_rules import fit_histogram, fit_line
from offhook_tools.training.fitting.logistic import fit_logistic
from offhook_tools.vocabulary import vocabulary_of_texts


def preselection(costs, frames=15, blur=6, spent=0):
    return Preselection(frames, 5, blur, spent, array("i", (c << 22 for c in costs)), len(costs))


def test_fixed_point_follows_the_real_functions():
    assert all(-1.7 < log2(n) - 8 * math.log2(n) <= 0 for n in [*range(1, 300), 50_000, 2**29])
    for odds in range(-12 * WEIGHT_ONE, 12 * WEIGHT_ONE, 333):
        assert probability(odds) == pytest.approx(1000 / (1 + math.exp(-odds / WEIGHT_ONE)), abs=5)


def test_the_paper_s_rules_give_their_lengths(model):
    tables = {"fixed_length": [900], "linear_rule": [410, 125], "histogram_rule": [40, 30, 1]}
    rules = ListLength(Bench(model.folder).model(tables).firmware)

    def lengths(rule, *frames):
        return [rules.choose(rule, preselection([0], count)) for count in frames]

    assert lengths("fixed", 10) == [LONGEST]
    assert lengths("linear", 0, 25, 125, 200) == [410, 328, SHORTEST, SHORTEST]
    assert lengths("histogram", 2, 3, 99) == [40, 30, SHORTEST]


def test_the_learned_rule_verifies_more_when_the_race_is_close(model):
    rules = ListLength(model.firmware)
    clear = preselection([0] + [150] * 499)
    close = preselection([rank // 12 for rank in range(500)], blur=50, spent=60)
    assert rules.choose("learned", clear) == SHORTEST
    assert rules.choose("learned", close) > 30
    assert all(
        SHORTEST <= rules.choose(rule, preselection([255], 0, 0)) <= LONGEST for rule in RULES
    )


def test_fitted_rules_keep_their_error_and_beat_a_fixed_list():
    random = np.random.default_rng(0)
    frames = random.integers(5, 33, 2000)
    ranks = np.minimum(1 + random.exponential(1500 / frames**1.5), LONGEST).astype(int)
    start, end = fit_line(frames, ranks, 40)
    histogram = np.array(fit_histogram(frames, ranks, 40))
    for lengths in (np.maximum(start - start * frames // end, SHORTEST), histogram[frames // 3]):
        assert (lengths < ranks).sum() <= 40
        assert lengths.mean() < 0.75 * np.sort(ranks)[-41]


def test_the_logistic_fit_finds_known_weights():
    random = np.random.default_rng(0)
    features = np.column_stack([np.ones(20_000), random.normal(20, 10, (20_000, 2))])
    truths = random.random(20_000) < 1 / (1 + np.exp(-features @ [-1, 0.2, -0.1]))
    weights = fit_logistic(features, truths, np.ones(20_000), slice(1, 2)) / WEIGHT_ONE
    assert weights == pytest.approx([-1, 0.2, -0.1], rel=0.12)


def test_confidence_falls_with_a_close_rival_and_with_a_poor_fit(model):
    vocabulary = vocabulary_of_texts(model, ["Ann", "Bob", "Carol"])

    def confidences(*costs, is_speech=True):
        found = [Hypothesis(str(n), "", bytes([n] * 6), cost) for n, cost in enumerate(costs)]
        Confidence(model.firmware).assign(found, vocabulary, 18, 8, is_speech)
        return [one.confidence for one in found]

    assert confidences(0, 90)[0] > 950
    assert confidences(0, 90)[0] > confidences(0, 20)[0] > confidences(0, 0)[0]
    assert confidences(300)[0] < 200  # having no rival is not certainty
    assert confidences(0, 90, is_speech=False)[0] < 500
    assert sum(confidences(0, 1, 2, 3, 4)) <= 1000
