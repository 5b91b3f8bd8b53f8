"""How well the board's voice is understood, and what it costs."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import table
from benchmarks.board_voice import speak_on_board
from benchmarks.peer import Peer
from offhook_tools.audio import Samples, read_audio
from offhook_tools.model import ModelFolder
from offhook_tools.voice import Sayer

SENTENCE = "Did you want Doctor Elizabeth Okonkwo, in Neurology? Her extension is 4008."
MARGIN_SAMPLES, HISS = 1600, 10


def measure(speech: Path, quick: bool) -> str:
    test, sayer = speech / "test", Sayer(ModelFolder())
    lines = (test / "words.jsonl").read_text().splitlines()[1::2]
    words = [json.loads(line)["text"] for line in lines[: 20 if quick else None]]
    peer = Peer.of_list(speech, (test / "lists" / "1200.txt").read_text().splitlines())
    voices = {
        "`offhook say`": lambda word: sayer.samples(sayer.saying(word)),
        "Flite's 8 kHz diphone voice, `kal`": _flite,
    }
    rows = [
        (name, f"{np.mean([peer.text(_on_a_line(voice(word))) != word for word in words]):.1%}")
        for name, voice in voices.items()
    ]
    spoken = speak_on_board(sayer.voice_file, sayer.saying(SENTENCE))
    costs = [
        ("The voice's file", f"{len(sayer.voice_file) / 1024:.0f} KB", "350 KB"),
        ("Instructions in the busiest second", f"{spoken.busiest_second / 1e6:.1f} M", "12 M"),
        ("Bytes allocated while it speaks", spoken.allocated_bytes, ""),
    ]
    return f"""## The voice

Each voice says the {len(words)} words on the even lines of `words`, over faint hiss, and
PocketSphinx chooses among 1,200 entries. Both voices are cut from the same speaker's diphones.
No people have judged it.

{table(["Voice", "Misheard"], rows)}

One sentence on the emulated board:

{table(["", "Measured", "Budget"], costs)}
"""


def _flite(word: str) -> Samples:
    with TemporaryDirectory() as folder:
        file = Path(folder, "said.wav")
        subprocess.run(["flite", "-voice", "kal", "-t", word, "-o", file], check=True)
        return read_audio(file)


def _on_a_line(samples: Samples) -> Samples:
    padded = np.pad(samples, MARGIN_SAMPLES)
    noisy = padded + np.random.default_rng(0).normal(0, HISS, len(padded))
    return noisy.clip(-32767, 32767).astype(np.int16)
