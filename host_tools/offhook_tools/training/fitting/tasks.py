"""Reading what `--fit` names."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from offhook.blob import Blob
from offhook_tools.audio import Samples, read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.manifest import Clip, read_manifest
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary import load_vocabulary

GRAMMAR_SUFFIXES = (".jsgf", ".gram", "")  # a built-in grammar's name has none


@dataclass(frozen=True)
class Task:
    """Recordings that the network never trained on, and the vocabulary they are said from."""

    name: str
    vocabulary: Blob
    clips: list[Clip]
    audio: list[Samples]


def check_names(names: list[str]) -> None:
    """Find what mistakes can be found without a model, and so before hours of training."""
    for index, name in enumerate(names):
        read_clips(name)
        source = name.partition("=")[2]
        if index == 0 and Path(source).suffix in GRAMMAR_SUFFIXES:
            raise OffhookError(f"{name}: the first --fit must be MANIFEST=LIST")
        if Path(source).suffix and not Path(source).is_file():
            raise OffhookError(f"{source}: no such list or grammar")


def read_clips(name: str) -> list[Clip]:
    """The odd lines of `MANIFEST[=VOCABULARY]`; the even ones are left to measure on."""
    return read_manifest(Path(name.partition("=")[0]))[::2]


def read_task(name: str, model: ModelFolder) -> Task:
    """With no list or grammar named, any sequence of the manifest's own words may be said."""
    manifest, _, source = name.partition("=")
    clips = read_clips(name)
    if not source:
        words = {
            word for clip in read_manifest(Path(manifest)) for word in plain(clip.text).split()
        }
        with tempfile.TemporaryDirectory() as folder:
            loop = Path(folder, "loop.jsgf")
            choices = " | ".join(sorted(words))
            loop.write_text(f"#JSGF V1.0;\ngrammar loop;\npublic <s> = ({choices})+;", "utf-8")
            vocabulary = load_vocabulary(model, grammar=loop)
    elif Path(source).suffix in GRAMMAR_SUFFIXES:
        vocabulary = load_vocabulary(model, grammar=source)
    else:
        vocabulary = load_vocabulary(model, Path(source))
    audio = [
        read_audio(clip.audio_filepath, clip.offset, clip.duration, clip.channel) for clip in clips
    ]
    return Task(manifest, vocabulary.blob, clips, audio)
