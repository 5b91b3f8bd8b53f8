"""The echo canceller and the talk detector give the same integers on a board as on the host."""

import json

import numpy as np
import pytest

from offhook_tools.audio import read_audio
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.resources import EXAMPLES
from tests.support.telephone import PROMPTS, echo_path

CHOOSE = {"assembler": "", "viper": "import offhook.processor\noffhook.processor.HAS_DSP = False\n"}
STEPS = 70

FOLLOW = f"""
from binascii import crc32
from offhook.buffers import copy16, int16s
from offhook.call import Line
from offhook.call.echo import EchoCanceller
from offhook.call.talk import TalkDetector

def follow(model, audio):
    canceller, detector = EchoCanceller(Line()), TalkDetector(model, Line())
    heard, played = int16s(160), int16s(160)
    for step in range({STEPS}):
        copy16(heard, 0, audio, 160 * step, 160)
        copy16(played, 0, audio, 160 * ({STEPS} + step), 160)
        canceller.step(heard, played)
        detector.step(heard, played, True)
        states = canceller._work, canceller._finder._matches, detector._gains, detector._bands
        yield [canceller.is_loud(3), crc32(canceller.clean)] + [crc32(one) for one in states]
"""
ON_THE_BOARD = """
import emulator, json
from offhook.model import Model
from offhook.storage import open_blob
print(json.dumps(list(follow(Model(open_blob("model")), emulator.exchange()))))
"""


def line_audio(kind):
    rng, count = np.random.default_rng(0), 160 * STEPS
    if kind == "full scale":
        played = rng.choice([-32768, 32767], count)
        return np.concatenate([np.roll(played, 333), played]).astype("<i2")
    played = read_audio(PROMPTS / "say_name.wav")[:count]
    heard = np.convolve(played, echo_path(6, 70, rng))[:count] + rng.normal(0, 8, count)
    heard[count // 2 :] += read_audio(EXAMPLES / "demo" / "david-thompson.wav")[: count // 2]
    return np.concatenate([heard.clip(-32768, 32767), played]).astype("<i2")


@pytest.mark.parametrize("kind", ["speech", "full scale"])
@pytest.mark.parametrize("kernels", CHOOSE)
def test_every_step_leaves_the_same_state(model, kernels, kind):
    audio, names = line_audio(kind), {}
    exec(FOLLOW, names)
    expected = list(names["follow"](model.firmware, audio))
    flash = make_flash({"model": model.board_file})
    run = run_script(CHOOSE[kernels] + FOLLOW + ON_THE_BOARD, flash, audio.tobytes())
    assert json.loads(run.output) == expected
    assert len({state[2] for state in expected}) > STEPS // 2
