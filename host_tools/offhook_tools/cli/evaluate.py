"""`offhook evaluate`: a manifest's errors against a list or a grammar."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from rich import box
from rich.console import Console
from rich.table import Column, Table

from offhook.blob import LIST
from offhook_tools.cli import options
from offhook_tools.cli.parsing import Argument, Group, Option
from offhook_tools.errors import OffhookError, printable
from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.places import STAND_INS, Place, Places, backwards
from offhook_tools.evaluation.player import Change, Lines, Player, read_clips, read_takes
from offhook_tools.evaluation.study import GrammarStudy, ListStudy
from offhook_tools.evaluation.tables import remarks, tables_of
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.manifest import Clip, read_manifest
from offhook_tools.model import ModelFolder
from offhook_tools.settings import Options
from offhook_tools.vocabulary.source import Source

ManifestArgument = Annotated[
    Path, Argument(help="JSON Lines: each clip's audio_filepath, and its text, value or slots.")
]
_option = partial(Option, section="How the clips are played")


@dataclass(frozen=True)
class Playing:
    lines: Annotated[Lines, _option(help="Which of its lines; the first is odd.")] = "all"
    tempo: Annotated[float, _option(help="This much faster, at the same pitch: 0.5 to 2.")] = 1.0
    place: Annotated[Place | None, _option(help="As if the caller were in this place.")] = None
    noise: Annotated[
        Path | None, _option(help="A manifest of ambient, event and music sounds, for places.")
    ] = None
    talk: Annotated[Path | None, _option(help="A manifest of speech, for a talker.")] = None

    def places(self, clips: Sequence[Clip]) -> tuple[Places, str]:
        """Give the places, and a sentence that says what they are made of."""
        speech = (
            audio for _, audio in read_takes(read_manifest(self.talk) if self.talk else clips)
        )
        sounds = read_manifest(self.noise) if self.noise else []
        if sounds and STAND_INS.keys().isdisjoint(clip.kind for clip in sounds):
            raise OffhookError(f'{self.noise}: no clip has the kind "ambient", "event" or "music"')
        places = Places(speech if self.talk else backwards(speech), sounds)
        note = f"The places are simulated. Talkers are {self.talk or 'these clips, backwards'}"
        if places.synthetic_kinds:
            note += f"; these sounds are synthetic: {', '.join(places.synthetic_kinds)}"
        return places, note


PlayingGroup = Annotated[Playing, Group(Playing)]


def command(
    manifest: ManifestArgument,
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.StudySettingsGroup,
    playing: PlayingGroup,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure errors on a manifest. Each clip is heard as `offhook recognize` hears a file."""
    study, about = run_study(manifest, source, model, settings, playing)
    if as_json:
        given = {
            "manifest": str(manifest),
            "lines": playing.lines,
            "tempo": playing.tempo,
            "place": playing.place,
        }
        print(json.dumps(given | asdict(study.figures)))
        return
    # A user's text is neither markup nor an emoji's name.
    console = Console(markup=False, emoji=False, highlight=False)
    for remark in (*about, *remarks(study.figures)):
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
    playing: Playing,
) -> tuple[ListStudy | GrammarStudy, list[str]]:
    """Give the study, and the sentences that say what was played."""
    tempo, place = playing.tempo, playing.place
    if not 0.5 <= tempo <= 2:
        raise OffhookError(f"--tempo must be from 0.5 to 2, not {tempo:g}")
    clips, vocabulary = read_clips(manifest, playing.lines), source.load(model)
    player = Player(model, vocabulary, **settings | {"explain": True})
    about = [f"{len(clips):,} clips, {playing.lines} lines of {manifest}"]
    changes: list[Change] = [partial(change_tempo, tempo=tempo)]
    if tempo != 1:
        about.append(f"These are copies at {tempo:g} x tempo, by overlap-add: not natural speech")
    if place:
        places, note = playing.places(clips)
        changes.append(partial(places.put, place=place))
        about += [f"These are copies in the place {place}", note]
    study: ListStudy | GrammarStudy
    if vocabulary.kind == LIST:
        study = ListStudy(player, clips, changes, entries := Entries(vocabulary))
        about[0] += f", against {len(entries.all):,} entries"
    else:
        study = GrammarStudy(player, clips, changes)
    return study, [f"{sentence}." for sentence in about]
