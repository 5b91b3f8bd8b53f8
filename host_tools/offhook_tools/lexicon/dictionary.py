"""Pronouncing dictionaries in the CMU dictionary's notation: `word(2) W ER1 D`."""

import unicodedata
from bisect import bisect_left
from collections.abc import Container, Sequence
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.model.inventory import STRESS_MARKS

Pronunciation = tuple[str, ...]
Dictionary = dict[str, list[Pronunciation]]


def read_dictionary(path: Path) -> Dictionary:
    """Map each lower-case word to its pronunciations, in the file's order."""
    dictionary: Dictionary = {}
    for number, line in enumerate(_read_lines(path), 1):
        word, pronunciation = _parse(line)
        if word and not pronunciation:
            raise OffhookError(f"{path}:{number}: {word!r} has no phonemes")
        if word:
            dictionary.setdefault(word, []).append(pronunciation)
    return dictionary


class DictionaryIndex:
    """Parses only the lines that it is asked for, which is what a short list needs."""

    def __init__(self, path: Path) -> None:
        self._lines = sorted(map(str.lstrip, _read_lines(path)), key=str.lower)

    def look_up(self, word: str) -> list[Pronunciation]:
        start = stop = bisect_left(self._lines, word, key=str.lower)
        # A blank or an opening bracket follows the word, and both sort before a closing one.
        while stop < len(self._lines) and self._lines[stop].lower() < word + ")":
            stop += 1
        parsed = map(_parse, self._lines[start:stop])
        return [symbols for found, symbols in parsed if found == word and symbols]


def with_stress(symbols: Sequence[str], vowels: Container[str]) -> Pronunciation:
    """Guess the stress where none is marked: on the last full vowel before the last syllable."""
    if any(symbol.endswith("1") for symbol in symbols):
        return tuple(symbols)
    places = [at for at, symbol in enumerate(symbols) if symbol.rstrip(STRESS_MARKS) in vowels]
    full = [at for at in places if symbols[at][-1] not in STRESS_MARKS]
    stressed = [at for at in full if at != places[-1]][-1:] or full
    return tuple(symbol + "1" * (at in stressed) for at, symbol in enumerate(symbols))


def _read_lines(path: Path) -> list[str]:
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")).splitlines()
    except (OSError, UnicodeError) as error:
        raise OffhookError(f"{path}: cannot read the dictionary: {error}") from error


def _parse(line: str) -> tuple[str, Pronunciation]:
    if line.startswith((";;;", "# ")):
        return "", ()
    word, *symbols = line.partition(" #")[0].split() or [""]
    return word.partition("(")[0].lower(), tuple(symbols)
