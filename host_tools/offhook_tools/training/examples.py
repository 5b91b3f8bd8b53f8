"""Making read sentences sound like answers on a telephone, in a public place."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from offhook_tools.model.cues import STRIDE, UNKNOWN_LEVEL, frame_levels, level_cues
from offhook_tools.model.features import HOP_SAMPLES, WINDOW_SAMPLES, Floats, log_mel
from offhook_tools.model.inventory import Inventory
from offhook_tools.training import music
from offhook_tools.training.aligner import Utterance
from offhook_tools.training.cutting import Cutter, Labels, Piece
from offhook_tools.training.line import decibels, through_line
from offhook_tools.training.sounds import Sounds, active_level
from offhook_tools.training.word_pool import WordPool

# Shares of the examples.
NO_SPEECH_SHARE = 0.03
TRIMMED_SHARE = 0.1  # like a file that an editor has cut to the word, faint edges and all
TALKER_SHARE = 0.3
PRELUDE_SHARE = 0.05  # a tone or music comes first
CARRIED_SHARE = 0.25  # an earlier question has told the caller's level
FAVOURED_SHARE = 0.07  # strings of the favoured words
PHRASE_SHARE = 0.32  # of the examples cut from sentences; the others are separate words
HESITATION_SHARE = 0.06  # of the examples of separate words
EVENT_SHARE, LONG_PAUSE_SHARE = 0.15, 0.06  # of the gaps
WARPS = np.linspace(0.86, 1.16, 31)
WARNING_FRAMES = 5  # this close to the caller's first word, the network can see it coming


@dataclass(frozen=True)
class Example:
    features: Floats
    cues: Floats
    labels: Labels  # for each network frame: a phoneme, silence or non-speech
    words: list[bytes]  # the phonemes of each stretch of speech
    onset: int  # the caller's first frame; past the last if they never speak
    has_talker: bool
    unsure_frames: int  # so many at the start hold a talker who could be taken for the caller

    @property
    def units(self) -> bytes:
        return b"".join(self.words)


class ExampleMaker:
    def __init__(
        self,
        corpora: list[list[Utterance]],
        weights: list[float],
        sounds: Sounds,
        inventory: Inventory,
        delay: int,
        favoured: Collection[str] = (),
    ) -> None:
        self.pools = [WordPool(corpus) for corpus in corpora]
        frames = np.array([sum(len(one.labels) for one in corpus) for corpus in corpora])
        self.shares = frames * weights / (frames @ weights)
        self._favoured = [WordPool(corpus, favoured) for corpus in corpora]
        self._favoured_odds = np.sqrt(self.shares * [len(one.places) for one in self._favoured])
        self.sounds = sounds
        self.cutter = Cutter(inventory)
        self.silence = len(inventory.phonemes)
        self.non_speech = self.silence + 1
        self.delay = delay
        self.flush_frames = delay * STRIDE + STRIDE

    def make(self, rng: Generator, is_public: bool = True) -> Example:
        """Only a public place has other talkers, and tones or music before the caller."""
        is_trimmed = rng.random() < TRIMMED_SHARE
        has_talker = is_public and not is_trimmed and rng.random() < TALKER_SHARE
        spoken = self._speech(is_trimmed, rng)
        speech = np.concatenate([piece.samples for piece in spoken]) if spoken else None
        level = 0.2 if speech is None else active_level(speech)
        has_prelude = is_public and not is_trimmed and rng.random() < PRELUDE_SHARE
        pieces = [self._prelude(level, rng)] if has_prelude else []
        # At the end of a file, the firmware feeds zeros.
        cut_off = rng.random() < (0.8 if is_trimmed else 0.1)
        pieces += spoken if is_trimmed else self._spaced(spoken, has_talker, cut_off, rng)
        pieces.append(self._quiet(self.flush_frames))

        clean = np.concatenate([piece.samples for piece in pieces])
        talker = self._talker(len(clean), level, rng) if has_talker else None
        heard = through_line(clean, level * 0.8, self.sounds, rng, talker)
        if cut_off:
            heard[-self.flush_frames * HOP_SAMPLES :] = 0
        if rng.random() < 0.05 and not pieces[0].samples.any():
            heard[: len(pieces[0].samples)] = 0

        # Tempo changes by spacing the analysis windows unevenly, which leaves the pitch alone.
        clock = np.cumsum(np.concatenate([[0], *(1 / piece.tempo for piece in pieces)]))
        ticks = np.arange(1, int(clock[-1]) // STRIDE * STRIDE + 1)
        ends = (np.interp(ticks, clock, np.arange(len(clock))) * HOP_SAMPLES).astype(int)
        features = log_mel(heard, ends, WARPS[int(rng.triangular(0, 14.5, len(WARPS)))])
        _mask(features, rng)
        centres = np.maximum(ends[::STRIDE] - WINDOW_SAMPLES // 2, 0) // HOP_SAMPLES
        labels = np.concatenate([piece.labels for piece in pieces])[centres]
        return self._with_cues(features, labels, [piece.units for piece in spoken], has_talker, rng)

    def _with_cues(
        self, features: Floats, labels: Labels, words: list[bytes], has_talker: bool, rng: Generator
    ) -> Example:
        """Tell the caller's level as the firmware would learn it, with its mistakes."""
        levels, is_speech = frame_levels(features), labels < self.silence
        onset = int(is_speech.argmax()) if is_speech.any() else len(labels)
        carried: float = UNKNOWN_LEVEL
        if rng.random() < CARRIED_SHARE:
            usual = levels[is_speech].max() if is_speech.any() else levels.max() + 100
            has_dropped = rng.random() < 0.1  # such as when the handset has changed hands
            carried = float(usual) + (rng.uniform(30, 140) if has_dropped else rng.normal(-12, 24))
        is_unsure = has_talker and carried == UNKNOWN_LEVEL
        unsure_frames = max(onset - WARNING_FRAMES, 0) if is_unsure else 0
        if rng.random() < 0.65:
            is_speech[:unsure_frames] = rng.random(unsure_frames) < rng.random()
        if rng.random() < 0.15:
            is_speech |= labels == self.non_speech
        cues = level_cues(levels, is_speech, carried, self.delay)
        return Example(features, cues, labels, words, onset, has_talker, unsure_frames)

    def _spaced(
        self, spoken: list[Piece], has_talker: bool, cut_off: bool, rng: Generator
    ) -> list[Piece]:
        lead = 0 if rng.random() < 0.1 else int(rng.integers(32))
        pieces = [self._quiet(int(rng.integers(120)))] if has_talker else []
        pieces += self._gap(rng, lead)
        if not spoken:
            return pieces + [
                part for _ in range(3) for part in self._gap(rng, int(rng.integers(50)), 0.4)
            ]
        pause = rng.choice((3, 14)) if len(spoken) > 3 else 14
        for piece in spoken[:-1]:
            is_long = rng.random() < LONG_PAUSE_SHARE
            frames = rng.integers(40, 160) if is_long else int(pause / 3.5 + rng.exponential(pause))
            pieces += [piece, *self._gap(rng, int(frames), EVENT_SHARE * pause / 14)]
        tail = 4 if cut_off else 45 if has_talker else 10
        return [*pieces, spoken[-1], *self._gap(rng, int(rng.exponential(tail)))]

    def _speech(self, is_trimmed: bool, rng: Generator) -> list[Piece]:
        if not is_trimmed and rng.random() < NO_SPEECH_SHARE:
            return []
        if (total := self._favoured_odds.sum()) and rng.random() < FAVOURED_SHARE:
            pool = self._favoured[rng.choice(len(self.pools), p=self._favoured_odds / total)]
            count = 1 if is_trimmed else int(rng.integers(1, 7))
            return self._words(pool, count, 0, (0.75, 1.35), is_trimmed, rng)
        pool = self.pools[rng.choice(len(self.pools), p=self.shares)]
        if pool.has_sentences and not is_trimmed and rng.random() < PHRASE_SHARE:
            utterance, index = pool.uniform(rng)
            tempo = rng.uniform(1.2, 1.6) if rng.random() < 0.1 else rng.uniform(0.75, 1.2)
            return [self.cutter.cut(utterance, index, int(rng.integers(3, 14)), tempo, False, rng)]
        tempos = (0.62, 1.15) if pool.has_sentences else (0.8, 1.35)
        count = 1 if is_trimmed else int(rng.integers(1, 4))
        return self._words(pool, count, 0.2, tempos, is_trimmed, rng)

    def _words(
        self,
        pool: WordPool,
        count: int,
        pair_share: float,
        tempos: tuple[float, float],
        is_trimmed: bool,
        rng: Generator,
    ) -> list[Piece]:
        """One speaker's, since the voice helps to tell the caller from others."""
        places = [pool.weighted(rng)]
        places += [pool.weighted(rng, places[0][0]) for _ in range(count - 1)]
        is_hesitant = not is_trimmed and rng.random() < HESITATION_SHARE
        pieces = self.cutter.hesitation(pool, places[0][0], rng) if is_hesitant else []
        for place in places:
            words, tempo = 1 + (rng.random() < pair_share), rng.uniform(*tempos)
            pieces.append(self.cutter.cut(*place, words, tempo, is_trimmed, rng))
        return pieces

    def _talker(self, length: int, level: float, rng: Generator) -> Floats:
        talker = self.sounds.talker(length, rng) * (level * decibels(-rng.triangular(6, 14, 42)))
        if rng.random() < 0.25:
            talker[: rng.integers(length // 2)] = 0
        return np.asarray(talker, np.float32)

    def _prelude(self, level: float, rng: Generator) -> Piece:
        frames = int(rng.integers(30, 140))
        play = self.sounds.music if rng.random() < 0.6 else music.tone
        samples = play(frames * HOP_SAMPLES, rng) * (level * decibels(rng.uniform(-15, 22)))
        labels = np.full(frames, self.non_speech, np.uint8)
        return Piece(samples.astype(np.float32), labels, np.ones(frames))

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


def _mask(features: Floats, rng: Generator) -> None:
    """Smear a few neighbouring bands, so that no one band is relied on."""
    if rng.random() < 0.4:
        width = rng.integers(2, 6)
        first = rng.integers(features.shape[1] - width + 1)
        bands = features[:, first : first + width]
        bands[:] = bands.mean(axis=1, keepdims=True) + rng.normal(0, 12)
