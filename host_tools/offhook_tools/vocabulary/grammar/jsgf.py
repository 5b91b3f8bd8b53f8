"""Reads a JSGF file, and the grammars and lists that it names, into `syntax`."""

import math
import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.built_in import any_entry, built_in, is_built_in, weighted
from offhook_tools.vocabulary.grammar.syntax import MOST_NESTING, Expansion, Reference, Rule
from offhook_tools.vocabulary.lists.directory import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, read_entries
from offhook_tools.vocabulary.lists.packing import MOST_TEXT_BYTES
from offhook_tools.vocabulary.lists.source import read_source

MOST_SOURCE_BYTES = 2_000_000  # of a grammar and its imports
GRAMMAR_SUFFIXES = (".jsgf", ".gram")
LIST_SUFFIXES = (".txt", *TABLE_SUFFIXES, *WORKBOOK_SUFFIXES)
SPECIAL_RULES: dict[str, Expansion] = {
    "NULL": syntax.NULL,
    "VOID": syntax.VOID,
    "GARBAGE": syntax.Garbage(),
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
NAME: /<[^<>;\n]+>/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
QUOTED: /"(?:[^"\\\n]|\\.)*"/
TAG: /\{(?:[^{}\\]|\\.)*\}/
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


def read_jsgf(path: Path, lexicon: Lexicon) -> Expansion:
    """Any of the file's public rules."""
    return _Reader(lexicon).read(path)


class _Reader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._grammars: dict[str, _Grammar] = {}
        self._unread: list[_Grammar] = []  # parsed, but with empty rules: imports may be circular
        self._outside: dict[tuple[Path, str], Rule] = {}  # lists and built-in grammars
        self._source_bytes = 0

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
        content = read_source(path)
        self._source_bytes += len(content)
        if self._source_bytes > MOST_SOURCE_BYTES:
            raise OffhookError(
                f"{path}: a grammar and its imports may have {MOST_SOURCE_BYTES:,} bytes; "
                "move long choices to list files"
            )
        tree: Any = _parse(path, content)
        _, name, *statements = tree.children
        grammar = self._grammars[key] = _Grammar(path, str(name or path.stem))
        for statement in statements:
            if statement.data == "imported":
                grammar.imports += statement.children
                continue
            is_public, name, body = statement.children
            rule = Rule(name[1:-1].strip(), syntax.VOID)
            if rule.name in grammar.rules or rule.name in SPECIAL_RULES:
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
        return weighted(options, [self._weight(weight) for weight in weights])

    def _weight(self, token: Token) -> float:
        try:
            weight = float(token[1:-1].strip().removesuffix("f"))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise self._fault(token, f"the weight {token} is not a number from 0 up")
        return weight

    def _tagged(self, item: Expansion, token: Token) -> Expansion:
        slot, equals, literal = (part.strip() for part in _text(token).partition("="))
        if not re.fullmatch(r"[\w.-]+", slot) or literal.endswith(";"):
            raise self._fault(token, "a tag is {slot} or {slot=value}; scripts are not run")
        if max(len(slot.encode()), len(literal.encode())) > MOST_TEXT_BYTES:
            raise self._fault(
                token, f"a tag's slot and value may have {MOST_TEXT_BYTES} bytes each"
            )
        return syntax.Tagged(item, slot, literal if equals else None)

    def _word(self, token: Token) -> Expansion:
        text = " ".join(_text(token).split())
        if len(text.encode()) > MOST_TEXT_BYTES:
            raise OffhookError(f"{text[:20]!r}... passes the limit of {MOST_TEXT_BYTES} bytes")
        return syntax.Word(text, self._lexicon.forms(text))

    def _reference(self, token: Token) -> Expansion:
        name = token[1:-1].strip()
        return SPECIAL_RULES.get(name) or Reference(self._find(name), self._place(token))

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
        if is_built_in(name) or name.partition("?")[0].lower().endswith(LIST_SUFFIXES):
            key = grammar.path.parent, name
            if key not in self._outside:
                body = built_in(name, self._lexicon) if is_built_in(name) else self._list(name)
                self._outside[key] = Rule(name, body)
            return self._outside[key]
        if package and last != "*":
            return self._public_rules(package, last)[last]
        raise OffhookError(f"<{name}> is not defined")

    def _list(self, name: str) -> Expansion:
        file, _, query = name.partition("?")
        if os.path.isabs(file) or ".." in Path(file).parts or "\0" in file:
            raise OffhookError(f"{file!r}: a list must be in the grammar's folder, or below it")
        columns = parse_qs(query, keep_blank_values=True)
        if columns.keys() - {"say", "value"}:
            raise OffhookError(f"choose columns as in <{file}?say=Name&value=Extension>")
        path, value = self._grammar.path.parent / file, columns.get("value", [None])[-1]
        return any_entry(read_entries(path, self._lexicon, say=columns.get("say"), value=value))

    def _place(self, node: Any) -> str:
        while not isinstance(node, Token):
            node = next(child for child in node.children if child is not None)
        return f"{self._grammar.path}:{node.line}: in <{self._rule.name}>"

    def _fault(self, node: Any, cause: str) -> OffhookError:
        return OffhookError(f"{self._place(node)}: {cause}")


@cache
def _parser() -> Lark:
    return Lark(_JSGF, parser="lalr")


def _parse(path: Path, content: bytes) -> Tree[Token]:
    try:
        text = "\n".join(content.decode("utf-8-sig").splitlines())
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise OffhookError(f"{path}:{line}: not UTF-8: save it as UTF-8 text") from None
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
