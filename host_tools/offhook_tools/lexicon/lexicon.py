"""From typed text to its spoken forms, by the model's dictionary, customs and pronouncer."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import itemgetter

from anyascii import anyascii

from offhook.tree import MOST_PHONEMES
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.corrections import read_corrections
from offhook_tools.lexicon.customs import read_customs
from offhook_tools.lexicon.dictionary import DictionaryIndex, Pronunciation, with_stress
from offhook_tools.lexicon.pronouncer import Pronouncer
from offhook_tools.lexicon.reading import Chunk, Reader, Readings
from offhook_tools.model import DICTIONARY_FILE, PRONOUNCER_FILE, ModelFolder

SpokenForm = tuple[bytes, ...]  # each word's phonemes, as units of the model's inventory

MOST_FORMS = 32  # of one text
MOST_WITHIN_READING = 2  # pronunciations of each word in "two hundred and fourteen"
MOST_CHARACTERS = 1000
# When there are too many forms, other words ("two one four") are kept before other accents.
OTHER_READING_COST, OTHER_PRONUNCIATION_COST = 10, 25

Choice = tuple[int, SpokenForm]  # how unusual a form is, and the form


class Lexicon:
    def __init__(self, model: ModelFolder) -> None:
        self.model = model
        self.inventory = model.inventory
        self.customs = read_customs(model.folder)
        self.guesses: dict[str, tuple[bytes, ...]] = {}  # every word that has been guessed
        self.thinnings = 0  # how often a text has had more forms than were kept
        self._corrections = read_corrections(model)
        self._reader = Reader(self.customs, self._look_up)
        self._known: dict[str, tuple[bytes, ...]] = {}
        self._tokens: dict[Chunk, list[Readings]] = {}
        self._choices: dict[Chunk, list[Choice]] = {}

    def forms(self, text: str) -> tuple[SpokenForm, ...]:
        """Give the ways to say all of a text, in its order, the likeliest first. Never none."""
        return self.forms_of_parts([text])

    def forms_of_parts(self, parts: list[str | bytes]) -> tuple[SpokenForm, ...]:
        """The same for a phrase of texts, and of words that are given as phonemes."""
        choices: list[Choice] = [(0, ())]
        for part in parts:
            if isinstance(part, bytes):
                choices = _followed(choices, [(0, (part,))])
            else:
                for chunk in self._chunks(part):
                    choices = _followed(choices, self._choices.get(chunk) or self._sound(chunk))
        text = " ".join(part for part in parts if isinstance(part, str))
        spoken = dict.fromkeys(form for _, form in choices if form)
        if not spoken:
            raise OffhookError(f"{text!r} cannot be spoken")
        forms = [form for form in spoken if sum(map(len, form)) <= MOST_PHONEMES][:MOST_FORMS]
        if not forms:
            raise OffhookError(
                f"{text!r} is too long to say: the limit is {MOST_PHONEMES} phonemes"
            )
        if len(forms) < len(spoken):
            self.thinnings += 1
        return tuple(forms)

    def prepare(self, texts: Iterable[str]) -> None:
        """Guess these texts' unknown words in batches, which is far quicker than one at a time."""
        words: list[str] = []
        for text in texts:
            with suppress(OffhookError):  # `forms` raises it again, for a caller who knows the line
                words += self.unknown_words(text)
        with suppress(OffhookError):
            self._guess(words)

    def unknown_words(self, text: str) -> list[str]:
        """The words of a text that the dictionary lacks."""
        return [word for chunk in self._chunks(text) for word in self._unknown_in(chunk)]

    def words(self, text: str) -> list[str]:
        """The words of a text's likeliest reading."""
        self._guess(self.unknown_words(text))
        readings = (token[0] for chunk in self._chunks(text) for token in self._tokens[chunk])
        return " ".join(readings).split()

    def symbols(self, word: str) -> list[Pronunciation]:
        """The pronunciations of one of those words, with their stress."""
        found = [with_stress(one, self.inventory.vowels) for one in self._symbols(word)]
        return found or [self.stressed(one) for one in self.guesses[word]]

    def stressed(self, units: bytes) -> Pronunciation:
        return with_stress([self.inventory.phonemes[one] for one in units], self.inventory.vowels)

    def _chunks(self, text: str) -> list[Chunk]:
        if len(text) > MOST_CHARACTERS:
            raise OffhookError(f"{text[:30]!r}... passes the limit of {MOST_CHARACTERS} characters")
        return self._reader.chunks(self._corrections.join_phrases(text))

    def _unknown_in(self, chunk: Chunk) -> list[str]:
        if chunk not in self._tokens:
            self._tokens[chunk] = self._read(chunk)
        words = " ".join(chain.from_iterable(self._tokens[chunk])).split()
        return [word for word in words if not self._look_up(word)]

    def _read(self, chunk: Chunk) -> list[Readings]:
        """A corrected word is said only as corrected, and not as initials or an abbreviation."""
        bare = chunk.lower().strip(',;:()"') if isinstance(chunk, str) else ""
        for word in bare, bare.rstrip("."):
            if word in self._corrections:
                aliases = self._corrections.aliases.get(word, [])
                own = [word] if word in self._corrections.pronunciations else []
                return [own + list(map(self._plain_reading, aliases))]
        return self._reader.read(chunk)

    def _plain_reading(self, text: str) -> str:
        return " ".join(
            one[0] for chunk in self._reader.chunks(text) for one in self._reader.read(chunk)
        )

    def _sound(self, chunk: Chunk) -> list[Choice]:
        self._guess(self._unknown_in(chunk))
        choices: list[Choice] = [(0, ())]
        for readings in self._tokens[chunk]:
            costs: dict[SpokenForm, int] = {}
            for rank, reading in enumerate(dict.fromkeys(readings)):
                ways: list[Choice] = [(rank and OTHER_READING_COST + rank, ())]
                words = reading.split()
                most = MOST_FORMS + 1 if len(words) == 1 else MOST_WITHIN_READING
                for word in words:
                    sounds = enumerate((self._look_up(word) or self.guesses[word])[:most])
                    ways = _followed(
                        ways, [(n and OTHER_PRONUNCIATION_COST + n, (one,)) for n, one in sounds]
                    )
                for cost, form in ways:
                    costs[form] = min(cost, costs.get(form, cost))
            choices = _followed(choices, [(cost, form) for form, cost in costs.items()])
        self._choices[chunk] = choices
        return choices

    def _look_up(self, word: str) -> tuple[bytes, ...]:
        if word not in self._known:
            found = self._symbols(word)
            try:
                self._known[word] = tuple(dict.fromkeys(map(self.inventory.encode, found)))
            except OffhookError as error:
                path = self.model.folder / DICTIONARY_FILE
                raise OffhookError(f"{word!r} in {path}: {error}") from None
        return self._known[word]

    def _symbols(self, word: str) -> list[Pronunciation]:
        """Corrections come first, so that "Nguyen's" follows a corrected "Nguyen"."""
        for look_up in self._corrections.pronunciations.get, self._dictionary.look_up:
            if found := look_up(word):
                return found
            for ending, sounds in self.customs.endings.items():
                if word.endswith(ending) and (stems := look_up(word.removesuffix(ending))):
                    return [(*stem, *sound.split()) for stem in stems for sound in sounds]
        return []

    def _guess(self, words: list[str]) -> None:
        spellings = {word: self._spelling(word) for word in set(words) if word not in self.guesses}
        if spellings:
            guessed = self._pronouncer.guess(sorted(set(spellings.values()) - {""}))
            found = {word: guessed[one] for word, one in spellings.items() if guessed.get(one)}
            self.guesses |= found
            for word in spellings.keys() - found.keys():
                raise OffhookError(f"{word!r} cannot be spoken: give its pronunciation")

    def _spelling(self, word: str) -> str:
        """The word in the pronouncer's alphabet, or nothing if a letter has no likeness there."""
        if not (self.model.folder / PRONOUNCER_FILE).exists():
            raise OffhookError(
                f"{word!r} is not in the dictionary, and the model has no pronouncer"
            )
        alphabet = self._pronouncer.alphabet
        letters = "".join(one if one in alphabet else anyascii(one).lower() for one in word)
        if any(one.isalpha() and one not in alphabet for one in letters):
            return ""
        return "".join(one for one in letters if one in alphabet)

    @cached_property
    def _dictionary(self) -> DictionaryIndex:
        return DictionaryIndex(self.model.folder / DICTIONARY_FILE)

    @cached_property
    def _pronouncer(self) -> Pronouncer:
        return Pronouncer(self.model.folder / PRONOUNCER_FILE, self.inventory)


def _followed(starts: list[Choice], ends: list[Choice]) -> list[Choice]:
    """Join each start to each end. One more than MOST_FORMS is kept, to show that some were not."""
    joined = [(cost + more, form + rest) for cost, form in starts for more, rest in ends]
    joined.sort(key=itemgetter(0))
    return joined[: MOST_FORMS + 1]
