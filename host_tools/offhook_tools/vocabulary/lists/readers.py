"""Tells what kind of file a list is, and reads it. What is no list is refused, never compiled."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from offhook_tools.vocabulary.lists.columns import NAMES, Columns, header_score, heading
from offhook_tools.vocabulary.lists.record import MOST_LINES, LineError, Record, within_limits
from offhook_tools.vocabulary.lists.separated import SEPARATORS, split_rows
from offhook_tools.vocabulary.lists.table import HEADER_ROWS, read_table
from offhook_tools.vocabulary.lists.text_list import is_entry, read_text_list
from offhook_tools.vocabulary.lists.voicemail import is_voicemail, read_voicemail

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
VCARD_SUFFIXES = (".vcf", ".vcard")
GRAMMAR_SUFFIXES = ".jsgf .jsg .gram .grxml .abnf .srgs".split()
OTHER_SUFFIXES = """.xls .xlsb .ods .odt .numbers .pages .docx .doc .rtf .pdf .json .jsonl .xml
.html .htm .md .rst .tex .yaml .yml .toml .ini .ldif .ldf .ics .sql .pls .vxml .ssml .wav .mp3 .zip
.gz""".split()
WHAT_A_LIST_IS = (
    "a list is text with an entry a line, a CSV or xlsx table, vCards or a voicemail.conf"
)

_GRAMMAR = re.compile(r"#(JSGF|ABNF)\b|<grammar\b|grammar [\w.]+;|public <", re.IGNORECASE)
# One such line at the top gives a file away.
_MARKUP_OPENING = re.compile(
    r"""<[?!] | <[\w:-]+(\ [^<>]*)?>?$ | <(html|table|ul|ol)\b | [{\[]\s*($|["{\[]) | \[[^][]+\]$
    | (---|%PDF|\#!|\{?\\\w|BEGIN:|dn::?\ |version:\ 1$|/\*|(CREATE\ TABLE|INSERT\ INTO)\ )
    | [a-z_]+:$""",
    re.VERBOSE,
)
# These mean something only if most lines are so.
_MARKUP = re.compile(r"^[<|]|^\$[a-z]|[{}]$|^(- )?[a-z_][\w.-]* ?(=|:[ :]|:$)|^\".*\",$")
_TABULAR = re.compile(
    r"""\S\ *\t.*\S                    # a tab inside
    | \D[,;]\ ?[+(x]?\d[\d\ ()-]*$     # Ann Lee,4417
    | ^\d+[,;]\ ?[^\d\ ]               # 4417,Ann Lee
    | [,;](?!\d{3}\b)\S.*[,;]\S        # two separators with no blank, not those of 1,000,000""",
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^\d+[.)] +\D")
_WITH_A_NUMBER = re.compile(
    r"[^\W\d].*(([:=]|\s[-–—]|\.\.|\b(x|(?i:ext\.?|extension))) *\d{3,}\)?"
    r"|\d{3}\)?[ .-]\d{3}[ .-]\d{4})$"
)


def read_records(path: Path, content: bytes, columns: Columns, remarks: list[str]) -> list[Record]:
    """Raises LineError. Adds to `remarks` what the user should know of how the file was read."""
    return within_limits(_records(path, content, columns, remarks))


def _records(path: Path, content: bytes, columns: Columns, remarks: list[str]) -> Iterable[Record]:
    suffix = path.suffix.lower()
    if suffix in OTHER_SUFFIXES:
        raise LineError(0, f"{suffix} files are not read: {WHAT_A_LIST_IS}")
    if suffix in WORKBOOK_SUFFIXES or content.startswith(b"PK\x03\x04"):
        from offhook_tools.vocabulary.lists.workbook import workbook_rows  # slow to import

        return read_table(workbook_rows(content, columns), columns, remarks, is_grid=True)
    if columns.sheet is not None:
        raise LineError(0, "only a workbook has sheets")
    lines = _lines(content, columns.encoding)
    opening = [line.strip()[:20_000] for line in islice(filter(is_entry, lines), HEADER_ROWS)]
    if not opening:
        return read_text_list(lines, remarks)
    if suffix in VCARD_SUFFIXES or opening[0].upper() == "BEGIN:VCARD":
        from offhook_tools.vocabulary.lists.vcards import read_vcards

        return read_vcards(lines, columns, remarks)
    if suffix not in TABLE_SUFFIXES and is_voicemail(path, lines):
        return read_voicemail(lines, columns, remarks)
    if suffix in GRAMMAR_SUFFIXES or any(map(_GRAMMAR.match, opening)):
        raise LineError(0, f"a grammar: give it with --grammar; {WHAT_A_LIST_IS}")
    has_header = _is_header(opening[0])
    if not has_header and (_MARKUP_OPENING.match(opening[0]) or _most(_MARKUP, opening)):
        raise LineError(0, f"this is markup or settings: {WHAT_A_LIST_IS}")
    plain = [line[:300] if "|" not in line else "" for line in opening]
    if suffix in TABLE_SUFFIXES or columns.chosen() or has_header or _most(_TABULAR, plain):
        return read_table(split_rows(lines, columns), columns, remarks)
    if _most(_WITH_A_NUMBER, plain) or (len(plain) > 1 and _most(_NUMBERED, plain)):
        raise LineError(
            0,
            "callers would have to say the number on each line: write `Ann Lee | value=4417`, "
            "or end the lines with | if they are to say it",
        )
    return read_text_list(lines, remarks)


def _lines(content: bytes, encoding: str | None) -> list[str]:
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise LineError(
            len(content[: error.start + 1].splitlines()),
            f"not {encoding or 'UTF-8'}: name its encoding, as in --encoding cp1252 (Excel and "
            'Outlook on Windows) or --encoding utf-16; or save it as "CSV UTF-8" or xlsx',
        ) from None
    except LookupError, ValueError:
        raise LineError(0, f"{encoding!r} is not an encoding: try cp1252 or utf-16") from None
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=MOST_LINES + 1)
    if len(lines) > MOST_LINES + 1:
        raise LineError(0, f"the limit is {MOST_LINES:,} lines")
    return lines


def _is_header(line: str) -> bool:
    cells = re.split(f"[{SEPARATORS}]", line)
    is_boxed = line.startswith("|")  # Markdown
    named = not NAMES.isdisjoint(map(heading, cells))
    return named and not is_boxed and line[0] not in "[{<" and header_score(cells, Columns()) > 1


def _most(pattern: re.Pattern[str], lines: list[str]) -> bool:
    return 2 * sum(pattern.search(line) is not None for line in lines) > len(lines)
