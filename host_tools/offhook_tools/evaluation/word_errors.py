"""Comparing what was heard with what was said, word by word."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import jiwer

from offhook_tools.evaluation.shares import Share, share


class Edits(NamedTuple):
    substitutions: int
    deletions: int
    insertions: int
    words: int  # in the truth

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions


def plain(text: str) -> str:
    """The words alone: case, spacing and punctuation other than apostrophes make no difference."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    kept = (c if c == "'" or unicodedata.category(c)[0] != "P" else " " for c in folded)
    return " ".join("".join(kept).split())


def count_edits(truth: str, heard: str) -> Edits:
    truth = plain(truth)
    found = jiwer.process_words(truth, plain(heard))
    return Edits(found.substitutions, found.deletions, found.insertions, len(truth.split()))


def count_digit_edits(truth: str, heard: str) -> Edits:
    """Between two values, so that "oh" is as good as "zero", and "double five" as two fives."""
    found = jiwer.process_characters(truth.casefold(), heard.casefold())
    return Edits(found.substitutions, found.deletions, found.insertions, len(truth))


def confused_words(truth: str, heard: str) -> list[tuple[str, str]]:
    """Each run of words that was heard as others, or as none, with what was heard."""
    found = jiwer.process_words(plain(truth), plain(heard))
    return [
        (
            " ".join(found.references[0][run.ref_start_idx : run.ref_end_idx]),
            " ".join(found.hypotheses[0][run.hyp_start_idx : run.hyp_end_idx]),
        )
        for run in found.alignments[0]
        if run.type != "equal"
    ]


def word_error(clips: Iterable[Edits]) -> Share:
    clips = list(clips)
    return share((one.errors for one in clips), (one.words for one in clips))
