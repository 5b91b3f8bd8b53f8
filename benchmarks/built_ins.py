"""The built-in grammars on real and synthetic answers, and what grammars cost on the board."""

from operator import attrgetter
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import table
from benchmarks.answers import KINDS, answers
from benchmarks.callers import say
from benchmarks.recordings import QUICK_CLIPS, Recordings, recordings
from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.emulator.recognition import BoardRecognizer
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.acceptance import outcomes
from offhook_tools.evaluation.grammar_trials import try_grammar
from offhook_tools.evaluation.player import Take
from offhook_tools.evaluation.shares import share
from offhook_tools.manifest import Clip

FIELDS = attrgetter("text", "value", "cost", "slots", "confidence")
ANSWERS = 200
CORI_EVERY = 8  # it is slow
BOARD_CLIPS = 4
OUTCOMES = ("Clips", "Right", "Right and accepted", "Wrong and accepted", "Asked again")


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    verdicts = [
        (clip.model_copy(update={"value": clip.text}), audio)
        for clip, audio in data.takes("commands", "even")
        if clip.text in ("yes", "no")
    ]
    real = {
        "`grouped`, with `digits`": ("digits", data.takes("grouped", "even")),
        "`dates`, with `date`": ("date", data.takes("dates", "even")),
        "`phones`, with `phone`": ("phone", data.takes("phones", "even")),
        "Yes and no of `commands`, with `yesno`": ("yesno", verdicts),
    }
    made_up = {name: _made_up(name, QUICK_CLIPS if quick else ANSWERS) for name in KINDS}
    synthetic = [(f"`{name}`", *_row(data, name, takes)) for name, takes in made_up.items()]
    on_board = {
        **made_up,
        "digits:10": data.takes("phones", "even"),
        "orders.jsgf": data.takes("orders", "even"),
    }
    return f"""## The built-in grammars

Real speakers on a simulated line, even lines, default settings. The targets are 90% right and
accepted for `grouped` and `dates`, with at most one wrong and accepted, and 95% for yes and no.

{table(("Set", *OUTCOMES), [(name, *_row(data, *task)) for name, task in real.items() if task[1]])}

### Synthetic answers

Made-up answers, in varied words and some with fillers, from two **synthetic** voices that training
never heard: Piper's cori for one in {CORI_EVERY}, and Festival's ked. The targets are 92% right,
and at most 2% wrong and accepted.

{table(("Grammar", *OUTCOMES), synthetic)}

### Grammars on the emulated board

Instructions, not cycles, in millions, over {BOARD_CLIPS} answers each with 2 s of hiss after them.
The heap is the most in use with no collection during a clip, code included. The budgets are 40, 5
and 20, and 128 KB.

{_board(data, on_board)}
"""


def voice(number: int) -> str:
    return "ked" if number % CORI_EVERY else "cori"


def _made_up(grammar: str, count: int) -> list[Take]:
    return [
        (Clip(audio_filepath=Path(), text=text, value=value), say(voice(n), text))
        for n, (text, value) in enumerate(answers(grammar, count))
    ]


def _row(data: Recordings, grammar: str, takes: list[Take]) -> tuple[object, ...]:
    trials = try_grammar(data.player(grammar), takes)
    met = outcomes(trials)
    return len(trials), share(t.is_right for t in trials), met.right, met.wrong, met.asked_again


def _board(data: Recordings, tasks: dict[str, list[Take]]) -> str:
    rows, rng = [], np.random.default_rng(0)
    for name, takes in tasks.items():
        player = data.player(name).but(explain=False)
        clips = [
            np.concatenate([audio, mixing.quiet_line(audio, 2 * SAMPLE_RATE, rng)])
            for _, audio in takes[: 1 if data.quick else BOARD_CLIPS]
        ]
        heard = BoardRecognizer(data.model, player.vocabulary, player.settings).recognize(clips)
        same = sum(
            list(map(FIELDS, one.result.alternatives))
            == list(map(FIELDS, player.hear(clip).alternatives))
            for one, clip in zip(heard, clips, strict=True)
        )
        waits = [one.costs.answer_instructions / 1e6 for one in heard]
        rows.append(
            (
                f"`{name}`",
                f"{max(one.costs.peak_instructions for one in heard) / 1e6:.1f}",
                f"{fmean(waits):.1f}, {max(waits):.1f}",
                f"{max(one.costs.heap_bytes for one in heard) >> 10} KB",
                f"{len(player.vocabulary.blob.data) >> 10} KB",
                f"{same} of {len(clips)}",
            )
        )
    header = "Grammar", "Busiest second", "Answer: mean, worst", "Heap", "File", "Equal to the host"
    return table(header, rows)
