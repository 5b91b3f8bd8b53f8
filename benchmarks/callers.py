"""Made-up staff directories, and synthetic callers whose voices training never heard."""

import hashlib
import json
import random
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from offhook_tools.audio import Samples, read_audio, to_line_samples
from offhook_tools.evaluation import mixing
from offhook_tools.resources import CACHE

VOICES = "cori", "ked"  # Piper's British woman, and Festival's American man in diphones
CORI = "en/en_GB/cori/high/en_GB-cori-high.onnx"
FOLDER = CACHE / "callers"
DEPARTMENTS = [
    *("Admissions", "Billing", "Cardiology", "Dermatology", "Emergency", "Gastroenterology"),
    *("Human Resources", "ICU", "IT Help Desk", "Labor & Delivery", "Medical Records", "MRI"),
    *("Nephrology", "Neurology", "Oncology", "Orthopedics", "Pediatrics", "Pharmacy"),
    *("Physical Therapy", "Psychiatry", "Radiology", "Surgery", "Urology", "X-Ray"),
]
DOCTORS_SHARE = 0.25
# A name's share falls as 1 / (rank + this), which gives the Census's 1% of Smiths.
FIRST_NAME_OFFSET, SURNAME_OFFSET = 8, 12
FIRST_NAMES, SURNAMES = 1500, 20_000
HISS_DB, MARGIN_SAMPLES = -40, 2400


class Person(NamedTuple):
    title: str
    first: str
    surname: str
    department: str
    extension: str


def staff(speech: Path, count: int, seed: int = 0) -> list[Person]:
    """People with the US Census's names, the commoner the more often."""
    rng = random.Random(seed)

    def draw(file: str, among: int, offset: int) -> list[str]:
        names = (speech / "wordlists" / file).read_text().title().split()[:among]
        return rng.choices(names, [1 / (rank + offset) for rank in range(len(names))], k=count)

    firsts = draw("first_names.txt", FIRST_NAMES, FIRST_NAME_OFFSET)
    surnames = draw("surnames.txt", SURNAMES, SURNAME_OFFSET)
    return [
        Person("Dr." * (rng.random() < DOCTORS_SHARE), *name, rng.choice(DEPARTMENTS), str(number))
        for number, name in enumerate(zip(firsts, surnames, strict=True), 10_000)
    ]


def write_directory(people: list[Person], path: Path) -> Path:
    rows = ["Title,First name,Surname,Department,Extension", *map(",".join, people)]
    path.write_text("\n".join(rows), "utf-8")
    return path


def say(voice: str, text: str) -> Samples:
    """In the telephone band, over hiss. It is synthesised once, and kept in the cache folder."""
    saved = FOLDER / f"{hashlib.sha256(f'{voice} {text}'.encode()).hexdigest()[:24]}.npy"
    if not saved.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        np.save(saved, _cori(text) if voice == "cori" else _ked(text))
    speech = mixing.in_band(np.load(saved))
    speech = np.pad(speech * 12_000 / np.abs(speech).max(), MARGIN_SAMPLES)
    hiss = np.random.default_rng(0).normal(0, speech.std() * mixing.gain(HISS_DB), len(speech))
    return mixing.rounded(speech + hiss)


def _ked(text: str) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "said.wav")
        command = ["text2wave", "-eval", "(voice_ked_diphone)", "-o", str(file)]
        subprocess.run(command, input=text, text=True, check=True)
        return read_audio(file)


def _cori(text: str) -> Samples:
    session, config = _piper()
    clauses = subprocess.check_output(["espeak-ng", "-q", "--ipa", "-v", "en", text], text=True)
    ids = config["phoneme_id_map"]
    marks = [one for one in ", ".join(clauses.strip().splitlines()) if one in ids]
    tokens = [ids[mark][0] for mark in "_".join(["^", *marks, ".", "$"])]
    inputs = {
        "input": np.array([tokens]),
        "input_lengths": np.array([len(tokens)]),
        "scales": np.array([0.667, 1, 0.8], np.float32),
    }
    audio = session.run(None, inputs)[0].ravel()
    return to_line_samples(audio / np.abs(audio).max() / 2, config["audio"]["sample_rate"])


@cache
def _piper() -> tuple[onnxruntime.InferenceSession, dict]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model, config = (hf_hub_download("rhasspy/piper-voices", CORI + end) for end in ("", ".json"))
    return onnxruntime.InferenceSession(model, options), json.loads(Path(config).read_bytes())
