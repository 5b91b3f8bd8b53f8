import numpy as np
import pytest

from offhook.call import STEP_SAMPLES, Line
from offhook.call.echo import EchoCanceller
from offhook_tools.audio import read_audio
from offhook_tools.resources import EXAMPLES
from tests.support.telephone import PROMPTS, echo_path, seconds

PROMPT = np.resize(read_audio(PROMPTS / "say_name.wav"), seconds(4))
CALLER = read_audio(EXAMPLES / "demo" / "david-thompson.wav")


def echo_of(loss_db, late_ms, seed=0):
    path = echo_path(loss_db, late_ms, np.random.default_rng(seed))
    return np.convolve(PROMPT, path)[: len(PROMPT)]


def cancelled(heard, line=None):
    canceller, steps = EchoCanceller(line or Line()), []
    heard = np.rint(heard).clip(-32768, 32767).astype(np.int16)
    for start in range(0, len(PROMPT), STEP_SAMPLES):
        canceller.step(heard[start:][:STEP_SAMPLES], PROMPT[start:][:STEP_SAMPLES])
        canceller.cancel(0)
        steps.append(np.array(canceller.clean, float))
    return np.concatenate(steps)


def down_db(left, echo, start, stop):
    part = slice(seconds(start), seconds(stop))
    return 10 * np.log10(np.sum(echo[part] ** 2) / np.sum(left[part] ** 2))


def hiss(seed=0):
    return np.random.default_rng(seed).normal(0, 4, len(PROMPT))


@pytest.mark.parametrize("seed", range(8))
def test_any_echo_within_reach_is_soon_cancelled(seed):
    rng = np.random.default_rng(seed)
    echo = echo_of(rng.uniform(3, 15), rng.uniform(0, 190), seed)
    assert down_db(cancelled(echo + hiss()) - hiss(), echo, 1, 4) > 20


def test_a_networks_long_delay_is_found():
    line, echo = Line(), echo_of(12, 550)
    line.echo_ms = 600
    assert down_db(cancelled(echo + hiss(), line) - hiss(), echo, 2, 4) > 20


def test_the_filter_holds_while_the_caller_talks():
    echo, near = echo_of(12, 60), hiss()
    near[seconds(2) :][: len(CALLER)] += CALLER
    assert down_db(cancelled(echo + near) - near, echo, 2, 4) > 15


def test_an_echo_that_moves_is_found_again():
    echo = np.concatenate([echo_of(12, 20)[: seconds(1.5)], echo_of(12, 120, 1)[seconds(1.5) :]])
    assert down_db(cancelled(echo + hiss()) - hiss(), echo, 3, 4) > 15


def test_with_no_echo_the_caller_is_left_alone():
    near = hiss()
    near[seconds(0.5) :][: len(CALLER)] += CALLER
    assert down_db(cancelled(near) - near, near, 0, 4) > 30


def test_a_lost_packet_stays_silent():
    heard = echo_of(6, 20) + hiss()
    heard[seconds(2) : seconds(2.1)] = 0
    assert not cancelled(heard)[seconds(2) : seconds(2.1)].any()
