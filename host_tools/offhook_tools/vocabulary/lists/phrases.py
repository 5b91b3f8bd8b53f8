"""What a list hears besides its entries, as sounds: fillers, titles, the operator and letters."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from anyascii import anyascii

from offhook import letters
from offhook.blob import PIECE_BYTES
from offhook.directory import COURTESY
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.language import (
    LETTERS_FILE,
    read_fillers,
    read_letters,
    read_name_customs,
)

# Costs, in eighths of a nat. That of a filler keeps "umbrella" from being "um" and another entry.
OPENING_COST, CLOSING_COST, TITLE_COST = 32, 20, 16
# A letter is the likeliest thing to hear, and costs nothing. Any word may follow "as in".
WORD_COST, JOINER_COST, ANY_SOUND_COST, ANY_WORD_COST = 40, 48, 100, 8
ANY_WORD_PHONEMES = range(3, 8)  # of an unknown word after "as in"
MOST_PHRASE_FORMS = 4

type Phrase = tuple[bytes, int, int]  # its phonemes, its cost, and the title that it is, or 0


class Phrases:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.fillers = read_fillers(lexicon.model)

    def sounds(self, texts: Iterable[str]) -> list[bytes]:
        """A text with a word that the dictionary lacks is left out: nothing is guessed here."""
        known = (text for text in texts if not self._lexicon.unknown_words(text))
        forms = (form for text in known for form in self._lexicon.forms(text)[:MOST_PHRASE_FORMS])
        return list(dict.fromkeys(map(b"".join, forms)))

    def openings(self) -> list[Phrase]:
        texts = self.fillers.hesitations + self.fillers.openings
        return [(sound, OPENING_COST, 0) for sound in self.sounds(texts)]

    def closings(self) -> list[Phrase]:
        texts = self.fillers.hesitations + self.fillers.closings
        return [(sound[::-1], CLOSING_COST, 0) for sound in self.sounds(texts)]

    def titles(self) -> Iterator[Phrase]:
        for said, number, _ in self._titles:
            yield from ((sound, TITLE_COST, number) for sound in self.sounds(said.split("|")))

    @cached_property
    def title_numbers(self) -> dict[str, int]:
        """By how each is written."""
        return {written: number for _, number, ways in self._titles for written in ways}

    @cached_property
    def _titles(self) -> list[tuple[str, int, list[str]]]:
        customs = read_name_customs(self._lexicon.model)
        return [
            (said, kind + 1 + index % (COURTESY - 1), ways)
            for kind, titles in ((0, customs.earned_titles), (COURTESY, customs.courtesy_titles))
            for index, (said, ways) in enumerate(titles.items())
        ]


class Alphabet:
    """A letter is a unit, numbered as a phoneme is; `offhook/letters.py` reads `table`."""

    def __init__(self, phrases: Phrases, lexicon: Lexicon) -> None:
        self._phrases, self._letters = phrases, read_letters(lexicon.model)
        names = list(self._letters.names)[: len(lexicon.inventory.phonemes)]
        self._units = {name: unit for unit, name in enumerate(names)}
        self._used: set[int] = set()
        keys = {one: str(key) for key, some in enumerate(self._letters.keypad) for one in some}
        self.keypad = "".join(
            keys.get(one, one if one.isdecimal() else " ") for one in names
        ).encode()

    def __bool__(self) -> bool:
        return bool(self._units)

    def spell(self, text: str) -> bytes:
        """A letter that it lacks is spelt as its nearest in ASCII, or else left out."""
        text = text.lower()
        if not text.isascii():
            text = "".join(one if one in self._units else anyascii(one).lower() for one in text)
        units = bytes([self._units[one] for one in text if one in self._units])
        self._used.update(units)
        return units

    def keys(self, spelling: bytes) -> bytes:
        return spelling.translate(self.keypad.ljust(256))

    def table(self) -> bytes:
        """Every way to say a letter. Digits are left out unless `spell` has met them."""
        said, sounds, any_sound = self._letters, self._phrases.sounds, bytes([letters.ANY])
        chains = [
            (letters.NOTHING, ANY_SOUND_COST, False, [any_sound]),
            (letters.NOTHING, ANY_WORD_COST, True, [any_sound * n for n in ANY_WORD_PHONEMES]),
            (letters.NOTHING, WORD_COST, False, sounds(said.ignored)),
            (letters.JOINER, JOINER_COST, False, sounds(said.joiners)),
            (letters.OPERATOR, WORD_COST, False, sounds(self._phrases.fillers.operator[:1])),
        ]
        for text, times in said.repeats.items():
            symbol = letters.TWICE if times == 2 else letters.THRICE
            chains.append((symbol, 0, False, sounds([text])))
        for name, unit in self._units.items():
            if unit in self._used or not name.isdecimal():
                symbol = letters.FIRST_LETTER + unit
                chains.append((symbol, 0, False, sounds(said.names[name])))
                chains.append((symbol, 0, False, sounds(said.alphabet.get(name, ()))))
                chains.append((symbol, 0, True, sounds(said.examples.get(name, ()))))
        table = b"".join(
            bytes([*header, len(sound)]) + sound for *header, ways in chains for sound in ways
        )
        if len(table) > PIECE_BYTES:
            raise OffhookError(f"{LETTERS_FILE} has too many words: it packs to {len(table)} bytes")
        return table
