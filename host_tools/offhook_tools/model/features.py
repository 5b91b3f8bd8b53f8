"""The front end in floating point: the tables of a model file, and features for training."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from offhook_tools.audio import SAMPLE_RATE

HOP_SAMPLES = 80
WINDOW_SAMPLES = 200
FFT_SIZE = 256
BANDS = 32
LOWEST_HZ, HIGHEST_HZ = 200, 3700
STEPS_PER_OCTAVE = 16  # of power, so a feature step is 0.19 dB
FLOOR_OCTAVE, ZERO_OCTAVE = 8, 24
CEPSTRA, STATES_PER_UNIT = 13, 3  # of the hidden Markov models: the aligner's and the baseline's

Floats = NDArray[np.float32]

WINDOW = np.hanning(WINDOW_SAMPLES + 2)[1:-1].astype(np.float32)


def band_position(warp: float = 1.0) -> NDArray[np.float64]:
    """Place each FFT bin on a mel scale on which band `b` peaks at `b + 1`."""
    hertz = np.arange(FFT_SIZE // 2 + 1) * SAMPLE_RATE / FFT_SIZE * warp
    low, high = np.log(700 + LOWEST_HZ), np.log(700 + HIGHEST_HZ)
    return np.asarray((np.log(700 + hertz) - low) / (high - low) * (BANDS + 1))


@cache
def filter_bank(warp: float) -> Floats:
    distance = np.abs(band_position(warp)[:, None] - np.arange(1, BANDS + 1))
    return np.asarray(np.maximum(1 - distance, 0), np.float32)


def log_mel(
    samples: NDArray[np.number], ends: NDArray[np.integer] | None = None, warp: float = 1.0
) -> Floats:
    """Give a row of features for the window that ends at each of `ends` (default: every hop)."""
    from scipy.fft import rfft  # slow to import, and only training needs it

    if ends is None:
        ends = np.arange(HOP_SAMPLES, len(samples) + 1, HOP_SAMPLES)
    slope = np.zeros(WINDOW_SAMPLES + len(samples), np.float32)
    slope[WINDOW_SAMPLES + 1 :] = np.diff(samples.astype(np.float32))
    frames = np.lib.stride_tricks.sliding_window_view(slope, WINDOW_SAMPLES)[ends] * WINDOW
    spectrum = rfft(frames, FFT_SIZE)
    power = (spectrum.real**2 + spectrum.imag**2) @ filter_bank(warp)
    octaves = np.log2(np.maximum(power, 2.0**FLOOR_OCTAVE)) - ZERO_OCTAVE
    return np.asarray(octaves * STEPS_PER_OCTAVE, np.float32)
