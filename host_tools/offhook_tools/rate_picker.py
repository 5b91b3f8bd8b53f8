"""The firmware's rate picker, for the N-best list of any recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass

from offhook.blob import GRAMMAR, Blob
from offhook.model import COST_PER_NAT, FRAME_MS
from offhook.recognizer import Recognizer
from offhook.result import Hypothesis, Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import Samples
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary.grammar.packing import pack_graph
from offhook_tools.vocabulary.grammar.syntax import Word
from offhook_tools.vocabulary.grammar.word_graph import build_word_graph

_NEVER_MS = 1 << 29
TO_THE_END = Settings(
    no_input_ms=0, silence_ms=_NEVER_MS, incomplete_ms=_NEVER_MS, max_speech_ms=_NEVER_MS
)


@dataclass(frozen=True)
class Speech:
    """How much was said in a recording, and in how long without its pauses."""

    vowels: int
    seconds: float


class RatePicker:
    def __init__(self, model: ModelFolder | None = None) -> None:
        model = model or ModelFolder()
        self._lexicon = Lexicon(model)
        self._recognizer = Recognizer(model.firmware, (GRAMMAR,))
        # The estimate owes nothing to the search, so the smallest grammar will do.
        smallest = build_word_graph(Word("-", ((b"\0",),)), "")
        self._grammar = Vocabulary(Blob(pack_graph(smallest, model.inventory)), model.firmware)

    def measure(self, samples: Samples) -> Speech:
        """Estimate from 8 kHz 16-bit audio, as `read_audio` gives it."""
        if samples.dtype != "int16" or samples.ndim != 1:
            raise OffhookError("the rate picker needs one channel of 16-bit samples at 8 kHz")
        recognizer = self._recognizer
        recognizer.start(self._grammar, TO_THE_END)
        recognizer.feed(samples.copy().data, 0, len(samples))
        recognizer.finish()
        recognizer.result()
        seconds = recognizer.endpointer.speech_frames * FRAME_MS / 1000
        return Speech(recognizer.picker.vowels, seconds)

    def order(
        self, n_best: Sequence[str], speech: Speech, scores: Sequence[float] | None = None
    ) -> list[int]:
        """The indices of `n_best` in their new order: see `pick_by_rate`."""
        if scores is not None and len(scores) != len(n_best):
            raise OffhookError(f"there are {len(scores)} scores for {len(n_best)} hypotheses")
        rule = "closest" if scores is None else "weighed"
        costs = [0] * len(n_best) if scores is None else [-COST_PER_NAT * one for one in scores]
        hypotheses = [
            Hypothesis(text, str(index), self.pronounce(text), round(costs[index]))
            for index, text in enumerate(n_best)
        ]
        picked = self._recognizer.picker.pick(hypotheses, rule, speech.vowels)
        return [int(one.value) for one in picked]

    def pronounce(self, text: str) -> bytes:
        """Each word's likeliest form."""
        words = (word for word in text.split() if any(map(str.isalnum, word)))
        return b"".join(part for word in words for part in self._lexicon.forms(word)[0])


def pick_by_rate(
    n_best: Sequence[str],
    samples: Samples,
    scores: Sequence[float] | None = None,
    model: ModelFolder | None = None,
) -> list[str]:
    """Reorder a recogniser's texts, given best first, by how well they fit the speaking rate.

    With no scores the closest vowel rate among the first ten wins. With scores, which are natural
    logarithms of probabilities, the mismatch is weighed against them.
    For many recordings, keep one `RatePicker`.
    """
    picker = RatePicker(model)
    return [n_best[index] for index in picker.order(n_best, picker.measure(samples), scores)]
