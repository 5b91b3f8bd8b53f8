"""The demo's synthetic clips, and ways to run the command line on them."""

import json
import subprocess
import sys

import numpy as np

from offhook_tools.audio import SAMPLE_RATE, read_audio
from offhook_tools.cli.demo import FOLDER, NAMES

__all__ = ["FOLDER", "NAMES", "clip", "json_lines", "offhook", "quiet"]


def clip(name):
    return read_audio(FOLDER / f"{name}.wav")


def quiet(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.int16)


def offhook(*arguments, stdin=b"", timeout=300, **options):
    command = [sys.executable, "-m", "offhook_tools", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=timeout, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
