"""All that is not the caller's speech: other talkers, ambience, music, rooms and events."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

from offhook_tools.audio import SAMPLE_RATE, Samples, read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.manifest import read_manifest
from offhook_tools.model.features import HOP_SAMPLES, Floats
from offhook_tools.training import music
from offhook_tools.training.aligner import Utterance

KINDS = ("ambient", "event", "music", "room")
LONGEST_EVENT_SAMPLES = 5600
BREATH_SHARE_OF_PEAK = 0.015
MOST_BREATHS = 2000
MADE_TUNES = 40


class Sounds:
    """Draws recorded sounds where the manifests have them, and synthetic ones besides."""

    def __init__(self, manifests: Iterable[Path], utterances: list[Utterance]) -> None:
        self.recorded: dict[str, list[Floats]] = {kind: [] for kind in KINDS}
        for manifest in manifests:
            for clip in read_manifest(manifest):
                if clip.kind not in KINDS:
                    name = clip.audio_filepath.name
                    raise OffhookError(f"{manifest}: {name}: kind is not in {KINDS}")
                samples = read_audio(clip.audio_filepath, clip.offset, clip.duration, clip.channel)
                self.recorded[clip.kind].append(samples.astype(np.float32))
        self._talk = [one for one in utterances if len(one.words) > 4] or utterances
        stride = len(utterances) // (2 * MOST_BREATHS) + 1
        self.breaths = [breath for one in utterances[::stride] for breath in _breaths(one)]
        self.vowels = [_loudest_moment(one.samples) for one in utterances[::stride]]
        self.white = np.random.default_rng(0).standard_normal(60 * SAMPLE_RATE, np.float32)

    def hiss(self, length: int, rng: Generator) -> Floats:
        return _excerpt(self.white, length, rng)

    def ambience(self, length: int, rng: Generator) -> Floats:
        """Background noise with a power of one."""
        choice, recorded = rng.random(), self.recorded["ambient"]
        if choice < 0.14:
            noise = np.sum([self.talker(length, rng) for _ in range(rng.integers(3, 7))], axis=0)
        elif choice < 0.24:
            noise = self.music(length, rng)
        elif choice < 0.8 and recorded:
            noise = _repitched_excerpt(recorded[rng.integers(len(recorded))], length, rng)
        elif choice < 0.96:
            noise = lfilter([1], [1, -rng.uniform(0, 0.98)], self.hiss(length, rng))
        else:
            mains = np.arange(length) * rng.choice((50, 60)) / SAMPLE_RATE
            noise = (mains % 1) ** rng.uniform(1, 8)
        return np.asarray(noise / (noise.std() + 1e-3), np.float32)

    def talker(self, length: int, rng: Generator) -> Floats:
        """Somebody else's sentences, end to end, with an active level of one."""
        parts: list[Floats] = []
        needed = length
        while needed > 0:
            samples = self._talk[rng.integers(len(self._talk))].samples
            start = 0 if parts else rng.integers(len(samples) // 2)
            sentence = samples[start:][: max(needed, 2 * SAMPLE_RATE)].astype(np.float32)
            parts.append(sentence / active_level(sentence))
            needed -= len(sentence)
        return np.concatenate(parts)[:length]

    def music(self, length: int, rng: Generator) -> Floats:
        """Music with a power of one."""
        pieces = rng.random() < 0.6 and self.recorded["music"] or self._tunes
        sound = _repitched_excerpt(pieces[rng.integers(len(pieces))], length, rng)
        return np.asarray(sound / (sound.std() + 1e-3), np.float32)

    @cached_property
    def _tunes(self) -> list[Floats]:
        rng = np.random.default_rng(0)
        return [music.tune(6 * SAMPLE_RATE, rng) for _ in range(MADE_TUNES)]

    def room(self, rng: Generator) -> Floats:
        """An impulse response whose direct sound comes first."""
        recorded = self.recorded["room"]
        if recorded and rng.random() < 0.4:
            response = recorded[rng.integers(len(recorded))]
            tail = response[np.abs(response).argmax() :][: SAMPLE_RATE // 2].copy()
        else:
            length = int(rng.uniform(0.1, 0.8) * SAMPLE_RATE * 2 / 3)  # down to -40 dB
            tail = self.hiss(length, rng) * np.exp(np.linspace(0, -4.6, length, dtype=np.float32))
        tail *= 10 ** (rng.uniform(-16, 2) / 20) / (np.linalg.norm(tail) + 1e-6)
        tail[0] = 1
        return tail

    def event(self, rng: Generator) -> Floats:
        """A cough, laugh, breath, click or tone with a peak of one.

        A few recordings would be learned by heart, so most are coloured, joined or repeated.
        """
        choice, event = rng.random(), self._plain_event(rng)
        if choice < 0.1 and self.vowels:
            event = self._in_bursts(self.vowels[rng.integers(len(self.vowels))], rng)
        elif choice < 0.25:
            event = self._in_bursts(self._voiced(rng) if choice < 0.17 else event, rng)
        elif choice < 0.45:
            first = self._voiced(rng) if choice < 0.3 else self._plain_event(rng)
            first = first[: rng.integers(300, 1500)]
            fading = np.linspace(1, 0, len(first)) ** 0.3 * rng.uniform(0.2, 1)
            event = np.concatenate([first * fading, event])[:LONGEST_EVENT_SAMPLES]
        if rng.random() < 0.6:
            event = _resonated(event, rng.uniform(0.5, 0.92), rng)
        return _at_full_scale(event)

    def _in_bursts(self, sound: Floats, rng: Generator) -> Floats:
        """The loudest moment repeated, with breath between: a laugh, a bark or a knocking."""
        period, breath = rng.integers(800, 2000), rng.uniform(0, 0.3) ** 2
        loudest = _loudest_moment(sound)[: int(period * rng.uniform(0.3, 0.9))]
        bursts, pitch, gain = [], 1.0, 1.0
        for _ in range(rng.integers(3, 7)):
            burst = _pitched(loudest, pitch)
            burst *= np.hanning(len(burst)) ** 0.5
            length = int(period * rng.uniform(0.85, 1.15))
            hiss = self.hiss(length, rng) * breath * np.hanning(length)
            bursts.append(gain * (np.pad(burst, (length, 0))[-length:] + hiss))
            pitch, gain = pitch * rng.uniform(0.9, 1.05), gain * rng.uniform(0.6, 1.2)
        return np.concatenate(bursts, dtype=np.float32)[:LONGEST_EVENT_SAMPLES]

    def _voiced(self, rng: Generator) -> Floats:
        """A rough, breathy voice with no vowel in particular."""
        hertz = np.exp(rng.uniform(np.log(100), np.log(520))) * np.linspace(
            1, rng.uniform(0.6, 1.3), 1600
        )
        cycles = np.cumsum(hertz * (1 + self.hiss(1600, rng) * rng.uniform(0, 0.4))) // SAMPLE_RATE
        sound = np.diff(cycles, prepend=0) + self.hiss(1600, rng) * rng.uniform(0.05, 0.35) ** 2
        for low, high in ((450, 950), (1000, 1900), (2200, 3200)):
            sound = _resonated(sound, rng.uniform(0.85, 0.97), rng, low, high)
        return _at_full_scale(sound - sound.mean())

    def _plain_event(self, rng: Generator) -> Floats:
        choice, recorded = rng.random(), self.recorded["event"]
        event: NDArray[np.floating]
        if choice < 0.66 and recorded:
            event = _loud_part(recorded[rng.integers(len(recorded))], rng)
        elif choice < 0.8 and self.breaths:
            breath = self.breaths[rng.integers(len(self.breaths))]
            event = breath * np.hanning(len(breath)) ** 0.5
        elif choice < 0.96:
            length = int(np.exp(rng.uniform(np.log(20), np.log(3000))))
            burst = self.hiss(length, rng) * np.logspace(0, -2, length)
            event = _resonated(burst, rng.uniform(0.3, 0.97), rng)
        else:
            seconds = np.arange(rng.integers(300, 4000)) / SAMPLE_RATE
            hertz = rng.uniform(330, 1700, (rng.integers(1, 3), 1))
            event = np.sin(2 * np.pi * hertz * seconds).sum(axis=0)
        return _at_full_scale(event)


def active_level(sound: Floats) -> float:
    """The RMS of the 10 ms frames within 20 dB of the loudest."""
    hops = sound[: len(sound) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    powers = np.einsum("ij,ij->i", hops, hops) / HOP_SAMPLES
    return float(powers[powers >= powers.max() / 100].mean() ** 0.5) + 1e-6


def _at_full_scale(sound: NDArray[np.floating]) -> Floats:
    return np.asarray(sound / (np.abs(sound).max() + 1e-6), np.float32)


def _resonated(
    sound: NDArray[np.floating], radius: float, rng: Generator, low: int = 130, high: int = 3200
) -> Floats:
    angle = 2 * np.pi * rng.uniform(low, high) / SAMPLE_RATE
    return np.asarray(lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], sound), np.float32)


def _loudest_moment(sound: Floats | Samples) -> Floats:
    return _at_full_scale(sound[max(int(sound.argmax()) - 500, 0) :][:1800].astype(np.float32))


def _pitched(sound: Floats, ratio: float) -> Floats:
    times = np.arange(0, len(sound), ratio)
    return np.asarray(np.interp(times, np.arange(len(sound)), sound), np.float32)


def _excerpt(sound: Floats, length: int, rng: Generator) -> Floats:
    if len(sound) <= length:
        return np.resize(sound, length)
    start = rng.integers(len(sound) - length)
    return sound[start : start + length]


def _repitched_excerpt(sound: Floats, length: int, rng: Generator) -> Floats:
    ratio = np.exp(rng.uniform(-0.25, 0.25))
    return _pitched(_excerpt(sound, int(length * ratio) + 2, rng), ratio)[:length]


def _loud_part(sound: Floats, rng: Generator) -> Floats:
    """Cut from just before a loud moment, at another pitch, and sometimes backwards."""
    sound = sound[::-1] if rng.random() < 0.2 else sound
    loud = np.flatnonzero(np.abs(sound) >= np.abs(sound).max() / 3)
    start = max(0, int(rng.choice(loud)) - 1200)
    part = sound[start : start + rng.integers(2000, LONGEST_EVENT_SAMPLES)]
    part = _pitched(part, np.exp(rng.uniform(-0.7, 0.5)))[:LONGEST_EVENT_SAMPLES]
    return np.asarray(part * np.minimum(1, np.arange(len(part))[::-1] / 400), np.float32)


def _breaths(utterance: Utterance) -> list[Samples]:
    """The middles of long pauses in which something can be heard."""
    pauses = [
        utterance.samples[(before.end + 6) * HOP_SAMPLES : (after.start - 6) * HOP_SAMPLES]
        for before, after in zip(utterance.words, utterance.words[1:], strict=False)
        if 35 < after.start - before.end < 80
    ]
    peak = int(utterance.samples.max()) if pauses else 0
    return [pause for pause in pauses if BREATH_SHARE_OF_PEAK < pause.max() / max(peak, 1) < 0.1]
