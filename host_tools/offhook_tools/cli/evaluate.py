"""`offhook evaluate`: a manifest's errors against a list or a grammar."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from typer import Argument, Option

from offhook.blob import LIST
from offhook_tools.cli import options
from offhook_tools.errors import OffhookError, printable
from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.study import GrammarStudy, ListStudy
from offhook_tools.evaluation.tables import remarks, tables_of
from offhook_tools.evaluation.trials import Lines, Listener, read_clips
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.settings import CHOICES, RANGES
from offhook_tools.vocabulary import load_vocabulary

ManifestArgument = Annotated[
    Path, Argument(help="JSON Lines: each clip's audio_filepath, and its text or slots.")
]
LinesOption = Annotated[Lines, Option("--lines", help="Which of its lines; the first is odd.")]
TempoOption = Annotated[
    float, Option("--tempo", help="Play copies this much faster, at the same pitch: 0.5 to 2.")
]


def command(
    manifest: ManifestArgument,
    list_file: options.ListOption = None,
    grammar: options.GrammarOption = None,
    say: options.SayOption = None,
    value: options.ValueOption = None,
    fillers: options.FillersOption = False,
    lines: LinesOption = "all",
    tempo: TempoOption = 1.0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    model: options.ModelOption = DEFAULT_MODEL,
    threshold: options.ThresholdOption = None,
    n_best: options.NBestOption = None,
    list_rule: options.ListRuleOption = None,
    picker: options.PickerOption = None,
    silence_ms: options.SilenceOption = None,
    incomplete_ms: options.IncompleteOption = None,
    max_speech_ms: options.MaxSpeechOption = None,
) -> None:
    """Measure errors on a manifest. Each clip is heard as `offhook recognize` hears a file."""
    study = run_study(**locals())
    if as_json:
        given = {"manifest": str(manifest), "lines": lines, "tempo": tempo}
        print(json.dumps(given | asdict(study.figures)))
        return
    # A user's text is neither markup nor an emoji's name.
    console = Console(markup=False, emoji=False, highlight=False)
    for remark in (scope(study, manifest, lines), *remarks(study.figures, tempo)):
        console.print(printable(remark), soft_wrap=True)
    for title, header, rows, note in tables_of(study.figures):
        columns = (Column(heading, overflow="fold") for heading in header)
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            table.add_row(*map(printable, row))
        console.print(f"\n{title}", style="bold")
        console.print(table)
        if note:
            console.print(note, style="dim")


def run_study(
    manifest: Path,
    list_file: Path | None,
    grammar: str | None,
    say: list[str] | None,
    value: str | None,
    fillers: bool,
    lines: Lines,
    tempo: float,
    model: Path,
    **others: Any,
) -> ListStudy | GrammarStudy:
    """Takes a command's options by name; of the others, it uses the recognition settings."""
    if not 0.5 <= tempo <= 2:
        raise OffhookError(f"--tempo must be from 0.5 to 2, not {tempo:g}")
    clips, folder = read_clips(manifest, lines), ModelFolder(model)
    vocabulary = load_vocabulary(folder, list_file, grammar, say=say, value=value, fillers=fillers)
    settings = {name: others[name] for name in others.keys() & (RANGES | CHOICES)}
    listener = Listener(folder, vocabulary, **settings)
    if fillers:  # its graph is what listens, but the plain list says what the entries are
        vocabulary = load_vocabulary(folder, list_file, say=say, value=value)
    if vocabulary.kind == LIST:
        return ListStudy(listener, clips, tempo, Entries(vocabulary))
    return GrammarStudy(listener, clips, tempo)


def scope(study: ListStudy | GrammarStudy, manifest: Path, lines: Lines) -> str:
    entries = (
        f", against {len(study.entries.all):,} entries" if isinstance(study, ListStudy) else ""
    )
    return f"{len(study.clips):,} clips, {lines} lines of {manifest}{entries}."
