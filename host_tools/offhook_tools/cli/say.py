"""`offhook say`: text in the board's own voice."""

import io
import sys
from pathlib import Path
from typing import Annotated

import soundfile

from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.cli.options import ModelGroup
from offhook_tools.cli.parsing import Argument, Option
from offhook_tools.files import write_whole
from offhook_tools.model import naming
from offhook_tools.voice import say


def command(
    text: Annotated[list[str], Argument(help="What to say.")],
    out: Annotated[
        Path, Option("--out", "-o", help="The WAV file to write; - is standard output.")
    ],
    model: ModelGroup,
) -> None:
    """Say a text with the very samples that a board gives: 8 kHz, 16 bits."""
    wave = io.BytesIO()
    soundfile.write(wave, say(" ".join(text), model), SAMPLE_RATE, "PCM_16", format="WAV")
    with naming(out):
        if str(out) == "-":
            sys.stdout.buffer.write(wave.getvalue())
        else:
            write_whole(out, wave.getvalue())
