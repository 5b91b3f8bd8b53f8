"""`offhook report`: one HTML page of tables and plots for a manifest."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from offhook_tools.cli import options
from offhook_tools.cli.evaluate import LinesOption, ManifestArgument, TempoOption, run_study, scope
from offhook_tools.errors import OffhookError, printable
from offhook_tools.evaluation.report import Noises, make_page
from offhook_tools.files import write_whole
from offhook_tools.model import naming


def command(
    manifest: ManifestArgument,
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.StudySettingsGroup,
    out: Annotated[Path, Option("--out", "-o", help="The page to write.")] = Path("report.html"),
    noise: Annotated[
        Path | None,
        Option(help="A manifest of ambient and event sounds.", show_default="synthetic sounds"),
    ] = None,
    lines: LinesOption = "all",
    tempo: TempoOption = 1.0,
) -> None:
    """Write one self-contained HTML page: `evaluate`'s tables, and plots with noisy copies."""
    # Both are found out before the work, which can take minutes.
    if out.suffix.lower() not in (".html", ".htm"):
        raise OffhookError(f"{out}: the page's name must end in .html")
    if not out.parent.is_dir():
        raise OffhookError(f"{out}: there is no folder {out.parent}")
    noises = Noises(noise)
    study = run_study(manifest, source, model, settings, lines, tempo)
    title = (
        f"offhook: {manifest.name} against {Path(source.list_file or source.grammar or '').name}"
    )
    about = f"{scope(study, manifest, lines)} Model: {model.folder.resolve().name}."
    page = make_page(study, noises, title, about)
    with naming(out):
        write_whole(out, page.encode(errors="replace"))
    print(f"Wrote {printable(str(out))}", file=sys.stderr)
