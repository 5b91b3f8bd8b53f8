"""A user's own pronunciations, `--lexicon`, which replace the dictionary's and the guessed ones."""

import re
from dataclasses import dataclass, field

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.dictionary import Dictionary, read_dictionary
from offhook_tools.lexicon.pls import is_pls, read_pls
from offhook_tools.model import ModelFolder, naming


@dataclass(frozen=True)
class Corrections:
    """By lower-case word. A phrase is one word here, with its blanks taken out."""

    pronunciations: Dictionary = field(default_factory=dict)
    aliases: dict[str, list[str]] = field(default_factory=dict)  # other words to say for it
    phrases: re.Pattern[str] | None = None

    def __contains__(self, word: str) -> bool:
        return word in self.pronunciations or word in self.aliases

    def join_phrases(self, text: str) -> str:
        return self.phrases.sub(lambda found: _joined(found[0]), text) if self.phrases else text


def read_corrections(model: ModelFolder) -> Corrections:
    if (path := model.lexicon) is None:
        return Corrections()
    with naming(path):
        is_xml = is_pls(path.read_bytes())
    pronunciations, aliases = (
        read_pls(path, model.folder) if is_xml else (read_dictionary(path), {})
    )
    if not (pronunciations or aliases):
        raise OffhookError(f"{path}: no pronunciations; a line is like: nguyen W IH1 N")
    for word, each in pronunciations.items():
        for symbols in each:
            try:
                model.inventory.encode(symbols)
            except OffhookError as error:
                raise OffhookError(f"{path}: {word!r}: {error}") from None
    phrases = sorted((one for one in {*pronunciations, *aliases} if " " in one), reverse=True)
    choices = "|".join(r"\s+".join(map(re.escape, one.split())) for one in phrases)
    return Corrections(
        {_key(word): each for word, each in pronunciations.items()},
        {_key(word): each for word, each in aliases.items()},
        re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE) if phrases else None,
    )


def _key(typed: str) -> str:
    return _joined(typed).lower().replace("’", "'")


def _joined(phrase: str) -> str:
    return "".join(phrase.split())
