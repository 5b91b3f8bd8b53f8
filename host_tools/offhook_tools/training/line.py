"""A random room, microphone and telephone line."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from offhook_tools.audio import SAMPLE_RATE, Samples, codecs
from offhook_tools.model.features import Floats
from offhook_tools.training.sounds import Sounds

CURVE_HZ = np.linspace(0, SAMPLE_RATE / 2, 129)
RIPPLES = np.cos(np.pi * np.arange(1, 7)[:, None] * np.sqrt(CURVE_HZ / CURVE_HZ[-1]))
RIPPLE_DB = np.array([4.0, 2.5, 2.0, 1.5, 1.2, 1.0])
ROOM_SHARE = 0.35
AMBIENCE_SHARE = 0.55
AMR_SHARE, GSM_SHARE, LOSSY_SHARE = 0.11, 0.07, 0.09


def decibels(value: float) -> np.float32:
    return np.float32(10 ** (value / 20))


def through_line(
    speech: Floats, speech_rms: float, sounds: Sounds, rng: Generator, talker: Floats | None = None
) -> Floats:
    """Give `speech`, whose peak is about one, as 16-bit values at the far end."""
    length = len(speech)
    room = sounds.room(rng) if rng.random() < ROOM_SHARE else np.ones(1, np.float32)
    far_room = sounds.room(rng) if talker is not None and rng.random() < 0.3 else room[:1]
    longest = length + max(len(room), len(far_room))
    size = 1024 * fft.next_fast_len(longest // 1024 + 1, real=True)
    around = np.zeros(length, np.float32) if talker is None else talker
    if rng.random() < AMBIENCE_SHARE * (1 if talker is None else 0.6):
        level = speech_rms * decibels(-rng.triangular(2, 14, 42))
        around = around + sounds.ambience(length, rng) * level
    if len(room) == len(far_room) == 1:
        spectrum = fft.rfft(speech + around, size)
    else:
        spectrum = _in_room(speech, room, size) + _in_room(around, far_room, size)
    spectrum *= np.repeat(_response(rng), size // 256)[size // 512 :][: len(spectrum)]
    heard = fft.irfft(spectrum, size)[:length]
    heard += sounds.hiss(length, rng) * (speech_rms * decibels(-rng.uniform(28, 58)))
    heard *= 32768 * decibels(_peak_db(rng)) / max(np.abs(heard).max(), 0.3)
    heard = _through_network(heard.clip(-32768, 32767).astype(np.int16), rng).astype(np.float32)
    return np.asarray(_mu_law(heard) if rng.random() < 0.8 else heard, np.float32)


def _in_room(sound: Floats, room: Floats, size: int) -> NDArray[np.complex64]:
    spectrum: NDArray[np.complex64] = fft.rfft(sound, size)
    if len(room) > 1:
        spectrum *= fft.rfft(room / np.linalg.norm(room), size)
    return spectrum


def _through_network(samples: Samples, rng: Generator) -> Samples:
    choice = rng.random()
    if choice < AMR_SHARE and codecs.has_amr():
        samples = codecs.through_amr(samples, int(rng.choice((0, 0, 0, 2, 4, 7))))
    elif choice < AMR_SHARE + GSM_SHARE:
        samples = codecs.through_gsm(samples)
    if rng.random() < LOSSY_SHARE * (4 if choice < AMR_SHARE else 1):
        samples = codecs.lose_packets(samples, rng.uniform(0.01, 0.09), rng)
    return samples


def _response(rng: Generator) -> Floats:
    """Gain at each of CURVE_HZ: smooth ripples, and mostly the telephone band's edges."""
    gain = 10 ** (rng.normal(0, RIPPLE_DB * rng.uniform(0.3, 1.3)) @ RIPPLES / 20)
    if rng.random() < 0.88:
        low, high, order = rng.uniform(180, 400), rng.uniform(3100, 3700), rng.integers(4, 12)
        gain /= np.sqrt(1 + (low / (CURVE_HZ + 1)) ** order)
        gain /= np.sqrt(1 + (CURVE_HZ / high) ** (6 * order))
    return np.asarray(gain / gain[12:48].mean(), np.float32)


def _peak_db(rng: Generator) -> float:
    choice = rng.random()
    low, high = (-42, -24) if choice < 0.1 else (0, 14) if choice < 0.19 else (-24, 0)
    return rng.uniform(low, high)


def _mu_law(samples: Floats) -> Floats:
    """Round as G.711 does: keep four bits under the leading one of the biased magnitude."""
    biased = (np.abs(samples) + np.float32(132)).view(np.int32)
    rounded = (biased & ~0x7FFFF | 0x40000).view(np.float32)
    return np.asarray(np.copysign(rounded - np.float32(132), samples))
