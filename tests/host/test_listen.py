"""`offhook listen` through real PortAudio, on ALSA devices that read and write files."""

import os
import sys
from signal import SIG_DFL, SIGINT, signal
from subprocess import PIPE, Popen

import numpy as np
import pytest
from scipy.signal import resample_poly

from offhook_tools import OffhookError, Recognizer
from offhook_tools.audio import to_line_samples
from offhook_tools.audio.microphone import SoundSystem
from offhook_tools.cli.listen import answers
from offhook_tools.cli.meter import Meter
from tests.support.demo_clips import NAMES, clip, json_lines, offhook, quiet

SPEECH = np.concatenate([quiet(1), clip("henderson"), quiet(2), clip("reception"), quiet(30)])
UNPLUGGED = "pcm.unplugged { type hw card 31 }"  # PortAudio aborts if none is even described
DEVICE = """
pcm.{name} {{
    type asym
    capture.pcm {{ type file slave.pcm {{ type null }} file /dev/null infile "{folder}/in" }}
    playback.pcm {{ type file slave.pcm {{ type null }} file "{folder}/out" }}
}}
"""


@pytest.fixture
def listen(tmp_path):
    def run(*arguments, sound=SPEECH, rate=8000, devices=("default", "desk_one", "desk_two")):
        frames = np.rint(resample_poly(sound.astype(float), rate, 8000)).astype(np.int16)
        (tmp_path / "in").write_bytes(frames.tobytes())
        config = tmp_path / "alsa.conf"
        config.write_text(
            UNPLUGGED + "".join(DEVICE.format(name=name, folder=tmp_path) for name in devices)
        )
        return offhook("listen", *arguments, env={**os.environ, "ALSA_CONFIG_PATH": str(config)})

    return run


def test_the_default_device_at_its_own_rate(listen):
    done = listen("--list", NAMES, "--json", "--count", 2, rate=44100)
    assert [result["text"] for result in json_lines(done.stdout)] == ["Henderson", "Reception"]
    assert done.stderr == "offhook: listening to default at 44100 Hz; Ctrl-C stops\n"
    assert done.returncode == 0


def test_a_chosen_device_rate_and_channel(listen):
    sound = np.stack([np.resize(clip("patterson"), len(SPEECH)), SPEECH], axis=1)
    options = ("--device", "TWO", "--rate", 16000, "--channel", 2, "--count", 1)
    done = listen("--list", NAMES, *options, sound=sound, rate=16000)
    assert " s] Henderson (" in done.stdout and "desk_two at 16000 Hz" in done.stderr


def test_devices_are_listed_and_a_vague_name_is_refused(listen):
    assert "desk_two (" in listen("--devices").stdout
    done = listen("--list", NAMES, "--device", "desk")
    assert done.returncode == 1 and "2 microphones match 'desk'" in done.stderr


def test_ctrl_c_stops_it_quietly(listen, tmp_path):
    listen("--devices", sound=np.tile(SPEECH, 30))
    command = [sys.executable, "-m", "offhook_tools", "listen", "--list", NAMES, "--rate", "8000"]
    environment = {**os.environ, "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    with Popen(
        command,
        env=environment,
        stdout=PIPE,
        stderr=PIPE,
        text=True,
        preexec_fn=lambda: signal(SIGINT, SIG_DFL),  # a shell's background jobs ignore it
    ) as process:
        assert "Henderson" in process.stdout.readline()
        process.send_signal(SIGINT)
        assert process.communicate(timeout=60)[1].count("\n") == 1
    assert process.returncode == 0


def test_no_device_is_one_clear_line(listen):
    done = listen("--list", NAMES, devices=())
    assert done.returncode == 1
    assert (
        done.stderr.startswith("offhook: no microphone was found") and done.stderr.count("\n") == 1
    )


def test_no_portaudio_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyaudio", None)
    with pytest.raises(OffhookError, match=r"install PortAudio.*\[listen\]"):
        SoundSystem()


def test_a_kiosk_speaks_and_listens(listen, tmp_path, model):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/name.sln").write_bytes(clip("patterson").tobytes())
    (tmp_path / "app.py").write_text(
        "async def run(call):\n"
        "    await call.say('name')\n"
        "    call.show((await call.ask('name', 'names')).text)\n"
    )
    kiosk = tmp_path / "kiosk.toml"
    kiosk.write_text(f"application = 'app.py'\nprompts = 'prompts'\nlists.names.file = '{NAMES}'")
    sound = np.concatenate([quiet(3), SPEECH])
    done = listen("--kiosk", kiosk, "--json", "--rate", 16000, sound=sound, rate=16000)
    assert {"event": "show", "text": "Henderson"} in json_lines(done.stdout), done.stderr
    played = to_line_samples((tmp_path / "out").read_bytes(), 16000)
    assert Recognizer(NAMES, model=model).recognize(played[:11000]).text == "Patterson"


def test_an_answer_with_a_hole_is_no_match(model, capsys):
    blocks = [(SPEECH[at : at + 160], at == 12_000) for at in range(0, 56_000, 160)]
    first, second = answers(Recognizer(NAMES, model=model), blocks)
    assert (first.status, first.text, second.text) == ("no-match", "", "Reception")
    assert not first.sure and "audio was lost" in capsys.readouterr().err


def test_the_meter_shows_levels_on_a_terminal_and_notices_a_mute(monkeypatch, capsys):
    Meter().hear(clip("henderson"))
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    meter = Meter()
    for level, shown in ((0, "muted"), (3277, "#" * 20 + " " * 10 + "] -20 dB"), (-32768, "loud")):
        meter.hear(np.full(32_000, level, np.int16))
        assert shown in capsys.readouterr().err
