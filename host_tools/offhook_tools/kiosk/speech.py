"""Packs what a kiosk's voice may have to say; `offhook/voice/phrasebook.py` reads it."""

import string
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from anyascii import anyascii

from offhook.blob import LIST, PIECE_BYTES, Blob
from offhook.call.prompts import PHRASEBOOK_FILE, VOICE_FILE
from offhook.vocabulary import Vocabulary
from offhook.voice.phrasebook import PHRASEBOOK, PROMPT_KEY
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.prompts import add_index
from offhook_tools.lexicon.lexicon import Lexicon, SpokenForm
from offhook_tools.model import ModelFolder
from offhook_tools.model.container import ContainerWriter
from offhook_tools.vocabulary.grammar.unpacking import words_of
from offhook_tools.vocabulary.lists.unpacking import spoken_texts
from offhook_tools.voice.sayer import MARKS, Sayer

type Texts = Mapping[str, Sequence[SpokenForm]]  # each with the forms that a list hears for it

_MOST_STRING_BYTES = 300  # a longer string in an application is data, or belongs in [texts]
_NUMBERS = [str(number) for number in range(10, 100)]


def pack_speech(
    sayer: Sayer, typed: Mapping[str, str], strings: Iterable[str], vocabularies: Iterable[bytes]
) -> dict[str, bytes]:
    """The voice, and a phrasebook of `typed` prompts, `strings` and all that a caller may say."""
    prompts = {}
    for name, text in typed.items():
        try:
            saying = prompts[unicodedata.normalize("NFC", name)] = sayer.prompt(text)
            if len(saying) > PIECE_BYTES:
                raise OffhookError(f"it passes the limit of {PIECE_BYTES} phonemes")
        except OffhookError as error:
            raise OffhookError(f"texts.{name}: {error}") from error
    texts: dict[str, Sequence[SpokenForm]] = {
        text: () for text in strings if len(text.encode()) <= _MOST_STRING_BYTES
    }
    for blob in map(Blob, vocabularies):
        if blob.kind == LIST:
            texts.update(spoken_texts(Vocabulary(blob, sayer.lexicon.model.firmware)))
        else:
            texts |= dict.fromkeys(sorted(words_of(blob)), ())
    return {VOICE_FILE: sayer.voice_file, PHRASEBOOK_FILE: pack_phrasebook(sayer, prompts, texts)}


def takes_digits(packed: bytes, model: ModelFolder) -> bool:
    """Whether it is a grammar in which a caller could say a PIN or a card's number."""
    blob = Blob(packed)
    if blob.kind == LIST:
        return False
    words, lexicon = {word.lower() for word in words_of(blob)}, Lexicon(model)
    try:
        names = [{figure, *lexicon.words(figure)} for figure in "123456789"]
    except OffhookError:  # the model cannot tell which words are digits
        return True
    return all(words & each for each in names)


def pack_phrasebook(sayer: Sayer, prompts: Mapping[str, bytes], texts: Texts) -> bytes:
    """Each word is stored once, and a whole text only if it is not said as its words are."""
    sayer.lexicon.prepare(texts)
    words = dict.fromkeys([*_NUMBERS, *(word for text in texts for word in text.split())])
    sayings = {word: _saying(sayer, word, texts.get(word, ())) for word in words}
    for text, forms in texts.items():
        whole = _saying(sayer, text, forms)
        if whole != b"".join(sayings[word] for word in text.split()):
            sayings[" ".join(text.split())] = whole
    named = _characters(sayer, {letter for word in words for letter in word}) | dict(prompts)
    sayings |= {PROMPT_KEY + name: saying for name, saying in named.items()}
    writer = ContainerWriter(PHRASEBOOK)
    add_index(writer, {key: (writer.add(one, align=1), len(one)) for key, one in sayings.items()})
    return writer.finish()


def _saying(sayer: Sayer, text: str, forms: Sequence[SpokenForm]) -> bytes:
    with suppress(OffhookError):  # as for a word in another script, whose entry has its phonemes
        return sayer.saying_of_entry(text, forms)
    return b""


def _characters(sayer: Sayer, others: Iterable[str]) -> dict[str, bytes]:
    """The firmware has no Unicode tables, so "Ü" is here as well as "u"."""
    sayings = {mark: bytes([code]) for mark, code in MARKS.items()}
    sayings |= {figure: _saying(sayer, figure, ()) for figure in string.digits}
    for letter in filter(str.isalpha, {*string.ascii_lowercase, *others}):
        name = _saying(sayer, anyascii(letter)[:1].lower() + ".", ())
        sayings[letter] = sayings[letter.lower()] = name + sayings[","]
    return sayings
