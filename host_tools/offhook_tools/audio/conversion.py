"""Audio at any rate as the 8 kHz 16-bit samples of a telephone line."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from samplerate import Resampler

from offhook_tools.errors import OffhookError

SAMPLE_RATE = 8000
LOWEST_RATE, HIGHEST_RATE = 4000, 384_000
Samples = NDArray[np.int16]
Audio = bytes | bytearray | memoryview | NDArray[Any]

_FULL_SCALE = 32768
_LOUDEST = 100  # times full scale: beyond this, floats are on some other scale
_FLUSH_SAMPLES = 160
_ALIKE_SECONDS = 10  # channels are compared over this long, so that a pause decides nothing
_ALIKE_SHARE = 0.2  # of their common power: what two microphones on one voice may differ by
_FAINT_POWER = 1e-8  # -80 dBFS: dither


class Converter:
    """Turns mono audio, in pieces of any size, into line samples."""

    def __init__(self, rate: float) -> None:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise OffhookError(
                f"the sample rate must be from {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate}"
            )
        self._ratio = SAMPLE_RATE / rate
        # The faster converter would dull the top of the telephone band.
        self._resampler: Any = None if rate == SAMPLE_RATE else Resampler("sinc_medium")
        self._taken = self._given = 0
        self._odd_byte = b""

    def convert(self, audio: Audio, is_last: bool = False) -> Samples:
        """Take 16-bit little-endian bytes, int16 samples, or floats with a full scale of 1.0."""
        if not isinstance(audio, np.ndarray):
            data = self._odd_byte + audio
            self._odd_byte = data[len(data) & ~1 :]
            audio = np.frombuffer(data, "<i2", len(data) // 2)
        if audio.ndim != 1:
            raise OffhookError(f"audio must be one channel, not an array of shape {audio.shape}")
        if audio.dtype == np.int16:
            if not self._resampler:
                return np.ascontiguousarray(audio)
            audio = audio / np.float32(_FULL_SCALE)
        elif audio.dtype.kind == "f":
            _check_range(audio)
        else:
            raise OffhookError(f"samples must be int16 or floats, not {audio.dtype}")
        sound = self._resample(audio, is_last) if self._resampler else audio
        scaled = np.rint(sound * np.float32(_FULL_SCALE))
        return np.asarray(scaled.clip(-_FULL_SCALE, _FULL_SCALE - 1), np.int16)

    def _resample(self, sound: NDArray[Any], is_last: bool) -> NDArray[Any]:
        self._taken += len(sound)
        owed = round(self._taken * self._ratio) - self._given
        if is_last:  # push out what the filter holds
            sound = np.append(sound, np.zeros(round(_FLUSH_SAMPLES / self._ratio)))
        sound = np.asarray(self._resampler.process(sound.astype(np.float32), self._ratio))[:owed]
        self._given += len(sound)
        return sound


def to_line_samples(audio: Audio, rate: float) -> Samples:
    """Convert the whole of some mono audio."""
    return Converter(rate).convert(audio, is_last=True)


def stream_audio(
    path: Path | str, channel: int | None = None, offset: float = 0.0
) -> Iterator[Samples]:
    """Read a file, a pipe or standard input ("-") in flat memory. Channels count from 1."""
    from offhook_tools.audio.files import decode  # servers and microphones need no libsndfile

    with _naming(path):
        blocks = decode(path, offset)
        rate, first = next(blocks)
        converter = Converter(rate)
        frames = chain([first], (block for _, block in blocks))
        mono: Iterator[NDArray[np.float32]]
        if channel is None and first.shape[1] > 1:
            mono = map(_Mixer().mix, _gather(frames, _ALIKE_SECONDS * rate))
        elif channel is None or 1 <= channel <= first.shape[1]:
            mono = (block[:, (channel or 1) - 1] for block in frames)
        else:
            raise OffhookError(f"no channel {channel}: it has {first.shape[1]}, counted from 1")
        yield from map(converter.convert, mono)
        yield converter.convert(b"", is_last=True)


def read_audio(
    path: Path, offset: float = 0.0, duration: float | None = None, channel: int | None = None
) -> Samples:
    """Read a file, or `duration` seconds of it from `offset`."""
    wanted = round(duration * SAMPLE_RATE) if duration else None
    return next(_gather(stream_audio(path, channel, offset), wanted))[:wanted]


class _Mixer:
    """Averages channels that carry the same sound, and refuses the two sides of a call."""

    def __init__(self) -> None:
        self._loudest_power = 0.0

    def mix(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        _check_range(frames)
        channels = np.ascontiguousarray(frames.T)
        mean: NDArray[np.float32] = channels.mean(axis=0)
        self._loudest_power = max(self._loudest_power, float(mean.var()))
        if (channels - mean).var(axis=1).max() > _ALIKE_SHARE * self._loudest_power + _FAINT_POWER:
            raise OffhookError(
                f"its {len(channels)} channels differ: save one as mono, or choose it with "
                '"channel" in a manifest or --channel in `offhook recognize`'
            )
        return mean


def _check_range(audio: NDArray[np.floating]) -> None:
    peak = np.abs(audio).max(initial=0)
    if not np.isfinite(peak):
        raise OffhookError("some samples are not numbers (NaN or infinite)")
    if peak > _LOUDEST:
        raise OffhookError(f"float samples must have a full scale of 1.0, but reach {peak:.0f}")


def _gather(blocks: Iterable[NDArray[Any]], length: int | None) -> Iterator[NDArray[Any]]:
    """Join blocks until they have `length` rows, or all of them."""
    held, count = [], 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if length is not None and count >= length:
            yield np.concatenate(held)
            held, count = [], 0
    if held:
        yield np.concatenate(held)


@contextmanager
def _naming(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OffhookError(f"{path}: {error.strerror or error}") from error
    except OffhookError as error:
        raise OffhookError(f"{path}: {error}") from error
