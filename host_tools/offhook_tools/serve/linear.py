"""Notices audio that is not the 16-bit linear PCM that both protocols carry."""

import re
import struct

import numpy as np
from numpy.typing import NDArray

_CONTAINERS = {
    rb"\x1aE\xdf\xa3": "WebM",
    rb"OggS": "Ogg",
    rb"fLaC": "FLAC",
    rb"ID3[\2-\4]\0": "MP3",
    rb"\0\0\0.ftyp": "MP4",
    rb"#!AMR": "AMR",
}
_WAV_FORMAT = struct.Struct("<HHI6xH")  # the coding, channels, rate and bits
_WINDOW_BYTES = 4000
_WATCHED_BYTES = 80 * _WINDOW_BYTES
# Read as PCM, other codings are very loud. These are root mean squares.
_LOUD, _NOISE = 10_000, 15_000
_CLIPPED, _CLIPPED_SHARE = 22_000, 0.02
_FLOAT_SHARE = 0.8


def container_of(opening: bytes) -> str:
    found = (name for mark, name in _CONTAINERS.items() if re.match(mark, opening, re.DOTALL))
    return next(found, "")


def wav_mismatch(opening: bytes, rate: float) -> str:
    """Vosk's own clients send a WAV with its header, which is harmless if it fits."""
    if opening[:4] != b"RIFF" or opening[8:16] != b"WAVEfmt " or len(opening) < 36:
        return ""
    coding, channels, its_rate, bits = _WAV_FORMAT.unpack_from(opening, 20)
    if coding not in (1, 0xFFFE) or (channels, bits) != (1, 16):
        return "the audio is a WAV, but not of 16-bit mono PCM"
    return f"the audio is a WAV at {its_rate} Hz: set sample_rate" if its_rate != rate else ""


class CodingWatch:
    """Headerless codings can only be told by how they sound, so this ends no call."""

    def __init__(self) -> None:
        self._window = bytearray()
        self._bytes_left = _WATCHED_BYTES

    def problem(self, audio: bytes) -> str:
        """Say so once, if the opening of a call is in another coding."""
        if self._bytes_left <= 0:
            return ""
        self._window += audio[: self._bytes_left]
        self._bytes_left -= len(audio)
        while len(self._window) >= _WINDOW_BYTES:
            window = self._window[:_WINDOW_BYTES]
            del self._window[:_WINDOW_BYTES]
            if _is_other_coding(np.frombuffer(window, "<i2").astype(np.float32)):
                self._bytes_left = 0
                return "the audio is not 16-bit linear PCM: it may be µ-law, A-law or floats"
        return ""


def _is_other_coding(samples: NDArray[np.float32]) -> bool:
    if samples @ samples < _LOUD**2 * len(samples):
        return False
    tops = samples[1::2] % 32768  # of floats, these would be the exponents
    if np.mean((tops > 0x3700) & (tops < 0x3F80)) > _FLOAT_SHARE:
        return True
    lowest = samples.min()  # to which clipping, or a tone, keeps coming back
    is_loud_pcm = lowest < -_CLIPPED and np.mean(samples == lowest) > _CLIPPED_SHARE
    return not is_loud_pcm and bool(samples @ samples > _NOISE**2 * len(samples))
