"""The files that one grammar reads: their text, their lists, and the limit on them all."""

import codecs
import os
import re
from pathlib import Path
from urllib.parse import parse_qs

from offhook_tools.errors import OffhookError
from offhook_tools.files import read_source
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.grammar.syntax import Expansion, any_entry
from offhook_tools.vocabulary.lists.directory import read_entries
from offhook_tools.vocabulary.lists.packing import MOST_TEXT_BYTES
from offhook_tools.vocabulary.lists.readers import TABLE_SUFFIXES, VCARD_SUFFIXES, WORKBOOK_SUFFIXES

MOST_SOURCE_BYTES = 2_000_000  # of a grammar and the grammars that it names
LIST_SUFFIXES = (".txt", *TABLE_SUFFIXES, *WORKBOOK_SUFFIXES, *VCARD_SUFFIXES)


class Sources:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._contents: dict[str, bytes] = {}

    def read(self, path: Path) -> bytes:
        key = os.path.realpath(path)
        if key not in self._contents:
            self._contents[key] = read_source(path)
            if sum(map(len, self._contents.values())) > MOST_SOURCE_BYTES:
                raise OffhookError(
                    f"{path}: a grammar and its imports may have {MOST_SOURCE_BYTES:,} bytes; "
                    "move long choices to list files"
                )
        return self._contents[key]

    def any_entry(self, folder: Path, name: str) -> Expansion:
        """`name` is a list's file, and perhaps a query that chooses its columns."""
        file, _, query = name.partition("?")
        if os.path.isabs(file) or ".." in Path(file).parts or "\0" in file:
            raise OffhookError(f"{file!r}: a list must be in the grammar's folder, or below it")
        columns = parse_qs(query, keep_blank_values=True)
        if columns.keys() - {"say", "value"}:
            raise OffhookError(f"choose columns as in <{file}?say=Name&value=Extension>")
        say, value = columns.get("say"), columns.get("value", [None])[-1]
        return any_entry(read_entries(folder / file, self.lexicon, say=say, value=value))


def is_list(name: str) -> bool:
    return name.partition("?")[0].lower().endswith(LIST_SUFFIXES)


def within_limit(text: str) -> str:
    if len(text.encode(errors="surrogatepass")) > MOST_TEXT_BYTES:
        raise OffhookError(f"{text[:20]!r}... passes the limit of {MOST_TEXT_BYTES} bytes")
    return text


def decode(path: Path, content: bytes) -> str:
    """JSGF and ABNF name their encoding in their header, which editors do not keep true."""
    header = re.match(rb"#(?:JSGF|ABNF)[ \t]+\S+[ \t]+([\w-]+)", content, re.IGNORECASE)
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "UTF-16" if is_wide else header[1].decode() if header else "UTF-8"
    try:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise OffhookError(f"{path}:{line}: not {encoding}: save it as UTF-8 text") from None
    except LookupError, UnicodeError:
        raise OffhookError(f"{path}:1: {encoding} is no known encoding: save it as UTF-8") from None
    return "\n".join(text.splitlines())
