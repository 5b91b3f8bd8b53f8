"""Instruction and heap budgets on the emulated board, with 10,000 entries and synthetic speech."""

import numpy as np
import pytest

from offhook_tools import Recognizer
from offhook_tools.api import result_fields
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.emulator.recognition import BoardRecognizer, busiest_second
from offhook_tools.settings import make_settings
from offhook_tools.vocabulary import load_vocabulary
from tests.support.big_list import big_list
from tests.support.demo_clips import clip
from tests.support.dense_race import DenseRace

HEAP_BYTES = 128 << 10
WORDS = "henderson", "patterson", "reception", "seth", "maria-garcia", "umbrella"

LISTEN_WITH_THE_HEAP_LOCKED = """
import emulator, micropython
from offhook.model import Model
from offhook.recognizer import Recognizer
from offhook.storage import open_blob
from offhook.vocabulary import Vocabulary

model = Model(open_blob("model.bin"))
names, digits = (Vocabulary(open_blob(name), model) for name in ("names.bin", "digits.bin"))
recognizer, samples = Recognizer(model, (names.kind, digits.kind)), emulator.exchange()

def listen(vocabulary):
    recognizer.start(vocabulary)
    for start in range(0, len(samples) // 2 - 160, 160):
        recognizer.feed(samples, start, start + 160)
    recognizer.finish()

micropython.alloc_emergency_exception_buf(300)  # for a traceback
listen(names)  # objects gain their attributes on first use
listen(digits)
for vocabulary in names, digits, names:
    micropython.heap_lock()
    listen(vocabulary)
    micropython.heap_unlock()
    print(recognizer.endpointer.has_started())
"""


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 12, round(seconds * 8000)).astype(np.int16)


def on_a_live_line(samples):
    line = hiss(3 + len(samples) / 8000)
    line[8000 : 8000 + len(samples)] += samples // 2
    return line


@pytest.fixture(scope="module")
def board(model):
    """It has no more heap than the budget, file system and meter included."""
    return BoardRecognizer(model, big_list(), make_settings(no_input_ms=0), HEAP_BYTES)


@pytest.fixture(scope="module")
def answers(board):
    return board.recognize([on_a_live_line(clip(word)) for word in WORDS])


def test_the_board_answers_as_the_host_does(model, answers):
    host = Recognizer(big_list(), model=model)
    for word, answer in zip(WORDS, answers, strict=True):
        expected = host.recognize(on_a_live_line(clip(word)))
        assert expected.alternatives
        assert result_fields(answer.result) == expected.fields()
        assert answer.answered_at == expected.answered_at


@pytest.mark.parametrize("gain", [1, 100])
def test_they_agree_on_audio_that_begins_inside_a_word(model, board, gain):
    samples = clip("henderson").astype(int)
    samples = (samples[samples.argmax() :] * gain).clip(-32768, 32767).astype(np.int16)
    expected = Recognizer(big_list(), model=model).recognize(samples)
    assert expected.alternatives
    assert result_fields(board.recognize([samples])[0].result) == expected.fields()


def test_the_busiest_second(answers):
    peaks = [answer.costs.peak_instructions for answer in answers]
    assert 20e6 < np.mean(peaks) <= 36e6
    assert max(peaks) <= 55e6


def test_the_answer_follows_the_end_of_speech(answers):
    counts = [answer.costs.answer_instructions for answer in answers]
    assert np.mean(counts) <= 5e6
    assert max(counts) <= 20e6


def test_the_answer_follows_the_end_of_a_file(board):
    answers = board.recognize([clip(word) for word in WORDS[:3]])
    assert np.mean([answer.costs.answer_instructions for answer in answers]) <= 15e6


def test_a_quiet_line_lets_the_network_sleep(board):
    (answer,) = board.recognize([hiss(4)])
    assert answer.result.status == "no-input"
    assert busiest_second(answer.block_instructions[10:]) <= 2e6


def test_the_heap_holds_even_the_garbage(model):
    roomy = BoardRecognizer(model, big_list(), make_settings())
    assert 64 << 10 < roomy.recognize([clip("henderson")])[0].costs.heap_bytes <= HEAP_BYTES


def test_listening_and_swapping_vocabularies_allocate_nothing(model):
    files = {
        "model.bin": model.board_file,
        "names.bin": bytes(big_list().blob.data),
        "digits.bin": bytes(load_vocabulary(model, grammar="digits").blob.data),
    }
    run = run_script(LISTEN_WITH_THE_HEAP_LOCKED, make_flash(files), clip("six")[800:].tobytes())
    assert run.output.split() == ["True"] * 3


@pytest.mark.xfail(strict=True, reason="with the foreground and fillers they take 6 KB more")
def test_model_and_list_fit_a_megabyte_of_flash(model):
    assert len(model.board_file) + len(big_list().blob.data) <= 1 << 20


def test_the_dense_kernel_beats_plain_c():
    race = DenseRace()
    (ours, our_outputs), (plain, plain_outputs) = race.run("assembler"), race.run("C")
    assert our_outputs == plain_outputs
    assert 0.5 < ours <= 1.1
    assert plain >= 4 * ours
