"""A board with only a microphone."""

import numpy as np
import pytest

from offhook_tools.audio import read_audio
from offhook_tools.boards.config import load_board
from offhook_tools.boards.fit import fitting_release
from offhook_tools.boards.image import file_system
from offhook_tools.boards.release import PRINT_ALL, microphone_kiosk
from offhook_tools.emulator.rehearsal import Caller, rehearse
from offhook_tools.errors import OffhookError
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary.source import Source
from tests.support.demo_clips import offhook

PICO2, DEMO = load_board("pico2"), EXAMPLES / "demo"
# The stand-in's hiss is three times an INMP441's, so it is given less gain and louder speech.
PICO2 = PICO2.model_copy(update={"wiring": PICO2.wiring.model_copy(update={"gain_db": 12})})
NAME, OTHER = (read_audio(DEMO / f"{name}.wav") // 4 for name in ("henderson", "maria-garcia"))


def run(model, words, program, caller):
    release = fitting_release(PICO2, model, microphone_kiosk(model, Source(words)), program)
    return rehearse(file_system(PICO2, release), model, caller)


def test_it_prints_what_it_hears_however_long_the_silence(model):
    caller = Caller().wait(1000).say(NAME).wait(25_000).say(OTHER).wait(2500)
    lines = [one["text"] for one in run(model, DEMO / "names.txt", PRINT_ALL, caller).all("print")]
    assert [line.split(" (")[0] for line in lines] == ["listening", "Henderson", "Maria Garcia"]


def test_the_example_switches_the_led(model, tmp_path):
    (tmp_path / "words.txt").write_text("Henderson | value=on\nMaria Garcia | value=off\n")
    caller = Caller().wait(1000).say(NAME).wait(2000).say(OTHER).wait(2500)
    done = run(model, tmp_path / "words.txt", EXAMPLES / "maker" / "main.py", caller)
    assert [(one["pin"], one["level"]) for one in done.all("pin")] == [("LED", 1), ("LED", 0)]


def test_a_program_that_dawdles_misses_words_but_mishears_none(model, tmp_path):
    (tmp_path / "main.py").write_text(
        "import time\nfrom offhook.board.microphone import listen\n"
        "if __name__ == '__main__':\n"
        "    for result in listen():\n        print(result.text)\n        time.sleep(4)\n"
    )
    caller = Caller().wait(1000).say(np.concatenate([NAME, np.zeros(8000, np.int16), OTHER]))
    done = run(
        model, DEMO / "names.txt", tmp_path / "main.py", caller.wait(6000).say(NAME).wait(2500)
    )
    assert [one["text"] for one in done.all("print")] == ["Henderson"] * 2


def test_a_mistake_in_the_program_is_named_on_the_host(model, tmp_path):
    (tmp_path / "main.py").write_text("\nfor result in listen(:\n")
    with pytest.raises(OffhookError, match='main.py", line 2'):
        run(model, DEMO / "names.txt", tmp_path / "main.py", Caller())


def test_one_command_installs_it():
    words = EXAMPLES / "maker" / "words.txt"
    done = offhook("flash", "--board", "emulator", "--microphone", "--list", words)
    assert "self-test passed" in done.stderr
    assert done.returncode == 0
