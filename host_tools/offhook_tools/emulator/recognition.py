"""Recognises clips on the emulated board, and says what each one cost there."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from offhook.model import BLOCK_SAMPLES
from offhook.result import Hypothesis, Result, Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.boards.mpy import ARCHITECTURE, compile_module
from offhook_tools.emulator.flash import make_flash
from offhook_tools.emulator.runner import PICO2_HEAP_BYTES, run_script
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder

LONGEST_S = 12 * 60  # of the audio in one run
COUNTING = Path(__file__).with_name("counting.py")
SCRIPT = """
import gc
gc.threshold(4096)  # collect often while loading, so that what stays is packed together
import counting
counting.recognize_clips({ends}, **{choices})
"""


@dataclass(frozen=True)
class Costs:
    listen_instructions: int  # until the end of speech is declared, or the audio ends
    peak_instructions: int  # in the busiest second of that
    answer_instructions: int  # from then to the result
    heap_bytes: int  # at most, with the code


@dataclass(frozen=True)
class Emulated:
    result: Result
    answered_at: float  # seconds of audio consumed
    costs: Costs
    block_instructions: list[int]


class BoardRecognizer:
    def __init__(
        self,
        model: ModelFolder,
        vocabulary: Vocabulary,
        settings: Settings,
        heap_bytes: int = PICO2_HEAP_BYTES,
    ) -> None:
        self._settings, self._heap_bytes = settings, heap_bytes
        self._flash = make_flash(
            {
                "model.bin": model.board_file,
                "vocabulary.bin": bytes(vocabulary.blob.data),
                "counting.mpy": compile_module(COUNTING, COUNTING.parent, ARCHITECTURE),
            }
        )

    def recognize(self, clips: Sequence[Samples]) -> list[Emulated]:
        """Boot the board, and give it each clip as one answer on the line."""
        ends = list(accumulate(map(len, clips)))
        seconds = ends[-1] / SAMPLE_RATE
        if seconds > LONGEST_S:
            raise OffhookError(f"the emulator takes at most {LONGEST_S // 60} minutes of audio")
        script = SCRIPT.format(ends=ends, choices=vars(self._settings))
        audio = np.concatenate(clips).astype("<i2").tobytes()
        run = run_script(
            script, self._flash, audio, heap_bytes=self._heap_bytes, timeout_s=120 + 5 * seconds
        )
        lines = run.output.split("\n")
        return [_emulated(*lines[3 * clip : 3 * clip + 3]) for clip in range(len(clips))]


def busiest_second(block_instructions: Sequence[int]) -> int:
    """The most work in any second, each block's work being spread over its own audio."""
    edges = np.arange(len(block_instructions) + 1) * BLOCK_SAMPLES
    done = np.cumsum([0, *block_instructions])
    starts = np.concatenate([edges, edges - SAMPLE_RATE])
    work = np.interp(starts + SAMPLE_RATE, edges, done) - np.interp(starts, edges, done)
    return round(float(work.max()))


def _emulated(counts: str, report: str, choices: str) -> Emulated:
    blocks = [int(count) for count in counts.split()]
    answer, samples, instructions, heap_bytes = json.loads(report)
    status, sure, alternatives, explanation = answer
    chosen = [_hypothesis(*one) for one in json.loads(f"[{choices.rstrip(',')}]")]
    result = Result(status, [_hypothesis(*one) for one in alternatives], chosen, sure)
    result.explanation = dict(sorted(explanation.items()))  # MicroPython's come in no order
    costs = Costs(sum(blocks), busiest_second(blocks), instructions, heap_bytes)
    return Emulated(result, round(samples / SAMPLE_RATE, 3), costs, blocks)


def _hypothesis(
    text: str, value: str, phonemes: list[int], cost: int, slots: Any, confidence: int, entry: int
) -> Hypothesis:
    hypothesis = Hypothesis(text, value, bytes(phonemes), cost, slots)
    hypothesis.confidence, hypothesis.entry = confidence, entry
    return hypothesis
