"""Write the manifests of the English model's large corpora and its music. See README.md here."""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from anyascii import anyascii

from offhook_tools.manifest import Clip
from offhook_tools.training.corpus import read_corpus

TEST_SPEAKERS = "61 84 116 121 174 237 251 260 367 533 700 1255 1462 1585 1688 2033".split()
TEST_MUSIC = "reno_project-system"
MOST_CLIPS_A_SPEAKER = 150
LEAST_LABEL_CHANCE = 0.3  # of a model-labelled sentence's least sure token


def librispeech(folder: Path) -> Iterator[Clip]:
    return (clip for clip in read_corpus(folder) if clip.speaker not in TEST_SPEAKERS)


def common_voice(folder: Path, labels: Path) -> Iterator[Clip]:
    """The sentences that listeners have validated, then the model-labelled ones."""
    files = {path.name: path for path in sorted(folder.rglob("*.mp3"))}
    heard: Counter[str] = Counter()
    for name, speaker, sentence in (*_validated(folder), *_model_labelled(labels)):
        words = re.findall(r"\w+(?:'\w+)?", anyascii(sentence).lower())
        audio = files.pop(name, None)
        heard[speaker] += 1
        # A few speakers would outweigh all the others.
        if audio and len(words) > 2 and heard[speaker] <= MOST_CLIPS_A_SPEAKER:
            yield Clip(audio_filepath=audio, text=" ".join(words), speaker=speaker)


def _validated(folder: Path) -> Iterator[tuple[str, str, str]]:
    for path in sorted(folder.rglob("validated.tsv")):
        with path.open(encoding="utf-8") as table:
            for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
                yield row["path"], row["client_id"], row["sentence"]


def _model_labelled(labels: Path) -> Iterator[tuple[str, str, str]]:
    for line in labels.read_text("utf-8").splitlines():
        _, path, _, chance, sentence = line.split("\t")
        if float(chance) >= LEAST_LABEL_CHANCE:
            yield Path(path).name, path, sentence


def write(clips: Iterable[Clip], path: Path) -> None:
    lines = (clip.model_dump_json(exclude_defaults=True) + "\n" for clip in clips)
    path.write_text("".join(lines), "utf-8")


def music(folder: Path) -> Iterator[Clip]:
    tracks = (path for path in sorted(folder.glob("*.wav")) if path.stem != TEST_MUSIC)
    return (Clip(audio_filepath=path, kind="music") for path in tracks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("librispeech", "common_voice", "labels", "music", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    write(librispeech(given.librispeech), given.out / "librispeech.jsonl")
    write(common_voice(given.common_voice, given.labels), given.out / "common-voice.jsonl")
    write(music(given.music), given.out / "music.jsonl")
