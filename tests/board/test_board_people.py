"""A directory of 10,000 people on the emulated board: the host's answers, within its budgets."""

import random
import subprocess

import numpy as np
import pytest

from offhook_tools import Recognizer
from offhook_tools.api import result_fields
from offhook_tools.audio import read_audio
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.emulator.recognition import BoardRecognizer
from offhook_tools.settings import make_settings
from offhook_tools.vocabulary import load_vocabulary
from offhook_tools.vocabulary.language import read_name_customs
from offhook_tools.vocabulary.lists.unpacking import unpack_list
from tests.support.big_list import big_list

HEAP_BYTES = 144 << 10
ASKED = {
    "Robert Henderson": "1",
    "can I speak to Bob Henderson please": "1",
    "Doctor Patterson": "2",
    "Maria Garcia in cardiology": "4",
    "Garcia": "4",
}
DEPARTMENTS = "Billing", "Cardiology", "Oncology", "Pharmacy", "Human Resources", "Radiology"

LOCKED_THEN_KEYED = """
import emulator, micropython
from offhook.keypad import by_keys
from offhook.model import Model
from offhook.recognizer import Recognizer
from offhook.result import Settings
from offhook.storage import open_blob
from offhook.vocabulary import Vocabulary

model = Model(open_blob("model.bin"))
people, samples = Vocabulary(open_blob("people.bin"), model), emulator.exchange()
recognizer, garcias = Recognizer(model), by_keys(people, "427242627").choices

def listen(settings):
    recognizer.start(people, settings)
    recognizer.feed(samples, 0, len(samples) // 2)
    recognizer.finish()

micropython.alloc_emergency_exception_buf(300)
for settings in Settings(), Settings(spelled=True), Settings(among=garcias):
    listen(settings)  # objects gain their attributes on first use
    micropython.heap_lock()
    listen(settings)
    micropython.heap_unlock()
print(len(garcias), recognizer.result().value)
"""


@pytest.fixture(scope="module")
def say(tmp_path_factory):
    def said(text):
        path = tmp_path_factory.mktemp("said") / "a.wav"
        subprocess.run(["flite", "-voice", "slt", "-t", text, "-o", path], check=True)
        samples = np.pad(read_audio(path) // 2, (4000, 26_000))
        return samples + np.random.default_rng(0).normal(0, 4, len(samples)).astype(np.int16)

    return said


def directory(model, folder, rows):
    (path := folder / "staff.csv").write_text("\n".join(["Title,First,Last,Department,Ext", *rows]))
    return load_vocabulary(model, path)


@pytest.fixture(scope="module")
def people(model, tmp_path_factory):
    rng, words = random.Random(0), [one.text for one in unpack_list(big_list())[5:4000]]
    firsts = " ".join(read_name_customs(model).nicknames).split()
    rows = ["Dr,Robert,Henderson,Oncology,1", "Dr,Anne,Patterson,Billing,2"]
    rows += [",Maria,Garcia,Billing,3", ",Maria,Garcia,Cardiology,4"]
    rows += [
        f",{rng.choice(firsts)},{rng.choice(words)},{rng.choice(DEPARTMENTS)},{number}"
        for number in range(5, 10_001)
    ]
    return directory(model, tmp_path_factory.mktemp("people"), rows)


@pytest.fixture(scope="module")
def answers(model, people, say):
    return BoardRecognizer(model, people, make_settings()).recognize(list(map(say, ASKED)))


@pytest.mark.xfail(strict=True, reason="a name with its department takes over 10 M")
def test_the_mean_answer_is_within_budget(answers):
    assert np.mean([answer.costs.answer_instructions for answer in answers]) <= 5e6


def test_each_way_of_asking_is_the_host_s_and_within_budget(model, people, say, answers):
    clips, host = list(map(say, ASKED)), Recognizer(people, model=model)
    for number, clip, answer in zip(ASKED.values(), clips, answers, strict=True):
        expected = host.recognize(clip)
        assert number in [expected.value, *(one.value for one in expected.choices)]
        assert result_fields(answer.result) == expected.fields()
    costs = [answer.costs for answer in answers]
    assert np.mean([one.peak_instructions for one in costs]) <= 40e6
    assert max(one.answer_instructions for one in costs) <= 20e6
    assert max(one.heap_bytes for one in costs) <= HEAP_BYTES


def test_spelling_is_the_host_s(model, people, say):
    clip = say("P, A, double T, E, R, S as in Sam, O, N")
    (answer,) = BoardRecognizer(model, people, make_settings(spelled=True)).recognize([clip])
    expected = Recognizer(people, model=model, spelled=True).recognize(clip)
    assert (expected.value, result_fields(answer.result)) == ("2", expected.fields())
    assert answer.costs.peak_instructions <= 40e6


def test_namesakes_take_no_memory(model, say, tmp_path):
    heaps = []
    for count in 20, 2000:
        smiths = directory(model, tmp_path, [f",Ann,Smith,,{number}" for number in range(count)])
        (answer,) = BoardRecognizer(model, smiths, make_settings()).recognize([say("Smith")])
        assert len(answer.result.choices) == count
        heaps.append(answer.costs.heap_bytes)
    assert heaps[1] <= heaps[0] + 256


def test_listening_allocates_nothing_and_keys_narrow_it(model, people, say):
    flash = make_flash({"model.bin": model.board_file, "people.bin": bytes(people.blob.data)})
    run = run_script(LOCKED_THEN_KEYED, flash, say("in cardiology").tobytes())
    assert run.output.split() == ["2", "4"]
