import json
import pickle
from array import array

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.blob import Blob
from offhook.call import STEP_SAMPLES, Call, Line
from offhook.call.prompts import Player, Prompts
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk import file as kiosk
from offhook_tools.kiosk.file import load_kiosk
from offhook_tools.kiosk.prompts import pack_prompts

KIOSK = """
application = "app.py"
prompts = ["prompts"]
settings = { no_input_ms = 4000, threshold = 0.25 }
options = { greeting = "hello" }

[lists.names]
file = "names.csv"
say = "Who"
value = "Line"

[grammars.size]
grammar = "size.jsgf"
settings = { no_input_ms = 900, between_keys_ms = 2000 }
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "prompts" / "entries").mkdir(parents=True)
    sine = np.sin(np.arange(44100) / 10) / 4
    soundfile.write(tmp_path / "prompts" / "entries" / "12.FLAC", sine, 44100)
    soundfile.write(tmp_path / "prompts" / "u.wav", sine[:800], 8000)
    for name, text in {
        "kiosk.toml": KIOSK,
        "app.py": "async def run(call):\n    await call.say('beep')\n",
        "names.csv": "Who,Line\nSales,12\nSupport,14\n",
        "size.jsgf": "#JSGF V1.0; grammar size; public <size> = small | large;",
        "prompts/notes.txt": "not audio",
        "prompts/._u.wav": "what a Mac leaves on a memory stick",
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "kiosk.toml"


def test_a_kiosk_file_compiles_to_plain_data(path, model):
    compiled = pickle.loads(pickle.dumps(load_kiosk(path, model)))
    assert json.loads(json.dumps(compiled.config)) == {
        "settings": {
            "names": {"no_input_ms": 4000, "threshold": 250},
            "size": {"no_input_ms": 900, "threshold": 250, "between_keys_ms": 2000},
        },
        "options": {"greeting": "hello"},
        "secret": [],
    }
    assert not compiled.extras  # it never speaks, so it carries no voice
    assert {"names.csv", "size.jsgf", "app.py", "u.wav"} < {one.name for one in compiled.sources}
    opened = compiled.open(model)
    assert opened.prompts.find("entries/12")[1] == 50  # steps: one second at 8 kHz
    assert Call(opened, Line()).spell("Üu ü!") == ["ü", "u", "pause", "ü"]
    assert opened.prompts.find("Ü") == opened.prompts.find("u")


def test_a_file_saved_by_notepad_is_the_same(path, model):
    clean = load_kiosk(path, model)
    path.write_text(KIOSK, "utf-8-sig", newline="\r\n")
    assert load_kiosk(path, model) == clean


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"app.py"', '"absent.py"', "absent.py: No such file"),
        ('"app.py"', '"names.csv"', "names.csv: an application must define"),
        ('"app.py"', '"size.jsgf\\u0000"', "application"),
        ('"app.py"', "3", "kiosk.toml: application: Input should be a valid string"),
        (
            "options =",
            'texts.hello = " - "\noptions =',
            "texts.hello: ' - ' has nothing",
        ),
        ("options =", 'lexicon = "ours.dict"\noptions =', "ours.dict: No such file"),
        ("say =", "sey =", "kiosk.toml: lists.names.sey"),
        ("[lists.names]", "[lists.names", "kiosk.toml: not a TOML file"),
        ("[lists.names]", '[lists."../x"]', "kiosk.toml: lists.../x"),
        ("[lists.names]", "[lists.size]", "'size' names both"),
        ("0.25", "25", "kiosk.toml: threshold must be"),
        ("no_input_ms = 900", "no_input = 900", "no_input is not a setting"),
        ("2000", '"2 s"', "between_keys_ms"),
        ('"hello"', "2024-01-01", "options.greeting"),
        ('["prompts"]', '"sounds"', "sounds: there is no such folder"),
        ('"Who"', '"Name"', "names.csv"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(path, model, old, new, words):
    path.write_text(KIOSK.replace(old, new))
    with pytest.raises(OffhookError) as raised:
        load_kiosk(path, model)
    assert words in str(raised.value)
    assert "\n" not in str(raised.value)


def test_the_attendant_needs_its_list(path, model):
    path.write_text(
        KIOSK.replace('application = "app.py"', "").replace("lists.names", "lists.staff")
    )
    with pytest.raises(OffhookError, match=r"give an application, or \[lists.names\]"):
        load_kiosk(path, model)


def test_two_files_for_one_prompt_are_refused(path, model):
    soundfile.write(path.parent / "prompts" / "u.flac", np.zeros(80), 8000)
    with pytest.raises(OffhookError, match="u.wav: the prompt 'u' is also u.flac"):
        load_kiosk(path, model)


def test_prompts_past_the_limit_are_refused(path, model, monkeypatch):
    monkeypatch.setattr(kiosk, "MOST_PROMPT_SECONDS", 1)
    with pytest.raises(OffhookError, match="limit of 1 s"):
        load_kiosk(path, model)


def test_an_application_that_cannot_start_is_named(path, model):
    (path.parent / "app.py").write_text("import machine\nasync def run(call): pass\n")
    compiled = load_kiosk(path, model)  # a board has that module
    with pytest.raises(OffhookError, match="app.py: ModuleNotFoundError"):
        compiled.open(model)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(min_size=1, max_size=9), st.integers(0, 13_000), max_size=6))
def test_clips_play_back_as_they_were_packed(lengths):
    rng = np.random.default_rng(0)
    lengths |= {f"filler {number}": 1 for number in range(300)}  # an index of several pieces
    clips = {name: rng.integers(-9000, 9000, size, np.int16) for name, size in lengths.items()}
    prompts = Prompts(Blob(pack_prompts(clips.items())))
    player, step = Player(prompts), array("h", bytes(2 * STEP_SAMPLES))
    for name, samples in clips.items():
        player.start(name)
        played = []
        while not player.is_done():
            player.fill(step)
            played += step
        assert 0 <= len(played) - len(samples) <= STEP_SAMPLES
        assert np.allclose(played[: len(samples)], samples, rtol=1 / 16, atol=12)
    assert prompts.find("filler") is None
