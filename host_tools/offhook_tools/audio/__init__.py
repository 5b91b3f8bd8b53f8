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

__all__ = [
    "Audio",
    "Converter",
    "HIGHEST_RATE",
    "LOWEST_RATE",
    "SAMPLE_RATE",
    "Samples",
    "read_audio",
    "stream_audio",
    "to_line_samples",
]
