"""From text as it is typed to the words that people say for it."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import islice, product

from anyascii import anyascii

from offhook_tools.lexicon.customs import Customs
from offhook_tools.lexicon.notations import MOST_WAYS, Notations
from offhook_tools.lexicon.numbers import NumberReader

Readings = list[str]  # the ways to say one token, likeliest first: lower-case words and blanks
Chunk = str | tuple[str, ...]  # text with no blank in it, or a notation's readings

# How many letters may also be said one by one.
MOST_KNOWN_CAPITALS = 3  # "ADA Office"
MOST_UNKNOWN_LETTERS = 4  # "icu"
MOST_UNKNOWN_CAPITALS = 6  # "ASPCA"

_APOSTROPHES = "`´‘’ʻʼ′"
_UNSPOKEN = "™®©℠"
_SIGNS = "£€¥₹¢°×÷±§≤≥"
_LOOKALIKES = {"−": "-", "⁄": "/", "∕": "/", "″": '"', "℃": "°C", "℉": "°F"}
_LETTER = rf"[^\x00-@\[-`{{-\x7f{_SIGNS}]"  # once the text is plain; marks are letters too
_TOKEN = re.compile(
    r"(?P<number>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    rf"|(?P<word>{_LETTER}+(?:'{_LETTER}+)*\.?)|(?P<symbol>.)"
)
_LATIN = re.compile(r"[\x00-\u036f\u1e00-\u1eff]+")
_CODE = re.compile(r"[\d&]|\b\w\.\w\b")  # B12, AT&T, U.S.A
_TAG = re.compile(r"</?(a|b|br|em|i|p|span|strong|td|u)( \w+=[^<>]*| ?/)?>")
_ENTITY = re.compile(r"&#?\w+;")
_PRICE = re.compile(r"([$£€¥₹])(\d+(?:[.,]\d+)*)")


@cache
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character in _APOSTROPHES:
        return "'"
    if category == "Cf" or character in _UNSPOKEN or "\ufe00" <= character <= "\ufe0f":
        return ""
    if character.isascii() or character in _SIGNS:
        return character
    if character in _LOOKALIKES or category == "Pd":
        return _LOOKALIKES.get(character, "-")
    if "FRACTION" in unicodedata.name(character, ""):
        return " " + anyascii(character)  # 1½ is not 11/2
    if category[0] in "LM":
        folded = unicodedata.normalize("NFKC", character)
        return "".join(one for one in folded if unicodedata.category(one)[0] in "LM")
    if category[0] == "P":
        return unicodedata.normalize("NFKC", character) if "！" <= character <= "～" else " "
    return anyascii(character) if category[0] == "N" else " "


class Reader:
    def __init__(self, customs: Customs, is_known: Callable[[str], object]) -> None:
        self._customs = customs
        self._is_known = is_known
        self._numbers = NumberReader(customs)
        self._notations = Notations(
            customs,
            {
                "": self._read_whole,
                "ordinal": self._numbers.read_ordinal,
                "quantity": self._numbers.read_quantity,
                "pair": self._numbers.read_pair,
                "letters": lambda word: self._spelt(word.lower()),
            },
        )

    def chunks(self, text: str) -> list[Chunk]:
        """Split a text into parts that can each be read without the others."""
        if "<" in text or ";" in text:  # copied from a web page
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub(" ", text))
        if not text.isascii():
            text = unicodedata.normalize("NFC", "".join(map(_plain, text)))
        text = " ".join(text.split())
        if " " in text and text.isupper():  # capitals mark initials only among small letters
            text = text.lower()
        chunks: list[Chunk] = []
        for piece in self._notations.split(text):
            if isinstance(piece, tuple):
                chunks.append(piece)
            else:  # a currency's sign is read after its amount
                chunks += (_PRICE.sub(r" \2 \1 ", piece) if _PRICE.search(piece) else piece).split()
        return chunks

    def read(self, chunk: Chunk) -> list[Readings]:
        """Give the readings of each token in a chunk. Punctuation has none."""
        if isinstance(chunk, tuple):
            return [list(chunk)]
        whole = chunk.strip(',;:()"')
        if self._is_known(whole.lower()) or self._expansions(whole.lower()):
            return [self._read_word(whole, is_code=False)]
        is_code = _CODE.search(chunk) is not None
        tokens: list[Readings] = []
        number = ""
        for match in _TOKEN.finditer(chunk):
            token = match[0]
            if number.isdigit() and token.lower().rstrip(".") in self._customs.ordinal_endings:
                tokens[-1] = self._numbers.read_ordinal(number)
            elif match["number"]:
                tokens.append(self._numbers.read(token))
            elif match["word"]:
                tokens.append(self._read_word(token, is_code))
            elif token in self._customs.readings:
                tokens.append(self._customs.readings[token])
            number = match["number"] or ""
        return tokens

    def _read_whole(self, text: str) -> Readings:
        tokens = [token for chunk in text.split() for token in self.read(chunk)]
        return list(map(" ".join, islice(product(*tokens), MOST_WAYS)))

    def _read_word(self, typed: str, is_code: bool) -> Readings:
        dotted = typed.lower()
        word = dotted.rstrip(".")
        if len(word) == 1 and (is_code or word != dotted) and self._spelt(word):
            return self._spelt(word) + ([] if is_code else self._expansions(dotted))
        known = list(filter(self._is_known, dict.fromkeys([dotted, word]))) or self._near(word)
        if readings := self._expansions(dotted) + known:
            is_initials = len(word) <= MOST_KNOWN_CAPITALS and (is_code or typed.isupper())
        else:
            readings = [word]
            vowels = self._customs.vowels
            is_initials = len(word) <= (
                MOST_UNKNOWN_CAPITALS if typed.isupper() else MOST_UNKNOWN_LETTERS
            ) or (vowels != "" and set(anyascii(word).lower()).isdisjoint(vowels))
        if not is_initials:
            return readings
        if typed.isupper() and len(word) <= MOST_KNOWN_CAPITALS and not self._expansions(dotted):
            return self._spelt(word) + readings
        return readings + self._spelt(word)

    def _near(self, word: str) -> Readings:
        """The known spellings with no accents or apostrophes. Another script has to be guessed."""
        if (word.isascii() and "'" not in word) or not _LATIN.fullmatch(word):
            return []
        respelt = "".join(self._customs.respellings.get(one, one) for one in word)
        near = (anyascii(one).lower() for one in (word, respelt, word.replace("'", "")))
        return list(filter(self._is_known, near))

    def _expansions(self, dotted: str) -> Readings:
        readings = self._customs.readings
        return readings.get(dotted) or readings.get(dotted.removesuffix("."), [])

    def _spelt(self, word: str) -> Readings:
        """Letter by letter, if the dictionary names them: `a.` is a letter, where `a` is a word."""
        names = [letter + "." if self._is_known(letter + ".") else letter for letter in word]
        return [" ".join(names)] if all(map(self._is_known, names)) else []
