"""The rate picker's rules, its estimates, its fit, and the function for other recognisers."""

import numpy as np
import pytest

from offhook.picker import Picker, by_closeness
from offhook.result import Hypothesis
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.player import Player, read_clips, read_takes
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.model.fitted import Bench
from offhook_tools.rate_picker import RatePicker, pick_by_rate
from offhook_tools.training.fitting import grammar
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.vocabulary import load_vocabulary
from tests.support.demo_clips import FOLDER, clip
from tests.support.spoken_rows import frame

TEN_DIGITS = "five five five two three nine eight zero one four"  # eleven vowels


@pytest.fixture(scope="module")
def picker(model):
    return Picker(Bench(model.folder).model({"vowel_costs": [4, 8]}).firmware)


def picked(picker, model, rule, rivals, vowels=5):
    """Rivals are counts of vowels, with costs."""
    vowel = bytes([bytes(model.firmware.vowels).index(1)])
    hypotheses = [Hypothesis(str(count), "", vowel * count, cost) for count, cost in rivals]
    order = picker.pick(hypotheses, rule, vowels)
    return [(int(one.text), one.cost) for one in order]


def test_the_closest_rate_wins_and_the_earlier_of_equals():
    assert by_closeness([3, 6, 5, 4], 5) == [2, 1, 3, 0]


def test_closest_ignores_costs_but_looks_at_only_ten(picker, model):
    assert picked(picker, model, "closest", [(4, 0), (5, 90)])[0] == (5, 90)
    assert picked(picker, model, "closest", [(4, 0)] * 10 + [(5, 1)])[0] == (4, 0)


def test_weighed_overturns_only_a_narrow_lead(picker, model):
    assert picked(picker, model, "weighed", [(4, 0), (5, 6)]) == [(5, 6), (4, 8)]
    assert picked(picker, model, "weighed", [(4, 0), (5, 9)]) == [(4, 0), (5, 1)]


def test_a_vowel_too_many_has_a_cost_of_its_own(picker, model):
    assert picked(picker, model, "weighed", [(6, 0), (5, 6)]) == [(6, 0), (5, 2)]


def test_short_answers_are_left_alone(picker, model):
    assert picked(picker, model, "off", [(4, 0), (5, 1)]) == [(4, 0), (5, 1)]
    assert picked(picker, model, "weighed", [(1, 0), (2, 1)], vowels=2) == [(1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("chances", "vowels"),
    [
        ([2, 96, 82, 7, 69, 82, 30, 1], 2),
        ([90, 60, 90, 0], 1),
        ([20, 0, 25, 0], 0),
        ([99, 40, 45, 9], 1),
    ],
)
def test_a_vowel_is_a_clear_peak(picker, model, chances, vowels):
    picker.reset()
    for chance in chances:
        picker.step(frame(model.firmware, {model.firmware.vowel: chance}))
    assert picker.vowels == vowels


def test_the_explained_rate_follows_the_tempo(model):
    listener = Player(model, load_vocabulary(model, grammar="digits"), picker="closest")
    results = [listener.hear(change_tempo(clip("ten-digits"), tempo)) for tempo in (1, 1.4)]
    usual, fast = (result.explanation["vowel_rate"] for result in results)
    assert 200 < usual < 700
    assert 1.15 < fast / usual < 1.7
    unpicked = listener.but(picker="off").hear(clip("ten-digits"))
    assert results[0].explanation["before_picker"] == unpicked.alternatives[0].text


def test_any_recogniser_s_list(model):
    n_best = ["five two three", TEN_DIGITS + " seven seven seven", TEN_DIGITS, ""]
    assert pick_by_rate(n_best, clip("ten-digits"), model=model)[0] == TEN_DIGITS
    assert pick_by_rate(n_best, clip("ten-digits"), [0, -90, -90, -90], model)[0] == n_best[0]
    assert pick_by_rate([], clip("six"), model=model) == []
    with pytest.raises(OffhookError, match="16-bit"):
        RatePicker(model).measure(np.zeros(800))


def test_too_few_clips_fit_nothing(model):
    clips = read_clips(FOLDER / "digits.jsonl")
    audio = [samples for _, samples in read_takes(clips)]
    task = Task("digits", load_vocabulary(model, grammar="digits").blob, clips, audio)
    assert grammar.fit(Bench(model.folder), [task]) == grammar.DEFAULTS
