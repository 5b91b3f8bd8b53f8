"""Finds the channel of a recording that has the speaker, and refuses the two sides of a call."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from offhook_tools.errors import OffhookError

_FRAME_SAMPLES, _HOP_SAMPLES = 256, 128
_BAND = slice(8, 112)  # 250 to 3,500 Hz
_OVER_FLOOR = 4  # times a band's median: steady noise hardly ever reaches it
_FAINT_SHARE = 1e-3  # of the speaker's energy: less is crosstalk or a click
_MOST_LAG = 6  # hops, about 100 ms
_ALIKE = 0.7  # the cosine of two spectrograms of one voice is above this, even across a room


class ChannelChooser:
    """One channel is heard, never a mix: two microphones a little apart would cancel in part."""

    def __init__(self) -> None:
        self.chosen = 0
        self._energy = 0.0  # the most that the chosen channel has had in one stretch

    def hear(self, stretch: NDArray[np.int16]) -> None:
        """Take some seconds of line samples by channels, so that a pause decides nothing."""
        sounds = [_above_floor(channel) for channel in stretch.T]
        energies = [float(np.vdot(sound, sound)) for sound in sounds]
        if self._energy <= _FAINT_SHARE * max(energies):
            self.chosen = int(np.argmax(energies))
        self._energy = max(self._energy, energies[self.chosen])
        for sound, energy in zip(sounds, energies, strict=True):
            is_heard = energy > _FAINT_SHARE * self._energy
            if is_heard and _likeness(sound, sounds[self.chosen]) < _ALIKE:
                raise OffhookError(
                    f"its {len(sounds)} channels differ: save one as mono, or choose it with "
                    '"channel" in a manifest or --channel in `offhook recognize`'
                )


def _above_floor(samples: NDArray[np.int16]) -> NDArray[np.float32]:
    """The spectrogram, less hiss and hum."""
    padded = np.pad(samples.astype(np.float32), (0, max(0, _FRAME_SAMPLES - len(samples))))
    frames = sliding_window_view(padded, _FRAME_SAMPLES)[::_HOP_SAMPLES]
    sizes = np.abs(np.fft.rfft(frames * np.hanning(_FRAME_SAMPLES).astype(np.float32))[:, _BAND])
    return np.asarray(np.maximum(sizes - _OVER_FLOOR * np.median(sizes, axis=0), 0))


def _likeness(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    one, other = np.sqrt(one), np.sqrt(other)  # so that no single loud band decides
    padded = np.pad(other, ((_MOST_LAG, _MOST_LAG), (0, 0)))
    best = max(np.vdot(one, padded[lag : lag + len(one)]) for lag in range(2 * _MOST_LAG + 1))
    return float(best / (np.linalg.norm(one) * np.linalg.norm(other) or 1))
