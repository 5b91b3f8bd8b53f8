"""The W3C's SRGS test suite and other engines' grammars, heard from a perfect speaker's frames.

They are not part of the project: OFFHOOK_GRAMMARS names a folder with a subfolder for each source.
"""

import os
import re
from collections import Counter
from html import unescape
from pathlib import Path

from benchmarks import table
from offhook.keyed import read_keys, takes_keys
from offhook.result import MATCH, Settings
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary.grammar.names import is_grammar
from tests.support.spoken_rows import answer, vocabulary_of

SUITE = "w3c"
_CASE = re.compile(
    r"""(?:meta\s+|name=)['"](in|out)\.(\d+)['"]\s+(?:is|content=)\s*(['"])(.*?)\3""", re.S
)
CAUSES = {  # by what the message says
    "is not fetched": "names a network address",
    "script engine": "needs a script engine",
    "tag-format": "has another engine's tag format",
    "cannot be spoken": "has words in another script",
    "there is no file": "names a file that is not there",
    "leads back here": "recurs other than at a rule's end",
}


def measure(speech: Path, quick: bool) -> str:
    if "OFFHOOK_GRAMMARS" not in os.environ:
        return "## Other engines' grammars\n\nNot measured: OFFHOOK_GRAMMARS is not set.\n"
    lexicon, rows = Lexicon(ModelFolder()), []
    for folder in sorted(Path(os.environ["OFFHOOK_GRAMMARS"]).iterdir()):
        files = [
            p for p in sorted(folder.iterdir()) if p.is_file() and is_grammar(p, p.read_bytes())
        ]
        if folder.name == SUITE:
            files = [path for path in files if _cases(path)]
        faults = [
            _fault(lexicon, path, folder.name == SUITE) for path in files[: 5 if quick else None]
        ]
        causes = Counter(filter(None, faults)).most_common()
        working = f"{faults.count('')} of {len(faults)} ({faults.count('') / len(faults):.0%})"
        rows.append((folder.name, working, "; ".join(f"{n}: {cause}" for cause, n in causes)))
    return f"""## Other engines' grammars

`{SUITE}` is the test suite of the SRGS 1.0 implementation report. A test works if each of its
inputs is accepted or rejected as it says; parse trees are not compared. The inputs are perfect
frames or keys, not audio. Any other source's grammar works if it compiles unchanged.

{table(("Source", "Works", "The others"), rows)}
"""


def _cases(path: Path) -> list[tuple[str, bool]]:
    """Each input, and whether it is to be accepted."""
    content = path.read_bytes()
    is_wide, is_latin = b"\0" in content, b"8859-1" in content[:60]
    text = content.decode("utf-16" if is_wide else "latin-1" if is_latin else "utf-8", "replace")
    found = {(side, number): content for side, number, _, content in _CASE.findall(text)}
    return [
        (unescape(said), found.get(("out", number)) != "REJECT")
        for (side, number), said in found.items()
        if side == "in"
    ]


def _fault(lexicon: Lexicon, path: Path, has_cases: bool) -> str:
    cases = _cases(path) if has_cases else [("", True)]
    try:
        grammar = vocabulary_of(lexicon, path)
    except OffhookError as error:
        cause = next(
            (CAUSES[words] for words in CAUSES if words in str(error)), "is refused otherwise"
        )
        return cause if any(is_accepted for _, is_accepted in cases) else ""
    for said, is_accepted in cases if has_cases else ():
        if takes_keys(grammar):
            is_heard = read_keys(grammar, said.replace(" ", ""), Settings()).status == MATCH
        else:
            try:
                found = answer(lexicon, grammar, said)
            except OffhookError:
                return CAUSES["cannot be spoken"]
            has_garbage = is_accepted and b"GARBAGE" in path.read_bytes()
            is_heard = bool(found) and (has_garbage or found.text.lower() == said.lower())
        if is_heard != is_accepted:
            return (
                "rejects what it should accept" if is_accepted else "accepts what it should reject"
            )
    return ""
