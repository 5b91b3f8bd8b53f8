"""The one judge of answers, for evaluation, fitting and the benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from offhook.result import MATCH, NO_MATCH, Hypothesis, Result
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.manifest import Clip


@dataclass(frozen=True)
class Trial:
    """What became of one clip."""

    clip: Clip
    heard: str  # the first alternative, whatever the threshold
    has_truth: bool  # False if the vocabulary holds no right answer for it
    is_right: bool
    status: str
    confidence: float

    @classmethod
    def of(cls, clip: Clip, result: Result, **fields: Any) -> Self:
        heard = result.alternatives[0].text if result.alternatives else ""
        return cls(clip, heard, status=result.status, confidence=result.confidence / 1000, **fields)

    @property
    def said(self) -> str:
        return self.clip.text or self.clip.value or ""

    @property
    def is_accepted(self) -> bool:
        return self.status == MATCH

    def passes(self, threshold: float, tried_at: float) -> bool:
        """Whether another threshold would accept it: some refusals are not the threshold's."""
        was_too_low = self.status == NO_MATCH and 0 < self.confidence < tried_at
        return self.confidence >= threshold and (self.is_accepted or was_too_low)


def is_right(clip: Clip, answer: Hypothesis) -> bool:
    """By what an application acts on: the slots, or else the value, or else the words."""
    if clip.slots is not None:
        return not wrong_slots(clip.slots, answer.slots)
    return means(clip, answer.text, answer.value)


def means(clip: Clip, text: str, value: str) -> bool:
    if clip.value and value:
        return folded(clip.value) == folded(value)
    return plain(clip.text) == plain(text) != ""


def wrong_slots(said: Mapping[str, str], heard: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each slot that is wrong, missing or extra, as it was said and as it was heard."""

    def shown(name: str, slots: Mapping[str, str]) -> str:
        return f"{name}={slots[name]}" if name in slots else ""

    return [
        (shown(name, said), shown(name, heard))
        for name in {**said, **heard}
        if folded(said.get(name, "")) != folded(heard.get(name, ""))
    ]


def folded(value: str) -> str:
    """Case and spacing make no difference to a value, but its signs and points do."""
    return " ".join(value.casefold().split())
