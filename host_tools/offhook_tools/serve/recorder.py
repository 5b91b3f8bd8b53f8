"""`--record`: writes callers' answers to a private folder, as clips and two manifests."""

import json
import os
import secrets
import time
import wave
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.model import naming
from offhook_tools.serve.channel import Recording

LABELLED, UNLABELLED = "labelled.jsonl", "unlabelled.jsonl"
_RECOUNT_S = 60  # the operator may have taken some away


class Recorder:
    """Stops at its limit, which counts what earlier runs left. It never deletes a recording."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        with naming(folder):
            self._prepare()

    def write(self, recording: Recording) -> None:
        """Raises OSError, and then leaves no part of it behind."""
        if (
            time.monotonic() - self._counted_at > _RECOUNT_S
            or not (self._folder / "clips").is_dir()
        ):
            self._prepare()
        now = datetime.now(UTC)
        name = f"clips/{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.wav"
        fields = {
            "audio_filepath": name,
            "duration": len(recording.audio) / 2 / SAMPLE_RATE,
            "time": now.isoformat(timespec="seconds"),
            **recording.fields,
        }
        clip, line = _wav(recording.audio), json.dumps(fields).encode() + b"\n"
        if self._kept_bytes + len(clip) + len(line) > self._most_bytes:
            raise OSError(f"{self._folder} has reached its limit, --record-mb")
        try:
            _append(self._folder / name, clip)
            _append(self._folder / (LABELLED if "text" in fields else UNLABELLED), line)
        except OSError:
            (self._folder / name).unlink(missing_ok=True)
            raise
        self._kept_bytes += len(clip) + len(line)

    def _prepare(self) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        (self._folder / "clips").mkdir(0o700, exist_ok=True)
        files = [*self._folder.glob("clips/*"), *self._folder.glob("*.jsonl")]
        self._kept_bytes = sum(file.stat().st_size for file in files)
        self._counted_at = time.monotonic()


def _wav(audio: bytes) -> bytes:
    with wave.open(file := BytesIO(), "wb") as clip:
        clip.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        clip.writeframes(audio)
    return file.getvalue()


def _append(path: Path, content: bytes) -> None:
    with open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        length = file.tell()
        if file.write(content) < len(content):
            file.truncate(length)  # half a line would spoil the manifest
            raise OSError("the disk is full")
