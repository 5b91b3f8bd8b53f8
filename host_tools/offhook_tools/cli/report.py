"""`offhook report`: one HTML page of tables and plots for a manifest."""

import sys
from pathlib import Path
from typing import Annotated

from offhook_tools.cli import options
from offhook_tools.cli.evaluate import ManifestArgument, PlayingGroup, run_study
from offhook_tools.cli.parsing import Option
from offhook_tools.errors import OffhookError, printable
from offhook_tools.evaluation.player import read_clips
from offhook_tools.evaluation.report import make_page
from offhook_tools.files import write_whole
from offhook_tools.model import naming


def command(
    manifest: ManifestArgument,
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.StudySettingsGroup,
    playing: PlayingGroup,
    out: Annotated[Path, Option("--out", "-o", help="The page to write.")] = Path("report.html"),
) -> None:
    """Write one HTML page: what callers met, the worst entries, and the figures with plots."""
    # Mistakes are found out before the work, which can take minutes.
    if out.suffix.lower() not in (".html", ".htm"):
        raise OffhookError(f"{out}: the page's name must end in .html")
    if not out.parent.is_dir():
        raise OffhookError(f"{out}: there is no folder {out.parent}")
    places, note = playing.places(read_clips(manifest, playing.lines))
    study, about = run_study(manifest, source, model, settings, playing)
    title = (
        f"offhook: {manifest.name} against {Path(source.list_file or source.grammar or '').name}"
    )
    about[0] += f" Model: {model.folder.resolve().name}."
    page = make_page(study, places, f"{note}.", title, about, out.parent)
    with naming(out):
        write_whole(out, page.encode(errors="replace"), [manifest])
    print(f"Wrote {printable(str(out))}", file=sys.stderr)
