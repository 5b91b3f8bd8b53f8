"""Turns one SRGS file's rules into `syntax`: words pronounced, tags compiled, repeats unrolled."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from offhook.keyed import KEYS
from offhook.semantics import OWN_WORDS
from offhook.tree import MOST_PHONEMES
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import MOST_FORMS, Lexicon, SpokenForm
from offhook_tools.lexicon.pls import Pls
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.sources import within_limit
from offhook_tools.vocabulary.grammar.srgs.document import (
    MOST_REPEATS,
    Document,
    Items,
    Node,
    OneOf,
    Repeated,
    RuleRef,
    Script,
    Token,
)
from offhook_tools.vocabulary.grammar.srgs.sisr import compile_script
from offhook_tools.vocabulary.grammar.syntax import Action, Expansion, Word

SCRIPTS = ("semantics/1.0", "semantics-ms/1.0")
LITERALS = "semantics/1.0-literals"
JOINED = "offhook/joined"  # a tag is its word's value, and the values are joined
PAUSE_UNITS = 3  # with the blanks between them, 150 ms
_KEY_NAMES = {"star": "*", "pound": "#"}
_MARKS = ".,?!;:"  # a token of these alone is how a sentence is written, not a word of it


class RuleReader:
    def __init__(
        self, document: Document, lexicon: Lexicon, lexicons: list[Pls], is_lenient: bool
    ) -> None:
        self.has_tags = False  # of the rule that was read last
        self._document, self._lexicon, self._lexicons = document, lexicon, lexicons
        self._is_lenient = is_lenient
        self._format = document.settings.get("tag-format")
        self._is_for_keys = document.settings.get("mode") == "dtmf"
        if not self._is_for_keys:
            texts = {text for body in document.rules.values() for text in _tokens(body)}
            lexicon.prepare(text for text in texts if not self._listed(text))

    def read(self, name: str, call: Callable[[RuleRef], Expansion]) -> Expansion:
        self._name, self._call, self.has_tags = name, call, False
        if name in self._document.meta.get("pauses", "").split():
            silence = bytes([self._lexicon.model.firmware.no_speech]) * PAUSE_UNITS
            return Word("", ((silence,),), is_pause=True)
        return self._expansion(self._document.rules[name])

    def _expansion(self, node: Node) -> Expansion:
        match node:
            case Items(items=items):
                return self._sequence(items)
            case OneOf(options=options, weights=weights):
                parts = [self._expansion(option) for option in options]
                return syntax.weighted(
                    parts, [self._number(node, one, math.inf) for one in weights]
                )
            case Repeated():
                return self._repeat(node)
        try:
            match node:
                case Token(text=text):
                    return self._word(" ".join(text.split()))
                case Script(text=text):
                    return self._action(text.strip())
                case RuleRef(uri=uri):
                    special = syntax.SPECIAL_RULES.get(uri[1:]) if uri[:1] == "#" else None
                    return special or self._call(node)
        except OffhookError as error:
            raise self._fault(node, str(error)) from None

    def _sequence(self, nodes: list[Node]) -> Expansion:
        items: list[Expansion] = []
        for node in nodes:
            if isinstance(node, Script) and self._format == JOINED:
                items.append(self._valued(items.pop() if items else syntax.NULL, node))
                continue
            item = self._expansion(node)
            at = len(items)
            # Words go ahead of the tags before them, so that alternatives share one prefix tree.
            while isinstance(item, Word) and at and _can_wait(items[at - 1]):
                at -= 1
            items.insert(at, item)
        return items[0] if len(items) == 1 else syntax.in_turn(*items)

    def _valued(self, word: Expansion, tag: Script) -> Expansion:
        if not (isinstance(word, Word) or word == syntax.VOID):
            raise self._fault(tag, f"in {JOINED}, a tag must follow a word")
        try:
            value = within_limit(tag.text.strip())
        except OffhookError as error:
            raise self._fault(tag, str(error)) from None
        self.has_tags = True
        return replace(word, value=value) if isinstance(word, Word) else word

    def _repeat(self, node: Repeated) -> Expansion:
        counts = re.fullmatch(r"([0-9]{1,4})(-([0-9]{1,4})?)?", "".join(node.counts.split()))
        least, most = (int(counts[1]), int(counts[3] or counts[1])) if counts else (1, 0)
        if not counts or not least <= most <= MOST_REPEATS:
            cause = f"a repeat is like 2, 2-4 or 2-, up to {MOST_REPEATS}, not {node.counts!r}"
            raise self._fault(node, cause)
        item = self._expansion(node.item)
        chance = self._number(node, node.chance or "0.5", 1)
        odds = max(chance, 1e-9), max(1 - chance, 1e-9)  # the counts say what is possible
        rest: Expansion = syntax.NULL
        if counts[2] == "-":
            again = syntax.Rule(self._name, syntax.NULL)
            rest = syntax.Reference(again)
            again.body = syntax.weighted([syntax.in_turn(item, rest), syntax.NULL], odds)
            if least == 1 and node.chance is None:
                return syntax.Repeat(item)
        for count in range(most - least):
            more = syntax.in_turn(item, syntax.Reference(syntax.Rule(self._name, rest)))
            rest = syntax.weighted([more if count else item, syntax.NULL], odds)
        return syntax.in_turn(*[item] * least, rest) if least else rest

    def _number(self, node: Node, text: str | None, highest: float) -> float:
        if not re.fullmatch(r"\s*([0-9]{1,9}\.?[0-9]*|\.[0-9]+)\s*", text or "1"):
            raise self._fault(node, f"{text!r} is not a number from 0 up")
        if (number := float(text or 1)) > highest:
            raise self._fault(node, f"{text} is more than {highest}")
        return number

    def _action(self, text: str) -> Expansion:
        if self._format not in (None, LITERALS, *SCRIPTS):
            known = ", ".join([*SCRIPTS, LITERALS, JOINED])
            raise OffhookError(f"the tag-format {self._format} is not one of {known}")
        self.has_tags = True
        if self._format == LITERALS:
            return syntax.assigning(within_limit(text))
        if self._format is None and text and not re.search(r"[=(]|\+\+|--", text):
            return syntax.assigning(within_limit(text.rstrip(";").strip("\"'")))
        return Action(compile_script(text))

    def _word(self, text: str) -> Expansion:
        if self._is_for_keys:
            keys = "".join(_KEY_NAMES.get(text, text).upper().split())
            if not set(keys) <= set(KEYS):
                raise OffhookError(f"{text[:20]!r} is not made of keys: they are {KEYS}")
            return syntax.key(keys) if len(keys) == 1 else syntax.in_turn(*map(syntax.key, keys))
        if not text.strip(_MARKS):
            return syntax.NULL
        try:
            forms = self._forms(within_limit(text))
        except OffhookError:
            if self._is_lenient:
                return syntax.VOID
            raise
        meta = self._document.meta
        if self._name in meta.get("fillers", "").split():
            return Word("", forms)
        return Word(text, forms, is_surplus=self._name in meta.get("refused", "").split())

    def _forms(self, text: str) -> tuple[SpokenForm, ...]:
        """A lexicon's ways to say a token, or any word of it, replace the dictionary's."""
        parts = [text] if self._listed(text) else text.split()
        if not any(map(self._listed, parts)):
            return self._lexicon.forms(text)
        forms: list[SpokenForm] = [()]
        for part in parts:
            ways = self._ways(part)
            forms = [start + way for start, way in product(forms, ways)][:MOST_FORMS]
        if max(len(b"".join(form)) for form in forms) > MOST_PHONEMES:
            raise OffhookError(
                f"{text!r} is too long to say: the limit is {MOST_PHONEMES} phonemes"
            )
        return tuple(dict.fromkeys(forms))

    def _ways(self, text: str) -> list[SpokenForm]:
        if not (listed := self._listed(text)):
            return list(self._lexicon.forms(text))
        encode, grapheme = self._lexicon.inventory.encode, text.lower()
        ways: list[SpokenForm] = [(encode(one),) for one in listed.pronunciations.get(grapheme, ())]
        aliases = listed.aliases.get(grapheme, ())
        return ways + [form for alias in aliases for form in self._lexicon.forms(alias)]

    def _listed(self, text: str) -> Pls | None:
        """The last lexicon that has it."""
        grapheme = text.lower()
        having = (one for one in self._lexicons[::-1] if any(grapheme in part for part in one))
        return next(having, None)

    def _fault(self, node: Node, cause: str) -> OffhookError:
        return self._document.fault(node.line, cause, self._name)


def _can_wait(item: Expansion) -> bool:
    return isinstance(item, Action) and all(tag.first != OWN_WORDS for tag in item.tags)


def _tokens(node: Node) -> Iterator[str]:
    match node:
        case Token(text=text):
            yield " ".join(text.split())
        case Repeated(item=item):
            yield from _tokens(item)
        case Items(items=parts) | OneOf(options=parts):
            for part in parts:
                yield from _tokens(part)
