"""An acoustic model: its folder, its phonemes, its features, and how it is packed."""

from offhook_tools.model.folder import (
    ALIGNER_FILE,
    BOARD_FILE,
    DICTIONARY_FILE,
    FITTED_FILE,
    FLOAT_FILE,
    GRAPH_FILE,
    PRONOUNCER_FILE,
    ModelFolder,
    naming,
)

__all__ = [
    "ALIGNER_FILE",
    "BOARD_FILE",
    "DICTIONARY_FILE",
    "FITTED_FILE",
    "FLOAT_FILE",
    "GRAPH_FILE",
    "ModelFolder",
    "PRONOUNCER_FILE",
    "naming",
]
