"""List lengths and the paper's HMM baseline, beside its figures. Also draws two plots."""

from pathlib import Path
from statistics import fmean

from benchmarks import DOCS, table
from benchmarks.recordings import Recordings, recordings
from offhook.list_length import LONGEST, SHORTEST
from offhook.result import Settings
from offhook_tools.baseline.hmm import GAP_MODELS
from offhook_tools.baseline.preselector import Preselector
from offhook_tools.evaluation import plots
from offhook_tools.evaluation.acceptance import first_choice_error
from offhook_tools.evaluation.list_figures import (
    effort,
    inclusion_error,
    shortest_fixed_length,
)
from offhook_tools.evaluation.list_trials import NOWHERE, rank_of, try_list
from offhook_tools.evaluation.player import Player
from offhook_tools.evaluation.shares import share
from offhook_tools.model.fitted import Bench

SIZES = (1200, 2000, 5000, 10_000)
LARGEST = SIZES[-1]
PAPER_LENGTHS = range(LARGEST // 100, 9 * LARGEST // 100 + 1, LARGEST // 100)  # 1% to 9%
DEFAULT_RULE = Settings().list_rule

Ranks = dict[tuple[str, str], list[int]]  # by recogniser and audio


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    ranks = _ranks(data)
    curves = {", ".join(key): ranks[key] for key in ranks if key[0] != "HMM normal"}
    for name, plot in (
        ("inclusion.svg", plots.inclusion(curves, PAPER_LENGTHS[-1])),
        ("rank-by-frames.svg", plots.rank_by_frames(data.trials("words", LARGEST, "even"))),
    ):
        if not quick:
            (DOCS / name).write_text(plot, encoding="utf-8")
    return f"""## Preselection

Even lines of `words`; the rules were fitted on odd lines. Inclusion error is how often the truth
is not among the candidates handed to verification. A candidate is one pronunciation of an entry.

### List rules

Each cell is the mean list length, with its inclusion error. The default is `{DEFAULT_RULE}`; its
target is a mean of 15 for an error of 2%, with 10,000 entries. The other three rules are fitted to
that error, and coincide where the floor of {SHORTEST} reaches it. Effort saved turns on the few
clips that the default misses, so it is a rough figure.

{_rules(data)}

![The truth's rank against frames of speech, with each rule's list length](rank-by-frames.svg)

### Hard audio

Even lines of `commands`, against a fixed list of {LONGEST}. The target is two points more at most.

{_hard_audio(data)}

### Beside the paper

The paper is Ferreiros et al., *Recent work on a preselection module for a flexible large vocabulary
speech recognition system in telephone environment*. **The corpora differ**: it trained and tested
on real calls; we train on read speech and test on one speaker over a simulated line. Its rules were
fitted on the data they were tested on, in a run whose fixed list was 216 long. Its noisy clips held
callers' own lip noises, breaths and clicks; each of ours has two recorded events mixed in, such as
barks and laughs, up to 0.7 s long and as loud as the word. Our HMM baseline has 23 clustered units
and feeds the firmware's lexical access; its one setting, a penalty, was chosen on odd lines.
offhook keeps {LONGEST} candidates at most, so its longer lists are no better than that one.

{_beside_the_paper(data, ranks)}

![Inclusion error against list length](inclusion.svg)
"""


def _length_for_target(ranks: list[int]) -> str:
    length = shortest_fixed_length(ranks, int(plots.TARGET_ERROR * len(ranks)))
    return "not reached" if length == NOWHERE else f"{length:,}"


def _rules(data: Recordings) -> str:
    rules, rows = list(data.trials("words", LARGEST, "even")[0].lengths), []
    for size in SIZES:
        trials = data.trials("words", size, "even")
        efforts = {rule: effort(trials, rule) for rule in rules}
        cells = [f"{one.mean_length:.1f} ({one.inclusion_error})" for one in efforts.values()]
        fixed, default = _length_for_target([one.rank for one in trials]), efforts[DEFAULT_RULE]
        rows.append([f"{size:,}", fixed, *cells, default.fixed_length, f"{default.saved:z.0%}"])
    last = ["Fixed list with the default's error", "Effort saved"]
    return table(["Entries", "Fixed list for 2%", *(f"`{rule}`" for rule in rules), *last], rows)


def _hard_audio(data: Recordings) -> str:
    longest, rows = Bench(data.model.folder).model({"fixed_length": [LONGEST]}), []
    for size in (1200, LARGEST):
        trials, (player, entries) = data.trials("commands", size, "even"), data.task(size)
        player = Player(longest, player.vocabulary, list_rule="fixed", explain=True)
        verified = try_list(player, entries, data.takes("commands", "even"))
        default = effort(trials, DEFAULT_RULE)
        rows.append(
            [
                f"{size:,}",
                f"{default.mean_length:.1f}",
                f"{default.inclusion_error} against {inclusion_error(trials, LONGEST)}",
                f"{first_choice_error(trials)} against {first_choice_error(verified)}",
            ]
        )
    return table(["Entries", "Mean length", "Inclusion error", "First-choice error"], rows)


def _ranks(data: Recordings) -> Ranks:
    ranks = {
        ("offhook", "clean"): [trial.rank for trial in data.trials("words", LARGEST, "even")],
        ("offhook", "noisy"): [
            trial.rank for trial in data.trials("words", LARGEST, "even", "events")
        ],
    }
    baseline = Preselector(data.model, data.task(LARGEST)[0].vocabulary)
    clean = data.takes("words", "even")
    for audio, takes in (("clean", clean), ("noisy", data.takes("words", "even", "events"))):
        for modelling in GAP_MODELS:
            ranks[f"HMM {modelling}", audio] = [
                rank_of([clip.text], baseline.candidates(samples, modelling, LARGEST))
                for clip, samples in takes
            ]
    return ranks


def _beside_the_paper(data: Recordings, ranks: Ranks) -> str:
    def averaged(recogniser: str, audio: str) -> str:
        series = ranks[recogniser, audio]
        return f"{fmean(share(rank > n for rank in series).rate for n in PAPER_LENGTHS):.1%}"

    def saved(rule: str) -> str:
        return f"{effort(data.trials('words', LARGEST, 'even'), rule).saved:.0%}"

    ours, errors = ("HMM normal", "HMM special", "offhook"), "Inclusion error, lists of 1% to 9%"
    lengths = [_length_for_target(ranks[one, "clean"]) for one in ours]
    return table(
        ["10,000 entries", "Paper, normal", "Paper, special", *ours],
        [
            [f"{errors}: clean", "4.70%", "4.71%", *(averaged(one, "clean") for one in ours)],
            [f"{errors}: noisy", "6.54%", "6.11%", *(averaged(one, "noisy") for one in ours)],
            ["Fixed list for 2% inclusion error, clean", "900", "", *lengths],
            ["Effort saved by the linear rule", "26%", "", "", "", saved("linear")],
            ["Effort saved by the histogram", "65%", "", "", "", saved("histogram")],
            ["Effort saved by the learned rule", "", "", "", "", saved("learned")],
        ],
    )
