import dataclasses
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

import offhook_tools
from offhook_tools import OffhookError, Recognizer
from tests.support.demo_clips import FOLDER, NAMES, clip, quiet

WORD = clip("henderson")
SAID = {"henderson": "Henderson", "reception": "Reception", "patterson": "Patterson"}


@pytest.fixture(scope="module")
def names(model):
    return Recognizer(NAMES, model=model)


def trimmed(name):
    samples = clip(name)
    loud = np.flatnonzero(np.abs(samples) > 300)
    return samples[loud[0] : loud[-1]]


def recording(gap_s):
    """The three words, and when each starts and ends."""
    parts = [part for name in SAID for part in (quiet(gap_s), trimmed(name))]
    edges = np.cumsum([len(part) for part in parts]) / 8000
    return np.concatenate(parts), edges.reshape(-1, 2)


def test_a_file_an_array_and_bytes_agree(names):
    result = names.recognize(FOLDER / "henderson.wav")
    assert (result.status, result.text) == ("match", "Henderson")
    strided = np.stack([WORD, WORD], axis=1)[:, 0]
    for audio in (str(FOLDER / "henderson.wav"), WORD, WORD / 32768, WORD.tobytes(), strided):
        assert names.recognize(audio) == result
    assert names.recognize(signal.resample_poly(WORD / 32768, 6, 1), 48000).text == "Henderson"
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.text = ""


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.zeros((9, 2)), 8000, "one channel"),
        (np.zeros(9, np.int64), 8000, "int16 or floats"),
        (WORD.astype(float), 8000, "full scale"),
        (np.array([np.nan]), 8000, "not numbers"),
        (WORD, 8, "sample rate"),
        (WORD, float("nan"), "sample rate"),
    ],
)
def test_a_bad_array_is_refused(names, audio, rate, cause):
    with pytest.raises(OffhookError, match=cause):
        names.recognize(audio, rate)


@pytest.mark.parametrize(
    ("entries", "keywords", "cause"),
    [
        (None, {}, "either a list"),
        (["yes"], {"grammar": "yesno"}, "either a list"),
        (["yes"], {"threshold": 2}, "threshold"),
        (["yes"], {"treshold": 0.5}, "not a setting"),
        (["yes"], {"value": "extension"}, "a list's file"),
    ],
)
def test_bad_arguments_are_refused(model, entries, keywords, cause):
    with pytest.raises(OffhookError, match=cause):
        Recognizer(entries, model=model, **keywords)


def test_only_live_audio_has_a_no_input_timer(names):
    late = np.concatenate([quiet(8), WORD])
    assert names.recognize(late).text == "Henderson"
    stream = names.stream()
    first, second = stream.feed(late) + stream.finish()
    assert (first.status, second.text) == ("no-input", "Henderson")
    assert 6 <= first.answered_at <= 6.5


def test_no_speech_is_one_no_input(names):
    for audio in (quiet(0), quiet(20)):
        assert [result.status for result in names.recognize_all(audio)] == ["no-input"]


@pytest.mark.parametrize("gap_s", [0.6, 0.65, 0.7, 0.75, 0.8, 3])
def test_every_answer_comes_with_its_times(model, gap_s):
    """The short gaps put the next word's start inside the network when an answer ends."""
    audio, times = recording(gap_s)
    results = list(Recognizer(list(SAID.values()), model=model).recognize_all(audio))
    assert [result.text for result in results] == list(SAID.values())
    assert np.allclose([(result.start, result.end) for result in results], times, atol=0.25)
    assert all(result.end <= result.answered_at for result in results)


def test_speech_that_starts_as_the_timer_ends_is_heard_whole(model):
    names = Recognizer(NAMES, model=model, no_input_ms=1000)
    for lead_in_s in np.arange(0.8, 1.5, 0.05):
        stream = names.stream()
        results = stream.feed(np.concatenate([quiet(lead_in_s), trimmed("henderson")]))
        results += stream.finish()
        assert results[-1].text == "Henderson"
        assert results[-1].start == pytest.approx(lead_in_s, abs=0.15)


def test_the_shortest_timers_still_move_on(model):
    stream = Recognizer(NAMES, model=model, no_input_ms=1, max_speech_ms=30).stream()
    times = [result.answered_at for result in stream.feed(recording(1)[0])]
    assert times == sorted(set(times)) and len(times) > 3


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.integers(101, 20_000))
def test_a_stream_in_any_pieces_is_the_same_as_the_whole(names, size):
    audio, stream = recording(0.7)[0], names.stream()
    data = audio.tobytes()
    results = [one for at in range(0, len(data), size) for one in stream.feed(data[at : at + size])]
    assert results + stream.finish() == list(names.recognize_all(audio))


def test_a_finished_stream_can_go_on(names):
    stream = names.stream()
    first, second = (stream.feed(WORD) + stream.finish() for _ in range(2))
    assert first[0].alternatives == second[0].alternatives
    assert second[0].start - first[0].start == pytest.approx(len(WORD) / 8000, abs=0.002)


def test_a_recording_leaves_nothing_for_the_next(model):
    used = Recognizer(NAMES, model=model, explain=True)
    next(used.recognize_all(recording(0.6)[0]))  # left with the second word begun
    assert used.recognize(WORD) == Recognizer(NAMES, model=model, explain=True).recognize(WORD)


def test_every_public_name_exists():
    assert all(getattr(offhook_tools, name).__name__ == name for name in offhook_tools.__all__)


def test_threads_may_share_a_recognizer(names):
    clips = [clip(name) for name in SAID] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(names.recognize, clips)) == [names.recognize(c) for c in clips]


def test_importing_the_package_loads_no_recogniser():
    check = "import sys, offhook_tools; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_manuals_example_runs(monkeypatch, capsys):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(root)
    exec(re.search(r"```python\n(.*?)```", (root / "docs/recognising.md").read_text(), re.S)[1], {})
    assert capsys.readouterr().out.count("Henderson") == 3


def test_a_check_and_keys_reach_the_grammar(names, model):
    def digits(check):
        return Recognizer(grammar="digits:3", check=check, model=model)

    spoken = FOLDER / "four-one-seven.wav"
    assert digits(lambda value: value == "417").recognize(spoken).value == "417"
    assert digits(lambda value: value != "417").recognize(spoken).value != "417"
    assert [digits(None).recognize_keys(keys).value for keys in ("417", "41")] == ["417", ""]
    with pytest.raises(OffhookError, match="built-in"):
        names.recognize_keys("1")


def test_an_ambiguous_answer_has_its_choices_and_is_never_sure(model, tmp_path):
    (path := tmp_path / "list.txt").write_text("Henderson | value=1\nHenderson | value=2\n")
    result = Recognizer(path, model=model, sure_threshold=0).recognize(FOLDER / "henderson.wav")
    assert (result.status, result.text, result.value, result.sure) == ("ambiguous", "", "", False)
    assert result.fields()["choices"] == [{"text": "Henderson", "value": one} for one in "12"]
