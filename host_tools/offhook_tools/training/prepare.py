"""Decoding and aligning the corpora, once for each work folder."""

import hashlib
import pickle
from functools import cache
from pathlib import Path

from rich.progress import track

from offhook_tools.errors import OffhookError
from offhook_tools.files import write_whole
from offhook_tools.lexicon.dictionary import Dictionary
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
) -> list[list[Utterance]]:
    """Give each source's aligned utterances. An aligner is trained if its file is missing."""
    clips = {source: read_corpus(source) for source in sources}

    @cache
    def recordings(source: Path) -> list[Recording]:
        loaded = track(load_recordings(clips[source]), f"Reading {source.name}", len(clips[source]))
        return [one for one in loaded if len(one.samples) > WINDOW_SAMPLES]

    aligner = Aligner(inventory)
    if aligner_file.exists():
        aligner.load(aligner_file)
    else:
        aligner.fit([one for source in sources for one in recordings(source)], dictionary)
        aligner.save(aligner_file)

    corpora = []
    for source in sources:
        digest = hashlib.sha256(repr((clips[source], inventory.phonemes)).encode()).hexdigest()
        saved = work / f"{source.stem}-{digest[:12]}.aligned"
        if not saved.exists():
            progress = track(recordings(source), f"Aligning {source.name}")
            aligned = [found for one in progress if (found := aligner.align(one, dictionary))]
            write_whole(saved, pickle.dumps(aligned))
        utterances: list[Utterance] = pickle.loads(saved.read_bytes())
        if not any(word.units for utterance in utterances for word in utterance.words):
            raise OffhookError(f"{source}: no clip has a text that the dictionary can pronounce")
        corpora.append(utterances)
    return corpora
