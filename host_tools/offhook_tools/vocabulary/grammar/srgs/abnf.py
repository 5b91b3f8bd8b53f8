"""The ABNF form of SRGS."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import lark

from offhook_tools.vocabulary.grammar.sources import decode
from offhook_tools.vocabulary.grammar.srgs.document import (
    Document,
    Items,
    Node,
    OneOf,
    Repeated,
    RuleRef,
    Script,
    Token,
)
from offhook_tools.vocabulary.grammar.syntax import MOST_NESTING

MEDIA_TYPE = "application/srgs"

_ABNF = r"""
start: HEADER (statement ";")*
?statement: "language" WORD -> language
    | "mode" WORD -> mode
    | "root" NAME -> root
    | "tag-format" URI -> tag_format
    | "base" URI -> base
    | "lexicon" URI [MEDIA] -> lexicon
    | ("meta" | "http-equiv") STRING "is" STRING -> meta
    | TAG -> header_tag
    | [PUBLIC | PRIVATE] NAME "=" choice -> rule
choice: option ("|" option)*
option: [WEIGHT] item+
?item: WORD | QUOTED | NAME | TAG
    | LINK [MEDIA] -> link
    | OPEN [choice] ")" -> group
    | MAYBE [choice] "]" -> optional
    | item REPEAT -> repeated
    | item _LANGUAGE

HEADER: /#ABNF[ \t]+1\.0[^;\n]*;/
PUBLIC: "public"
PRIVATE: "private"
OPEN: "("
MAYBE: "["
NAME: /\$[\w.-]+/
LINK: /\$<[^<>\n]*>/
URI: /<[^<>\n]*>/
MEDIA: /~\s*<[^<>\n]*>/
REPEAT: /<[^<>\n]*>/
_LANGUAGE: /![a-zA-Z][\w-]*/
WORD: /[^\s;=|*+?!~$<>()\[\]{}\/"]+/
QUOTED: /"[^"]*"/
STRING: /"[^"]*"|'[^']*'/
TAG: /\{!\{[\s\S]*?\}!\}|\{[^}]*\}/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


def read_abnf(path: Path, content: bytes) -> Document:
    document = Document(path, MEDIA_TYPE)
    for statement in _parse(document, decode(path, content)).children[1:]:
        parts = statement.children
        line = next(part for part in parts if part is not None).line
        match statement.data:
            case "rule":
                name = parts[1][1:]
                document.define(line, name, parts[0] == "public", _node(parts[2], document, name))
            case "meta":
                document.meta[parts[0][1:-1]] = parts[1][1:-1]
            case "lexicon":
                document.lexicons.append(RuleRef(line, _inside(parts[0])))
            case "header_tag":
                document.add_header_tag(line, _script(parts[0]))
            case name:
                document.declare(line, name.replace("_", "-"), parts[0].strip("$<> "))
    return document


def _node(part: Any, document: Document, rule: str, depth: int = 0) -> Node:
    if isinstance(part, lark.Token):
        line = part.line or 0
        if part.type == "NAME":
            return RuleRef(line, "#" + part[1:])
        return Script(line, _script(part)) if part.type == "TAG" else Token(line, part.strip('"'))
    parts = part.children
    if part.data == "choice":
        sequences = [
            [_node(item, document, rule, depth) for item in one.children[1:]] for one in parts
        ]
        options: list[Node] = [Items(items[0].line, items) for items in sequences]
        weights = [one.children[0] and one.children[0].strip("/") for one in parts]
        return OneOf(options[0].line, options, weights) if options[1:] else options[0]
    line = parts[part.data == "repeated"].line
    if depth >= MOST_NESTING:
        raise document.fault(line, f"brackets and repeats nest more than {MOST_NESTING} deep", rule)
    if part.data == "link":
        return RuleRef(line, _inside(parts[0]), _inside(parts[1] or "<>"))
    if part.data == "repeated":
        counts, _, chance = _inside(parts[1]).removesuffix("/").partition("/")
        return Repeated(line, _node(parts[0], document, rule, depth + 1), counts, chance or None)
    inner = _node(parts[1], document, rule, depth + 1) if parts[1] else Items(line, [])
    return inner if part.data == "group" else Repeated(line, inner, "0-1", None)


def _inside(text: str) -> str:
    return text[text.index("<") + 1 : -1].strip()


def _script(tag: str) -> str:
    return tag[3:-3] if tag.startswith("{!{") and tag.endswith("}!}") else tag[1:-1]


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_ABNF, parser="lalr")


def _parse(document: Document, text: str) -> Any:
    try:
        return _parser().parse(text)
    except lark.UnexpectedInput as error:
        at = error.pos_in_stream or 0
        if not at:
            cause = "ABNF starts with `#ABNF 1.0;`"
        elif isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
            cause = "the file ends too soon: is a ; or a bracket missing?"
        else:
            cause = f"unexpected {text[at : at + 20].splitlines()[0]!r}"
            cause += ": is the ; before this rule missing?" if text[at] == "=" else ""
        rules = re.findall(r"\$([\w.-]+)\s*=", text[:at])
        raise document.fault(error.line, cause, rules[-1] if rules else "") from None
