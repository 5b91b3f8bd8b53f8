"""Reads the recordings in a Festival diphone voice's `.group` file."""

import io
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy import signal

from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.errors import OffhookError

_HEADER_END = b"EST_Header_End\n"


@dataclass(frozen=True)
class Recording:
    samples: NDArray[np.float64]  # at SAMPLE_RATE
    marks: NDArray[np.int64]  # a sample in each pitch period
    boundary: int  # how many of the marks are the first phoneme's


def read_group(path: Path) -> dict[str, Recording]:
    """By Festival's names, such as `aa-t`, or `t_-_r` for a pair within a syllable."""
    try:
        header, rest = path.read_bytes().split(_HEADER_END, 1)
        *index, body = rest.split(b"\n", _field(header, b"NumEntries"))
        return {
            name.decode(): _recording(body, int(track), int(sound), int(middle))
            for name, track, sound, middle in map(bytes.split, index)
        }
    except (OSError, ValueError, soundfile.SoundFileError) as error:
        raise OffhookError(f"{path}: not a Festival group of LPC diphones: {error}") from error


def _field(header: bytes, name: bytes) -> int:
    words = header.split()
    return int(words[words.index(name) + 1])


def _recording(body: bytes, track: int, sound: int, middle: int) -> Recording:
    """The file has a filter for each pitch period, and the residual that goes through them."""
    header, table = body[track:sound].split(_HEADER_END)
    rows = np.frombuffer(table, "<f4").reshape(_field(header, b"NumFrames"), -1)
    times, filters = rows[:, 0], rows[:, 3:]  # between them are a flag and the power
    start, length = np.frombuffer(body, ">u4", 2, sound + 4)
    residual, rate = soundfile.read(io.BytesIO(body[sound : sound + start + length]))
    edges = [0, *np.rint((times[1:] + times[:-1]) / 2 * rate).astype(int), len(residual)]
    samples = np.zeros(len(residual))
    for (first, end), taps in zip(pairwise(edges), filters, strict=True):
        poles = np.append(1, -taps)
        past = signal.lfiltic([1], poles, samples[:first][::-1][: len(taps)])
        samples[first:end] = signal.lfilter([1], poles, residual[first:end], zi=past)[0]
    marks = np.rint(times * SAMPLE_RATE).astype(np.int64)
    return Recording(signal.resample_poly(samples, SAMPLE_RATE, rate), marks, middle + 1)
