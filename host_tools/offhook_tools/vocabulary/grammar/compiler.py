"""From a grammar's file or name to the file that the graph search reads."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.built_in import BuiltIns
from offhook_tools.vocabulary.grammar.jsgf import read_jsgf
from offhook_tools.vocabulary.grammar.names import NAMES, is_built_in, parse_name
from offhook_tools.vocabulary.grammar.packing import pack_graph
from offhook_tools.vocabulary.grammar.sources import Sources, within_limit
from offhook_tools.vocabulary.grammar.srgs.linker import Linker
from offhook_tools.vocabulary.grammar.word_graph import build_word_graph

_SRGS_START = rb"[\xef\xbb\xbf\xff\xfe\s]*(#ABNF|<[?!]|<(\w+:)?(grammar|lexicon)\s+[\w:-]+\s*=)"


def compile_grammar(source: str | Path, lexicon: Lexicon) -> bytes:
    """`source` is a JSGF or SRGS file or, if it is a string, perhaps a built-in grammar's name."""
    sources, built_ins, path = Sources(lexicon), BuiltIns(lexicon), Path(source)
    if isinstance(source, str) and is_built_in(source):
        is_digits = parse_name(source).kind in ("digits", "phone")
        return _compile(built_ins.answer(source), lexicon, source, is_digits)
    if not path.suffix and not os.path.exists(source):
        raise OffhookError(f"{source}: no such file; the built-in grammars are {NAMES}")
    if path.suffix.lower() in (".abnf", ".grxml", ".xml") or re.match(
        _SRGS_START, sources.read(path)[:4096].replace(b"\0", b"")
    ):
        root = Linker(sources, built_ins.part).read(path)
    else:
        root = read_jsgf(path, sources, built_ins)
    return _compile(root, lexicon, str(source))


def compile_word_loop(phrases: Sequence[str], lexicon: Lexicon) -> bytes:
    """One or more of the phrases, in any order. Blank ones are skipped."""
    texts = dict.fromkeys(within_limit(" ".join(one.split())) for one in phrases if one.strip())
    lexicon.prepare(texts)
    words = (syntax.Word(text, lexicon.forms(text)) for text in texts)
    return _compile(syntax.Repeat(syntax.one_of(*words)), lexicon, "the phrases")


def _compile(root: syntax.Expansion, lexicon: Lexicon, name: str, is_digits: bool = False) -> bytes:
    words = build_word_graph(root, name)
    try:
        return pack_graph(words, lexicon.inventory, is_digits)
    except OffhookError as error:
        raise OffhookError(f"{name}: {error}") from error
