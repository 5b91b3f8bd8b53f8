"""Packs a voice; `offhook/voice/diphones.py` reads it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import signal
from scipy.cluster.vq import kmeans2, vq

from offhook.voice.diphones import FRAME_SAMPLES, PULSE_SAMPLES, VOICE, VOICED_PULSES
from offhook_tools.model.container import ContainerWriter
from offhook_tools.voice.analysis import Floats, Frame, poles_of, reflections_of

LOUDNESS = 32768 * 1.25  # which leaves peaks near half of full scale, as in recorded prompts
_HISS = 5  # so that a closure is not dead silence
_PULSES = 256
_BINS = 256


@dataclass(eq=False)
class Diphone:
    late: list[Frame]  # of the first phoneme
    early: list[Frame]  # of the second


def pack_voice(
    symbols: list[str], are_vowels: list[bool], rows: list[list[Diphone]], period: int
) -> bytes:
    """A row has two diphones for each phoneme that may follow: across words, and within one."""
    writer = ContainerWriter(VOICE)
    diphones = dict.fromkeys(diphone for row in rows for diphone in row)
    pulses = _Pulses([frame for one in diphones for frame in one.late + one.early])

    @cache
    def add(diphone: Diphone) -> int:
        frames = b"".join(_code(frame, pulses) for frame in diphone.late + diphone.early)
        return writer.add(bytes([len(diphone.late), len(diphone.early)]) + frames, align=1)

    addresses = [np.array([add(diphone) for diphone in row], "<u4") for row in rows]
    writer.add_integers("rows", [writer.add(row.tobytes()) for row in addresses])
    coded = (pulses.shapes + 128).astype(np.uint8)
    writer.add_integers("pulses", [writer.add(pulse.tobytes(), align=1) for pulse in coded])
    writer.add_integers("period", [period])
    writer.add_table("phonemes", " ".join(symbols).encode())
    writer.add_table("vowels", bytes(are_vowels))
    return writer.finish()


class _Pulses:
    """A few of the speaker's own residuals stand for all: each the most typical of its cluster."""

    def __init__(self, frames: list[Frame]) -> None:
        self._centres: dict[bool, Floats] = {}
        shapes = []
        for is_voiced, count in (True, VOICED_PULSES), (False, _PULSES - VOICED_PULSES):
            kind = [frame for frame in frames if frame.is_voiced == is_voiced]
            outlines = np.array([_outline(frame) for frame in kind])
            centres = self._centres[is_voiced] = kmeans2(outlines, count, minit="++", rng=0)[0]
            shapes += [_flattened(kind[at].residual) for at in vq(centres, outlines)[0]]
        self.shapes = np.array([np.rint(127 * one / np.abs(one).max()) for one in shapes])
        self.powers = np.abs(np.fft.rfft(self.shapes[:, :FRAME_SAMPLES], _BINS)) ** 2

    def nearest(self, frame: Frame) -> int:
        found = int(vq(_outline(frame)[None], self._centres[frame.is_voiced])[0][0])
        return found if frame.is_voiced else VOICED_PULSES + found


def _outline(frame: Frame) -> Floats:
    """A pulse is known by its wave, and noise by how its strength rises and falls."""
    wave = frame.residual[:FRAME_SAMPLES]
    outline = wave if frame.is_voiced else np.sqrt(np.mean(wave.reshape(8, -1) ** 2, axis=1))
    return np.asarray(outline / (np.linalg.norm(outline) + 1e-12))


def _flattened(residual: Floats) -> Floats:
    """Without a colour of its own, which would move the formants of every frame that uses it."""
    wave = residual[:FRAME_SAMPLES] * signal.windows.tukey(FRAME_SAMPLES, 0.1)
    flat = signal.lfilter(poles_of(reflections_of(wave)), [1], np.pad(wave, (0, PULSE_SAMPLES)))
    return np.asarray(flat[:PULSE_SAMPLES])


def _code(frame: Frame, pulses: _Pulses) -> bytes:
    """The inverse of `tract.py`'s decoding. The gain gives the frame its recorded level."""
    sizes = np.minimum(np.rint(128 * (1 - np.sqrt(1 - np.abs(frame.reflections)))), 120)
    codes = np.sign(frame.reflections) * sizes
    response = np.abs(np.fft.rfft(poles_of(codes * (256 - sizes) / 16384), _BINS)) ** -2
    pulse = pulses.nearest(frame)
    level = np.sqrt(np.mean(pulses.powers[pulse] * response) / FRAME_SAMPLES)
    scale = max(4096 * np.hypot(LOUDNESS * frame.level, _HISS) / level, 8)
    exponent = int(np.log2(scale / 8))
    gain = 8 * exponent + round(scale / 2**exponent - 8)
    return bytes([*(codes + 128).astype(int), gain, pulse])
