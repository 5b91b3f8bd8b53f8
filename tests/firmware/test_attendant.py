"""Whole calls to the attendant. The callers are synthetic."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import soundfile

from offhook_tools.audio import read_audio
from offhook_tools.kiosk.file import kiosk_of_list, load_kiosk
from offhook_tools.kiosk.prompts import tones
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary import load_vocabulary
from tests.support.conversation import Conversation
from tests.support.telephone import echo_path, keyed

FIRST_NAMES = "Alice Brian Carol Dennis Emily Frank Gloria Howard Irene Robert".split()
STAFF = "\n".join(
    [
        "Title,First name,Surname,Department,Extension",
        *(
            f",{first},Smith,{'Pharmacy' if n % 2 else 'Surgery'},41{n:02}"
            for n, first in enumerate(FIRST_NAMES)
        ),
        ",Maria,Garcia,Billing,4002",
        ",Maria,Garcia,Cardiology,4003",
        ",Maria,Garcia,Pediatrics,4004",
        ",Jon,Reed,Radiology,4416",
        ",John,Reid,Radiology,4417",
        ",Peter,Clark,Surgery,4500",
        ",Peter,Clark,Surgery,4501",
        "Dr.,William,Henderson,Urology,4125",
        ",Laura,Anderson,Urology,4600",
        ",Laura,Sanderson,Urology,4601",
        ",Nancy,Walker,Billing,ask reception",
    ]
)
SILENCE = np.zeros(1)


@cache
def said(text):
    with TemporaryDirectory() as folder:
        file = Path(folder, "said.wav")
        subprocess.run(["flite", "-voice", "rms", "-t", text, "-o", file], check=True)
        return read_audio(file)


def ring(kiosk, **line):
    line = Conversation(kiosk, **line)
    return line.lift(echo_path(20, 30, line.rng))


def talk(line, *replies):
    """A reply is words, or keys if it is figures."""
    for reply in replies:
        assert line.call.is_active
        line.reply(keyed(reply) if reply[0].isdigit() else said(reply))
    assert not line.errors
    return line


def names_asked(line):
    """Of each question, the prompt that says what it is."""
    asking = (
        "say_name say_again spell key_in did_you_want ask_first ask_surname ask_department".split()
    )
    return [next(one for one in asking if one in question) for question in line.questions]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attendant")
    (folder / "staff.csv").write_text(STAFF)
    return folder


@pytest.fixture(scope="module")
def compiled(model, folder):
    return kiosk_of_list(bytes(load_vocabulary(model, folder / "staff.csv").blob.data), model)


@pytest.fixture
def line(compiled, model):
    return ring(compiled.open(model))


@pytest.fixture
def line_of(model, folder):
    def make(more, **line):
        (folder / "kiosk.toml").write_text(f'{more}\n[lists.names]\nfile = "staff.csv"\n')
        return ring(load_kiosk(folder / "kiosk.toml", model).open(model), **line)

    return make


@pytest.fixture(scope="module")
def example(model):
    return load_kiosk(EXAMPLES / "kiosk" / "kiosk.toml", model)


def test_a_clear_name_is_put_through_at_once(line):
    assert talk(line, "Can I speak to William Henderson please").dialled == ["4125"]
    assert line.elapsed < 10


def test_the_threshold_for_sure_is_a_setting(line_of):
    line = talk(line_of("settings.sure_threshold = 1"), "William Henderson")
    assert (names_asked(line)[-1], line.dialled) == ("did_you_want", [])
    assert talk(line, "yes please").dialled == ["4125"]
    (event,) = [one for one in line.events if one["event"] == "confirmed"]
    assert (event["answer"], event["value"], event["confirmed"]) == (0, "4125", True)


@pytest.mark.parametrize(
    ("words", "question", "reply", "number"),
    [
        ("Smith", "ask_first", "Robert", "4109"),
        ("Maria Garcia", "ask_department", "Cardiology", "4003"),
    ],
)
def test_namesakes_get_the_question_that_parts_them(line, words, question, reply, number):
    assert talk(line, words, reply, "yes").dialled == [number]
    assert names_asked(line) == ["say_name", question, "did_you_want"]
    assert (line.answers[0]["value"], line.answers[0]["choices"] > 1) == ("", True)


def test_a_caller_who_does_not_know_is_offered_each(line):
    talk(line, "Maria Garcia", "I have no idea", "no", "no", "yes")
    assert sorted(text[-5:-1] for text in line.shown[:3]) == ["4002", "4003", "4004"]
    assert line.dialled == [line.shown[2][-5:-1]]


@pytest.mark.parametrize(
    ("words", "detail"), [("John Reed", "spelled"), ("Peter Clark", "extension")]
)
def test_those_whom_no_question_parts_are_described(line, words, detail):
    talk(line, words, "no", "1")
    assert all(detail in question for question in line.questions[1:])
    assert line.shown[0] != line.shown[1] == line.shown[2] + "?"


def test_no_tries_the_next_and_nothing_refused_comes_again(line_of):
    line = talk(line_of("settings.sure_threshold = 1"), "Laura Sanderson", "no")
    assert {text[-5:-1] for text in line.shown} == {"4600", "4601"}
    while line.call.is_active:
        talk(line, "no" if line.is_asking("did_you_want") else "Laura Sanderson")
    assert len(set(line.shown)) == len(line.shown)
    assert line.dialled == ["0"]


def test_a_number_that_begins_with_1_is_no_yes(line):
    assert not talk(line, "John Reed", "1234").dialled
    assert line.is_asking("yes_or_no")


def test_it_falls_back_to_spelling(line):
    talk(line, "umbrella stand", "umbrella stand", "H, E, N, D, E, R, S, O, N")
    for question, reply in ("ask_first", "William"), ("ask_surname", "Henderson"):
        if line.is_asking(question):  # the letters may fit Anderson as well
            talk(line, reply)
    talk(line, "yes")
    assert (names_asked(line)[2], line.dialled) == ("spell", ["4125"])


def test_it_falls_back_to_keys(line):
    talk(line, *["umbrella stand"] * 3, "76484" + "762", "1")
    assert (names_asked(line)[3], line.dialled) == ("key_in", ["4109"])


@pytest.mark.parametrize(
    "replies",
    [
        ["operator"],
        ["0"],
        ["Smith", "operator please"],
        ["John Reed", "operator"],
        ["John Reed", "0"],
    ],
)
def test_the_operator_is_reached_from_any_question(line, replies):
    assert talk(line, *replies).dialled == ["0"]


def test_silence_reaches_the_operator(line_of):
    assert line_of("options.operator = 4000").reply(SILENCE).reply(SILENCE).dialled == ["4000"]


def test_a_kiosk_may_have_no_operator(line_of):
    line = talk(line_of('options.operator = ""'), "operator")
    assert not (line.dialled or line.call.is_active)


def test_an_entry_with_no_number_goes_to_the_operator(line):
    assert talk(line, "Nancy Walker").dialled == ["0"]


def test_a_busy_extension_goes_to_the_operator(compiled, model):
    line = ring(compiled.open(model), dials_by_tone=True).send(keyed("4125#"))
    while line.call.is_active and not line.switches:
        line.wait(0.1)
    line.wait(2).send(np.tile(tones({425: 2000}, 500, 500), 3)).wait(20)
    assert line.switches == ["seize", "release", "seize", ("connect", "0", "")]


def test_a_recording_wins_over_the_voice(line_of, folder):
    (folder / "prompts" / "entries").mkdir(parents=True)
    soundfile.write(folder / "prompts" / "entries" / "4125.wav", said("Bill"), 8000)
    line = talk(line_of('prompts = "prompts"\nsettings.sure_threshold = 1'), "William Henderson")
    assert "entries/4125" in line.questions[-1]


def test_a_listed_extension_may_be_keyed(example, model):
    assert talk(ring(example.open(model)), "4101").dialled == ["4101"]


@pytest.mark.parametrize("keys", ["2125554101", "4125550100", "9911", "4102", "41#", "44*1"])
def test_no_other_number_is_dialled_or_logged_at_length(example, model, keys):
    line = ring(example.open(model)).send(keyed(keys, off_ms=400)).wait(90)
    assert (line.dialled, line.errors) == (["0"], [])
    assert "555" not in str(line.events)


def test_a_number_keyed_with_long_pauses_is_not_taken_for_its_end(example, model):
    line = talk(ring(example.open(model)), "212", "555", "4101")
    assert (names_asked(line)[-1], line.dialled) == ("did_you_want", [])


@pytest.mark.parametrize(
    "name",
    ["Michael Davis", "Susan Harris", "Frank Moore", "Mary Thompson"],
)
def test_a_name_that_is_not_listed_is_never_dialled_unconfirmed(example, model, name):
    line = talk(ring(example.open(model)), name)
    assert line.call.is_active
    assert not line.dialled


def test_a_list_that_is_not_of_people_has_its_own_operator(model, tmp_path):
    (tmp_path / "desks.csv").write_text("Name,Extension\nSales,12\nSupport,14\nReception,100\n")
    packed = bytes(load_vocabulary(model, tmp_path / "desks.csv").blob.data)
    kiosk = kiosk_of_list(packed, model).open(model)
    assert talk(ring(kiosk), "operator").dialled == ["100"]
    line = talk(ring(kiosk), "Support please")
    assert (talk(line, "yes") if line.call.is_active else line).dialled == ["14"]
