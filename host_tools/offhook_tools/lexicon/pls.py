"""Pronunciation lexicons in the W3C's PLS 1.0, whose IPA the model's `ipa.toml` translates."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import NamedTuple

from offhook_tools.errors import OffhookError
from offhook_tools.files import read_source
from offhook_tools.lexicon.dictionary import Dictionary, Pronunciation
from offhook_tools.lexicon.markup import line_of, name_of, read_xml
from offhook_tools.resources import DEFAULT_MODEL

IPA_FILE = "ipa.toml"
STRESSES = {"ˈ": "1", "'": "1", "ˌ": "2"}
_UNHEARD = re.compile(r"[\s./\[\]ːˑ:ʰʲʷ‿\u0300-\u036f]")  # breaks, length and diacritics


class Pls(NamedTuple):
    """Both go by the grapheme, in lower case."""

    pronunciations: Dictionary  # in the dictionary's symbols, the preferred first
    aliases: dict[str, list[str]]  # other texts to say in its place


def is_pls(content: bytes) -> bool:
    return re.search(rb"<(\w+:)?lexicon\b", content[:4096].replace(b"\0", b"")) is not None


def read_pls(path: Path, model_folder: Path) -> Pls:
    root = read_xml(path, read_source(path))
    if name_of(root) != "lexicon":
        raise OffhookError(f"{path}: not PLS: it starts with <{name_of(root)}>, not <lexicon>")
    ipa, lexicon = _Ipa(model_folder), Pls({}, {})
    for lexeme in (one for one in root if name_of(one) == "lexeme"):
        texts = {one: " ".join("".join(one.itertext()).split()) for one in lexeme}
        graphemes = [text for one, text in texts.items() if name_of(one) == "grapheme" and text]
        ways = [one for one in lexeme if name_of(one) in ("phoneme", "alias") and texts[one]]
        if not (graphemes and ways):
            raise OffhookError(
                f"{path}:{line_of(lexeme)}: a lexeme needs a grapheme, and a phoneme or an alias"
            )
        for way in sorted(ways, key=lambda one: one.get("prefer") != "true"):
            for grapheme in (unicodedata.normalize("NFC", one).lower() for one in graphemes):
                if name_of(way) == "alias":
                    lexicon.aliases.setdefault(grapheme, []).append(texts[way])
                    continue
                try:
                    symbols = ipa.translate(texts[way], way.get("alphabet", root.get("alphabet")))
                except OffhookError as error:
                    raise OffhookError(f"{path}:{line_of(way)}: {grapheme!r}: {error}") from None
                lexicon.pronunciations.setdefault(grapheme, []).append(symbols)
    return lexicon


class _Ipa:
    def __init__(self, model_folder: Path) -> None:
        path = (model_folder if (model_folder / IPA_FILE).exists() else DEFAULT_MODEL) / IPA_FILE
        try:
            self._symbols: dict[str, str] = tomllib.loads(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise OffhookError(f"{path}: {error}") from None
        longest_first = sorted(self._symbols, key=len, reverse=True)
        self._sounds = re.compile("|".join([*map(re.escape, longest_first), "."]))

    def translate(self, text: str, alphabet: str | None) -> Pronunciation:
        if (alphabet or "ipa").lower() != "ipa":
            raise OffhookError(f"its alphabet is {alphabet}; write it in IPA")
        symbols: list[str] = []
        stress = "0" if STRESSES.keys() & set(text) else "1"
        for sound in self._sounds.findall(unicodedata.normalize("NFD", text).replace("\u0361", "")):
            if sound in STRESSES:
                stress = STRESSES[sound]
            elif sound in self._symbols:
                said = self._symbols[sound]
                symbols += said.replace("*", stress).split()
                stress = "0" if "*" in said else stress
            elif not _UNHEARD.match(sound):
                raise OffhookError(f"the model's {IPA_FILE} has no sound for {sound!r} in {text!r}")
        if not symbols:
            raise OffhookError(f"{text!r} has no sounds")
        return tuple(symbols)
