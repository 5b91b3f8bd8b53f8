"""`offhook train`."""

import sys
from pathlib import Path
from typing import Annotated

from offhook_tools.cli.parsing import Argument, Option
from offhook_tools.errors import OffhookError
from offhook_tools.training.fitting.refit import open_bench, refit
from offhook_tools.training.fitting.tasks import check_names, read_task

FRESH_STEPS, TUNING_STEPS = 25_000, 1000
TUNING_PACE = 0.1


def command(
    out: Annotated[Path, Option("--out", "-o", help="The model's folder.")],
    corpora: Annotated[
        list[str] | None,
        Argument(
            help="Manifests or LibriSpeech folders; NAME=4 counts each hour of one four times."
        ),
    ] = None,
    start: Annotated[
        Path | None, Option("--from", help="Fine-tune the model in this folder.")
    ] = None,
    teacher: Annotated[
        Path | None, Option(help="Stay close to this model, wherever it hears well.")
    ] = None,
    dictionary: Annotated[
        Path | None,
        Option(help="Pronunciations in the CMU dictionary's notation.", show_default="English"),
    ] = None,
    noise: Annotated[
        list[Path] | None, Option(help="A manifest of ambient, event, music and room sounds.")
    ] = None,
    favour: Annotated[
        Path | None, Option(help="Words to practise most, such as the digits; one a line.")
    ] = None,
    steps: Annotated[
        int | None,
        Option(min=1, help="Batches of 108 s of audio.", show_default="25000; 1000 with --from"),
    ] = None,
    pace: Annotated[
        float | None,
        Option(min=0, max=4, help="Scales the learning rates.", show_default="1; 0.1 with --from"),
    ] = None,
    seed: Annotated[
        int, Option(min=0, help="Chooses the examples; give each further run a new one.")
    ] = 0,
    width: Annotated[
        int | None, Option(min=64, max=512, help="Channels; a multiple of 16.", show_default="192")
    ] = None,
    blocks: Annotated[
        int | None, Option(min=2, max=24, help="Residual blocks.", show_default="9")
    ] = None,
    taps: Annotated[
        int | None, Option(min=2, max=12, help="Frames that a block filters.", show_default="6")
    ] = None,
    ahead: Annotated[
        int | None, Option(min=0, max=16, help="Look-ahead in 30 ms frames.", show_default="7")
    ] = None,
    fit: Annotated[
        list[str] | None,
        Option(
            help="MANIFEST=LIST or MANIFEST=GRAMMAR to refit on, by its odd lines.",
            show_default="held-out words",
        ),
    ] = None,
    refit_only: Annotated[
        bool, Option("--refit", help="Run only the last step, on the model in --out.")
    ] = False,
    baseline: Annotated[
        bool, Option("--baseline", help="Also train the paper's HMM recogniser.")
    ] = False,
) -> None:
    """Train a model, quantise it, and refit all that depends on it. Run it again to resume."""
    names = fit or []
    check_names(names)
    given = {"width": width, "blocks": blocks, "taps": taps, "ahead": ahead}
    sizes = {name: size for name, size in given.items() if size is not None}
    if sizes and (start or refit_only):
        raise OffhookError(f"--{min(sizes)} shapes a new network; an existing one keeps its shape")
    tasks = []
    if refit_only:
        if corpora or not names:
            raise OffhookError("--refit takes --fit, and no corpora")
    elif not corpora:
        raise OffhookError("name a manifest or a LibriSpeech folder to train on")
    else:
        from offhook_tools.training.pipeline import Run  # a refit needs no torch

        run = Run(out, dictionary, start, sizes)
        tasks = run.load(dict(map(_weighted, corpora)), noise or [], favour, hold_out=not names)
        run.add_lexicon()
        usual_steps, usual_pace = (TUNING_STEPS, TUNING_PACE) if start else (FRESH_STEPS, 1.0)
        run.train_network(steps or usual_steps, usual_pace if pace is None else pace, seed, teacher)
        if baseline:
            run.add_baseline()
    bench = open_bench(out, start)
    tasks += [read_task(name, bench.model()) for name in names]
    refit(bench, tasks, lambda line: print(line, file=sys.stderr), noise or [])
    print(f"Done: use it with --model {out}", file=sys.stderr)


def _weighted(name: str) -> tuple[Path, float]:
    path, _, weight = name.rpartition("=")
    if Path(name).exists() or not path:
        return Path(name), 1.0
    if not weight.replace(".", "", 1).isdecimal() or not float(weight):
        raise OffhookError(f"{name}: the weight after = must be a number above 0")
    return Path(path), float(weight)
