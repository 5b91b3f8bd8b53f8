"""The one player of clips to the recogniser, for evaluation, fitting and the benchmarks."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from offhook.acoustics import Acoustics
from offhook.recognizer import Recognizer
from offhook.result import Result
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import Samples, read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.manifest import Clip, read_manifest
from offhook_tools.model import ModelFolder
from offhook_tools.settings import make_settings

Lines = Literal["all", "odd", "even"]
LINES = {"all": slice(None), "odd": slice(0, None, 2), "even": slice(1, None, 2)}

Take = tuple[Clip, Samples]  # a clip, and the audio to play for it
Change = Callable[[Samples], Samples]


def read_clips(manifest: Path, lines: Lines = "all") -> list[Clip]:
    """A manifest's first clip is odd. A missing file is reported now, not after the others."""
    clips = read_manifest(manifest)[LINES[lines]]
    if not clips:
        raise OffhookError(f"{manifest}: it has no {lines} lines")
    for clip in clips:
        if not clip.audio_filepath.is_file():
            raise OffhookError(f"{clip.audio_filepath}: no such file, named in {manifest}")
    return clips


def read_takes(clips: Iterable[Clip], *changes: Change) -> Iterator[Take]:
    for clip in clips:
        samples = read_audio(clip.audio_filepath, clip.offset, clip.duration, clip.channel)
        for change in changes:
            samples = change(samples)
        yield clip, samples


class Player:
    """Hears a recording as `offhook recognize` does, but keeps the firmware's whole result."""

    def __init__(
        self,
        model: ModelFolder,
        vocabulary: Vocabulary,
        acoustics: Acoustics | None = None,
        **options: Any,
    ) -> None:
        self.model, self.vocabulary, self.options = model, vocabulary, options
        self.settings = make_settings(**{"explain": True, **options, "no_input_ms": 0})
        self.settings.survey = self.settings.explain
        self.recognizer = Recognizer(model.firmware, (vocabulary.kind,), acoustics)
        self.samples_heard = 0  # of the last recording, before it answered

    @property
    def threshold(self) -> float:
        chosen = self.settings.threshold
        return (self.recognizer.confidence.threshold if chosen is None else chosen) / 1000

    def but(self, vocabulary: Vocabulary | None = None, **options: Any) -> Player:
        return Player(self.model, vocabulary or self.vocabulary, **self.options | options)

    def hear(self, samples: Samples) -> Result:
        self.recognizer.start(self.vocabulary, self.settings)
        self.samples_heard = self.recognizer.feed(samples.data, 0, len(samples))
        self.recognizer.finish()
        return self.recognizer.result()
