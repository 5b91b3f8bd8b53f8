"""From a recorded diphone to frames: a filter and a residual for each pitch period."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import signal

from offhook.voice.diphones import ORDER, PULSE_SAMPLES
from offhook.voice.tract import EMPHASIS
from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.voice.festival import Recording

type Floats = NDArray[np.float64]

LEAD_SAMPLES = 12  # of a pulse, before its peak
_REACH = 80  # a frame's window goes this far each way
_PEAK_REACH = 10
_PERIODS = np.arange(65, 105)  # 76 to 123 Hz
_HIGH_PASS = signal.butter(2, 120, "highpass", fs=SAMPLE_RATE, output="sos")
_VOICE_BAR = signal.butter(4, 900, fs=SAMPLE_RATE, output="sos")
# Widens each resonance by about 30 Hz, so that none rings on a harmonic.
_LAG_WINDOW = np.exp(-0.5 * (2 * np.pi * 30 / SAMPLE_RATE * np.arange(ORDER + 1)) ** 2)


@dataclass(frozen=True)
class Frame:
    reflections: Floats
    level: float  # the RMS of the sound, with its emphasis
    residual: Floats  # PULSE_SAMPLES of it
    low_share: float  # of its power, below 900 Hz: high where the voice sounds
    periodicity: float  # how like the period before or after it is, up to 1
    is_voiced: bool = False


def analyse(recording: Recording) -> list[Frame]:
    margin = 3 * PULSE_SAMPLES
    sound = np.pad(signal.sosfilt(_HIGH_PASS, recording.samples), margin)
    low = signal.sosfiltfilt(_VOICE_BAR, sound)
    bright = signal.lfilter([1, -EMPHASIS / 256], [1], sound)
    window = signal.windows.hann(2 * _REACH)
    frames = []
    for mark in recording.marks + margin:
        near = slice(mark - _REACH + LEAD_SAMPLES, mark + _REACH + LEAD_SAMPLES)
        windowed = bright[near] * window
        reflections = reflections_of(windowed)
        residual = signal.lfilter(poles_of(reflections), [1], bright)
        around = np.abs(residual[mark - _PEAK_REACH : mark + _PEAK_REACH])
        start = mark - _PEAK_REACH + int(around.argmax()) - LEAD_SAMPLES
        level = np.sqrt(np.sum(windowed**2) / np.sum(window**2))
        share = np.sum((low[near] * window) ** 2) / (np.sum((sound[near] * window) ** 2) + 1e-12)
        pulse = residual[start : start + PULSE_SAMPLES]
        frames.append(Frame(reflections, level, pulse, share, _periodicity(low, start)))
    return frames


def _periodicity(sound: Floats, start: int) -> float:
    periods = sliding_window_view(sound, _REACH)
    others = periods[start + np.concatenate([_PERIODS, -_PERIODS])]
    sizes = np.linalg.norm(others, axis=1) * np.linalg.norm(periods[start])
    return float(np.max(others @ periods[start] / (sizes + 1e-12)))


def reflections_of(windowed: Floats) -> Floats:
    """By Levinson and Durbin's recursion."""
    lags = signal.correlate(windowed, windowed)[len(windowed) - 1 :][: ORDER + 1] * _LAG_WINDOW
    lags[0] = lags[0] * 1.0001 + 1e-12
    reflections = np.zeros(ORDER)
    for order in range(ORDER):
        poles = poles_of(reflections[:order])
        reflections[order] = poles @ lags[order + 1 : 0 : -1] / (poles @ lags[: order + 1])
    return reflections


def poles_of(reflections: Floats) -> Floats:
    """The filter's denominator."""
    poles = np.ones(1)
    for reflection in reflections:
        poles = np.append(poles, 0)
        poles = poles - reflection * poles[::-1]
    return poles
