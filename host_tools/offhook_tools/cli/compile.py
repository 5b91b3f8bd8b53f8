"""`offhook compile`: packs a list or a grammar, and says what it had to decide."""

import os
import re
from pathlib import Path
from typing import Annotated

from offhook.blob import GRAMMAR, LIST, MAGIC, Blob, FormatError
from offhook_tools.cli.options import ModelGroup, ReadingGroup
from offhook_tools.cli.parsing import Argument, Option
from offhook_tools.errors import OffhookError
from offhook_tools.files import read_source, write_whole
from offhook_tools.lexicon.lexicon import MOST_FORMS, Lexicon
from offhook_tools.model import ModelFolder, naming
from offhook_tools.vocabulary.grammar.names import is_built_in, is_grammar
from offhook_tools.vocabulary.lists.columns import Columns
from offhook_tools.vocabulary.lists.confusions import Confusions
from offhook_tools.vocabulary.lists.directory import Directory, read_directory
from offhook_tools.vocabulary.loading import check_grammar_options, pack_directory

MOST_NAMED = 5  # lines, or entries of a group, in one line of the report

Guessed = list[tuple[int, str]]


def command(
    file: Annotated[Path, Argument(help="A list, a grammar's file, or a built-in grammar.")],
    out: Annotated[Path, Option("--out", "-o", help="The packed file to write.")],
    reading: ReadingGroup,
    model: ModelGroup,
    weight: Annotated[str | None, Option(help="The column of weights.")] = None,
    alias: Annotated[list[str] | None, Option(help="A column of other names; repeatable.")] = None,
    pronunciation: Annotated[str | None, Option(help="The column of pronunciations.")] = None,
    department: Annotated[str | None, Option(help="The column of departments.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None,
    guesses: Annotated[bool, Option("--guesses", help="List the guessed pronunciations.")] = False,
    strict: Annotated[bool, Option("--strict", help="Fail if any word has to be guessed.")] = False,
    confusions: Annotated[
        int, Option(min=0, help="How many sound-alikes, and how many close pairs, to show.")
    ] = 5,
) -> None:
    """Pack a list or a grammar for a board, or for a quick start on the host."""
    _check_replaceable(out)
    lexicon, fillers, spelled = Lexicon(model), reading.fillers, bool(reading.spelled)
    columns = Columns(
        reading.say or (),
        reading.value,
        weight,
        alias or (),
        pronunciation,
        sheet,
        reading.encoding,
        department,
    )
    is_named = is_built_in(str(file)) and not os.path.isfile(file)
    content = b"" if is_named else read_source(file)
    if content.startswith(MAGIC):
        raise OffhookError(f"{file}: already compiled")
    if is_named or is_grammar(file, content):
        from offhook_tools.vocabulary.grammar.compiler import compile_grammar

        check_grammar_options(file, columns, fillers, spelled)
        packed = compile_grammar(str(file) if is_named else file, lexicon)
        guessed, summary, remarks = _guessed_in_grammar(content, lexicon), "a grammar", []
    else:
        directory = read_directory(file, content, lexicon, columns)
        packed = pack_directory(file, directory, lexicon, fillers, spelled)
        guessed, summary = directory.guessed, _summary(directory)
        remarks = _remarks(directory) + _confusions(directory, lexicon.model, confusions)
    words = _count(len({word for _, word in guessed}), "word")
    if strict and guessed:
        _list_guesses(file, guessed, lexicon)
        line, word = guessed[0]
        raise OffhookError(
            f"{_place(file, line)}: {word!r} is not in the dictionary; "
            f"--strict refuses to guess {words}"
        )
    with naming(out):
        write_whole(out, packed, [] if is_named else [file])
    print(f"{out}: {summary}, {len(packed):,} bytes")
    if guessed:
        print(f"Guessed how to say {words}" + ("." if guesses else "; --guesses lists them."))
    if guesses:
        _list_guesses(file, guessed, lexicon)
    for remark in remarks:
        print(remark)


def _check_replaceable(out: Path) -> None:
    """Only a compiled vocabulary is replaced: never a source, a model or a device."""
    if not os.path.exists(out):
        return
    if out.is_file():
        content = read_source(out)
        try:
            if not content or Blob(content).kind in (LIST, GRAMMAR):
                return
        except FormatError:
            if content.startswith(MAGIC):
                return
    raise OffhookError(f"{out}: it exists and is not a compiled list or grammar, so it is kept")


def _guessed_in_grammar(content: bytes, lexicon: Lexicon) -> Guessed:
    """A word that only an imported file has is given line 0."""
    found = [
        (number, word)
        for number, line in enumerate(content.decode(errors="replace").lower().splitlines(), 1)
        for word in dict.fromkeys(re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)*", line))
        if word in lexicon.guesses
    ]
    imported = lexicon.guesses.keys() - {word for _, word in found}
    return found + [(0, word) for word in sorted(imported)]


def _summary(directory: Directory) -> str:
    entries = directory.entries
    values = sum(entry.value != "" for entry in entries)
    forms = _count(sum(len(entry.forms) for entry in entries), "spoken form")
    return f"{_count(len(entries), 'entry', 'entries')} ({values:,} with a value), {forms}"


def _remarks(directory: Directory) -> list[str]:
    remarks = {
        "Joined to an earlier line with the same text and value": directory.repeated,
        f"Kept only the {MOST_FORMS} likeliest ways to say": directory.thinned,
    }
    return directory.remarks + [
        f"{remark}: line {_some([str(line) for line in lines], ', ')}."
        for remark, lines in remarks.items()
        if lines
    ]


def _confusions(directory: Directory, model: ModelFolder, count: int) -> list[str]:
    if not count:
        return []

    def named(indices: tuple[int, ...]) -> str:
        names = [f"{directory.entries[at].text} (line {directory.lines[at]})" for at in indices]
        return "  " + _some(names, " / ")

    confusions = Confusions(directory.entries, model)
    report = []
    if groups := confusions.sound_alikes():
        report.append(f"Sound alike, and are returned together ({_count(len(groups), 'group')}):")
        report += map(named, groups[:count])
    if pairs := confusions.closest(count):
        report.append("Most likely to be confused:")
        for pair in pairs:
            report.append(
                f"{named(pair.entries)}: {' or '.join(one or 'nothing' for one in pair.phonemes)}"
            )
    return report


def _list_guesses(file: Path, guessed: Guessed, lexicon: Lexicon) -> None:
    names = lexicon.inventory.phonemes
    for line, word in guessed:
        ways = (" ".join(names[unit] for unit in way) for way in lexicon.guesses[word])
        print(f"{_place(file, line)}: {word} /{'/ or /'.join(ways)}/")


def _place(file: Path, line: int) -> str:
    return f"{file}:{line}" if line else str(file)


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _some(items: list[str], separator: str) -> str:
    more = f" and {len(items) - MOST_NAMED:,} more" if len(items) > MOST_NAMED else ""
    return separator.join(items[:MOST_NAMED]) + more
