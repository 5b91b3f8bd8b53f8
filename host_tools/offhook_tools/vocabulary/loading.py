"""From what a user names with `--list` or `--grammar` to a vocabulary that the firmware reads."""

import os
from collections.abc import Sequence
from pathlib import Path

from offhook.blob import LIST, MAGIC, Blob
from offhook.tree import CLOSINGS
from offhook.vocabulary import Vocabulary
from offhook_tools.errors import OffhookError
from offhook_tools.files import read_source
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder, naming
from offhook_tools.vocabulary.cache import cached
from offhook_tools.vocabulary.grammar.names import built_in_files, is_built_in
from offhook_tools.vocabulary.language import LETTERS_FILE
from offhook_tools.vocabulary.lists.columns import Columns
from offhook_tools.vocabulary.lists.directory import Directory, pronounce, read_directory
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.names import arrangements
from offhook_tools.vocabulary.lists.packing import pack_list
from offhook_tools.vocabulary.lists.people_packing import pack_people
from offhook_tools.vocabulary.lists.phrases import Alphabet, Phrases
from offhook_tools.vocabulary.lists.record import make_record, naming_lines, within_limits


def load_vocabulary(
    model: ModelFolder,
    list_file: Path | None = None,
    grammar: str | Path | None = None,
    *,
    say: Sequence[str] | None = None,
    value: str | None = None,
    fillers: bool | None = None,
    spelled: bool = False,
    encoding: str | None = None,
) -> Vocabulary:
    """Open a compiled file or compile a source. `bytes(result.blob.data)` is the packed file.

    A list has fillers unless they are refused, and a directory of people can always be spelled.
    """
    columns = Columns([say] if isinstance(say, str) else list(say or ()), value, encoding=encoding)
    if list_file is not None and grammar is None:
        name, blob = str(list_file), _list_blob(model, Path(list_file), columns, fillers, spelled)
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
    packed = pack_entries("the list", entries, lexicon, fillers, spelled)
    return Vocabulary(Blob(packed), model.firmware)


def pack_directory(
    name: Path | str,
    directory: Directory,
    lexicon: Lexicon,
    fillers: bool | None = None,
    spelled: bool = False,
) -> bytes:
    return pack_entries(name, directory.entries, lexicon, fillers, spelled)


def pack_entries(
    name: Path | str,
    entries: list[Entry],
    lexicon: Lexicon,
    fillers: bool | None = None,
    spelled: bool = False,
) -> bytes:
    phrases, has_fillers = Phrases(lexicon), fillers is not False
    alphabet = Alphabet(phrases, lexicon)
    if spelled and not alphabet:
        raise OffhookError(f"{lexicon.model.folder}: spelling needs a {LETTERS_FILE} there")
    texts = (arrangements(entry.text, lexicon.customs) for entry in entries)
    try:
        if entries[0].listing:
            return pack_people(entries, lexicon.inventory, phrases, alphabet, has_fillers)
        spellings = (alphabet, texts) if spelled else None
        return pack_list(entries, lexicon.inventory, phrases if has_fillers else None, spellings)
    except OffhookError as error:
        raise OffhookError(f"{name}: {len(entries):,} entries: {error}") from error


def check_grammar_options(
    grammar: str | Path, columns: Columns, fillers: bool | None, spelled: bool = False
) -> None:
    if columns.chosen() or columns.sheet or fillers or spelled:
        raise OffhookError(
            f"{grammar}: columns, --fillers and --spelled are for lists, not grammars"
        )


def _list_blob(
    model: ModelFolder, path: Path, columns: Columns, fillers: bool | None, spelled: bool
) -> Blob:
    content = read_source(path)
    if content.startswith(MAGIC):
        with naming(path):
            compiled = Vocabulary(Blob(content), model.firmware)
        has_fillers = compiled.kind != LIST or compiled.layout[CLOSINGS] != 0
        lacks = fillers not in (None, has_fillers) or (spelled and not compiled.can_spell)
        if lacks or columns.chosen() or model.lexicon:
            raise _already_compiled(path)
        return compiled.blob

    def build() -> bytes:
        lexicon = Lexicon(model)
        entries = read_directory(path, content, lexicon, columns).entries
        return pack_entries(path, entries, lexicon, fillers, spelled)

    return cached(model, content, (path.suffix, columns, fillers is not False, spelled), build)


def _already_compiled(path: Path | str) -> OffhookError:
    return OffhookError(f"{path}: already compiled; give these options to `offhook compile`")


def _grammar_blob(model: ModelFolder, grammar: str | Path) -> Blob:
    if os.path.isfile(grammar) and (content := read_source(Path(grammar))).startswith(MAGIC):
        if model.lexicon:
            raise _already_compiled(grammar)
        with naming(grammar):
            return Blob(content)

    def build() -> bytes:
        from offhook_tools.vocabulary.grammar.compiler import compile_grammar  # slow to import

        return compile_grammar(grammar, Lexicon(model))

    if isinstance(grammar, str) and is_built_in(grammar):
        sources = b"".join(map(read_source, built_in_files(model).values()))
        return cached(model, sources, grammar, build)
    return Blob(build())
