"""Making read sentences sound like answers on a telephone: cut out, slowed and spaced apart."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from offhook_tools.audio import Samples
from offhook_tools.model.features import HOP_SAMPLES, WINDOW_SAMPLES, Floats, log_mel
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.aligner import Utterance
from offhook_tools.training.line import decibels, through_line
from offhook_tools.training.network import STRIDE
from offhook_tools.training.sounds import Sounds

PHRASE_SHARE = 0.36  # of the examples cut from sentences; the others are separate words
NO_SPEECH_SHARE = 0.02
TRIMMED_SHARE = 0.14  # like a file that an editor has cut to the word, faint edges and all
HESITATION_SHARE = 0.06  # of the examples of separate words
EVENT_SHARE = 0.15  # of the gaps
MOST_TRIMMED_FRAMES = 3  # of a word's start; twice as many of its end
WARPS = np.linspace(0.86, 1.16, 31)
LABEL_LEAD_SAMPLES = 60  # a frame's window is centred this far before its hop's middle
FADE = np.linspace(0, 1, HOP_SAMPLES, dtype=np.float32)

Labels = NDArray[np.uint8]


class Piece(NamedTuple):
    samples: Floats  # HOP_SAMPLES for each label
    labels: Labels
    tempo: NDArray[np.float64]  # for each label
    units: bytes = b""


@dataclass(frozen=True)
class Example:
    features: Floats
    labels: Labels  # for each network frame: a phoneme, silence or non-speech
    words: list[bytes]  # the phonemes of each stretch of speech

    @property
    def units(self) -> bytes:
        return b"".join(self.words)


class WordPool:
    """The pronounceable words of a corpus; rare ones and those beside a pause are drawn more."""

    def __init__(self, utterances: list[Utterance]) -> None:
        self.utterances = utterances
        counts = Counter(word.text for one in utterances for word in one.words)
        self.places, weights = [], []
        for utterance in utterances:
            words = utterance.words
            for index, word in enumerate(words):
                if word.units:
                    opens = index == 0 or word.start > words[index - 1].end + 4
                    closes = word is words[-1] or words[index + 1].start > word.end + 4
                    clarity = min((word.end - word.start) / 35, 1) ** 2
                    rarity = max(counts[word.text], 3) ** -0.35
                    weights.append((1 + 2 * opens) * (1 + 3 * closes) * clarity * rarity)
                    self.places.append((utterance, index))
        self.totals = np.cumsum(weights)
        self.has_sentences = len(self.places) > 2 * len(utterances)

    def weighted(self, rng: Generator) -> tuple[Utterance, int]:
        return self.places[int(np.searchsorted(self.totals, rng.random() * self.totals[-1]))]

    def uniform(self, rng: Generator) -> tuple[Utterance, int]:
        return self.places[rng.integers(len(self.places))]


class ExampleMaker:
    def __init__(
        self,
        corpora: list[list[Utterance]],
        weights: list[float],
        sounds: Sounds,
        inventory: Inventory,
        delay: int,
    ) -> None:
        self.pools = [WordPool(corpus) for corpus in corpora]
        frames = np.array([sum(len(one.labels) for one in corpus) for corpus in corpora])
        self.shares = frames * weights / (frames @ weights)
        self.sounds = sounds
        self.silence = len(inventory.phonemes)
        self.non_speech = self.silence + 1
        self.is_vowel = np.array(
            [name in inventory.vowels for name in (*inventory.phonemes, "", "")]
        )
        self.flush_frames = delay * STRIDE + STRIDE

    def make(self, rng: Generator) -> Example:
        is_trimmed = rng.random() < TRIMMED_SHARE
        spoken = self._speech(is_trimmed, rng)
        lead = 0 if rng.random() < 0.1 else int(rng.integers(32))
        pieces = [self._quiet(0)] if is_trimmed else self._gap(rng, lead)
        for piece in spoken[:-1]:
            pieces += [piece, *self._gap(rng, int(4 + rng.exponential(14)))]
        pieces += spoken[-1:]
        if not spoken:
            pieces += [
                part for _ in range(4) for part in self._gap(rng, int(rng.integers(50)), 0.4)
            ]
        # At the end of a file, the firmware feeds zeros.
        cut_off = rng.random() < (0.8 if is_trimmed else 0.1)
        if not is_trimmed:
            pieces += self._gap(rng, int(rng.exponential(4 if cut_off else 10)))
        pieces.append(self._quiet(self.flush_frames))

        labels = np.concatenate([piece.labels for piece in pieces])
        clean = np.concatenate([piece.samples for piece in pieces])
        speech = clean.reshape(-1, HOP_SAMPLES)[labels < self.silence]
        heard = through_line(clean, float(speech.std()) if speech.size else 0.12, self.sounds, rng)
        if cut_off:
            heard[-self.flush_frames * HOP_SAMPLES :] = 0
        if rng.random() < 0.05:
            heard[: len(pieces[0].samples)] = 0

        # Tempo changes by spacing the analysis windows unevenly, which leaves the pitch alone.
        clock = np.cumsum(np.concatenate([[0], *(1 / piece.tempo for piece in pieces)]))
        ticks = np.arange(1, int(clock[-1]) // STRIDE * STRIDE + 1)
        ends = (np.interp(ticks, clock, np.arange(len(clock))) * HOP_SAMPLES).astype(int)
        features = log_mel(heard, ends, WARPS[int(rng.triangular(0, 14.5, len(WARPS)))])
        _mask(features, rng)
        centres = np.maximum(ends[::STRIDE] - WINDOW_SAMPLES // 2, 0) // HOP_SAMPLES
        return Example(features, labels[centres], [piece.units for piece in spoken])

    def _speech(self, is_trimmed: bool, rng: Generator) -> list[Piece]:
        if rng.random() < NO_SPEECH_SHARE:
            return []
        pool = self.pools[rng.choice(len(self.pools), p=self.shares)]
        if pool.has_sentences and not is_trimmed and rng.random() < PHRASE_SHARE:
            utterance, index = pool.uniform(rng)
            tempo = rng.uniform(1.2, 1.6) if rng.random() < 0.1 else rng.uniform(0.7, 1.2)
            return [self._cut(utterance, index, int(rng.integers(3, 16)), tempo, False, rng)]
        is_hesitant = not is_trimmed and rng.random() < HESITATION_SHARE
        pieces = self._hesitation(pool, rng) if is_hesitant else []
        for _ in range(1 if is_trimmed else rng.integers(1, 4)):
            utterance, index = pool.weighted(rng)
            tempo = rng.uniform(0.62, 1.1) if pool.has_sentences else rng.uniform(0.8, 1.35)
            count = 1 + (rng.random() < 0.2)
            pieces.append(self._cut(utterance, index, count, tempo, is_trimmed, rng))
        return pieces

    def _hesitation(self, pool: WordPool, rng: Generator) -> list[Piece]:
        """Readers never say "uh" or "um", so draw out the start of a word like "umbrella"."""
        for _ in range(30):
            utterance, index = pool.weighted(rng)
            word = self._cut(utterance, index, 1, 1.0, False, rng)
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

    def _cut(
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
        samples *= decibels(rng.uniform(-4, 0)) / (np.abs(samples).max() + 1)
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

    def _gap(self, rng: Generator, frames: int, event_share: float = EVENT_SHARE) -> list[Piece]:
        if rng.random() >= event_share:
            return [self._quiet(frames)]
        event = self.sounds.event(rng)
        hops = np.pad(event, (0, -len(event) % HOP_SAMPLES)).reshape(-1, HOP_SAMPLES)
        labels = np.where(np.abs(hops).max(axis=1) > 0.08, self.non_speech, self.silence)
        samples = hops.ravel() * decibels(rng.uniform(-22, 3))
        piece = Piece(samples, labels.astype(np.uint8), np.ones(len(hops)))
        before, after = (self._quiet(int(rng.integers(3, 20))) for _ in range(2))
        return [before, piece, after]

    def _quiet(self, frames: int) -> Piece:
        samples = np.zeros(frames * HOP_SAMPLES, np.float32)
        return Piece(samples, np.full(frames, self.silence, np.uint8), np.ones(frames))


def _loud_span(samples: Samples, rng: Generator) -> tuple[int, int]:
    """The first loud hop, and the one after the last, by an editor's threshold."""
    hops = samples[: len(samples) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    levels = hops.std(axis=1)
    loud = np.flatnonzero(levels >= levels.max() * decibels(-rng.uniform(25, 45)))
    return int(loud[0]), int(loud[-1]) + 1


def _mask(features: Floats, rng: Generator) -> None:
    """Smear a few neighbouring bands, so that no one band is relied on."""
    if rng.random() < 0.4:
        width = rng.integers(2, 6)
        first = rng.integers(features.shape[1] - width + 1)
        bands = features[:, first : first + width]
        bands[:] = bands.mean(axis=1, keepdims=True) + rng.normal(0, 12)
