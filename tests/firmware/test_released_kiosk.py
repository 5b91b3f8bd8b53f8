"""The first release's example kiosk, unchanged, goes on working."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from offhook_tools.audio import read_audio
from offhook_tools.kiosk.file import kiosk_of_list, load_kiosk
from offhook_tools.kiosk.prompts import tones
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary import load_vocabulary
from tests.support.telephone import Telephone, detect_tones, echo_path, keyed

FOLDER = Path(__file__).parents[1] / "stored" / "kiosk-1"
DAVID = read_audio(EXAMPLES / "demo" / "david-thompson.wav")


@pytest.fixture(scope="module")
def compiled(model):
    return load_kiosk(FOLDER / "kiosk.toml", model)


@pytest.fixture
def line(compiled, model):
    return lifted(compiled, model)


def lifted(compiled, model):
    """The handset is lifted, the question is being asked, and every answer is taken as sure."""
    kiosk = compiled.open(model)
    kiosk.settings = {name: {"threshold": 0} for name in kiosk.vocabularies}
    line = Telephone(kiosk, dials_by_tone=True)
    line.call._listener.recognizer.confidence.confirm_below = 0
    return line.lift(echo_path(20, 30, line.rng)).wait(2)


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    def speak(text):
        file = tmp_path_factory.mktemp("voice") / "said.wav"
        subprocess.run(["flite", "-voice", "rms", "-t", text, "-o", file], check=True)
        return read_audio(file)

    return speak


def test_a_name_is_shown_and_dialled(line):
    line.send(DAVID).wait(15)
    assert line.shown == ["David Thompson 4426"]
    assert line.switches == ["seize", ("connect", "4426", "David Thompson")]
    assert detect_tones(line.played)[0] == "4426"


def test_an_unsure_name_is_confirmed_first(line, voice):
    line.call._listener.recognizer.confidence.confirm_below = 1001
    line.send(DAVID).wait(1.5).wait_for_quiet()
    assert (line.shown, line.switches) == (["David Thompson 4426?"], [])
    assert line.send(voice("yes")).wait(15).switches[-1] == ("connect", "4426", "David Thompson")


def test_sound_alikes_are_offered_in_turn(line, voice):
    line.send(voice("John Reed")).wait(2).send(voice("no")).wait(2).send(keyed("1")).wait(15)
    first, second, dialled = line.shown
    assert {first, second} == {"Jon Reed 4416?", "John Reid 4417?"}
    assert dialled + "?" == second
    assert line.switches[-1][1] == dialled[-4:]


def test_it_falls_back_to_digits(line, voice):
    while len(line.answers) < 2:
        line.wait(0.5)
    line.wait(3).send(voice("four four one seven")).wait(15)
    assert [answer["vocabulary"] for answer in line.answers] == ["names", "names", "extension"]
    assert line.switches[-1] == ("connect", "4417", "")


@pytest.mark.parametrize("keys", ["9911", "41#", "44*1"])
def test_only_an_extension_is_dialled(line, keys):
    line.send(keyed(keys)).wait(90)
    assert not (line.switches or line.errors or line.call.is_active)


@pytest.fixture
def line_with_david_on(compiled, model, tmp_path):
    def make(extension):
        path = tmp_path / "directory.csv"
        path.write_text(f"Name,Extension\nDavid Thompson,{extension}\nMary Johnson,4101\n", "utf-8")
        names = {"names": bytes(load_vocabulary(model, path).blob.data)}
        return lifted(replace(compiled, vocabularies=compiled.vocabularies | names), model)

    return make


@pytest.mark.parametrize("extension", ["x4417", "ext. 4417", "44-17"])
def test_an_extension_is_dialled_as_directories_write_it(line_with_david_on, extension):
    line = line_with_david_on(extension).send(DAVID).wait(15)
    assert (detect_tones(line.played)[0], line.errors) == ("4417", [])


@pytest.mark.parametrize("extension", ["", "n/a", "--", "ask reception", "٤٤١٧"])
def test_an_entry_with_no_number_gets_an_apology(line_with_david_on, extension, monkeypatch):
    line, asked = line_with_david_on(extension), []
    ask = line.call.ask
    monkeypatch.setattr(line.call, "ask", lambda *a, **k: asked.append(a[0]) or ask(*a, **k))
    line.send(DAVID).wait(3).send(keyed("4101")).wait(15)
    assert asked == [["no_number", "say_extension"]]
    assert (line.switches, line.errors) == (["seize", ("connect", "4101", "")], [])


def test_a_busy_extension_is_announced(line):
    line.send(keyed("4417"))
    while not line.switches:
        line.wait(0.1)
    line.wait(2).send(np.tile(tones({425: 2000}, 500, 500), 3))
    spoken_from = len(line.played)
    assert line.wait(10).switches == ["seize", "release"]
    assert line.played[spoken_from:].any()
    assert not line.errors


def test_a_list_with_no_numbers_is_heard_after_a_beep(model):
    names = load_vocabulary(model, EXAMPLES / "demo" / "names.txt")
    kiosk = kiosk_of_list(bytes(names.blob.data), model).open(model)
    kiosk.settings["entries"]["threshold"] = 0
    line = Telephone(kiosk).lift().wait(0.5).send(DAVID).wait(60)
    assert line.shown == ["David Thompson", "", "", ""]
    assert not line.call.is_active
