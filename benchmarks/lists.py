"""The list compiler: its speed, its guesses, and recognition of the surnames that it guesses."""

import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table
from offhook_tools.audio import Samples, read_audio
from offhook_tools.evaluation.player import Player, read_clips, read_takes
from offhook_tools.evaluation.shares import share
from offhook_tools.lexicon.dictionary import Dictionary, read_dictionary
from offhook_tools.lexicon.pronouncer import Pronouncer, is_held_out
from offhook_tools.model import DICTIONARY_FILE, PRONOUNCER_FILE, ModelFolder
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts

HIDDEN_SURNAMES, LIST_LENGTH = 2000, 10_000
VOICES = ("slt", "rms", "awb")


def measure(speech: Path, quick: bool) -> str:
    model = ModelFolder()
    dictionary = read_dictionary(model.folder / DICTIONARY_FILE)
    pronouncer = Pronouncer(model.folder / PRONOUNCER_FILE, model.inventory)
    surnames = _words(speech / "wordlists/surnames.txt")
    unseen = [one for one in surnames if one in dictionary and is_held_out(one, pronouncer.hidden)]
    with tempfile.TemporaryDirectory() as scratch:
        sections = [
            "## Lists",
            _speed(speech, model, Path(scratch), quick),
            _guesses(model, dictionary, pronouncer, unseen, quick),
            _recognition(speech, model, dictionary, unseen, Path(scratch), quick),
        ]
    return "\n\n".join(sections)


def _speed(speech: Path, model: ModelFolder, scratch: Path, quick: bool) -> str:
    rng = random.Random(0)
    firsts, lasts = (_words(speech / f"wordlists/{n}.txt") for n in ("first_names", "surnames"))
    names = [f"{rng.choice(firsts)} {rng.choice(lasts)}".title() for _ in range(100_000)]
    clips = [_flite(scratch, "slt", "-t", name) for name in names[: 3 if quick else 30]]
    rows = []
    for length in (1000,) if quick else (10_000, 100_000):
        source, packed = scratch / f"{length}.txt", scratch / f"{length}.ofh"
        source.write_text("\n".join(names[:length]), "utf-8")
        compiling = _run("compile", source, "-o", packed)
        if not rows:
            recognize = ("recognize", "--list", source, scratch / "flite.wav")
            starts = sorted([_run(*recognize) for _ in range(2 if quick else 6)][1:])
        player = Player(model, load_vocabulary(model, packed), explain=False)
        player.hear(clips[0])
        started = time.process_time()
        for clip in clips:
            player.hear(clip)
        hearing = (time.process_time() - started) / len(clips)
        times = (f"{seconds:.1f} s" for seconds in compiling)
        size = f"{packed.stat().st_size / 1e6:.2f} MB"
        rows.append((f"{length:,}", *times, size, f"{hearing * 1000:.1f} ms"))
    return (
        '`offhook compile`, start to exit, on "First Last" names drawn evenly from the US Census '
        "lists, so that most surnames must be guessed. The last column is the host's CPU time to "
        "recognise one synthetic name.\n\n"
        + table(("Names", "Compile", "Its CPU time", "Packed", "One answer"), rows)
        + f"\n\n`offhook recognize --list` with the source of the {rows[0][0]} names and one clip "
        f"takes {starts[len(starts) // 2][0]:.2f} s from start to exit, after the first run."
    )


def _guesses(
    model: ModelFolder,
    dictionary: Dictionary,
    pronouncer: Pronouncer,
    unseen: list[str],
    quick: bool,
) -> str:
    def unstressed(units: bytes) -> tuple[str, ...]:
        return tuple(model.inventory.phonemes[unit].rstrip("0") for unit in units)

    held_out = [
        one for one in dictionary if one.replace("'", "").isalpha() and is_held_out(one, ())
    ]
    rows = []
    for name, words in (("One word in twenty", held_out), ("Census surnames", unseen)):
        guesses = pronouncer.guess(words[:: 20 if quick else 1])
        pairs = [
            (ways, set(map(model.inventory.encode, dictionary[w]))) for w, ways in guesses.items()
        ]
        first = share(ways[0] not in truths for ways, truths in pairs)
        loose = share(unstressed(ways[0]) not in map(unstressed, truths) for ways, truths in pairs)
        every = share(truths.isdisjoint(ways) for ways, truths in pairs)
        kept = sum(len(ways) for ways, _ in pairs) / len(pairs)
        rows.append((name, f"{len(pairs):,}", first, loose, every, f"{kept:.2f}"))
    header = ("Held out", "Words", "First guess wrong", "Ignoring stress", "All wrong", "Guesses")
    return (
        "### The pronouncer\n\nDictionary words that it was not trained on. A guess is right if it "
        "is one of the dictionary's pronunciations in the model's units, where stress counts for "
        "AH, ER, IH and IY only.\n\n" + table(header, rows)
    )


def _recognition(
    speech: Path,
    model: ModelFolder,
    dictionary: Dictionary,
    unseen: list[str],
    scratch: Path,
    quick: bool,
) -> str:
    surnames = set(unseen)
    clips = [one for one in read_clips(speech / "test/words.jsonl", "even") if one.text in surnames]
    recorded = [(clip.text, audio) for clip, audio in read_takes(clips[:: 20 if quick else 1])]
    hidden = list(dict.fromkeys([clip.text for clip in clips] + unseen))[:HIDDEN_SURNAMES]
    synthetic = [
        (word, _flite(scratch, VOICES[index % len(VOICES)], "-p", _phones(dictionary[word][0])))
        for index, word in enumerate(random.Random(0).sample(hidden, 5 if quick else 200))
    ]
    others = _words(speech / f"test/lists/{LIST_LENGTH}.txt")
    texts = list(dict.fromkeys(hidden + others))[: HIDDEN_SURNAMES if quick else LIST_LENGTH]
    folder = shutil.copytree(model.folder, scratch / "model", ignore=shutil.ignore_patterns("*.pt"))
    gone = set(hidden)
    lines = (
        f"{w} {' '.join(way)}\n" for w, ways in dictionary.items() if w not in gone for way in ways
    )
    (folder / DICTIONARY_FILE).write_text("".join(lines), "utf-8")
    listeners = [
        Player(one, vocabulary_of_texts(one, texts), explain=False)
        for one in (model, ModelFolder(folder))
    ]
    rows = [
        (name, len(takes), *(share(_is_wrong(one, *take) for take in takes) for one in listeners))
        for name, takes in (("Recorded", recorded), ("Synthetic", synthetic))
        if takes
    ]
    return (
        f"### Guessed surnames\n\nFirst-choice error in a list of {len(texts):,} words, of which "
        f"{len(hidden):,} are surnames that the pronouncer never saw, with those surnames in the "
        "dictionary and then removed from it. A sound-alike that is returned with the first choice "
        "counts as right. The recorded clips are those on the even lines of `words` that are also "
        "surnames: one speaker, a simulated line, mostly ordinary words. The synthetic ones are "
        "flite saying the dictionary's phonemes, in voices that the acoustic model has heard.\n\n"
        + table(("Speech", "Clips", "From the dictionary", "Guessed"), rows)
    )


def _is_wrong(player: Player, text: str, audio: Samples) -> bool:
    return text not in [one.text for one in player.hear(audio).sound_alikes()]


def _phones(symbols: tuple[str, ...]) -> str:
    phones = ("ax0" if one == "AH0" else one.lower().replace("2", "1") for one in symbols)
    return f"pau {' '.join(phones)} pau"


def _flite(scratch: Path, voice: str, *what: str) -> Samples:
    subprocess.run(["flite", "-voice", voice, *what, "-o", scratch / "flite.wav"], check=True)
    return read_audio(scratch / "flite.wav")


def _run(*arguments: object) -> tuple[float, float]:
    """Give a command's wall-clock and CPU seconds."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [sys.executable, "-m", "offhook_tools", *map(str, arguments)]
    before = clocks()
    subprocess.run(command, check=True, capture_output=True)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def _words(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()
