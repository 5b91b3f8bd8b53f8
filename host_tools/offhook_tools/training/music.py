"""Made-up music and call-progress tones, so that a few recordings are not all the network knows."""

import numpy as np
from numpy.random import Generator

from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.model.features import Floats

SCALE_SEMITONES = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])
EXCHANGE_HZ = ((350, 440), (440, 480), (480, 620), (400, 450), (400,), (425,), (450,), (1000,))


def tune(length: int, rng: Generator) -> Floats:
    """A few instruments, each with its own overtones and decay, and perhaps a drum."""
    sound, beat = np.zeros(length), int(rng.uniform(0.12, 0.4) * SAMPLE_RATE)
    key_hz = 2 ** rng.uniform(6.5, 8)
    for octave in rng.choice(3, rng.integers(1, 5)):
        overtones = rng.random(12) / np.arange(1, 13) ** rng.uniform(0.5, 2.5)
        seconds = np.arange(beat * rng.choice((1, 1, 2, 4))) / SAMPLE_RATE
        envelope = np.exp(-seconds * rng.uniform(0, 3) ** 2) * np.hanning(len(seconds)) ** 0.1
        seconds += np.sin(2 * np.pi * 5.5 * seconds) * rng.choice((0, 0, 3e-4))  # vibrato
        for start in range(0, length, len(seconds)):
            hertz = key_hz * 2 ** (octave + rng.choice(SCALE_SEMITONES) / 12) * np.arange(1, 13)
            note = (overtones * (hertz < 3900)) @ np.sin(2 * np.pi * hertz[:, None] * seconds)
            sound[start : start + len(note)] += (note * envelope)[: length - start]
    drum = np.resize(np.logspace(0, -rng.uniform(3, 12), beat * rng.integers(1, 3)), length)
    sound += rng.standard_normal(length) * drum * sound.std() * rng.choice((0, 1, 2))
    return np.asarray(sound, np.float32)


def tone(length: int, rng: Generator) -> Floats:
    """Dial, ringing or busy tone, or any other one or two steady notes."""
    is_known = rng.random() < 0.5
    hertz = EXCHANGE_HZ[rng.integers(len(EXCHANGE_HZ))] if is_known else rng.uniform(300, 2200, 2)
    ticks = np.arange(length, dtype=np.float32)
    sound = sum(np.sin(ticks * np.float32(2 * np.pi * one / SAMPLE_RATE)) for one in hertz)
    is_on = ticks // rng.integers(1600, 6000) % 2 == 0 if rng.random() < 0.3 else True
    return np.asarray(sound * is_on, np.float32)
