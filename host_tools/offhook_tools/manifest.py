"""Manifests: JSON Lines in NeMo's convention, one recording a line."""

from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from offhook_tools.errors import OffhookError


class Clip(BaseModel, frozen=True):
    """A stretch of an audio file and what is known about it."""

    audio_filepath: Path
    offset: float = Field(default=0.0, ge=0)
    duration: float | None = Field(default=None, gt=0)
    channel: int | None = Field(default=None, ge=1)  # 1 is the left
    text: str = ""
    speaker: str = Field(default="", coerce_numbers_to_str=True)
    value: str | None = Field(default=None, coerce_numbers_to_str=True)  # the right answer
    slots: dict[str, str] | None = None
    phonemes: str = ""  # what was really said, where the dictionary might not know
    kind: str = ""  # of a noise: ambient, event or room


def read_manifest(path: Path) -> list[Clip]:
    """Read a manifest, with each audio path resolved against the manifest's folder."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise OffhookError(f"{path}: cannot read the manifest: {error}") from error
    clips = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            clip = Clip.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            field = "".join(f"{part}: " for part in first["loc"])
            raise OffhookError(f"{path}:{number}: {field}{first['msg']}") from error
        clips.append(clip.model_copy(update={"audio_filepath": path.parent / clip.audio_filepath}))
    if not clips:
        raise OffhookError(f"{path}: the manifest is empty")
    return clips
