"""The gain from fine-tuning on a few real calls, as docs/improving.md describes. It trains."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.places import OUTCOMES, digit_takes, of_known_length
from benchmarks.recordings import Recordings, recordings
from offhook_tools.evaluation.acceptance import first_choice_error, outcomes
from offhook_tools.evaluation.grammar_figures import errors_of
from offhook_tools.evaluation.grammar_trials import try_grammar
from offhook_tools.evaluation.player import read_clips
from tests.support.demo_clips import offhook

STEPS = 200
CALLS_WEIGHT = 8  # its four minutes are then a quarter of what is drawn


def measure(speech: Path, quick: bool) -> str:
    shipped, test = recordings(speech, quick), speech / "test"
    with TemporaryDirectory() as scratch:
        calls, out = Path(scratch, "calls.jsonl"), Path(scratch, "tuned")
        clips = read_clips(test / "calls.jsonl", "odd")
        calls.write_text("\n".join(clip.model_dump_json() for clip in clips))
        corpora = f"{calls}={CALLS_WEIGHT}", speech / "train" / "arctic.jsonl"
        options = "--from", shipped.model.folder, "--steps", 5 if quick else STEPS
        fit = "--fit", f"{test / 'calls.jsonl'}=digits"
        done = offhook("train", *corpora, *options, *fit, "-o", out, timeout=None)
        if done.returncode:
            raise RuntimeError(done.stderr)
        rows = [
            ["Shipped", *_figures(shipped)],
            ["Tuned", *_figures(Recordings(speech, quick, out))],
        ]
    header = ["Model", "`calls`, digit error", *OUTCOMES, "`words`, 1,200 entries, wrong"]
    return f"""## Fine-tuning on real calls

A throwaway copy of the shipped model, after {STEPS} steps on the {len(clips)} odd lines of `calls`
and the `arctic` corpus. That is too few clips to refit on, so it keeps the shipped confidence.
The figures are from the even lines, which have other callers; the shares are with `digits:N`.

{table(header, rows)}
"""


def _figures(data: Recordings) -> list[object]:
    takes = digit_takes(data, "calls")
    error = errors_of(try_grammar(data.player("digits"), takes)).digit_error.with_interval()
    met = vars(outcomes(of_known_length(data, takes))).values()
    return [error, *met, first_choice_error(data.trials("words", 1200, "even"))]
