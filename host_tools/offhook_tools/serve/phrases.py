"""A Vosk client's `phrase_list`: as in Vosk, any sequence of its words may be said."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from offhook.blob import Blob
from offhook.result import Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.api import Result
from offhook_tools.errors import OffhookError
from offhook_tools.kiosk.speech import takes_digits
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from offhook_tools.serve.replies import UNKNOWN

PAUSE_MS = 600  # a sequence could always go on, and Vosk ends one after about this
_IN_VOCABULARY = 0.8  # the alternatives' confidences together
_COMPILER = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class Phrases:
    vocabulary: Vocabulary
    texts: frozenset[str]
    takes_digits: bool

    def adjust(self, settings: Settings) -> None:
        settings.spelled = False
        if settings.incomplete_ms == Settings().incomplete_ms:
            settings.incomplete_ms = max(PAUSE_MS, settings.silence_ms)

    def settled(self, result: Result) -> Result:
        """Doubt over one word of a sequence does not lose the rest. It is then never sure."""
        total = sum(one.confidence for one in result.alternatives)
        if result.status != "no-match" or total < _IN_VOCABULARY:
            return result
        best = result.alternatives[0].text
        return result if best in self.texts else replace(result, status="match", text=best)


async def compile_phrases(model: ModelFolder, phrases: tuple[str, ...]) -> Phrases | None:
    """What cannot be spoken is passed over, as Vosk does. None, if that is all of them."""
    return await asyncio.get_running_loop().run_in_executor(_COMPILER, _compile, model, phrases)


@lru_cache(16)
def _compile(model: ModelFolder, phrases: tuple[str, ...]) -> Phrases | None:
    from offhook_tools.vocabulary.grammar.compiler import compile_word_loop  # slow to import

    lexicon = Lexicon(model)
    wholes = [" ".join(phrase.replace(UNKNOWN, " ").split()) for phrase in phrases]
    texts = dict.fromkeys([*wholes, *" ".join(wholes).split()])
    lexicon.prepare(texts)
    spoken = []
    for text in texts:
        with suppress(OffhookError):
            lexicon.forms(text)
            spoken.append(text)
    if not spoken:
        return None
    packed = compile_word_loop(spoken, lexicon)
    vocabulary = Vocabulary(Blob(packed), model.firmware)
    return Phrases(vocabulary, frozenset(spoken), takes_digits(packed, model))
