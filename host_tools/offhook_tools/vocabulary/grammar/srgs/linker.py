"""Opens SRGS files as they name each other, and joins their rules into `syntax`."""

import os
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.pls import read_pls
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.sources import Sources, is_list
from offhook_tools.vocabulary.grammar.srgs.abnf import read_abnf
from offhook_tools.vocabulary.grammar.srgs.document import Document, RuleRef
from offhook_tools.vocabulary.grammar.srgs.grxml import read_grxml
from offhook_tools.vocabulary.grammar.srgs.rules import JOINED, RuleReader
from offhook_tools.vocabulary.grammar.syntax import Expansion, Reference, Rule


class _Call(NamedTuple):
    """A reference. Whether its rule needs variables of its own is known once all are read."""

    site: Rule  # stands for it until then
    caller: Rule
    callee: Reference
    name: str


class Linker:
    def __init__(
        self, sources: Sources, built_in: Callable[[str], Expansion], is_lenient: bool = False
    ) -> None:
        """If it `is_lenient`, a word that the model cannot pronounce is left out."""
        self._sources, self._built_in, self._is_lenient = sources, built_in, is_lenient
        self._documents: dict[str, Document] = {}
        self._readers: dict[Document, RuleReader] = {}
        self._rules: dict[tuple[Document, str], Rule] = {}
        self._unread: list[tuple[Document, str]] = []
        self._calls: list[_Call] = []
        self._tagged: set[Rule] = set()  # those that make a value of their own

    def open(self, path: Path) -> Document:
        key = os.path.realpath(path)
        if key not in self._documents:
            content = self._sources.read(path)
            read = read_grxml if is_xml(content) else read_abnf
            document = self._documents[key] = read(path, content)
            root = document.settings.get("root")
            if root is not None and root not in document.rules:
                raise OffhookError(f"{path}: the root, ${root}, is not defined")
        return self._documents[key]

    def read(self, path: Path) -> Expansion:
        """The file's root, or else any of its public rules. Every rule of it is checked."""
        document = self.open(path)
        names = [document.settings["root"]] if "root" in document.settings else document.public
        if not names:
            raise OffhookError(f"{path}: it has no root, and no public rule")
        for name in document.rules:
            self._rule(document, name)
        return syntax.scoped(syntax.one_of(*(self.named(document, name) for name in names)))

    def named(self, document: Document, name: str) -> Expansion:
        """A rule, or with no name the root. The caller must scope it if it has scripts."""
        if (name := name or document.settings.get("root", "")) not in document.rules:
            raise OffhookError(f"{document.path}: it has no rule ${name or 'as its root'}")
        rule = self._rule(document, name)
        while self._unread:
            self._read_rule(*self._unread.pop())
        self._scope_calls()
        return Reference(rule)

    def _rule(self, document: Document, name: str) -> Rule:
        if (document, name) not in self._rules:
            self._rules[document, name] = Rule(name, syntax.VOID)
            self._unread.append((document, name))
        return self._rules[document, name]

    def _read_rule(self, document: Document, name: str) -> None:
        if document not in self._readers:
            lexicon = self._sources.lexicon
            files = [_lexicon_file(document, link) for link in document.lexicons]
            lexicons = [read_pls(file, lexicon.model.folder) for file in files]
            self._readers[document] = RuleReader(document, lexicon, lexicons, self._is_lenient)
        reader, rule = self._readers[document], self._rules[document, name]
        rule.body = reader.read(name, lambda link: self._call(document, rule, link))
        if reader.has_tags:
            self._tagged.add(rule)

    def _call(self, document: Document, caller: Rule, link: RuleRef) -> Expansion:
        is_filler = False
        if link.uri.startswith("builtin:"):
            name = link.uri.partition("?")[0].replace(":", "/").rpartition("/")[2]
            callee = Rule(name, self._built_in(link.uri))
            self._tagged.add(callee)
        elif is_list(link.uri):
            name = _local_path(document, link.uri.partition("?")[0]).stem
            callee = Rule(name, self._sources.any_entry(document.path.parent, unquote(link.uri)))
            self._tagged.add(callee)
        else:
            other, name = self._target(document, link)
            callee = self._rule(other, name)
            is_filler = name in other.meta.get("fillers", "").split()
        reference = Reference(callee, document.place(link.line, caller.name))
        if is_filler or document.settings.get("tag-format") == JOINED:
            return reference
        self._calls.append(_Call(Rule(name, reference), caller, reference, name[:100]))
        return Reference(self._calls[-1].site, reference.place)

    def _target(self, document: Document, link: RuleRef) -> tuple[Document, str]:
        file, _, name = link.uri.partition("#")
        if not file:
            if name not in document.rules:
                raise OffhookError(f"${name} is not defined")
            return document, name
        other = self.open(_local_path(document, file))
        if link.media_type not in ("", other.media_type):
            raise OffhookError(f"{file} is {other.media_type}, not {link.media_type}")
        if other.settings.get("mode", "voice") != document.settings.get("mode", "voice"):
            raise OffhookError(f"{file} has another mode: one is for voice, and one for keys")
        if name and name not in other.public:
            raise OffhookError(f"{file} has no public rule ${name}")
        if not (name or "root" in other.settings):
            raise OffhookError(f"{file} has no root: name a rule, as in {file}#rule")
        return other, name or other.settings["root"]

    def _scope_calls(self) -> None:
        """With no tags at all, the value is the words. A scope would stop a rule from recurring."""
        calls, self._calls = self._calls, []
        if not self._tagged:
            return
        links = [(call.caller, call.callee.rule) for call in calls]
        near_tags, recursive = syntax.leading_to(self._tagged, links), _recursive(links)
        for site, caller, callee, name in calls:
            if caller in self._tagged or callee.rule in near_tags or callee.rule not in recursive:
                site.body = syntax.scoped(callee, name)


def is_xml(content: bytes) -> bool:
    return content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def _local_path(document: Document, uri: str) -> Path:
    base = document.settings.get("base", document.meta.get("base", ""))
    parts = urlsplit(uri.replace("[", "%5B").replace("]", "%5D"))
    if parts.scheme not in ("", "file") or parts.netloc or (not parts.scheme and "//" in base):
        raise OffhookError(f"{base}{uri} is not fetched: save it, and give the file's name")
    path = document.path.parent / unquote(base[: base.rfind("/") + 1]) / unquote(parts.path)
    if not os.path.isfile(path):
        raise OffhookError(f"there is no file {str(path)!r}")
    return path


def _lexicon_file(document: Document, link: RuleRef) -> Path:
    try:
        return _local_path(document, link.uri)
    except OffhookError as error:
        raise document.fault(link.line, str(error)) from None


def _recursive(links: list[tuple[Rule, Rule]]) -> set[Rule]:
    """The rules that lead to a cycle: those that are left when all that can be ordered are."""
    order: TopologicalSorter[Rule] = TopologicalSorter()
    for caller, callee in links:
        order.add(caller, callee)
    try:
        order.prepare()
    except CycleError:
        left = {caller for caller, _ in links}
        while ready := order.get_ready():
            left.difference_update(ready)
            order.done(*ready)
        return left
    return set()
