"""The entries that callers fail to reach most, and how those callers seem to say them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.list_trials import ListTrial
from offhook_tools.evaluation.word_errors import count_edits

MOST_ENTRIES = 10


@dataclass(frozen=True)
class WorstEntry:
    text: str
    clips: int
    missed: list[ListTrial]  # those not right and accepted; the wrong and accepted first
    pronunciation: str  # empty if nothing was heard in them


def worst_entries(trials: Sequence[ListTrial], entries: Entries) -> list[WorstEntry]:
    """Ordered by their wrong answers accepted, and then by their second questions."""
    clips, missed = Counter[str](), defaultdict(list)
    for trial in trials:
        if meant := entries.named(trial.clip.text) or entries.meant(trial.clip):
            clips[meant[0].text] += 1
            if not (trial.is_right and trial.is_accepted):
                missed[meant[0].text].append(trial)

    def badness(text: str) -> tuple[int, int]:
        return sum(trial.is_accepted for trial in missed[text]), len(missed[text])

    return [
        WorstEntry(
            text,
            clips[text],
            sorted(missed[text], key=lambda trial: not trial.is_accepted),
            _most_typical([" ".join(one.phonemes) for one in missed[text] if one.phonemes]),
        )
        for text in sorted(missed, key=badness, reverse=True)[:MOST_ENTRIES]
    ]


def _most_typical(strings: list[str]) -> str:
    some = strings[:20]  # every pair is compared

    def distance(string: str) -> int:
        return sum(count_edits(string, other).errors for other in some)

    return min(some, key=distance, default="")
