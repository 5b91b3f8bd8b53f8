"""Instructions, heap and flash on the emulated Cortex-M4."""

from pathlib import Path

import numpy as np

from benchmarks import table
from benchmarks.recordings import recordings
from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.emulator.recognition import BoardRecognizer, busiest_second
from offhook_tools.evaluation.mixing import quiet_line
from offhook_tools.settings import make_settings
from offhook_tools.vocabulary import vocabulary_of_texts
from tests.support.dense_race import INPUTS, OUTPUTS, REFILL_CYCLES, DenseRace

CLIPS, QUICK_CLIPS = 80, 3
SETTLING_BLOCKS = 10  # the gate starts awake


def measure(speech: Path, quick: bool) -> str:
    data, rng = recordings(speech, quick), np.random.default_rng(0)
    takes, count = data.takes("words", "even"), QUICK_CLIPS if quick else CLIPS
    clips = [audio for _, audio in takes[:: len(takes) // count][:count]]
    lines = [
        np.concatenate(
            [quiet_line(clip, SAMPLE_RATE, rng), clip, quiet_line(clip, 2 * SAMPLE_RATE, rng)]
        )
        for clip in clips
    ]
    lists = [vocabulary_of_texts(data.model, data.texts(size)) for size in (10_000, 50_000)]
    small, large = (BoardRecognizer(data.model, one, make_settings(no_input_ms=0)) for one in lists)
    live, at_50_000, files = (
        [answer.costs for answer in board.recognize(audio)]
        for board, audio in ((small, lines), (large, lines), (small, clips[::2]))
    )
    (quiet,) = small.recognize([quiet_line(clips[0], 10 * SAMPLE_RATE, rng)])
    list_bytes, model_bytes = len(lists[0].blob.data), len(data.model.board_file)
    rows = [
        ("Busiest second, mean and worst", _spread(live, "peak"), "36 M, 55 M"),
        ("The same with 50,000 entries", _spread(at_50_000, "peak"), ""),
        (
            "Busiest second of a quiet line",
            _millions(busiest_second(quiet.block_instructions[SETTLING_BLOCKS:])),
            "2 M",
        ),
        ("End of speech to answer, mean and worst", _spread(live, "answer"), "5 M, 20 M"),
        ("The same with 50,000 entries", _spread(at_50_000, "answer"), "12 M mean"),
        ("End of a bare file to answer, mean and worst", _spread(files, "answer"), "15 M mean"),
        (
            "Heap, code and an answer's garbage included, worst",
            f"{max(one.heap_bytes for one in live + files) / 1024:.0f} KB",
            "128 KB",
        ),
        (
            "Flash for model and list",
            f"{model_bytes / 1024:.0f} + {list_bytes / 1024:.0f} KB",
            "1,024 KB",
        ),
        ("An entry, with its spelling", f"{list_bytes / 10_000:.1f} bytes", "24 bytes"),
    ]
    return f"""## The emulated board

Real MicroPython on qemu's Cortex-M4, reading from a fragmented littlefs. Counts are instructions,
not cycles; no physical board was used. The speech is {len(clips)} clips from the even lines of
`words` (a simulated line), each with 1 s of its own hiss before it and 2 s after. The list has
10,000 entries unless stated.

{table(("Measure", "Measured", "Budget"), rows)}

One dense layer of {INPUTS} by {OUTPUTS} for four frames, requantising included, beside the plain
C loop at `-O3`. Cycles are estimated from a trace, for memory with no wait states, by Arm's
Cortex-M4 timings: 2 for a load or store (1 after a load), 1 + N for N registers,
1 + {REFILL_CYCLES} for a taken branch, and otherwise 1.

{table(("For each multiply-add", "Instructions", "Cycles, estimated"), _race())}
"""


def _race():
    race = DenseRace()
    ours, plain = ((race.run(form)[0], race.cycles(form)) for form in ("assembler", "C"))
    return [
        ("offhook's assembler", *(f"{figure:.2f}" for figure in ours)),
        ("Plain C", *(f"{figure:.2f}" for figure in plain)),
        ("Ratio", *(f"{theirs / mine:.1f}" for mine, theirs in zip(ours, plain, strict=True))),
    ]


def _spread(costs, name):
    counts = [getattr(one, f"{name}_instructions") for one in costs]
    return f"{_millions(np.mean(counts))}, {_millions(max(counts))}"


def _millions(count):
    return f"{count / 1e6:.1f} M"
