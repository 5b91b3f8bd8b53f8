"""A small Gaussian-mixture recogniser that finds where each word and phoneme lies.

CTC's own spikes come late and mark no boundaries, so they cannot be used to cut words out.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.progress import track
from scipy.fft import dct
from scipy.ndimage import correlate1d

from offhook_tools.audio import Samples
from offhook_tools.lexicon.dictionary import Dictionary
from offhook_tools.model.features import STATES_PER_UNIT, Floats, log_mel
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.corpus import Recording
from offhook_tools.training.viterbi import PAUSE, Indices, Transcript

CEPSTRA = 13
MIXTURES_BY_PASS = (1, 1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 8)
FITTING_FRAMES = 500_000
UNKNOWN_WORD_NATS = 4.0  # a frame's price for matching any sound at all


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int  # in 10 ms frames
    end: int
    units: bytes  # empty for a word that the dictionary lacks


@dataclass(frozen=True, slots=True)
class Utterance:
    samples: Samples
    words: list[Word]
    labels: NDArray[np.uint8]  # each frame's phoneme; one past the last phoneme is silence
    speaker: str = ""


def cepstra(samples: Samples) -> Floats:
    """Mel cepstra with their mean removed, and their first and second differences."""
    features = log_mel(samples)
    features = np.maximum(features, features.max() - 300)  # digital silence is just silence
    static = dct(features / 64, norm="ortho")[:, :CEPSTRA]
    loud = static[:, 0] >= np.median(static[:, 0])
    static -= static[loud].mean(axis=0)
    slope = correlate1d(static, np.arange(-2, 3) / 4, axis=0, mode="nearest")
    curve = correlate1d(slope, np.arange(-1, 2), axis=0, mode="nearest")
    return np.hstack([static, slope, curve])


class Aligner:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.silence = len(inventory.phonemes)
        self.unknown = self.silence + 1
        # By mixture and state: the factors of x * x, x and 1 in a Gaussian's log-likelihood.
        self.gaussians = np.zeros((1, self.unknown * STATES_PER_UNIT, 6 * CEPSTRA + 1), np.float32)

    def load(self, path: Path) -> None:
        self.gaussians = np.load(path)

    def save(self, path: Path) -> None:
        np.save(path, self.gaussians)

    def fit(self, recordings: list[Recording], dictionary: Dictionary) -> None:
        """Train from a flat start on a random part of `recordings`."""
        rng = np.random.default_rng(0)
        examples: list[tuple[Floats, Transcript]] = []
        frames = 0
        for index in rng.permutation(len(recordings)):
            terms = _terms(recordings[index].samples)
            examples.append((terms, self._transcript(recordings[index], dictionary)))
            frames += len(terms)
            if frames > FITTING_FRAMES:
                break
        everything = np.vstack([terms for terms, _ in examples])
        states = np.concatenate([self._flat_start(*example) for example in examples])
        for mixtures in track(MIXTURES_BY_PASS, "Training the aligner"):
            self._estimate(everything, states, mixtures)
            states = np.concatenate([self._states(*example) for example in examples])

    def align(self, recording: Recording, dictionary: Dictionary) -> Utterance | None:
        """Give None where the transcript cannot be made to fit the audio."""
        transcript = self._transcript(recording, dictionary)
        path = transcript.align(self._scores(_terms(recording.samples)))
        if path is None:
            return None
        labels = (transcript.models[path] // STATES_PER_UNIT).astype(np.uint8)
        entered = (np.diff(path, prepend=-1) != 0) & (
            transcript.models[path] % STATES_PER_UNIT == 0
        )
        clip = recording.clip
        owners = transcript.words[path]
        words = []
        for index, text in enumerate([clip.text] if clip.phonemes else clip.text.lower().split()):
            frames = np.flatnonzero(owners == index)
            units = labels[frames[entered[frames]]].tobytes().replace(bytes([self.unknown]), b"")
            words.append(Word(text, int(frames[0]), int(frames[-1]) + 1, units))
        return Utterance(recording.samples, words, labels, clip.speaker)

    def _transcript(self, recording: Recording, dictionary: Dictionary) -> Transcript:
        clip, encode = recording.clip, self.inventory.encode
        if clip.phonemes:
            return Transcript.of_words([[encode(clip.phonemes.split())]], self.silence)
        words = [
            [encode(form) for form in dictionary.get(word, ())]
            or [bytes([self.unknown]) * (1 + len(word) // 2)]
            for word in clip.text.lower().split()
        ]
        return Transcript.of_words(words, self.silence)

    def _flat_start(self, terms: Floats, transcript: Transcript) -> Indices:
        """Call the quiet frames silence, and share the rest evenly among the states."""
        level = terms[:, 3 * CEPSTRA]
        loud = level > np.interp(0.3, [0, 1], np.percentile(level, [3, 97]))
        spoken = transcript.models[transcript.words != PAUSE]
        states = self.silence * STATES_PER_UNIT + np.arange(len(terms)) % STATES_PER_UNIT
        if len(spoken):
            states[loud] = spoken[np.arange(loud.sum()) * len(spoken) // max(int(loud.sum()), 1)]
        return states.astype(np.int32)

    def _states(self, terms: Floats, transcript: Transcript) -> Indices:
        path = transcript.align(self._scores(terms))
        return np.full(len(terms), -1, np.int32) if path is None else transcript.models[path]

    def _scores(self, terms: Floats) -> Floats:
        scores = terms @ self.gaussians[0].T
        for mixture in self.gaussians[1:]:
            np.maximum(scores, terms @ mixture.T, out=scores)
        anything = scores.max(axis=1, keepdims=True) - np.float32(UNKNOWN_WORD_NATS)
        return np.hstack([scores, *[anything] * STATES_PER_UNIT])

    def _estimate(self, terms: Floats, states: Indices, mixtures: int) -> None:
        """Refit each Gaussian to the frames it wins, first splitting them if more are wanted."""
        previous, size = self.gaussians, 3 * CEPSTRA
        overall = terms.mean(axis=0)
        variance_floor = (overall[:size] - overall[size:-1] ** 2) / 20
        self.gaussians = np.empty((mixtures, *previous.shape[1:]), np.float32)
        for state in range(previous.shape[1]):
            frames = terms[states == state]
            winners = (frames @ previous[:, state].T).argmax(axis=1)
            groups = [frames[winners == mixture] for mixture in range(len(previous))]
            if mixtures > len(previous):
                groups = [half for group in groups for half in _halves(group)]
            for mixture, group in enumerate(groups):
                moments = (group.sum(axis=0) + overall) / (len(group) + 1)
                mean = moments[size:-1]
                variance = np.maximum(moments[:size] - mean**2, variance_floor)
                share = (len(group) + 1) / (len(frames) + mixtures)
                constant = np.log(share) - (np.log(variance) + mean**2 / variance).sum() / 2
                self.gaussians[mixture, state] = [*-0.5 / variance, *mean / variance, constant]


def _terms(samples: Samples) -> Floats:
    features = cepstra(samples)
    return np.hstack([features**2, features, np.ones((len(features), 1), np.float32)])


def _halves(frames: Floats) -> tuple[Floats, Floats]:
    if len(frames) < 2:
        return frames, frames
    centred = frames[:, 3 * CEPSTRA : -1] - frames[:, 3 * CEPSTRA : -1].mean(axis=0)
    side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    return frames[side], frames[~side]
