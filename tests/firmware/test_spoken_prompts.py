"""Typed prompts and `speak` in a call, and what the log keeps of an answer."""

import numpy as np
import pytest
import soundfile

from offhook.call import KEYS, NO_MATCH
from offhook_tools.kiosk.file import kiosk_of_list, load_kiosk
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary import load_vocabulary
from offhook_tools.voice import say
from tests.support.demo_clips import clip
from tests.support.telephone import Telephone, keyed

KIOSK = """
application = "app.py"
prompts = "prompts"
lexicon = "ours.dict"
texts = { hello = "Hello, Dr. Nguyen.", did_you_want = "Did you want", recorded = "Not this" }
lists.names.file = "names.csv"
grammars.size.grammar = "size.jsgf"
grammars.pin.grammar = "digits:3"
grammars.room = { grammar = "digits:3", secret = false }
"""
NAMES = """Name,Pronunciation
José Müller,
Metformin 500 mg,
St. Mary St.,
Mary Cook,Mary /K OW1 K/
Cook,
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiosk")
    (folder / "prompts").mkdir()
    soundfile.write(folder / "prompts" / "recorded.wav", np.full(160, 0.25), 8000)
    for name, text in {
        "kiosk.toml": KIOSK,
        "app.py": "async def run(call):\n    await call.say(call.speak('Your order is'))\n",
        "ours.dict": "nguyen W IH1 N",
        "names.csv": NAMES,
        "size.jsgf": "#JSGF V1.0; grammar size; public <size> = [extra] large;",
    }.items():
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture(scope="module")
def line_running(folder, model):
    compiled = load_kiosk(folder / "kiosk.toml", model)

    def lift(run):
        kiosk = compiled.open(model)
        kiosk.run = run
        return Telephone(kiosk).lift()

    return lift


def played(line_running, prompt_of):
    async def run(call):
        await call.say(prompt_of(call))

    line = line_running(run).wait(10)
    assert not line.errors
    return np.trim_zeros(line.played)


def test_a_typed_prompt_is_what_say_gives(line_running, folder):
    expected = say("Hello, Dr. Nguyen.", ModelFolder(lexicon=folder / "ours.dict"))
    assert np.array_equal(played(line_running, lambda call: "hello"), np.trim_zeros(expected))
    assert not np.array_equal(expected, say("Hello, Dr. Nguyen."))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("José Müller", None),
        ("Metformin 500 mg", None),
        ("St. Mary St.", None),
        ("Mary Cook", "Mary Coke"),
        ("Cook", None),
        ("Your order is", None),
        ("extra large", None),
        ("42", None),
        ("4417", None),
        ("Qx", "Q., X.,"),
    ],
)
def test_speak_says_entries_numbers_and_the_kiosks_words(line_running, model, text, words):
    expected = np.trim_zeros(say(words or text, model))
    assert np.array_equal(played(line_running, lambda call: call.speak(text)), expected)


def test_prompts_in_a_row_are_one_sentence(line_running, model):
    sound = played(line_running, lambda call: ["did_you_want", *call.speak("Cook"), "?"])
    assert np.array_equal(sound, np.trim_zeros(say("Did you want Cook?", model)))


def test_a_recording_wins_and_may_stand_among_sayings(line_running, model):
    sound = played(line_running, lambda call: ["recorded", *call.speak("Cook"), "recorded"])
    assert len(sound) == 320 + len(say("Cook", model))
    assert sound[:160].min() == sound[-160:].max() > 7000


def answer_to(line_running, sound, name, **how):
    answers = []

    async def run(call):
        answers.append(await call.ask("beep", name, {"threshold": 0}, **how))

    line = line_running(run).wait(1).send(sound).wait(5)
    return answers[0], line.answers[0]


@pytest.mark.parametrize("sound", [clip("four-one-seven"), keyed("417")], ids=["said", "keyed"])
@pytest.mark.parametrize(
    ("name", "how", "is_logged"),
    [("pin", {}, False), ("pin", {"secret": False}, True), ("room", {}, True)],
)
def test_digits_are_logged_only_if_asked_for(line_running, sound, name, how, is_logged):
    answer, event = answer_to(line_running, sound, name, **how)
    assert answer.value == "417"
    assert (event.get("value") == "417") == ("text" in event) == is_logged
    assert "nearest" not in event


def test_a_bare_digit_grammar_logs_no_digits(model):
    packed = bytes(load_vocabulary(model, grammar="digits").blob.data)
    line = Telephone(kiosk_of_list(packed, model).open(model)).lift().wait(1)
    line.send(clip("four-one-seven")).wait(3)
    assert line.answers[0]["status"] == "speech"
    assert "417" not in str(line.events)
    assert "four" not in str(line.events)


@pytest.mark.parametrize(("keys", "status"), [("41#", NO_MATCH), ("4170", NO_MATCH), ("0", KEYS)])
def test_keys_that_a_grammar_does_not_allow_are_never_sure(line_running, keys, status):
    answer, _ = answer_to(line_running, keyed(keys), "pin")
    assert (answer.status, answer.is_sure) == (status, False)
