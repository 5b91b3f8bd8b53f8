"""The test sets and their harder copies, the same for every topic and for the peer."""

import os
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product
from pathlib import Path

import numpy as np

from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.list_trials import ListTrial, try_list
from offhook_tools.evaluation.places import Place, Places
from offhook_tools.evaluation.player import Lines, Player, Take, read_clips, read_takes
from offhook_tools.manifest import Clip, read_manifest
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts

DIGIT_WORDS = "zero one two three four five six seven eight nine".split()
QUICK_CLIPS = 12
SNR_DB = 10
NAMES = 200  # first words, and as many last ones
DIRECTORY_SIZE = 10_000
LONGEST_GAP_SAMPLES = 1600
# From Debian's asterisk-moh-opsound-wav: the one track that training does not hear.
MUSIC = Path("/usr/share/asterisk/moh/reno_project-system.wav")


@cache
def recordings(speech: Path, quick: bool) -> Recordings:
    """Topics that run in one process share what they have read and recognised."""
    return Recordings(speech, quick)


class Recordings:
    def __init__(self, speech: Path, quick: bool, model: Path | None = None) -> None:
        self.speech, self.quick = speech, quick
        self.model = ModelFolder(model or os.environ.get("OFFHOOK_MODEL", DEFAULT_MODEL))
        self.sounds = read_manifest(speech / "noise" / "test.jsonl")
        self.sounds += [Clip(audio_filepath=MUSIC, kind="music")] * MUSIC.exists()
        for name in ("takes", "noises", "task", "trials", "player"):
            setattr(self, name, cache(getattr(self, name)))

    def takes(self, name: str, lines: Lines, place: Place | None = None) -> list[Take]:
        if place:
            return [
                (clip, self.places.put(audio, place)) for clip, audio in self.takes(name, lines)
            ]
        if lines == "all":
            return self.takes(name, "odd") + self.takes(name, "even")
        clips = read_clips(self.speech / "test" / f"{name}.jsonl", lines)
        return list(read_takes(clips[:: len(clips) // QUICK_CLIPS] if self.quick else clips))

    @cached_property
    def places(self) -> Places:
        return Places((audio for _, audio in self.takes("sentences", "all")), self.sounds)

    def player(self, grammar: str) -> Player:
        named = self.speech / "test" / grammar if grammar.endswith(".jsgf") else grammar
        return Player(self.model, load_vocabulary(self.model, grammar=named))

    def noises(self, kind: str) -> list[mixing.Sound]:
        return mixing.read_noises(self.sounds, kind)

    def texts(self, size: int) -> list[str]:
        if size == len(DIGIT_WORDS):
            return DIGIT_WORDS
        return (self.speech / "test" / "lists" / f"{size}.txt").read_text("utf-8").splitlines()

    def task(self, size: int) -> tuple[Player, Entries]:
        return self.task_of(self.texts(size))

    def task_of(self, texts: list[str]) -> tuple[Player, Entries]:
        vocabulary = vocabulary_of_texts(self.model, texts)
        return Player(self.model, vocabulary), Entries(vocabulary)

    def trials(
        self, name: str, size: int, lines: Lines, place: Place | None = None
    ) -> list[ListTrial]:
        if lines == "all" and not place:
            return self.trials(name, size, "odd") + self.trials(name, size, "even")
        return try_list(*self.task(size), self.takes(name, lines, place))

    def in_ambience(self, takes: list[Take]) -> list[Take]:
        rng, noises = np.random.default_rng(0), self.noises("ambient")
        return [(clip, mixing.add_ambience(audio, noises, SNR_DB, rng)) for clip, audio in takes]

    @cached_property
    def directory(self) -> Directory:
        return Directory(self)


class Directory:
    """Two-word entries made of `words` clips: our nearest thing to first and last names."""

    def __init__(self, data: Recordings) -> None:
        self._quick = data.quick
        entries, seen, clips = data.task(1200)[1], set(), []
        for clip in read_clips(data.speech / "test" / "words.jsonl", "even"):
            if seen.isdisjoint(sounds := entries.sounds(clip.text)):  # nobody can tell those apart
                seen |= sounds
                clips.append(clip)
        self._pairs = list(product(clips[:NAMES], clips[NAMES : 2 * NAMES]))
        np.random.default_rng(0).shuffle(self._pairs)
        self.texts = [f"{first.text} {last.text}" for first, last in self._pairs[:DIRECTORY_SIZE]]
        self.task = data.task_of(self.texts)

    def takes(self, count: int, is_listed: bool) -> Iterator[Take]:
        rng = np.random.default_rng(0)
        pairs = self._pairs[0 if is_listed else DIRECTORY_SIZE :]
        for pair in pairs[: QUICK_CLIPS if self._quick else count]:
            (clip, first), (_, last) = read_takes(pair)
            edge = rng.integers(LONGEST_GAP_SAMPLES // 2)
            first = first[: mixing.speech_span(first).stop + edge]
            last = last[max(mixing.speech_span(last).start - edge, 0) :]
            text = " ".join(one.text for one in pair)
            yield clip.model_copy(update={"text": text}), mixing.join_at_one_level([first, last])
