"""Builds the built-in grammars from the files in the model's folder."""

from offhook.model import COST_PER_NAT
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.names import (
    PLACES,
    BuiltIn,
    built_in_files,
    parse_name,
)
from offhook_tools.vocabulary.grammar.pattern import Pattern, restricted
from offhook_tools.vocabulary.grammar.sources import Sources
from offhook_tools.vocabulary.grammar.srgs.linker import Linker
from offhook_tools.vocabulary.grammar.syntax import Choice, Expansion, Word, in_turn, one_of
from offhook_tools.vocabulary.language import read_letters

STRINGS = ("digits", "code")  # and yesno: their words carry their values, so they need no scope
CHECKED = ("date", "time")
EXAMPLE_COST = 2 * COST_PER_NAT  # "as in Bob"
REPEAT_COST = 4 * COST_PER_NAT  # "double B"


class BuiltIns:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._files = built_in_files(lexicon.model)
        self._sources = Sources(lexicon)

    def answer(self, name: str) -> Expansion:
        """As a whole answer, with what callers say before and after it."""
        wanted = parse_name(name)
        if wanted.kind in ("yesno", "boolean") or not wanted.is_spoken:
            return self.part(name)
        before, after = self._rule(wanted.kind, "before"), self._rule("fillers", "after")
        return in_turn(before, self.part(name), after)

    def part(self, name: str, slot: str = "") -> Expansion:
        """For a larger grammar. Outside any rule's scope, its value also fills `slot`."""
        wanted = parse_name(name)
        speech = self._speech(wanted) if wanted.is_spoken else syntax.VOID
        item = one_of(speech, self._keys(wanted))
        if has_plain_value(name) and not slot:
            return item
        check = "luhn" if wanted.has_luhn else wanted.kind * (wanted.kind in CHECKED)
        return syntax.scoped(item, slot, check)

    def _speech(self, wanted: BuiltIn) -> Expansion:
        item = self._rule(wanted.kind)
        if wanted.kind == "code":
            item = syntax.Repeat(one_of(self._letter(), item))
        return restricted(item, wanted.pattern, wanted.kind) if wanted.kind in STRINGS else item

    def _keys(self, wanted: BuiltIn) -> Expansion:
        if wanted.kind == "yesno":  # an application's own prompt says what its keys mean
            return syntax.VOID
        if wanted.kind == "boolean":
            verdicts = zip(wanted.verdict_keys, ("true", "false"), strict=True)
            return one_of(*(in_turn(syntax.key(k), syntax.assigning(v)) for k, v in verdicts))
        if wanted.kind in STRINGS:
            return _keyed_digits(wanted.pattern)
        return self._rule("keys", wanted.kind)

    def _letter(self) -> Expansion:
        """One letter or a run of it, in the ways that names are spelled."""
        letters = read_letters(self._lexicon.model)

        def any_of(texts: list[str], value: str = "", cost: int = 0) -> Choice:
            forms = self._lexicon.forms
            return Choice(tuple((Word(t.rstrip("."), forms(t), value), cost) for t in texts))

        def unreported(texts: list[str]) -> Choice:
            return one_of(*(Word("", self._lexicon.forms(text)) for text in texts))

        options: list[Expansion] = []
        runs: dict[str, list[Expansion]] = {word: [] for word in letters.repeats}
        for letter in sorted(set(letters.names) & set(PLACES["A"].lower())):
            names, words = letters.names[letter], letters.alphabet.get(letter, [])
            capital = letter.upper()
            example = unreported(words + letters.examples.get(letter, []))
            explained = Choice(((in_turn(unreported(letters.joiners), example), EXAMPLE_COST),))
            options.append(any_of(names + words, capital))
            options.append(in_turn(one_of(any_of(names, capital)), explained))
            for word, times in letters.repeats.items():
                runs[word].append(any_of(names, capital * times))
        options += [in_turn(any_of([word], "", REPEAT_COST), one_of(*runs[word])) for word in runs]
        return one_of(*options)

    def _rule(self, file: str, rule: str = "") -> Expansion:
        linker = Linker(self._sources, self.part, is_lenient=True)
        document = linker.open(self._files[f"{file}.abnf"])
        if rule == "before" and rule not in document.rules:
            return self._rule("fillers", rule)
        return linker.named(document, rule)


def has_plain_value(name: str) -> bool:
    """True for digits and yesno, whose values run on into their neighbours' in a JSGF grammar."""
    wanted = parse_name(name)
    return wanted.kind in ("digits", "yesno") and not wanted.has_luhn


def _keyed_digits(pattern: Pattern | None) -> Expansion:
    digit = one_of(*map(syntax.key, PLACES["9"]))
    if pattern is None:
        return syntax.Repeat(digit)
    if not pattern.fits(0, "0" * len(pattern.places)):  # a key is three letters: refuse them all
        return Word("#", syntax.key("#").forms, is_surplus=True, is_key=True)
    rest: Expansion = syntax.VOID
    for count in range(len(pattern.places), -1, -1):
        options = [in_turn(digit, rest), *[syntax.NULL] * (count in pattern.lengths)]
        rest = syntax.Reference(syntax.Rule("digits", one_of(*options)))
    return rest
