"""The XML form of SRGS."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from offhook_tools.lexicon.markup import line_of, name_of, read_xml
from offhook_tools.vocabulary.grammar.srgs.document import (
    SPECIAL_RULES,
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

MEDIA_TYPE = "application/srgs+xml"
_BASE = "http://www.w3.org/XML/1998/namespace base"


def read_grxml(path: Path, content: bytes) -> Document:
    root, document = read_xml(path, content), Document(path, MEDIA_TYPE)
    if name_of(root) != "grammar":
        raise document.fault(line_of(root), f"not SRGS: it starts with <{name_of(root)}>")
    for name in "root", "mode", "tag-format", _BASE:
        if name in root.attrib:
            document.declare(line_of(root), name.split()[-1], root.attrib[name].strip())
    for element in root:
        line = line_of(element)
        match name_of(element):
            case "rule":
                name = element.get("id", "")
                body = _Rule(document, name).items(element, 0)
                if not body.items:
                    raise document.fault(line, "it is empty", name)
                document.define(line, name, element.get("scope") == "public", body)
            case "meta":
                document.meta[element.get("name", "")] = element.get("content", "")
            case "lexicon":
                document.lexicons.append(RuleRef(line, element.get("uri", "")))
            case "tag":
                document.add_header_tag(line, element.text or "")
            case other if other != "metadata":
                raise document.fault(line, f"<{other}> cannot stand in <grammar>")
    return document


class _Rule:
    def __init__(self, document: Document, name: str) -> None:
        self._document, self._name = document, name

    def items(self, parent: Element, depth: int) -> Items:
        line = line_of(parent)
        items = self._tokens(parent.text, line)
        for element in parent:
            if name_of(element) != "example":
                items.append(self._node(element, depth + 1))
            items += self._tokens(element.tail, line_of(element))
        return Items(line, items)

    def _tokens(self, text: str | None, line: int) -> list[Node]:
        return [Token(line, one.strip('"')) for one in re.findall(r'"[^"]*"|[^\s"]+', text or "")]

    def _node(self, element: Element, depth: int) -> Node:
        line, fault = line_of(element), self._document.fault
        if depth > MOST_NESTING:
            raise fault(line, f"items nest more than {MOST_NESTING} deep", self._name)
        match name_of(element):
            case "token" if not len(element):
                return Token(line, element.text or "")
            case "tag" if not len(element):
                return Script(line, element.text or "")
            case "item":
                items, counts = self.items(element, depth), element.get("repeat")
                return (
                    Repeated(line, items, counts, element.get("repeat-prob")) if counts else items
                )
            case "one-of":
                strays = "".join([element.text or "", *(one.tail or "" for one in element)])
                if strays.strip() or {name_of(one) for one in element} != {"item"}:
                    raise fault(line, "<one-of> holds items, and nothing else", self._name)
                options = [self._node(one, depth) for one in element]
                return OneOf(line, options, [one.get("weight") for one in element])
            case "ruleref":
                if (special := element.get("special")) in SPECIAL_RULES:
                    return RuleRef(line, f"#{special}")
                if not element.get("uri"):
                    raise fault(line, "<ruleref> needs a uri, or a special rule", self._name)
                return RuleRef(line, element.attrib["uri"].strip(), element.get("type", ""))
            case other:
                raise fault(line, f"this <{other}> is not SRGS", self._name)
