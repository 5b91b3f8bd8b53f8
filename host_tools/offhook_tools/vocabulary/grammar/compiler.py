"""From a grammar, or a list that wants fillers, to the file that the graph search reads."""

import os
from collections.abc import Sequence
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.grammar.built_in import (
    NAMES,
    any_entry,
    built_in,
    is_built_in,
    with_fillers,
)
from offhook_tools.vocabulary.grammar.packing import pack_graph
from offhook_tools.vocabulary.grammar.syntax import Expansion
from offhook_tools.vocabulary.grammar.word_graph import build_word_graph
from offhook_tools.vocabulary.lists.entry import Entry


def compile_grammar(source: str | Path, lexicon: Lexicon) -> bytes:
    """`source` is a JSGF file or, if it is a string, perhaps a built-in grammar's name."""
    if isinstance(source, str) and is_built_in(source):
        root = built_in(source, lexicon)
    elif not Path(source).suffix and not os.path.exists(source):
        raise OffhookError(f"{source}: no such file; the built-in grammars are {NAMES}")
    else:
        from offhook_tools.vocabulary.grammar.jsgf import read_jsgf  # lark is slow to import

        root = read_jsgf(Path(source), lexicon)
    return _compile(root, lexicon, str(source))


def compile_with_fillers(entries: Sequence[Entry], lexicon: Lexicon) -> bytes:
    return _compile(with_fillers(any_entry(entries), lexicon), lexicon, "with fillers")


def _compile(root: Expansion, lexicon: Lexicon, name: str) -> bytes:
    words = build_word_graph(root, name)
    try:
        return pack_graph(words, lexicon.inventory)
    except OffhookError as error:
        raise OffhookError(f"{name}: {error}") from error
