"""The caller among other sounds. All the speech is synthetic."""

import subprocess
from functools import cache

import numpy as np
import pytest

from offhook.caller_level import UNKNOWN, CallerLevel
from offhook.foreground import Foreground
from offhook.recognizer import Recognizer
from offhook.result import Settings
from offhook_tools.audio import read_audio
from offhook_tools.evaluation.places import active_level
from offhook_tools.model.cues import CUES, frame_levels, level_cues
from offhook_tools.model.features import BANDS
from offhook_tools.training.music import tune
from offhook_tools.vocabulary import load_vocabulary
from tests.support.demo_clips import NAMES, clip, quiet

GOSSIP = (
    "we drove along the coast until the evening came and then we stopped for something to eat "
    "although nobody was really hungry after all that cake which your mother had made for us"
)
CALLER_DBFS = -22


def at(dbfs, sound):
    return sound * (32768 * 10 ** (dbfs / 20) / active_level(sound))


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    subprocess.run(["flite", "-voice", "awb", "-t", GOSSIP, "-o", path], check=True)
    return read_audio(path)


def line(*parts, behind=(0,), hiss=8):
    samples = np.concatenate(parts)
    samples = samples + np.resize(behind, len(samples))
    return (samples + np.random.default_rng(0).normal(0, hiss, len(samples))).astype(np.int16)


@pytest.fixture
def hear(model):
    @cache
    def recognizer(grammar):
        vocabulary = load_vocabulary(model, None if grammar else NAMES, grammar)
        return Recognizer(model.firmware, (vocabulary.kind,)), vocabulary

    def hear(samples, grammar=None, no_input_ms=0):
        """Give the result, and the seconds of audio that it took."""
        hear.line, vocabulary = recognizer(grammar)
        hear.line.start(vocabulary, Settings(no_input_ms=no_input_ms))
        taken = hear.line.feed(samples, 0, len(samples))
        hear.line.finish()
        return hear.line.result(), taken / 8000

    return hear


NOT_YET = pytest.mark.xfail(reason="the model still hears a clear talker 20 dB behind some words")


@pytest.mark.parametrize("under_db", [30, pytest.param(20, marks=NOT_YET)])
@pytest.mark.parametrize("name", ["henderson", "patterson", "david-thompson"])
def test_a_talker_before_and_after_the_caller_is_ignored(hear, talk, name, under_db):
    caller = at(CALLER_DBFS, clip(name))
    samples = line(quiet(2.5), caller, quiet(4), behind=at(CALLER_DBFS - under_db, talk))
    result, seconds = hear(samples)
    assert result.text.lower() == name.replace("-", " ")
    assert seconds < 2.5 + len(caller) / 8000 + 1


def test_a_grammar_ignores_a_talker_too(hear, talk):
    samples = line(quiet(2), at(CALLER_DBFS, clip("yes")), quiet(3), behind=at(-45, talk))
    assert hear(samples, "yesno")[0].value == "yes"


def test_a_much_louder_voice_takes_over_from_one_that_would_match(hear):
    faint = np.trim_zeros(np.where(np.abs(clip("david-thompson")) > 300, clip("david-thompson"), 0))
    samples = line(quiet(0.5), at(-46, faint), at(CALLER_DBFS, clip("patterson")), quiet(2))
    assert hear(samples)[0].text == "Patterson"


@pytest.mark.parametrize("grammar", [None, "yesno"])
def test_faint_talk_neither_uses_up_the_question_nor_holds_it_open(hear, talk, grammar):
    result, seconds = hear(line(quiet(20), behind=at(-44, talk)), grammar, no_input_ms=5000)
    assert result.status == "no-input"
    assert 5 <= seconds < 8.5


@pytest.mark.parametrize("sound", ["nothing", "dial tone", "music"])
def test_a_faint_caller_is_heard_after(hear, sound):
    ticks = np.arange(16000) * 2 * np.pi / 8000
    before = {
        "nothing": quiet(2),
        "dial tone": at(-20, np.sin(350 * ticks) + np.sin(440 * ticks)),
        "music": at(-20, tune(16000, np.random.default_rng(99))),
    }[sound]
    samples = line(before, quiet(0.4), at(-45, clip("henderson")), quiet(1.5), hiss=2)
    assert hear(samples)[0].text == "Henderson"


def test_a_carried_level_shuts_out_more_of_a_talker(hear, talk):
    def speech_frames():
        hear(line(quiet(3), behind=at(-38, talk)))
        return hear.line.endpointer.speech_frames

    unknown = speech_frames()
    assert hear(line(quiet(0.5), at(-14, clip("henderson")), quiet(2)))[0].text == "Henderson"
    hear.line.acoustics.level.carry()
    assert speech_frames() < unknown / 2


def test_a_faint_unlisted_word_is_a_no_match_when_the_audio_ends(hear):
    result, _ = hear(line(quiet(0.5), at(-45, clip("yes")), quiet(3), hiss=2))
    assert result.status == "no-match"


def test_the_callers_level_carries_to_the_next_question(hear):
    """Somebody behind a loud caller happens to say a listed name."""
    other = line(quiet(0.5), at(-44, clip("patterson")), quiet(2))
    assert hear(other)[0].text == "Patterson"
    assert hear(line(quiet(0.5), at(-14, clip("henderson")), quiet(2)))[0].text == "Henderson"
    hear.line.acoustics.level.carry()
    assert hear(other)[0].status == "no-input"
    hear.line.acoustics.level.forget()
    assert hear(other)[0].text == "Patterson"


@pytest.mark.parametrize("seed", range(8))
def test_training_gives_the_network_the_firmwares_cues(model, seed):
    rng, firmware, frames = np.random.default_rng(seed), model.firmware, 80
    features = rng.integers(-60, 0, (frames, 3 * BANDS)) + rng.integers(-196, 400, (frames, 1))
    is_speech = rng.random(frames) < 0.15
    level, arena, found = CallerLevel(firmware), np.zeros(firmware.arena_items, np.int16), []
    level.carried = int(rng.choice([UNKNOWN, rng.integers(-100, 300)]))
    for first in range(0, frames, 4):
        arena[firmware.features_at :][: 12 * BANDS] = features[first : first + 4].ravel()
        level.write_cues(arena)
        found.append(arena[firmware.cues_at :][: 4 * CUES].reshape(4, CUES).copy())
        for frame in range(4):
            if (heard := first + frame - firmware.delay_frames) >= 0 and is_speech[heard]:
                level.hear(frame)
    levels = frame_levels(features.reshape(-1, BANDS).astype(np.float32))
    expected = level_cues(levels, is_speech, level.carried, firmware.delay_frames)
    assert np.array_equal(np.vstack(found), expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_rows_let_through_are_all_those_since_the_background_ended(model, seed):
    rng, firmware = np.random.default_rng(seed), model.firmware
    level = CallerLevel(firmware)
    level.is_awaited = False
    foreground, kept = Foreground(firmware, level), []
    is_background = np.repeat(rng.random(12) < 0.4, rng.integers(1, 9, 12))
    first_wanted = 0
    for frame, sign in enumerate(is_background):
        foreground.newest[0], foreground.newest[firmware.background] = frame, 255 * int(sign)
        if foreground.take():
            kept.clear()
        while foreground.waiting:
            kept.append(foreground.draw()[0])
        if sign:
            first_wanted = max(frame - 3, 0)
        assert kept == ([] if sign else list(range(first_wanted, frame + 1)))
