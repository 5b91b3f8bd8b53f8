"""The report's plots, each as the text of an SVG file. None holds a user's text."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from offhook.model import FRAME_MS
from offhook_tools.evaluation.judge import Trial
from offhook_tools.evaluation.list_figures import Effort
from offhook_tools.evaluation.list_trials import NOWHERE, ListTrial
from offhook_tools.evaluation.shares import Share

INCHES = (6.4, 4.0)
TARGET_ERROR = 0.02  # the inclusion error that the paper sizes its lists for
GREY = "0.45"


def inclusion(ranks: Mapping[str, Sequence[int]], longest: int) -> str:
    """A line for each series of the truth's ranks."""
    axes = _axes("List length", "Inclusion error: the truth is not in the list")
    lengths = np.arange(1, longest + 1)
    for label, series in ranks.items():
        included = np.searchsorted(np.sort(series), lengths, "right")
        axes.step(lengths, 1 - included / len(series), where="post", label=label)
    axes.axhline(TARGET_ERROR, color=GREY, linestyle=":", label=f"{TARGET_ERROR:.0%}")
    _logarithmic(axes, "x")
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.4)
    axes.set_yticks([0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(ylim=(0, 1), xlim=(1, max(longest, 2)))
    return _svg(axes)


def rank_by_frames(trials: Sequence[ListTrial]) -> str:
    axes = _axes(f"Frames of speech, {FRAME_MS} ms each", "Rank of the truth, and list length")
    frames = np.array([trial.frames for trial in trials])
    ranks = np.array([trial.rank for trial in trials])
    is_found = ranks < NOWHERE
    spread = frames + np.random.default_rng(0).uniform(-0.35, 0.35, len(frames))
    axes.plot(spread[is_found], ranks[is_found], ".", color=GREY, alpha=0.5, label="a clip")
    if not is_found.all():
        top = 1.5 * max(max(trial.candidates for trial in trials), 1)
        axes.plot(spread[~is_found], [top] * (~is_found).sum(), "kx", label="not found")
    chosen: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for trial in sorted(trials, key=lambda trial: trial.frames):
        for rule, length in trial.lengths.items():
            chosen[rule][trial.frames].append(max(length, 1))
    for rule, by_frames in chosen.items():
        varies = any(len(set(lengths)) > 1 for lengths in by_frames.values())
        means = [np.mean(lengths) for lengths in by_frames.values()]
        axes.step(list(by_frames), means, where="mid", label=f"{rule}, mean" if varies else rule)
    _logarithmic(axes, "y")
    return _svg(axes)


def effort_by_rule(rules: Mapping[str, Effort]) -> str:
    axes = _axes("Mean candidates verified", "")
    bars = axes.barh(list(rules), [effort.mean_length for effort in rules.values()])
    labels = [f"{one.mean_length:.1f}, loses {one.inclusion_error}" for one in rules.values()]
    axes.bar_label(bars, labels, padding=4)
    axes.margins(x=0.35)
    axes.invert_yaxis()
    return _svg(axes)


def errors_by_condition(errors: Mapping[str, Share], measure: str) -> str:
    axes = _axes(f"{measure}, with its 95% interval", "")
    rates, lows, highs = np.array([[s.rate, s.low, s.high] for s in errors.values()], float).T
    axes.barh(list(errors), rates, xerr=np.abs([rates - lows, highs - rates]), capsize=4)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return _svg(axes)


def trade_off(
    right: Sequence[Trial], wrong: Mapping[str, Sequence[Trial]], threshold: float
) -> str:
    """A line for each kind of clip that should be refused, as the threshold moves."""
    axes = _axes("False rejects: right answers refused", "False accepts")
    thresholds = np.arange(1002) / 1000

    def refused(trials: Sequence[Trial]) -> np.ndarray:
        # A clip that gave no answer has no confidence, and is refused at any threshold.
        confidences = np.sort([trial.confidence if trial.heard else -1 for trial in trials])
        return np.searchsorted(confidences, thresholds) / len(trials)

    for label, trials in wrong.items():
        points = refused(right), 1 - refused(trials)
        axes.plot(*points, marker="o", markevery=[round(threshold * 1000)], label=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def errors_by_n(errors: Mapping[str, Mapping[int, Share]]) -> str:
    axes = _axes("N: hypotheses to choose among", "Word error")
    # The lines often coincide, so each has a marker that the others show through.
    for (label, series), style in zip(errors.items(), cycle(("o-", "s-", "x--", "^-"))):
        rates = [one.rate or 0 for one in series.values()]
        axes.plot(list(series), rates, style, label=label, fillstyle="none", clip_on=False)
        axes.set_xticks(list(series))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(bottom=0)
    return _svg(axes)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(INCHES, layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    return axes


def _logarithmic(axes: Axes, name: str) -> None:
    axes.set(**{f"{name}scale": "log"})
    axis = axes.xaxis if name == "x" else axes.yaxis
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _svg(axes: Axes) -> str:
    figure = axes.get_figure(root=True)
    assert figure is not None
    if axes.get_legend_handles_labels()[1]:
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    text = io.StringIO()
    # With a fixed salt and no date, the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "offhook"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
