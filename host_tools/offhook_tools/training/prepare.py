"""Decoding and aligning the corpora, once for each work folder.

The samples are kept in a file that is mapped, not read, so every process shares one copy.
"""

import hashlib
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from rich.progress import track

from offhook_tools.errors import OffhookError
from offhook_tools.files import write_whole
from offhook_tools.lexicon.dictionary import Dictionary
from offhook_tools.manifest import Clip
from offhook_tools.model.features import WINDOW_SAMPLES
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.aligner import Aligner, Utterance
from offhook_tools.training.corpus import Recording, load_recordings, read_corpus


def prepare(
    sources: list[Path],
    dictionary: Dictionary,
    inventory: Inventory,
    aligner_file: Path,
    work: Path,
) -> list[Path]:
    """Give each source's file for `read_aligned`. An aligner is trained if its file is missing."""
    clips = {source: read_corpus(source) for source in sources}
    aligner = Aligner(inventory)
    if aligner_file.exists():
        aligner.load(aligner_file)
    else:
        everything = [clip for source in sources for clip in clips[source]]
        aligner.fit(list(_recordings(everything, "Reading the corpora")), dictionary)
        aligner.save(aligner_file)

    files = []
    for source in sources:
        lines = [clip.model_dump_json(exclude_defaults=True) for clip in clips[source]]
        digest = hashlib.sha256(repr((lines, inventory.phonemes)).encode()).hexdigest()
        files.append(work / f"{source.stem}-{digest[:12]}.words")
        if not files[-1].exists():
            recordings = _recordings(clips[source], f"Aligning {source.name}")
            aligned = (aligner.align(recording, dictionary) for recording in recordings)
            if not _write_aligned(filter(None, aligned), files[-1]):
                raise OffhookError(
                    f"{source}: no clip has a text that the dictionary can pronounce"
                )
    return files


def read_aligned(file: Path) -> list[Utterance]:
    samples = np.asarray(np.memmap(file.with_suffix(".samples"), np.int16, "r"))
    return [Utterance(samples[span], *rest) for span, *rest in pickle.loads(file.read_bytes())]


def _write_aligned(utterances: Iterable[Utterance], file: Path) -> bool:
    """False if there was no word to train on."""
    index, start = [], 0
    with file.with_suffix(".samples").open("wb") as samples:
        for one in utterances:
            samples.write(one.samples.tobytes())
            index.append(
                (slice(start, start + len(one.samples)), one.words, one.labels, one.speaker)
            )
            start += len(one.samples)
    if has_words := any(word.units for _, words, _, _ in index for word in words):
        write_whole(file, pickle.dumps(index))
    return has_words


def _recordings(clips: list[Clip], title: str) -> Iterator[Recording]:
    loaded = track(load_recordings(clips), title, len(clips))
    return (one for one in loaded if len(one.samples) > WINDOW_SAMPLES)
