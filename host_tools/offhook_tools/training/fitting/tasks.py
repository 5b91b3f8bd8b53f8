"""What a refit learns from: recordings, each set with the vocabulary that it is said from."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.random import Generator, default_rng

from offhook.blob import GRAMMAR, Blob
from offhook.result import Result
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import Samples
from offhook_tools.audio.codecs import has_amr
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.places import PLACES, Place, Places
from offhook_tools.evaluation.player import Player, read_clips, read_takes
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.manifest import Clip, read_manifest
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary import load_vocabulary
from offhook_tools.vocabulary.grammar.names import SUFFIXES

GRAMMAR_SUFFIXES = (*SUFFIXES, "")  # a built-in grammar's name has none
OWN_WORDS = "(its own words)"  # the grammar of a manifest that is named alone
EMPTY_PLACES: tuple[Place, ...] = ("talker-10", "talker-20", "music-20", "after-music", "street-10")


@dataclass(frozen=True)
class Task:
    """Recordings that the network never trained on, and the vocabulary they are said from."""

    name: str
    vocabulary: Blob
    clips: list[Clip]
    audio: list[Samples]
    grammar: str = ""  # as `--fit` named it

    def play(self, model: ModelFolder, **options: Any) -> Iterator[tuple[Clip, Result, Player]]:
        """The player is as the clip left it, until the next is drawn."""
        player = Player(model, Vocabulary(self.vocabulary, model.firmware), **options)
        for clip, samples in zip(self.clips, self.audio, strict=True):
            yield clip, player.hear(samples), player

    def only(self, chosen: Iterable[int]) -> Task:
        chosen = list(chosen)
        clips, audio = [self.clips[n] for n in chosen], [self.audio[n] for n in chosen]
        return replace(self, clips=clips, audio=audio)

    def some(self, count: int, rng: Generator | None = None) -> Task:
        return self.only((rng or default_rng(0)).permutation(len(self.clips))[:count])

    def in_places(self, places: Places, least: int = 0, is_absent: bool = False) -> Task:
        """Each clip in one place; a set of fewer than `least` goes round again, in others."""
        kinds = EMPTY_PLACES if is_absent else PLACES
        kinds = tuple(one for one in kinds if one != "mobile" or has_amr())
        rounds = range(min(max(least // len(self.clips), 1), len(kinds)))
        audio = [
            places.put(samples, kinds[(number + turn) % len(kinds)], is_absent)
            for turn in rounds
            for number, samples in enumerate(self.audio)
        ]
        nobody = Clip(audio_filepath=Path())
        clips = [nobody if is_absent else clip for _ in rounds for clip in self.clips]
        return replace(self, clips=clips, audio=audio)


def check_names(names: list[str]) -> None:
    """Find what mistakes can be found without a model, and so before hours of training."""
    for name in names:
        manifest, _, source = name.partition("=")
        read_clips(Path(manifest), "odd")
        if Path(source).suffix and not Path(source).is_file():
            raise OffhookError(f"{source}: no such list or grammar")


def read_task(name: str, model: ModelFolder) -> Task:
    """With no list or grammar named, any sequence of the manifest's own words may be said."""
    manifest, _, source = name.partition("=")
    clips = read_clips(Path(manifest), "odd")  # the even lines are left to measure on
    if not source:
        words = {
            word for clip in read_manifest(Path(manifest)) for word in plain(clip.text).split()
        }
        with tempfile.TemporaryDirectory() as folder:
            loop = Path(folder, "loop.jsgf")
            choices = " | ".join(sorted(words))
            loop.write_text(f"#JSGF V1.0;\ngrammar loop;\npublic <s> = ({choices})+;", "utf-8")
            vocabulary = load_vocabulary(model, grammar=loop)
    elif Path(source).suffix in GRAMMAR_SUFFIXES:
        vocabulary = load_vocabulary(model, grammar=source)
    else:
        vocabulary = load_vocabulary(model, Path(source))
    audio = [samples for _, samples in read_takes(clips)]
    grammar = (source or OWN_WORDS) if vocabulary.kind == GRAMMAR else ""
    return Task(manifest, vocabulary.blob, clips, audio, grammar)
