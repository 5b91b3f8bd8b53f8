"""The rate picker's rules, its estimates, its fit, and the function for other recognisers."""

import numpy as np
import pytest

from offhook.picker import ONE, Picker, by_closeness
from offhook.result import Hypothesis
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.evaluation.trials import Listener, read_clips, read_takes
from offhook_tools.model.fitted import Bench
from offhook_tools.rate_picker import RatePicker, pick_by_rate
from offhook_tools.training.fitting import grammar
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.vocabulary import load_vocabulary
from tests.support.demo_clips import FOLDER, clip

TEN_DIGITS = "five five five two three nine eight zero one four"  # eleven vowels
FAST_FRAMES, ORDINARY_FRAMES = 25, 50  # for five vowels


@pytest.fixture(scope="module")
def picker(model):
    return Picker(Bench(model.folder).model({"rate_picker": [8, 0, 500]}).firmware)


def picked(picker, model, rule, rivals, frames, vowels=5):
    """Rivals are counts of vowels, with costs."""
    vowel = bytes([bytes(model.firmware.vowels).index(1)])
    hypotheses = [Hypothesis(str(count), "", vowel * count, cost) for count, cost in rivals]
    order = picker.pick(hypotheses, rule, (vowels * ONE, vowels * ONE), frames)
    return [(int(one.text), one.cost) for one in order]


def test_the_closest_rate_wins_and_the_earlier_of_equals():
    assert by_closeness([3, 6, 4, 6], 5 * ONE + 1) == [1, 3, 2, 0]


def test_closest_ignores_costs_but_looks_at_only_ten(picker, model):
    assert picked(picker, model, "closest", [(4, 0), (5, 90)], ORDINARY_FRAMES)[0] == (5, 90)
    assert picked(picker, model, "closest", [(4, 0)] * 10 + [(5, 1)], FAST_FRAMES)[0] == (4, 0)


def test_weighed_overturns_only_a_narrow_lead(picker, model):
    assert picked(picker, model, "weighed", [(4, 0), (5, 6)], FAST_FRAMES) == [(5, 6), (4, 8)]
    assert picked(picker, model, "weighed", [(4, 0), (5, 9)], FAST_FRAMES) == [(4, 0), (5, 1)]


def test_weighed_leaves_ordinary_speech_and_short_answers_alone(picker, model):
    rivals = [(4, 0), (5, 1)]
    assert picked(picker, model, "weighed", rivals, ORDINARY_FRAMES) == rivals
    assert picked(picker, model, "off", rivals, FAST_FRAMES) == rivals
    assert picked(picker, model, "weighed", [(1, 0), (2, 1)], 5, vowels=2) == [(1, 0), (2, 1)]


def test_loudness_alone_counts_bursts_of_a_tone(model):
    time = np.arange(8000) / 8000
    bursts = 8000 * np.sin(2 * np.pi * 600 * time) * np.sin(np.pi * 5 * time) ** 2
    listener = Listener(model, load_vocabulary(model, grammar="digits"), silence_ms=5000)
    listener.hear(np.pad(bursts, 1000).astype(np.int16))
    assert listener.recognizer.picker.heard()[1] == 5


def test_the_explained_rate_follows_the_tempo(model):
    listener = Listener(model, load_vocabulary(model, grammar="digits"), picker="closest")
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
