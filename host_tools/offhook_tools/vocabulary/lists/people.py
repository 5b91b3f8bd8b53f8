"""The names in a directory of people, and the ways that callers say each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from anyascii import anyascii

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon, SpokenForm
from offhook_tools.vocabulary.language import read_name_customs, read_spanish
from offhook_tools.vocabulary.lists.entry import Listing, Name
from offhook_tools.vocabulary.lists.record import Person, Record

MOST_NAME_PHONEMES = 60  # so that a first name and a surname can be verified as one

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def is_directory(records: Sequence[Record]) -> bool:
    """Whether some row has both a first name and a surname, or a department."""
    people = (record.person for record in records if record.person)
    return any((one.first and one.last) or one.department for one in people)


def plain(text: str) -> str:
    return anyascii(text).lower().replace(".", "").strip(", ")


class Names:
    """Makes each name once, however many bear it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._customs = customs = read_name_customs(lexicon.model)
        self._spanish = _SpanishReader(lexicon)
        self._nicknames: dict[str, dict[str, None]] = defaultdict(dict)
        for family in map(str.split, customs.nicknames):
            for name in family:
                self._nicknames[name] |= dict.fromkeys(one for one in family if one != name)
        titles = customs.earned_titles | customs.courtesy_titles
        self._titles = {written for ways in titles.values() for written in ways}
        self._title = cache(Name)
        self._first, self._surname = cache(self._make_first), cache(self._make_surname)
        self._department = cache(lambda text: Name(text, self._forms([text])))

    def prepare(self, people: Iterable[Person]) -> None:
        """Guess at once the unknown words that the entries' own texts may lack."""
        rest = {text for one in people for text in (one.first, one.department)}
        firsts = {plain(text) for text in rest}.intersection(self._nicknames)
        self._lexicon.prepare(rest.union(*(self._nicknames[name] for name in firsts)))

    def listing(
        self, record: Record, forms: tuple[SpokenForm, ...], aliases: tuple[SpokenForm, ...]
    ) -> Listing:
        """`forms` are all the record's, and `aliases` those that were typed beside its text."""
        person = record.person or Person()
        department = self._department(person.department) if person.department else None
        title = self._title_of(record.text, person)
        if not (person.first and person.last):
            is_surname = person.last and person.last != person.department
            surname = Name(person.last) if is_surname else None
            return Listing(title, None, surname, department, forms)
        first, surname = self._first(person.first), self._surname(person.last)
        if record.pronunciations:  # they replace the surname's too, by their last word
            lasts = tuple(form[-1:] for form in aliases if len(form) > 1)
            return Listing(title, first, Name(person.last, lasts), department, aliases)
        is_covered = first.forms and surname.forms and self._is_covered(record.text, person)
        return Listing(title, first, surname, department, aliases if is_covered else forms)

    def _title_of(self, text: str, person: Person) -> Name | None:
        for written in person.title, person.suffix, text.partition(" ")[0] * (not person.first):
            if written and plain(written) in self._titles:
                return self._title(written)
        return None

    def _is_covered(self, text: str, person: Person) -> bool:
        """Whether the text holds only words that the names stand for."""
        if text == f"{person.first} {person.last}":
            return True
        names = " ".join([person.title, person.first, person.middle, person.last])
        words = (word for word in re.findall(r"\w+", plain(text)) if not word.isalpha() or word[1:])
        return set(words) <= set(re.findall(r"\w+", plain(names))) | self._titles

    def _make_first(self, text: str) -> Name:
        words = [word for word in _WORD.findall(text) if len(word) > 1]
        variants = words * (words != [text])
        variants += [one for word in words[:1] for one in self._nicknames.get(plain(word), ())]
        return Name(text, self._forms([text]), tuple(variants), self._forms(variants))

    def _make_surname(self, text: str) -> Name:
        if text.isalpha():
            return Name(text, self._forms([text]))
        halves: list[str] = []
        particles: list[str] = []
        for word in _WORD.findall(text):
            if plain(word) in self._customs.particles:
                particles += [word] * (plain(word) != "y")
            elif len(word) > 1 and not (halves and plain(word) in self._lexicon.customs.suffixes):
                halves.append(" ".join([*particles, word]))
                particles = []
        if len(halves) < 2:  # "Smith Jr." is Smith
            return Name(text, self._forms(dict.fromkeys([text, *halves])))
        return Name(text, self._forms([text]), tuple(halves), self._forms(halves))

    def _forms(self, texts: Iterable[str]) -> tuple[SpokenForm, ...]:
        """A name that cannot be spoken, such as "-", has none: its entry's text still has."""
        forms: list[SpokenForm] = []
        for text in texts:
            try:
                forms += self._lexicon.forms(text) + self._spanish.forms(text)
            except OffhookError:
                continue
        short = (form for form in forms if sum(map(len, form)) <= MOST_NAME_PHONEMES)
        return tuple(dict.fromkeys(short))


class _SpanishReader:
    def __init__(self, lexicon: Lexicon) -> None:
        spanish = read_spanish(lexicon.model)
        self._names, self._marks = set(spanish.names), set(spanish.marks)
        self._endings = tuple(spanish.endings)
        self._pattern = re.compile("|".join(f"({pattern})" for pattern, _ in spanish.rules))
        encode: Callable[[list[str]], bytes] = lexicon.inventory.encode
        self._sounds = [encode(sound.split()) for _, sound in spanish.rules]

    def forms(self, text: str) -> tuple[SpokenForm, ...]:
        """None, unless every word is Spanish."""
        words = re.split(r"[ -]+", text.lower())
        form = tuple(self._read(word) if self._is_spanish(word) else b"" for word in words)
        return (form,) if all(form) else ()

    def _is_spanish(self, word: str) -> bool:
        return (
            word in self._names or word.endswith(self._endings) or not self._marks.isdisjoint(word)
        )

    def _read(self, word: str) -> bytes:
        found = list(self._pattern.finditer(word))
        if "".join(one[0] for one in found) != word:  # it has a letter that Spanish lacks
            return b""
        sounds = b"".join(self._sounds[(one.lastindex or 0) - 1] for one in found)
        return bytes(unit for at, unit in enumerate(sounds) if not at or unit != sounds[at - 1])
