"""The firmware's recogniser on a line: chunks, the gate, endpoints and timers."""

import numpy as np
import pytest

from offhook.gate import CURRENT, Gate
from offhook.network import Network
from offhook.recognizer import Recognizer
from offhook.result import Settings
from offhook_tools.vocabulary import vocabulary_of_texts
from tests.support.demo_clips import clip, quiet

NAMES = [
    "Henderson",
    "Patterson",
    "Seth",
    "Beth",
    "Reception Henderson",
    "Reception",
    "David Thompson",
]


def word(name):
    """The clip, from its first sound to its last."""
    samples = clip(name)
    audible = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 100)
    return samples[audible[0] : audible[-1]]


def line(*parts, hiss=15):
    samples = np.concatenate(parts)
    return (samples + np.random.default_rng(0).normal(0, hiss, len(samples))).astype(np.int16)


def click():
    return (np.random.default_rng(1).normal(0, 6000, 120) * np.geomspace(1, 0.01, 120)).astype(
        np.int16
    )


@pytest.fixture(scope="module")
def hear(model):
    vocabulary, recognizer = vocabulary_of_texts(model, NAMES), Recognizer(model.firmware)

    def hear(samples, chunk=160, **settings):
        """Give the result, and the seconds of audio that it took."""
        recognizer.start(vocabulary, Settings(**{"no_input_ms": 0, **settings}))
        taken = 0
        while taken < len(samples) and not recognizer.is_done:
            taken = recognizer.feed(samples, taken, min(taken + chunk, len(samples)))
        recognizer.finish()
        return recognizer.result(), taken / 8000

    return hear


def summary(result):
    return [(one.text, one.cost, one.confidence) for one in result.alternatives]


@pytest.mark.parametrize("chunk", [1, 79, 961, 100_000])
def test_chunks_of_any_size_give_the_same_integers(hear, chunk):
    samples = line(quiet(1.3), word("henderson"), quiet(2))
    (expected, at), (found, again) = hear(samples), hear(samples, chunk)
    assert expected.text == "Henderson"
    assert (summary(found), again) == (summary(expected), at)


@pytest.mark.parametrize("before", [0, 0.3, 0.9, 5.03])
@pytest.mark.parametrize("after", [0, 2])
def test_a_word_is_heard_with_or_without_quiet_around_it(hear, before, after):
    assert hear(line(quiet(before), word("reception"), quiet(after)))[0].text == "Reception"


@pytest.mark.parametrize("offset", [0, 9000, -32768])
def test_only_audio_that_begins_in_a_sound_is_given_hiss_before_it(offset):
    def pre_roll(samples):
        gate, samples = Gate(), (samples.astype(int) + offset).clip(-32768).astype(np.int16)
        gate.take(samples, 0, len(samples))
        gate.is_calm()
        return gate.has_made_pre_roll, np.array(gate.samples[:CURRENT], int) - samples[0]

    has_hiss, hiss = pre_roll(line(quiet(1)))
    assert not (has_hiss or hiss.any())
    rising = np.sin(np.arange(960)) * np.linspace(2000, 9000, 960)
    has_hiss, hiss = pre_roll(rising)
    assert has_hiss
    assert 0.05 < np.abs(hiss).max() / 3000 < 0.2


@pytest.mark.parametrize("before", [0.2, 0.25, 0.3, 1.5])
def test_the_answer_comes_within_800_ms(hear, before):
    result, at = hear(line(quiet(before), word("henderson"), quiet(3)))
    assert result.text == "Henderson"
    assert at - before - len(word("henderson")) / 8000 <= 0.8


def test_a_pause_is_waited_out_only_where_an_entry_could_go_on(hear):
    first, last = word("reception"), word("henderson")
    assert hear(line(first, quiet(0.9), last, quiet(2)))[0].text == "Reception Henderson"
    assert hear(line(first, quiet(3), last))[0].text == "Reception"
    assert hear(line(last, quiet(0.9), first))[0].text == "Henderson"


def test_clicks_change_neither_the_answer_nor_the_endpoint(hear):
    def around(sound):
        return line(quiet(0.2), sound, quiet(1), word("henderson"), quiet(0.25), sound, quiet(2))

    (clean, at), (clicked, again) = hear(around(0 * click())), hear(around(click()))
    assert clicked.text == clean.text == "Henderson"
    assert abs(again - at) <= 0.121
    assert hear(line(quiet(1), click(), quiet(1)))[0].status == "no-input"


def test_the_network_sleeps_on_a_quiet_line(hear, monkeypatch):
    blocks = []
    listen = Network.run
    monkeypatch.setattr(Network, "run", lambda *given: blocks.append(listen(*given)))
    for hiss in (0, 15, 500):
        blocks.clear()
        assert hear(line(quiet(30), hiss=hiss))[0].status == "no-input"
        assert len(blocks) < 10


def test_the_no_input_timer_spares_a_caller_who_has_just_begun(hear):
    result, at = hear(line(quiet(5)), no_input_ms=2000)
    assert (result.status, at) == ("no-input", pytest.approx(2, abs=0.13))
    late = line(quiet(1.9), word("henderson"), quiet(2))
    assert hear(late, no_input_ms=2000)[0].text == "Henderson"


@pytest.mark.parametrize(("settings", "latest"), [({"max_speech_ms": 1000}, 1.6), ({}, 10)])
def test_speech_that_never_stops_is_cut_off_and_never_a_match(hear, settings, latest):
    result, at = hear(line(*[word("henderson")] * 40), threshold=0, **settings)
    assert result.status == "no-match"
    assert at < latest
