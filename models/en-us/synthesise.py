"""Synthesise names, letters and digit strings as training data for the English model.

Each voice is given the dictionary's phonemes, not spelling. See README.md here.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
from huggingface_hub import hf_hub_download

from offhook_tools.audio import SAMPLE_RATE, Samples, read_audio, to_line_samples
from offhook_tools.lexicon.dictionary import Dictionary, Pronunciation, read_dictionary

Voice = Callable[[list[Pronunciation], random.Random], Samples]

DIGITS = ["zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
IPA_PAIRS = (
    "AA:ɑː AE:æ AH:ʌ AH0:ə AO:ɔː AW:aʊ AY:aɪ B:b CH:tʃ D:d DH:ð EH:ɛ ER:ɜː ER0:ɚ EY:eɪ F:f G:ɡ "
    "HH:h IH:ɪ IY:iː IY0:i JH:dʒ K:k L:l M:m N:n NG:ŋ OW:oʊ OY:ɔɪ P:p R:ɹ S:s SH:ʃ T:t TH:θ "
    "UH:ʊ UW:uː V:v W:w Y:j Z:z ZH:ʒ"
)
IPA = dict(pair.split(":") for pair in IPA_PAIRS.split())
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
LETTERS = [f"{letter}." for letter in "abcdefghijklmnopqrstuvwxyz"]
NUMBER_WORDS = (
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty "
    "forty fifty sixty seventy eighty ninety hundred thousand double triple"
).split()
# What speakers of each language often say for English sounds, by the first letter of Kokoro's
# voices: Hindi, Spanish, Italian, Portuguese, French, Japanese, Mandarin and British English.
ACCENTS = {
    "h": "T:ʈ D:ɖ TH:t DH:d V:ʋ W:ʋ R:ɾ EY:eː OW:oː ER:əɾ ER0:əɾ AH:ə AO:oː AA:aː EH:e Z:dʒ",
    "e": "IH:i IY:i UH:u UW:u AE:a AH:a AA:o AO:o Z:s V:β TH:t DH:d R:ɾ ER:eɾ ER0:eɾ OW:o HH:x",
    "i": "IH:i UH:u AE:ɛ AH:a AA:ɔ TH:t DH:d R:r ER:er ER0:er OW:o AH0:e",
    "p": "IH:i UH:u AE:ɛ AH:ɐ AA:ɔ TH:f DH:d R:ɾ ER:eɾ ER0:eɾ",
    "f": "IH:i UH:u AE:a AH:œ AA:ɔ TH:s DH:z R:ʁ ER:œʁ ER0:œʁ OW:o",
    "j": "IH:i UH:ɯ UW:ɯː AE:a AH:a AA:o TH:s DH:z R:ɾ L:ɾ V:b ER:aː ER0:aː OW:oː",
    "z": "IH:i AE:ɛ AH:a TH:s DH:d V:w Z:s ER0:ə",
    "b": "AA:ɒ AE:a OW:əʊ ER0:ə",
}
ACCENT_SHARES = {"h": 8, "e": 2, "i": 1, "p": 1, "f": 1, "j": 1, "z": 1, "b": 3, "a": 2}


def to_ipa(words: list[Pronunciation], rng: random.Random, accent: str = "") -> str:
    """Spell phonemes as the neural voices were taught them, with a mark for the intonation."""
    strength, pauses = rng.uniform(0.4, 1), rng.choice((0.1, 0.3, 1))
    habits = [pair.split(":") for pair in ACCENTS.get(accent, "").split()]
    sounds = IPA | {symbol: sound for symbol, sound in habits if rng.random() < strength}

    def spell(symbol: str) -> str:
        stress = {"1": "ˈ", "2": "ˌ"}.get(symbol[-1], "")
        return stress + (sounds.get(symbol) or sounds[symbol.rstrip("012")])

    spelled = ("".join(map(spell, word)) + "," * (rng.random() < pauses) for word in words)
    return " ".join(spelled).rstrip(",") + rng.choice("...!?")


def open_session(repository: str, file: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(hf_hub_download(repository, file), options)


def piper(name: str) -> Voice:
    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    session = open_session("rhasspy/piper-voices", file)
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", file + ".json")).read_bytes())
    ids = config["phoneme_id_map"]

    def speak(words: list[Pronunciation], rng: random.Random) -> Samples:
        tokens = [ids[mark][0] for mark in "_".join("^" + to_ipa(words, rng) + "$")]
        inputs = {
            "input": np.array([tokens]),
            "input_lengths": np.array([len(tokens)]),
            "scales": np.array([0.667, rng.uniform(0.95, 1.35), 0.7], np.float32),
        }
        audio = session.run(None, inputs)[0].ravel()
        return to_line_samples(audio / np.abs(audio).max() / 2, config["audio"]["sample_rate"])

    return speak


def kokoro(folder: Path) -> Voice:
    """Blend two voices for each clip: one that gives the accent, and a lesser share of any."""
    session = open_session(KOKORO, "onnx/model.onnx")
    ids = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_bytes())["model"]["vocab"]
    styles = {p.stem: np.fromfile(p, np.float32).reshape(-1, 1, 256) for p in folder.glob("*.bin")}

    def speak(words: list[Pronunciation], rng: random.Random) -> Samples:
        (accent,) = rng.choices(list(ACCENT_SHARES), list(ACCENT_SHARES.values()))
        tokens = [ids[mark] for mark in to_ipa(words, rng, accent)]
        share = rng.uniform(0, 0.5)
        main = styles[rng.choice(sorted(name for name in styles if name[0] == accent))]
        other = styles[rng.choice(sorted(styles))]
        inputs = {
            "input_ids": np.array([[0, *tokens, 0]]),
            "style": (1 - share) * main[len(tokens)] + share * other[len(tokens)],
            "speed": np.array([rng.uniform(0.9, 1.25)], np.float32),
        }
        audio = session.run(None, inputs)[0].ravel()
        return to_line_samples(audio / np.abs(audio).max() / 2, 24000)

    return speak


def flite(name: str) -> Voice:
    def speak(words: list[Pronunciation], rng: random.Random) -> Samples:
        symbols = [symbol for word in words for symbol in word]
        phones = " ".join("ax0" if s == "AH0" else s.lower().replace("2", "1") for s in symbols)
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            stretch = f"duration_stretch={rng.uniform(1.0, 1.5):.2f}"
            command = ["flite", "-voice", name, "--setf", stretch, "-p", f"pau {phones} pau"]
            subprocess.run([*command, "-o", file.name], check=True)
            return read_audio(Path(file.name))

    return speak


def choose_text(pools: list[list[str]], rng: random.Random) -> list[str]:
    """What callers say and readers of books do not: digits, letters, and names by themselves."""
    choice = rng.random()
    if choice < 0.4:
        return rng.choices(DIGITS * 8 + NUMBER_WORDS, k=rng.randint(4, 9))
    if choice < 0.6:
        return rng.choices(LETTERS, k=rng.randint(4, 8))
    # Common words come more often.
    texts = [pool[int(len(pool) * rng.random() ** 2)] for pool in rng.choices(pools, k=4)]
    return " ".join(texts).split()


def read_pools(wordlists: Path, dictionary: Dictionary) -> list[list[str]]:
    names = ("english", "english", "english", "surnames", "surnames", "first_names", "us_cities")
    texts = [(wordlists / f"{name}.txt").read_text("utf-8").lower().splitlines() for name in names]
    return [[t for t in pool if all(word in dictionary for word in t.split())] for pool in texts]


def main(voice: str, count: int, wordlists: Path, out: Path) -> None:
    """Write COUNT clips and OUT.jsonl. VOICE is flite:NAME, piper:NAME or kokoro:VOICE_FOLDER."""
    engine, _, name = voice.partition(":")
    speak = (
        kokoro(Path(name)) if engine == "kokoro" else {"flite": flite, "piper": piper}[engine](name)
    )
    dictionary = read_dictionary(Path(__file__).with_name("dictionary.txt"))
    pools = read_pools(wordlists, dictionary)
    rng = random.Random(f"{out.name}0")
    out.mkdir(parents=True, exist_ok=True)
    with out.with_suffix(".jsonl").open("w", buffering=1) as manifest:
        for index in range(count):
            text = choose_text(pools, rng)
            words = [rng.choice(dictionary[word]) for word in text]
            soundfile.write(out / f"{index}.wav", speak(words, rng), SAMPLE_RATE)
            clip = {
                "audio_filepath": f"{out.name}/{index}.wav",
                "text": " ".join(text),
                "speaker": f"{out.name}-{index}" if engine == "kokoro" else out.name,
            }
            print(json.dumps(clip), file=manifest)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=main.__doc__)
    for name, kind in {"voice": str, "count": int, "wordlists": Path, "out": Path}.items():
        parser.add_argument(name, type=kind)
    main(**vars(parser.parse_args()))
