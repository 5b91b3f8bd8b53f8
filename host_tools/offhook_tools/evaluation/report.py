"""One HTML page: what an operator should act on, then a study's tables and further plots."""

import base64
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from offhook_tools.evaluation import plots
from offhook_tools.evaluation.acceptance import first_choice_error
from offhook_tools.evaluation.grammar_figures import Errors, errors_of
from offhook_tools.evaluation.grammar_trials import try_grammar
from offhook_tools.evaluation.judge import Trial
from offhook_tools.evaluation.list_figures import LIST_LENGTHS
from offhook_tools.evaluation.list_trials import try_list, try_taken_out
from offhook_tools.evaluation.places import Place, Places
from offhook_tools.evaluation.player import Change
from offhook_tools.evaluation.study import GrammarStudy, ListStudy
from offhook_tools.evaluation.tables import NOTHING, Table, remarks, tables_of
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.evaluation.worst_entries import MOST_ENTRIES, WorstEntry, worst_entries

SHOWN_PLACES: tuple[Place, ...] = ("talker-20", "street-10", "events")
SHOWN_CLIPS = 3  # of each of the worst entries
FAST_TEMPO = 1.4
AS_GIVEN = "as given"
PAGE = """\
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; media-src 'self' file:;
                style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
div {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(min(32rem, 100%), 1fr));
       gap: 0.5rem 3rem }}
h2 {{ font-size: 1.1rem }}
h3 {{ font-size: 1rem; margin: 1.2rem 0 0.2rem }}
main {{ max-width: 52rem; margin-bottom: 2rem }}
audio {{ display: block; height: 2rem; width: 14rem }}
code {{ user-select: all; color: #1c1c1c; background: #f0f0f0; padding: 0.1rem 0.3rem }}
p {{ color: #555 }}
img, table {{ width: 100% }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: break-word }}
th, td {{ text-align: left; padding: 0.2rem 0.8rem 0.2rem 0; border-bottom: 1px solid #ddd }}
td {{ white-space: nowrap }}
.clips td {{ white-space: normal; width: 25% }}
.clips + p {{ margin: 0.3rem 0 }}
section {{ overflow-x: auto }}
</style>
<h1>{title}</h1>
{remarks}
<main>
{operator}
</main>
<hr>
<div>
{tables}
</div>
<div>
{plots}
</div>
</html>
"""


class Plot(NamedTuple):
    title: str
    svg: str
    note: str


def make_page(
    study: ListStudy | GrammarStudy,
    places: Places,
    note: str,
    title: str,
    about: list[str],
    folder: Path,
) -> str:
    """`note` is about the places. `folder` is where the page will be, for its links to clips."""
    outcomes, *tables = map(_table, tables_of(study.figures))
    if isinstance(study, ListStudy):
        worst = _worst(
            worst_entries(study.trials, study.entries, study.player.model.inventory), folder
        )
        drawn = _list_plots(study, places, note)
    else:
        worst, drawn = _misheard(study.trials, folder), _grammar_plots(study, places, note)
    return PAGE.format(
        title=escape(title),
        remarks=_each("p", [*about, *remarks(study.figures)]),
        operator=outcomes + worst,
        tables="\n".join(tables),
        plots="\n".join(map(_plot, drawn)),
    )


def _worst(entries: list[WorstEntry], folder: Path) -> str:
    parts = []
    for entry in entries:
        parts.append(_each("h3", [f"{entry.text}: {len(entry.missed)} of {entry.clips} missed"]))
        parts.append(_clips(entry.missed[:SHOWN_CLIPS], folder))
        if entry.pronunciation:
            parts.append(f"<p>Heard as {_each('code', [f'alias=/{entry.pronunciation}/'])}</p>")
    note = (
        "Listen first. If callers do say an entry as it was heard, paste that on its line after "
        "a |, or without alias= in a table's alias column."
    )
    return _section("Worst entries", "\n".join([_each("p", [note]), *parts]), "") if parts else ""


def _misheard(trials: Sequence[Trial], folder: Path) -> str:
    wrong = [trial for trial in trials if trial.heard and not trial.is_right]
    wrong = sorted(wrong, key=lambda trial: -trial.confidence)[:MOST_ENTRIES]
    return _section("Most confident mistakes", _clips(wrong, folder), "") if wrong else ""


def _clips(trials: Sequence[Trial], folder: Path) -> str:
    """The page holds no audio: it plays each recording from where it lies."""
    rows = []
    for trial in trials:
        clip = trial.clip
        address = quote(os.fsencode(os.path.relpath(clip.audio_filepath, folder)))
        span = f"#t={clip.offset:g}" + (
            f",{clip.offset + clip.duration:g}" if clip.duration else ""
        )
        cells = [
            clip.audio_filepath.name,
            f"{trial.said} \u2192 {trial.heard or NOTHING} ({trial.confidence:.2f})",
            "wrong and accepted" if trial.is_accepted else "asked again",
        ]
        player = f'<td><audio controls preload="none" src="./{address}{span}"></audio></td>'
        rows.append(f"<tr>{player}{_each('td', cells)}</tr>")
    return f'<table class="clips">{"".join(rows)}</table>'


def _in_places(places: Places) -> dict[str, Change]:
    return {name: partial(places.put, place=name) for name in SHOWN_PLACES}


def _list_plots(study: ListStudy, places: Places, note: str) -> Iterator[Plot]:
    player, entries = study.player, study.entries
    listed = [trial for trial in study.trials if trial.has_truth]
    if not listed:
        return
    conditions, changes = {AS_GIVEN: listed}, _in_places(places)
    for name, change in changes.items():
        trials = try_list(player, entries, study.takes(f"Recognising, {name}", change))
        conditions[name] = [trial for trial in trials if trial.has_truth]
    refusable = {"out of the list": [trial for trial in study.trials if not trial.has_truth]}
    if study.figures.rules:  # not where entries are spelled
        ranks = {name: [trial.rank for trial in trials] for name, trials in conditions.items()}
        yield Plot(
            "Inclusion error against list length",
            plots.inclusion(ranks, LIST_LENGTHS[-1]),
            "A line flattens where the truth was lost to the lexical access's beam.",
        )
        yield Plot(
            "Rank against frames",
            plots.rank_by_frames(listed),
            "A rule loses the clips above the length it chose for them.",
        )
        yield Plot("Effort by rule", plots.effort_by_rule(study.figures.rules), "")
        takes = study.takes("Reading")
        refusable["taken out of the list"] = try_taken_out(player, entries, takes)
    errors = {name: first_choice_error(trials) for name, trials in conditions.items()}
    yield Plot("Clean against noisy", plots.errors_by_condition(errors, "First-choice error"), note)
    yield from _trade_off(listed, refusable, player.threshold)


def _grammar_plots(study: GrammarStudy, places: Places, note: str) -> Iterator[Plot]:
    figures, player = study.figures, study.player
    if not figures.errors.clips:
        return
    has_words = figures.errors.word_error.total > 0

    def bars(groups: Mapping[str, Errors]) -> str:
        errors = {
            name: e.word_error if has_words else e.first_choice_error for name, e in groups.items()
        }
        return plots.errors_by_condition(
            errors, "Word error" if has_words else "First choice wrong"
        )

    if figures.by_n:
        yield Plot("Word error against N", plots.errors_by_n(figures.by_n), "")
    if figures.by_rate:
        yield Plot("Slow, average and fast thirds", bars(figures.by_rate), "")
    faster: Change = partial(change_tempo, tempo=FAST_TEMPO)
    conditions, changes = {AS_GIVEN: figures.errors}, _in_places(places)
    for name, change in {**changes, f"{FAST_TEMPO} x tempo": faster}.items():
        trials = try_grammar(player, study.takes(f"Recognising, {name}", change))
        conditions[name] = errors_of([trial for trial in trials if trial.has_truth])
    note += " The faster copies are made by overlap-add, and are not natural speech."
    yield Plot("Clean against noisy and faster", bars(conditions), note)
    known = [trial for trial in study.trials if trial.has_truth]
    others = [trial for trial in study.trials if not trial.has_truth]
    yield from _trade_off(known, {"out of the grammar": others}, player.threshold)


def _trade_off(
    trials: Sequence[Trial], others: Mapping[str, Sequence[Trial]], threshold: float
) -> Iterator[Plot]:
    right = [trial for trial in trials if trial.is_right]
    wrong = {"wrong answers": [trial for trial in trials if not trial.is_right], **others}
    series = {f"{name} ({len(group)})": group for name, group in wrong.items() if group}
    if right and series:
        yield Plot(
            "False accepts against false rejects",
            plots.trade_off(right, series, threshold),
            f"The dots are at the threshold, {threshold:g}.",
        )


def _each(tag: str, texts: Iterable[str]) -> str:
    """All of a user's text reaches the page through here, or through `escape` beside it."""
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _section(title: str, markup: str, note: str) -> str:
    return (
        f"<section>{_each('h2', [title])}\n{markup}\n{_each('p', filter(None, [note]))}</section>"
    )


def _table(table: Table) -> str:
    rows = [_each("th", table.header), *(_each("td", row) for row in table.rows)]
    markup = "\n".join(["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"])
    return _section(table.title, markup, table.note)


def _plot(plot: Plot) -> str:
    data = base64.b64encode(plot.svg.encode()).decode()
    image = f'<img alt="{escape(plot.title)}" src="data:image/svg+xml;base64,{data}">'
    return _section(plot.title, image, plot.note)
