"""Compiles the assignments that SISR's tags mostly are, for `offhook/semantics.py`."""

import re
from functools import cache
from typing import Any

import lark

from offhook import semantics
from offhook.semantics import ADD, LOAD, MULTIPLY, NUMBER, OUT, PUT, STORE, TEXT
from offhook_tools.errors import OffhookError
from offhook_tools.vocabulary.grammar.sources import within_limit
from offhook_tools.vocabulary.grammar.syntax import Tag

_MOST_CHARACTERS = 2000
_UNDERSTOOD = "tags may set out and its properties, with literals, rules, meta, +, -, * and ||"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_AS_NUMBER = [Tag(NUMBER, "1"), Tag(MULTIPLY)]
_AS_TEXT = [Tag(TEXT), Tag(ADD)]
_NEGATED = [Tag(NUMBER, "-1"), Tag(MULTIPLY)]

_SISR = r"""
start: (assignment | ";")*
assignment: value ASSIGN either
?either: sum | either "||" sum
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> multiply
?signed: value | "-" signed -> negate
?value: NAME -> name
    | STRING -> string
    | NUMBER -> number
    | "(" either ")"
    | "{" (pair ("," pair)* ","?)? "}" -> object
    | "new" "Object" ("(" ")")? -> object
    | value "." NAME -> member
    | value "[" STRING "]" -> member
    | value "(" (either ("," either)*)? ")" -> call
pair: (NAME | STRING) ":" either

ASSIGN: "=" | "+="
NAME: /(?!\d)[\w$]+/
STRING: /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/
NUMBER: /(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,3})?(?![\w.])/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""


@cache
def compile_script(script: str) -> tuple[Tag, ...]:
    shown = " ".join(script.split())[:40]
    if len(script) > _MOST_CHARACTERS:
        raise OffhookError(f"the tag {shown!r}... has more than {_MOST_CHARACTERS} characters")
    try:
        return tuple(tag for one in _parser().parse(script).children for tag in _assignment(one))
    except lark.UnexpectedInput, _UnknownError, RecursionError:
        raise OffhookError(f"the tag {shown!r} would need a script engine: {_UNDERSTOOD}") from None


class _UnknownError(Exception):
    """It may be ECMAScript, but it is not among what is compiled."""


def _assignment(tree: Any) -> list[Tag]:
    target, operator, value = tree.children
    variable = _variable(target)
    if variable.first != OUT:
        raise _UnknownError
    code = [variable, *_code(value), Tag(ADD)] if operator == "+=" else _code(value)
    if variable.second:
        code = [Tag(LOAD, OUT), *code, Tag(PUT, variable.second)]
    return [*code, Tag(STORE)]


def _code(tree: Any) -> list[Tag]:
    """What leaves the expression's value on the stack."""
    match tree.data, tree.children:
        case "string", [text]:
            return [Tag(TEXT, _unquoted(text))]
        case "number", [digits]:
            return [Tag(NUMBER, str(digits))]
        case "name", ["true" | "false" as truth]:
            return [Tag(TEXT, str(truth))]
        case "either", [left, right]:
            return [*_code(left), *_code(right), Tag(semantics.EITHER)]
        case "add", [left, right]:
            return [*_code(left), *_code(right), Tag(ADD)]
        case "subtract", [left, right]:
            return [*_code(left), *_AS_NUMBER, *_code(right), *_NEGATED, Tag(ADD)]
        case "multiply", [left, right]:
            return [*_code(left), *_code(right), Tag(MULTIPLY)]
        case "negate", [operand]:
            return [*_code(operand), *_NEGATED]
        case "object", pairs:
            code = [Tag(semantics.OBJECT)]
            for name, value in (pair.children for pair in pairs):
                code += [*_code(value), Tag(PUT, _unquoted(name))]
            return code
        case "call", [function] if function.children[-1] == "toString" and function.children[1:]:
            return [*_code(function.children[0]), *_AS_TEXT]
        case "call", [function, operand, *radix] if all(one.children == ["10"] for one in radix):
            if _path(function) == ["String"]:
                return [*_code(operand), *_AS_TEXT]
            if _path(function) in (["Number"], ["parseFloat"], ["parseInt"]):
                return [*_code(operand), *_AS_NUMBER]
    return [_variable(tree)]


def _variable(tree: Any) -> Tag:
    """`$`, `$$` and `$rule` are the drafts' names, which many grammars still have."""
    match _path(tree):
        case [*_, "length"] | ["rules", "latest"]:
            raise _UnknownError
        case ["out" | "$", *properties]:
            name = OUT
        case ["rules", "latest", "()", *properties] | ["$$", *properties]:
            name = semantics.VALUE_OF
        case ["rules", rule, *properties]:
            name = semantics.VALUE_OF + rule
        case [rule, *properties] if rule.startswith("$"):
            name = semantics.VALUE_OF + rule[1:]
        case ["meta", "current", "()", "text"]:
            name, properties = semantics.OWN_WORDS, []
        case ["meta", "latest", "()", "text"]:
            name, properties = semantics.WORDS_OF, []
        case ["meta", rule, "text"]:
            name, properties = semantics.WORDS_OF + rule, []
        case _:
            raise _UnknownError
    if "()" in properties:
        raise _UnknownError
    properties = [one for one in properties if one != "_value"]  # Microsoft's for the thing itself
    return Tag(LOAD, within_limit(name), within_limit(".".join(properties)))


def _path(tree: Any) -> list[str]:
    match tree.data, tree.children:
        case "name", [name]:
            return [str(name)]
        case "member", [owner, name]:
            return [*_path(owner), _unquoted(name)]
        case "call", [function]:
            return [*_path(function), "()"]
    raise _UnknownError


def _unquoted(token: lark.Token) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if escape[1][1:] else _ESCAPES.get(escape[1], escape[1])

    text = token[1:-1] if token.type == "STRING" else str(token)
    text = re.sub(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", unescaped, text)
    return within_limit(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_SISR, parser="lalr")
