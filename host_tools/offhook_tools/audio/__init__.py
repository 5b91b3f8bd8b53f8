"""Audio from files, arrays and sound cards, as the samples of a telephone line."""

from offhook_tools.audio.conversion import (
    HIGHEST_RATE,
    LOWEST_RATE,
    SAMPLE_RATE,
    Audio,
    Converter,
    Samples,
    read_audio,
    stream_audio,
    to_line_samples,
)
from offhook_tools.audio.cut_short import CutShortError

__all__ = [
    "Audio",
    "Converter",
    "CutShortError",
    "HIGHEST_RATE",
    "LOWEST_RATE",
    "SAMPLE_RATE",
    "Samples",
    "read_audio",
    "stream_audio",
    "to_line_samples",
]
