"""Audio at any rate as the 8 kHz 16-bit samples of a telephone line."""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offhook_tools.audio.channels import ChannelChooser
from offhook_tools.audio.cut_short import CutShortError
from offhook_tools.errors import OffhookError

SAMPLE_RATE = 8000
LOWEST_RATE, HIGHEST_RATE = 4000, 384_000
Samples = NDArray[np.int16]
Audio = bytes | bytearray | memoryview | NDArray[Any]

_FULL_SCALE = 32768
_LOUDEST = 100  # times full scale: beyond this, floats are on some other scale
_STRETCH_SAMPLES = 10 * SAMPLE_RATE  # over which channels are compared


class Converter:
    """Turns mono audio, in pieces of any size, into line samples."""

    def __init__(self, rate: float) -> None:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise OffhookError(
                f"the sample rate must be from {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate}"
            )
        self._resampler = None
        if round(rate) != SAMPLE_RATE:
            from offhook_tools.audio.resampler import Resampler  # which loads LLVM

            self._resampler = Resampler(round(rate), SAMPLE_RATE)
        self._odd_byte = b""

    def convert(self, audio: Audio, is_last: bool = False) -> Samples:
        """Take 16-bit little-endian bytes, int16 samples, or floats with a full scale of 1.0."""
        if isinstance(audio, np.ndarray):
            samples = _as_samples(audio)
        else:
            data = self._odd_byte + audio
            self._odd_byte = data[len(data) & ~1 :]
            samples = np.frombuffer(data, "<i2", len(data) // 2)
        return self._resampler.resample(samples.data, is_last) if self._resampler else samples


def to_line_samples(audio: Audio, rate: float) -> Samples:
    """Convert the whole of some mono audio."""
    return Converter(rate).convert(audio, is_last=True)


def stream_audio(
    path: Path | str, channel: int | None = None, offset: float = 0.0, duration: float | None = None
) -> Iterator[Samples]:
    """Read a file, a pipe or standard input ("-") in flat memory. Channels count from 1.

    A file that is cut short raises CutShortError, after what can be read of it.
    """
    with _naming(path):
        blocks = _converted(path, channel, offset, duration)
        first = next(blocks)
        blocks = chain([first], blocks)
        if first.shape[1] == 1:
            yield from (block[:, 0] for block in blocks)
            return
        chooser = ChannelChooser()
        if os.path.isfile(path):  # the other side of a call may speak only after the first answer
            with suppress(CutShortError):
                for stretch in _gather(blocks, _STRETCH_SAMPLES):
                    chooser.hear(stretch)
            yield from (one[:, 0] for one in _converted(path, chooser.chosen + 1, offset, duration))
        else:
            for stretch in _gather(blocks, _STRETCH_SAMPLES):
                chooser.hear(stretch)
                yield np.ascontiguousarray(stretch[:, chooser.chosen])


def read_audio(
    path: Path, offset: float = 0.0, duration: float | None = None, channel: int | None = None
) -> Samples:
    """Read a file, or `duration` seconds of it from `offset`."""
    wanted = round(duration * SAMPLE_RATE) if duration else None
    return np.concatenate(list(stream_audio(path, channel, offset, duration)))[:wanted]


def _converted(
    path: Path | str, channel: int | None, offset: float, duration: float | None
) -> Iterator[Samples]:
    """At least one block of line samples by channels: the one asked for, or all."""
    from offhook_tools.audio.files import decode  # servers and microphones need no libsndfile

    blocks = decode(path, offset)
    rate, first = next(blocks)
    count = first.shape[1]
    if channel is not None and not 1 <= channel <= count:
        raise OffhookError(f"no channel {channel}: it has {count}, counted from 1")
    converters = {at: Converter(rate) for at in ([channel - 1] if channel else range(count))}
    wanted = round(duration * SAMPLE_RATE) if duration else sys.maxsize
    for _, frames in chain([(rate, first)], blocks):
        block = np.stack([one.convert(frames[:, at]) for at, one in converters.items()], axis=1)
        yield block[:wanted]
        if (wanted := wanted - len(block)) <= 0:
            return
    yield np.stack([one.convert(b"", is_last=True) for one in converters.values()], axis=1)


def _as_samples(audio: NDArray[Any]) -> Samples:
    if audio.ndim != 1:
        raise OffhookError(f"audio must be one channel, not an array of shape {audio.shape}")
    if audio.dtype == np.int16:
        return np.ascontiguousarray(audio)
    if audio.dtype.kind != "f":
        raise OffhookError(f"samples must be int16 or floats, not {audio.dtype}")
    peak = float(np.abs(audio).max(initial=0))
    if not math.isfinite(peak):
        raise OffhookError("some samples are not numbers (NaN or infinite)")
    if peak > _LOUDEST:
        raise OffhookError(f"float samples must have a full scale of 1.0, but reach {peak:.0f}")
    scaled = audio * np.float32(_FULL_SCALE)
    if peak * _FULL_SCALE > _FULL_SCALE - 1:
        scaled = scaled.clip(-_FULL_SCALE, _FULL_SCALE - 1)
    return np.asarray(np.rint(scaled, out=scaled), np.int16)


def _gather(blocks: Iterable[Samples], length: int) -> Iterator[Samples]:
    """Join blocks until they have `length` rows."""
    held, count = [], 0
    try:
        for block in blocks:
            held.append(block)
            if (count := count + len(block)) >= length:
                stretch, held, count = np.concatenate(held), [], 0
                yield stretch
    except CutShortError:
        if held:
            yield np.concatenate(held)
        raise
    if held:
        yield np.concatenate(held)


@contextmanager
def _naming(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OffhookError(f"{path}: {error.strerror or error}") from error
    except OffhookError as error:
        raise type(error)(f"{path}: {error}") from error
