"""Reads a JSGF file, and the grammars and lists that it names, into `syntax`."""

import math
import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from offhook_tools.errors import OffhookError
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.built_in import BuiltIns, has_plain_value
from offhook_tools.vocabulary.grammar.names import is_built_in
from offhook_tools.vocabulary.grammar.sources import Sources, decode, is_list, within_limit
from offhook_tools.vocabulary.grammar.syntax import MOST_NESTING, Expansion, Reference, Rule

GRAMMAR_SUFFIXES = (".jsgf", ".gram")
# These are words to JSGF, but whoever wrote them meant Rhasspy's extensions.
_DIALECT = {
    r"(?![0-9]+(:[0-9]{2})+\w*$).*:.*": "a substitution: write `five {minutes=5}`",
    r".*[0-9]\.\.-?[0-9].*": "a range: write <number>, or the numbers themselves",
    r"\$[^\W\d].*": "a slot list: write <names.txt>",
    r".+![^\W\d].*": "a converter: leave it out",
}

_JSGF = r"""
start: [HEADER] ["grammar" WORD ";"] (imported | rule)*
imported: "import" NAME ";"
rule: [PUBLIC] NAME "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: WORD | QUOTED | NAME | "(" choice ")"
     | "[" choice "]" -> optional
     | item "*" -> star
     | item "+" -> plus
     | item TAG -> tagged

HEADER: /#JSGF[^;\n]*;/i
PUBLIC: "public"
NAME: /<[^<>;\n]+>|<[^<>\s]+>/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
QUOTED: /"(?:[^"\\\n]|\\.)*"/
TAG: /\{(?:[^}\\]|\\[\s\S])*\}/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


@dataclass
class _Grammar:
    path: Path
    name: str
    imports: list[Token] = field(default_factory=list)
    rules: dict[str, Rule] = field(default_factory=dict)
    public: dict[str, Rule] = field(default_factory=dict)
    imported: dict[str, set[Rule]] = field(default_factory=dict)  # by each name that may mean them
    bodies: list[tuple[Rule, Tree[Token]]] = field(default_factory=list)


def read_jsgf(path: Path, sources: Sources, built_ins: BuiltIns) -> Expansion:
    """Any of the file's public rules."""
    return _Reader(sources, built_ins).read(path)


class _Reader:
    def __init__(self, sources: Sources, built_ins: BuiltIns) -> None:
        self._sources, self._lexicon, self._built_ins = sources, sources.lexicon, built_ins
        self._grammars: dict[str, _Grammar] = {}
        self._unread: list[_Grammar] = []  # parsed, but with empty rules: imports may be circular
        self._outside: dict[tuple[Path, str], Rule] = {}  # lists and built-in grammars
        self._typed: dict[Rule, str] = {}  # the built-ins that fill a slot with their value

    def read(self, path: Path) -> Expansion:
        root = self._open(path)
        if not root.public:
            raise OffhookError(f"{path}: no rule is public; write `public <name> = ...;`")
        while self._unread:
            self._grammar = self._unread.pop()
            for name in self._grammar.imports:
                self._import(name)
            for rule, body in self._grammar.bodies:
                self._rule = rule
                rule.body = self._expansion(body, 0)
        return syntax.one_of(*map(Reference, root.public.values()))

    def _open(self, path: Path) -> _Grammar:
        key = os.path.realpath(path)
        if key in self._grammars:
            return self._grammars[key]
        tree: Any = _parse(path, decode(path, self._sources.read(path)))
        _, name, *statements = tree.children
        grammar = self._grammars[key] = _Grammar(path, str(name or path.stem))
        for statement in statements:
            if statement.data == "imported":
                grammar.imports += statement.children
                continue
            is_public, name, body = statement.children
            rule = Rule(name[1:-1].strip(), syntax.VOID)
            if rule.name in grammar.rules or rule.name in ("NULL", "VOID"):
                raise OffhookError(f"{path}:{name.line}: {name} is already defined")
            grammar.rules[rule.name] = rule
            grammar.bodies.append((rule, body))
            if is_public:
                grammar.public[rule.name] = rule
        rules = (part for part in tree.iter_subtrees() if part is not tree)
        nodes = (node for part in rules for node in part.children)
        self._lexicon.prepare({_text(node) for node in nodes if _is_spoken(node)})
        self._unread.append(grammar)
        return grammar

    def _import(self, token: Token) -> None:
        try:
            package, _, wanted = token[1:-1].strip().rpartition(".")
            for name, rule in self._public_rules(package, wanted).items():
                for alias in (name, f"{package.rpartition('.')[2]}.{name}"):
                    self._grammar.imported.setdefault(alias, set()).add(rule)
        except OffhookError as error:
            raise OffhookError(f"{self._grammar.path}:{token.line}: {token}: {error}") from None

    def _public_rules(self, package: str, wanted: str) -> dict[str, Rule]:
        """`a.b` is a/b.jsgf, a.b.jsgf or b.jsgf beside the grammar, or the same with .gram."""
        if not re.fullmatch(r"[\w$-]+(\.[\w$-]+)*", package):
            raise OffhookError("name a grammar and its rule, as in <colours.red> or <colours.*>")
        stems = dict.fromkeys((package.replace(".", "/"), package, package.rpartition(".")[2]))
        names = [stem + suffix for stem in stems for suffix in GRAMMAR_SUFFIXES]
        for path in map(self._grammar.path.parent.joinpath, names):
            if os.path.isfile(path):
                public = self._open(path).public
                if wanted != "*" and wanted not in public:
                    raise OffhookError(f"{path} has no public rule <{wanted}>")
                return public if wanted == "*" else {wanted: public[wanted]}
        raise OffhookError(f"there is no {names[0]} beside the grammar")

    def _expansion(self, node: Any, depth: int) -> Expansion:
        if isinstance(node, Token):
            try:
                return self._word(node) if _is_spoken(node) else self._reference(node)
            except OffhookError as error:
                raise self._fault(node, str(error)) from None
        if depth > MOST_NESTING:
            raise self._fault(
                node, f"brackets, repeats and tags nest more than {MOST_NESTING} deep"
            )
        if node.data == "choice":
            return self._choice(node, depth)
        inner = node.children[0]
        item = self._expansion(inner, depth + (node.data != "optional"))
        if node.data == "tagged":
            return self._tagged(item, node.children[1])
        if node.data != "optional":
            item = syntax.Repeat(item)
        return item if node.data == "plus" else syntax.optional(item)

    def _choice(self, node: Any, depth: int) -> Expansion:
        options = [
            syntax.in_turn(*(self._expansion(item, depth + 1) for item in option.children[1:]))
            for option in node.children
        ]
        weights = [option.children[0] for option in node.children if option.children[0]]
        if not weights:
            return syntax.one_of(*options) if options[1:] else options[0]
        if len(weights) != len(options):
            raise self._fault(weights[0], "give a weight to every alternative, or to none")
        return syntax.weighted(options, [self._weight(weight) for weight in weights])

    def _weight(self, token: Token) -> float:
        try:
            weight = float(token[1:-1].strip().rstrip("fF"))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise self._fault(token, f"the weight {token} is not a number from 0 up")
        return weight

    def _tagged(self, item: Expansion, token: Token) -> Expansion:
        """`{slot}` and `{slot=text}` fill a slot. Any other tag is the application's to read."""
        text = _text(token).strip()
        slot, equals, literal = (part.strip() for part in text.partition("="))
        try:
            if not re.fullmatch(r"[\w.-]+", slot) or literal.endswith(";"):
                value = within_limit(re.sub(r"^([\"'])([^\"']*)\1$", r"\2", text))
                return syntax.in_turn(item, syntax.scoped(syntax.assigning(value)))
            name = self._typed.get(item.rule) if isinstance(item, Reference) else None
            if name and not equals:
                return self._built_ins.part(name, within_limit(slot))
            return syntax.Tagged(
                item, within_limit(slot), within_limit(literal) if equals else None
            )
        except OffhookError as error:
            raise self._fault(token, str(error)) from None

    def _word(self, token: Token) -> Expansion:
        text = within_limit(" ".join(_text(token).split()))
        for pattern, advice in _DIALECT.items():
            if token.type == "WORD" and re.fullmatch(pattern, text):
                raise OffhookError(f"{text!r} is Rhasspy's way to write {advice}; or quote it")
        return syntax.Word(text, self._lexicon.forms(text))

    def _reference(self, token: Token) -> Expansion:
        name = token[1:-1].strip()
        special = None if name in self._grammar.rules else syntax.SPECIAL_RULES.get(name)
        return special or Reference(self._find(name), self._place(token))

    def _find(self, name: str) -> Rule:
        grammar = self._grammar
        package, _, last = name.rpartition(".")
        if name in grammar.rules:
            return grammar.rules[name]
        if package in (grammar.name, grammar.name.rpartition(".")[2]) and last in grammar.rules:
            return grammar.rules[last]
        if name in grammar.imported:
            rule, *others = grammar.imported[name]
            if others:
                raise OffhookError(f"<{name}> is in two imports: write <grammar.{last}>")
            return rule
        if is_built_in(name) or is_list(name):
            return self._outside_rule(name)
        if package and last != "*":
            return self._public_rules(package, last)[last]
        raise OffhookError(f"<{name}> is not defined")

    def _outside_rule(self, name: str) -> Rule:
        folder = self._grammar.path.parent
        if (folder, name) not in self._outside:
            rule = self._outside[folder, name] = Rule(name, syntax.VOID)
            if is_list(name):
                rule.body = self._sources.any_entry(folder, name)
            else:
                rule.body = self._built_ins.part(name)
                if not has_plain_value(name):
                    self._typed[rule] = name
        return self._outside[folder, name]

    def _place(self, node: Any) -> str:
        while not isinstance(node, Token):
            node = next(child for child in node.children if child is not None)
        return f"{self._grammar.path}:{node.line}: in <{self._rule.name}>"

    def _fault(self, node: Any, cause: str) -> OffhookError:
        return OffhookError(f"{self._place(node)}: {cause}")


@cache
def _parser() -> Lark:
    return Lark(_JSGF, parser="lalr")


def _parse(path: Path, text: str) -> Tree[Token]:
    try:
        return _parser().parse(text)
    except UnexpectedInput as error:
        at = error.pos_in_stream or 0
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            cause = "the file ends too soon: is a ; or a bracket missing?"
        else:
            cause = f"unexpected {text[at : at + 20].splitlines()[0]!r}"
            cause += ": is the ; before this rule missing?" if text[at] == "=" else ""
        rules = [one[1] for one in re.finditer(r"(<[^<>;\n]+>)\s*=", text[:at])]
        inside = f" in {rules[-1]}:" if rules else " not JSGF:"
        raise OffhookError(f"{path}:{error.line}:{inside} {cause}") from None


def _is_spoken(node: object) -> bool:
    return isinstance(node, Token) and node.type in ("WORD", "QUOTED")


def _text(token: Token) -> str:
    """A word, or what stands between quotes or braces."""
    return str(token) if token.type == "WORD" else re.sub(r"\\(.)", r"\1", token[1:-1])
