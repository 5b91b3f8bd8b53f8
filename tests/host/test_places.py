"""Places, against their definitions in docs/evaluating.md."""

import numpy as np
import pytest

from offhook_tools.audio.codecs import has_amr
from offhook_tools.evaluation.places import PLACES, Places, active_level, backwards

SECOND = 8000


def decibels(level, other=32768):
    return 20 * np.log10(level / other)


@pytest.fixture(scope="module")
def word():
    samples = np.random.default_rng(1).normal(0, 4, 12000)
    samples[4000:8000] += 3000 * np.sin(np.arange(4000))
    return samples.astype(np.int16)


@pytest.fixture(scope="module")
def places():
    rng = np.random.default_rng(0)
    return Places(backwards(rng.normal(0, level, 5000).astype(np.int16) for level in (90, 9000)))


def test_the_active_level_leaves_out_the_pauses(word):
    assert active_level(word) == pytest.approx(3000 / np.sqrt(2), rel=0.01)


@pytest.mark.parametrize("place", ["talker-30", "talker-20", "talker-10", "street-10", "music-20"])
def test_a_background_lasts_throughout_at_its_level(places, word, place):
    alone, mixed = places.put(word, place, is_absent=True), places.put(word, place)
    down = -int(place[-2:])
    assert len(mixed) == len(word) + 2 * SECOND
    for part in (alone, mixed[:SECOND], mixed[-SECOND:]):
        assert decibels(active_level(part), active_level(word)) == pytest.approx(down, abs=1)
    assert np.abs(mixed - alone - np.pad(word, SECOND)).max() < 30  # only the hiss differs


def test_a_dial_tone_ends_before_the_clip(places, word):
    line = places.put(word, "dial-tone")
    tone = line[SECOND : 3 * SECOND]
    assert decibels(tone.std()) == pytest.approx(-20, abs=0.1)
    assert sorted(np.abs(np.fft.rfft(tone)).argsort()[-2:] / 2) == [350, 440]
    assert np.array_equal(line[round(3.4 * SECOND) : -SECOND], word)


def test_a_faint_caller(places, word):
    assert decibels(active_level(places.put(word, "faint"))) == pytest.approx(-45, abs=0.1)


def test_a_hall_rings_for_its_time_and_under_the_direct_sound(places):
    click = np.zeros(SECOND, np.int16)
    click[0] = 30000
    direct, *tail = places.put(click, "hall")[SECOND:].astype(float)
    early, late = (np.std(tail[start : start + 800]) for start in (0, 2400))
    assert decibels(np.linalg.norm(tail), direct) == pytest.approx(-5, abs=0.1)
    assert decibels(late, early) == pytest.approx(-30, abs=1.5)  # in half of 0.6 s


@pytest.mark.parametrize("place", ["packet-loss", "mobile"][: 1 + has_amr()])
def test_one_packet_in_twenty_is_lost(places, place):
    loud = np.random.default_rng(0).normal(0, 3000, 40 * SECOND).astype(np.int16)
    packets = places.put(loud, place).reshape(-1, 160)
    assert (~packets.any(axis=1)).mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("place", [one for one in PLACES if one != "mobile" or has_amr()])
def test_a_clip_always_gives_the_same_audio_even_if_it_is_tiny_or_silent(places, word, place):
    for clip in (word, word[:1], np.zeros(300, np.int16)):
        assert np.array_equal(places.put(clip, place), places.put(clip.copy(), place))
