"""Harder copies of a clip: in ambient noise, among events, cut tight, or on a longer line.

Every draw comes from the `rng` given, so a seed always gives the same audio.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, signal

from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.evaluation.player import read_takes
from offhook_tools.manifest import Clip

Sound = NDArray[np.float64]  # on the scale of 16-bit samples

FRAME_SAMPLES = 80
SPEECH_UNDER_PEAK_DB, SPEECH_OVER_FLOOR_DB = 35, 8  # a frame of speech passes both
LONGEST_EVENT_SAMPLES = 5600
EVENT_PEAK_DB = (-15, 0)  # against the speech's peak
EVENT_GAP_SAMPLES = (400, 2400)
MARGIN_SAMPLES = 2400


def read_noises(sounds: Sequence[Clip], kind: str) -> list[Sound]:
    """Those of one kind, in the telephone band."""
    clips = (clip for clip in sounds if clip.kind == kind)
    return [in_band(samples) for _, samples in read_takes(clips)]


def speech_span(samples: Samples) -> slice:
    """From the first sound to the last, by energy alone; meant for clips from a quiet line."""
    power = frames(samples).var(axis=1)
    least = max(
        power.max() * gain(-SPEECH_UNDER_PEAK_DB) ** 2,
        min(np.percentile(power, 10) * gain(SPEECH_OVER_FLOOR_DB) ** 2, power.max()),
    )
    loud = np.flatnonzero(power >= least)
    return slice(int(loud[0]) * FRAME_SAMPLES, (int(loud[-1]) + 1) * FRAME_SAMPLES)


def quiet_line(samples: Samples, length: int, rng: Generator) -> Samples:
    """`length` samples of hiss with the level and colour of the clip's quietest tenth."""
    parts = frames(samples)
    quietest = parts[np.argsort(parts.var(axis=1), kind="stable")[: len(parts) // 10 + 1]]
    density = signal.periodogram(quietest, window="hann")[1].mean(axis=0)
    size = fft.next_fast_len(length, real=True)
    spectrum = np.fft.rfft(rng.standard_normal(size))
    shape = np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(density)), density)
    return rounded(np.fft.irfft(spectrum * np.sqrt(shape / 2), size)[:length] + quietest.mean())


def add_ambience(samples: Samples, noises: list[Sound], snr_db: float, rng: Generator) -> Samples:
    return rounded(samples + draw_ambience(samples, noises, len(samples), snr_db, rng))


def draw_ambience(
    samples: Samples, noises: list[Sound], length: int, snr_db: float, rng: Generator
) -> Sound:
    """One of `noises`, `snr_db` under the power of the clip's speech (not of the whole clip)."""
    noise = noises[rng.integers(len(noises))]
    noise = np.resize(np.roll(noise, rng.integers(len(noise))), length)
    level = samples[speech_span(samples)].std() * gain(-snr_db)
    return np.asarray(noise * level / (noise.std() + 1e-9))


def add_events(samples: Samples, events: list[Sound], rng: Generator) -> Samples:
    """Put one event 50 to 300 ms before the speech, and another as far after it."""
    room = MARGIN_SAMPLES + LONGEST_EVENT_SAMPLES + EVENT_GAP_SAMPLES[1]
    span = speech_span(samples)
    line = quiet_line(samples, 2 * room, rng)
    mixed = np.concatenate([line[:room], samples, line[room:]]).astype(np.float64)
    before, after = (draw_event(samples, events, rng) for _ in range(2))
    first = room + span.start - rng.integers(*EVENT_GAP_SAMPLES) - len(before)
    last = room + span.stop + rng.integers(*EVENT_GAP_SAMPLES) + len(after)
    mixed[first : first + len(before)] += before
    mixed[last - len(after) : last] += after
    return rounded(mixed[first - MARGIN_SAMPLES : last + MARGIN_SAMPLES])


def draw_event(samples: Samples, events: list[Sound], rng: Generator) -> Sound:
    """The loudest 0.7 s of one of `events`, peaking 0 to 15 dB under the clip."""
    event = events[rng.integers(len(events))]
    start = max(0, int(np.abs(event).argmax()) - LONGEST_EVENT_SAMPLES // 4)
    event = event[start : start + LONGEST_EVENT_SAMPLES]
    event = event * signal.windows.tukey(len(event), 0.04)
    peak = np.abs(samples - samples.mean()).max() * gain(rng.uniform(*EVENT_PEAK_DB))
    return np.asarray(event * peak / (np.abs(event).max() + 1e-9))


def join_at_one_level(parts: Sequence[Samples]) -> Samples:
    peaks = [np.abs(part.astype(np.float64)).max(initial=1) for part in parts]
    levelled = [part * (min(peaks) / peak) for part, peak in zip(parts, peaks, strict=True)]
    return rounded(np.concatenate(levelled))


def synthetic_events(rng: Generator) -> list[Sound]:
    """Clicks and puffs of noise, for when there are no recorded events."""
    lengths = np.geomspace(40, 3000, 20).astype(int)
    return [in_band(rng.standard_normal(n) * np.geomspace(1, 0.01, n)) for n in lengths]


def synthetic_ambience(rng: Generator) -> list[Sound]:
    """Hiss that falls off towards the top of the band, as a street's or a room's noise does."""
    return [in_band(signal.lfilter([1], [1, -0.8], rng.standard_normal(10 * SAMPLE_RATE)))]


def synthetic_music(rng: Generator) -> list[Sound]:
    """Plucked chords of three notes with their overtones, four a second."""
    seconds = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    overtones = np.arange(1, 6)
    hertz = 110 * 2 ** (rng.integers(30, size=(80, 3, 1, 1)) / 12) * overtones[:, None]
    chords = (np.sin(2 * np.pi * hertz * seconds) / overtones[:, None]).sum(axis=(1, 2))
    chords = in_band(chords * np.exp(-6 * seconds))
    return [(chords / chords.std(axis=1, keepdims=True)).ravel()]


def in_band(sound: Sound | Samples) -> Sound:
    band = signal.butter(4, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    return np.asarray(signal.sosfilt(band, sound))


def frames(sound: Sound | Samples, length: int = FRAME_SAMPLES) -> Sound:
    return np.resize(sound.astype(np.float64), (max(len(sound) // length, 1), length))


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def rounded(sound: Sound) -> Samples:
    return np.rint(sound).clip(-32768, 32767).astype(np.int16)
