"""From text to a saying, and from a saying to samples by the firmware's own speaker."""

import re
import tomllib
from array import array
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np

from offhook.blob import Blob
from offhook.call.line import STEP_SAMPLES
from offhook.voice.diphones import Diphones
from offhook.voice.saying import COMMA, FULL_STOP, QUESTION, STRESSED, WORD_START
from offhook.voice.speaker import Speaker
from offhook_tools.audio import Samples
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.dictionary import Pronunciation
from offhook_tools.lexicon.lexicon import MOST_CHARACTERS, Lexicon, SpokenForm
from offhook_tools.model import ModelFolder, naming
from offhook_tools.model.inventory import STRESS_MARKS
from offhook_tools.resources import DEFAULT_MODEL

VOICE_FILE, TALK_FILE = "voice.bin", "talk.toml"
MARKS = {",": COMMA, ";": COMMA, ":": COMMA, ".": FULL_STOP, "!": FULL_STOP, "?": QUESTION}

_PHRASE_END = re.compile(r"(?<![^\s])(\S*?)([,;:.!?]++)[\"')”’]*+(?:\s+|$)")
# An extension, a room or a telephone number, but not the 500 of "500 mg".
_FIGURES = re.compile(r"(?<!\S)(?:\(?\d{3}\)?[-. ]?)?(?:\d{3}[-.]\d{4}|\d{4,}|\d{3}$)(?!\S)")


def voice_folder(model: ModelFolder) -> Path | None:
    """A model with no voice of its own has the English one, if it has English phonemes."""
    if (model.folder / VOICE_FILE).exists():
        return model.folder
    return DEFAULT_MODEL if model.inventory == ModelFolder().inventory else None


def say(text: str, model: ModelFolder | None = None) -> Samples:
    """The samples that a board gives for this text: 8 kHz, 16 bits."""
    sayer = Sayer(model or ModelFolder())
    return sayer.samples(sayer.prompt(text))


class Sayer:
    def __init__(self, model: ModelFolder) -> None:
        if (folder := voice_folder(model)) is None:
            raise OffhookError(f"{model.folder}: the model has no {VOICE_FILE}")
        with naming(folder / VOICE_FILE):
            self.voice_file = (folder / VOICE_FILE).read_bytes()
            blob = Blob(self.voice_file)
            self._diphones = Diphones(blob)
            names = bytes(blob.table("phonemes")).decode().split()
        self.talk = _read_talk(folder / TALK_FILE)
        self.lexicon = Lexicon(model)
        self._weak_words = frozenset(self.talk.get("weak_words", ()))
        self._numbers = {name: number for number, name in enumerate(names)}

    def prompt(self, text: str) -> bytes:
        """The saying of a text that a user typed to be said."""
        if len(text) > MOST_CHARACTERS:
            raise OffhookError(f"{text[:30]!r}... passes the limit of {MOST_CHARACTERS} characters")
        if not (saying := self.saying(text)):
            raise OffhookError(f"{text!r} has nothing to say")
        return saying

    def saying(self, text: str) -> bytes:
        """Empty if the text has nothing that can be said."""
        saying = b""
        for phrase, mark in self._phrases(text):
            words = self.lexicon.words(_FIGURES.sub(_one_by_one, phrase))
            for place, word in enumerate(words, 1):
                is_weak = word in self._weak_words and place < len(words)
                saying += self._word(self.lexicon.symbols(word)[0], is_weak)
            if words and mark:
                saying += bytes([MARKS[mark]])
        return saying

    def saying_of_entry(self, text: str, forms: Sequence[SpokenForm]) -> bytes:
        """A list may give an entry a pronunciation of its own, and then that is what is said."""
        try:
            readings = self.lexicon.forms(text)
        except OffhookError:
            readings = ()
        if not forms or (readings and b"".join(readings[0]) in map(b"".join, forms)):
            return self.saying(text)
        usual = b"".join(readings[0]) if readings else b""
        closest = max(forms, key=lambda form: SequenceMatcher(a=usual, b=b"".join(form)).ratio())
        encode = self.lexicon.inventory.encode
        words = self.lexicon.words(text) if readings else []
        known = {encode(one): one for word in words for one in self.lexicon.symbols(word)[::-1]}
        return b"".join(self._word(known.get(one) or self.lexicon.stressed(one)) for one in closest)

    def samples(self, saying: bytes) -> Samples:
        """In whole steps of 20 ms, as a call plays it."""
        speaker, step = Speaker(self._diphones, STEP_SAMPLES), array("h", [0] * STEP_SAMPLES)
        sound = array("h")
        speaker.start(saying)
        while not speaker.is_done():
            speaker.fill(step, STEP_SAMPLES)
            sound += step
        return np.array(sound, np.int16)

    def _phrases(self, text: str) -> Iterator[tuple[str, str]]:
        start = 0
        for end in _PHRASE_END.finditer(text):
            following = text[end.end() : end.end() + 1]
            if end[2] != "." or not self._is_abbreviation(end[1], following):
                yield text[start : end.start(2)], end[2][-1]
                start = end.end()
        yield text[start:], ""

    def _is_abbreviation(self, word: str, following: str) -> bool:
        customs, lower = self.lexicon.customs, word.lower()
        if following and not following.isupper():
            return True
        if (len(word) == 1 and word.isalpha()) or lower in (*customs.titles, *customs.suffixes):
            return True
        return word.istitle() and lower in customs.readings

    def _word(self, symbols: Pronunciation, is_weak: bool = False) -> bytes:
        codes = bytearray()
        for symbol in symbols:
            number = self._numbers.get(symbol) or self._numbers.get(symbol.rstrip(STRESS_MARKS))
            if not number:
                raise OffhookError(f"the voice lacks the phoneme {symbol}")
            codes.append(number | (STRESSED if symbol.endswith("1") and not is_weak else 0))
        codes[0] |= WORD_START
        return bytes(codes)


def _one_by_one(number: re.Match[str]) -> str:
    return " ".join(filter(str.isdigit, number[0]))


def _read_talk(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise OffhookError(f"{path}: {error}") from error
