"""`offhook evaluate`: a manifest's errors against a list or a grammar."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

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
from offhook_tools.settings import Options
from offhook_tools.vocabulary.source import Source

ManifestArgument = Annotated[
    Path, Argument(help="JSON Lines: each clip's audio_filepath, and its text or slots.")
]
LinesOption = Annotated[Lines, Option("--lines", help="Which of its lines; the first is odd.")]
TempoOption = Annotated[
    float, Option("--tempo", help="Play copies this much faster, at the same pitch: 0.5 to 2.")
]


def command(
    manifest: ManifestArgument,
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.StudySettingsGroup,
    lines: LinesOption = "all",
    tempo: TempoOption = 1.0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure errors on a manifest. Each clip is heard as `offhook recognize` hears a file."""
    study = run_study(manifest, source, model, settings, lines, tempo)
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
    source: Source,
    model: ModelFolder,
    settings: Options,
    lines: Lines,
    tempo: float,
) -> ListStudy | GrammarStudy:
    if not 0.5 <= tempo <= 2:
        raise OffhookError(f"--tempo must be from 0.5 to 2, not {tempo:g}")
    clips, vocabulary = read_clips(manifest, lines), source.load(model)
    listener = Listener(model, vocabulary, **settings | {"explain": True})
    if source.fillers:  # its graph is what listens, but the plain list says what the entries are
        vocabulary = replace(source, fillers=False).load(model)
    if vocabulary.kind == LIST:
        return ListStudy(listener, clips, tempo, Entries(vocabulary))
    return GrammarStudy(listener, clips, tempo)


def scope(study: ListStudy | GrammarStudy, manifest: Path, lines: Lines) -> str:
    entries = (
        f", against {len(study.entries.all):,} entries" if isinstance(study, ListStudy) else ""
    )
    return f"{len(study.clips):,} clips, {lines} lines of {manifest}{entries}."
