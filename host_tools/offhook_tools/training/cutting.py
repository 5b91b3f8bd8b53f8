"""Cutting words and phrases out of read sentences, at the pace of an answer."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from offhook_tools.audio import Samples
from offhook_tools.model.features import HOP_SAMPLES, Floats
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.aligner import Utterance
from offhook_tools.training.line import decibels
from offhook_tools.training.word_pool import WordPool

TRAILING_SHARE = 0.45  # a voice falls away more at the end of an answer than in a reading
MOST_TRIMMED_FRAMES = 3  # of a word's start; twice as many of its end
LABEL_LEAD_SAMPLES = 60  # a frame's window is centred this far before its hop's middle
FADE = np.linspace(0, 1, HOP_SAMPLES, dtype=np.float32)

Labels = NDArray[np.uint8]


class Piece(NamedTuple):
    samples: Floats  # HOP_SAMPLES for each label
    labels: Labels
    tempo: NDArray[np.float64]  # for each label
    units: bytes = b""


class Cutter:
    def __init__(self, inventory: Inventory) -> None:
        self.silence = len(inventory.phonemes)
        self.is_vowel = np.array(
            [name in inventory.vowels for name in (*inventory.phonemes, "", "")]
        )

    def hesitation(self, pool: WordPool, like: Utterance, rng: Generator) -> list[Piece]:
        """Readers never say "uh" or "um", so draw out the start of a word like "umbrella"."""
        for _ in range(30):
            utterance, index = pool.weighted(rng, like)
            word = self.cut(utterance, index, 1, 1.0, False, rng)
            changes = np.flatnonzero(np.diff(word.labels, prepend=self.silence))
            count = int(rng.integers(1, 3))
            if self.is_vowel[word.units[0]] and len(changes) > count:
                end = changes[count]
                samples = word.samples[: end * HOP_SAMPLES]
                samples[-HOP_SAMPLES:] *= FADE[::-1]
                labels = word.labels[:end]
                drawl = max((end - changes[0]) / rng.uniform(20, 50), 0.15)
                tempos = np.where(labels == self.silence, 1, drawl)
                return [Piece(samples, labels, tempos, labels[changes[:count]].tobytes())]
        return []

    def cut(
        self,
        utterance: Utterance,
        around: int,
        count: int,
        tempo: float,
        is_trimmed: bool,
        rng: Generator,
    ) -> Piece:
        """Cut up to `count` pronounceable words, one of which is `around`."""
        words, first, last = utterance.words, around, around
        for backwards in rng.random(count - 1) < 0.5:
            can_precede = first > 0 and words[first - 1].units
            can_follow = last + 1 < len(words) and words[last + 1].units
            if can_precede and (backwards or not can_follow):
                first -= 1
            elif can_follow:
                last += 1
        # Take some of a real pause along: it holds the word's faint edges.
        earliest = words[first - 1].end if first else 1
        latest = words[last + 1].start if last + 1 < len(words) else len(utterance.labels)
        start = max(earliest, words[first].start - int(rng.integers(1, 12)))
        end = min(latest, words[last].end + int(rng.integers(3, 16)))
        if is_trimmed:
            hops = utterance.samples[start * HOP_SAMPLES : end * HOP_SAMPLES]
            first_loud, past_loud = _loud_span(hops, rng)
            start, end = (
                min(start + first_loud, words[first].start + MOST_TRIMMED_FRAMES),
                max(start + past_loud, words[last].end - 2 * MOST_TRIMMED_FRAMES),
            )
        rest = utterance.samples[start * HOP_SAMPLES - LABEL_LEAD_SAMPLES :]
        samples = rest[: (end - start) * HOP_SAMPLES].astype(np.float32)
        if rng.random() < TRAILING_SHARE:
            fall = np.linspace(-rng.uniform(0.2, 0.8), 1, len(samples), dtype=np.float32).clip(0)
            samples *= decibels(-rng.uniform(0, 16)) ** fall
        samples *= decibels(-rng.triangular(0, 0, 8)) / (np.abs(samples).max() + 1)
        samples[:HOP_SAMPLES] *= FADE
        samples[-HOP_SAMPLES:] *= FADE[::-1]
        labels = utterance.labels[start:end]
        # People slow down on their vowels, and most on the last one.
        drawl = np.linspace(1, rng.uniform(0.6, 1.0) if count < 3 else 1, len(labels))
        tempos = np.where(self.is_vowel[labels], tempo * drawl, tempo**0.75)
        tempos[labels == self.silence] = max(tempo, 1)
        return Piece(
            samples, labels, tempos, b"".join(word.units for word in words[first : last + 1])
        )


def _loud_span(samples: Samples, rng: Generator) -> tuple[int, int]:
    """The first loud hop, and the one after the last, by an editor's threshold."""
    hops = samples[: len(samples) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    levels = hops.std(axis=1)
    loud = np.flatnonzero(levels >= levels.max() * decibels(-rng.uniform(25, 45)))
    return int(loud[0]), int(loud[-1]) + 1
