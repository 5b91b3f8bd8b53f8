"""From what a user names with `--list` or `--grammar` to a vocabulary that the firmware reads."""

import os
from collections.abc import Sequence
from pathlib import Path

from offhook.blob import LIST, MAGIC, Blob
from offhook.vocabulary import Vocabulary
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder, naming
from offhook_tools.vocabulary.cache import cached
from offhook_tools.vocabulary.lists.columns import Columns
from offhook_tools.vocabulary.lists.directory import Directory, pronounce, read_directory
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list
from offhook_tools.vocabulary.lists.record import make_record, naming_lines, within_limits
from offhook_tools.vocabulary.lists.source import read_source


def load_vocabulary(
    model: ModelFolder,
    list_file: Path | None = None,
    grammar: str | Path | None = None,
    *,
    say: Sequence[str] | None = None,
    value: str | None = None,
    fillers: bool | None = None,
    spelled: bool = False,
) -> Vocabulary:
    """Open a compiled file or compile a source. `bytes(result.blob.data)` is the packed file."""
    columns = Columns([say] if isinstance(say, str) else list(say or ()), value)
    if list_file is not None and grammar is None:
        name, blob = str(list_file), _list_blob(model, Path(list_file), columns, bool(fillers))
    elif grammar is not None and list_file is None:
        check_grammar_options(grammar, columns, fillers, spelled)
        name, blob = str(grammar), _grammar_blob(model, grammar)
    else:
        raise OffhookError("give either a list (--list) or a grammar (--grammar)")
    with naming(name):
        return Vocabulary(blob, model.firmware)


def vocabulary_of_texts(
    model: ModelFolder, texts: Sequence[str], *, fillers: bool | None = None, spelled: bool = False
) -> Vocabulary:
    """Each text is an entry, whatever it holds: there are no comments or fields here."""
    lexicon = Lexicon(model)
    with naming_lines("the list"):
        records = within_limits(make_record(number, text) for number, text in enumerate(texts, 1))
        entries = pronounce(records, lexicon).entries
    return Vocabulary(Blob(pack_entries("the list", entries, lexicon)), model.firmware)


def pack_directory(
    name: Path | str,
    directory: Directory,
    lexicon: Lexicon,
    fillers: bool | None = None,
    spelled: bool = False,
) -> bytes:
    return pack_entries(name, directory.entries, lexicon, bool(fillers))


def pack_entries(
    name: Path | str, entries: list[Entry], lexicon: Lexicon, fillers: bool = False
) -> bytes:
    try:
        if fillers:
            from offhook_tools.vocabulary.grammar.compiler import compile_with_fillers

            return compile_with_fillers(entries, lexicon)
        return pack_list(entries, lexicon.inventory)
    except OffhookError as error:
        raise OffhookError(f"{name}: {len(entries):,} entries: {error}") from error


def check_grammar_options(
    grammar: str | Path, columns: Columns, fillers: bool | None, spelled: bool = False
) -> None:
    if columns.chosen() or columns.sheet or fillers or spelled:
        raise OffhookError(
            f"{grammar}: columns, --fillers and --spelled are for lists, not grammars"
        )


def _list_blob(model: ModelFolder, path: Path, columns: Columns, fillers: bool) -> Blob:
    content = read_source(path)
    if content.startswith(MAGIC):
        with naming(path):
            blob = Blob(content)
        if columns.chosen() or (fillers and blob.kind == LIST):
            raise OffhookError(f"{path}: already compiled; give these options to `offhook compile`")
        return blob

    def build() -> bytes:
        lexicon = Lexicon(model)
        entries = read_directory(path, content, lexicon, columns).entries
        return pack_entries(path, entries, lexicon, fillers)

    return cached(model, content, (path.suffix, columns, fillers), build)


def _grammar_blob(model: ModelFolder, grammar: str | Path) -> Blob:
    if os.path.isfile(grammar) and (content := read_source(Path(grammar))).startswith(MAGIC):
        with naming(grammar):
            return Blob(content)
    from offhook_tools.vocabulary.grammar.compiler import (
        compile_grammar,  # its parser is slow to import
    )

    return Blob(compile_grammar(grammar, Lexicon(model)))
