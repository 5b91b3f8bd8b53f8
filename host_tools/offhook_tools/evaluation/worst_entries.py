"""The entries that callers fail to reach most, and how those callers seem to say them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from offhook_tools.evaluation.entries import Entries, sounds_of
from offhook_tools.evaluation.list_trials import ListTrial
from offhook_tools.evaluation.word_errors import count_edits
from offhook_tools.model.inventory import Inventory

MOST_ENTRIES = 10


@dataclass(frozen=True)
class WorstEntry:
    text: str
    clips: int
    missed: list[ListTrial]  # those not right and accepted; the wrong and accepted first
    pronunciation: str  # empty if they were heard as nothing, or as the list already has it


def worst_entries(
    trials: Sequence[ListTrial], entries: Entries, inventory: Inventory
) -> list[WorstEntry]:
    """Ordered by their wrong answers accepted, and then by their second questions."""
    clips, missed = Counter[str](), defaultdict(list)
    for trial in trials:
        if meant := entries.named(trial.clip.text) or entries.meant(trial.clip):
            clips[meant[0].text] += 1
            if not (trial.is_right and trial.is_accepted):
                missed[meant[0].text].append(trial)

    taken = {b"", *sounds_of(entries.all)}  # another entry's sound would take its callers

    def strings(text: str) -> list[str]:
        heard = (trial.phonemes for trial in missed[text])
        return [" ".join(string) for string in heard if inventory.encode(string) not in taken]

    def badness(text: str) -> tuple[int, int]:
        return sum(trial.is_accepted for trial in missed[text]), len(missed[text])

    return [
        WorstEntry(
            text,
            clips[text],
            sorted(missed[text], key=lambda trial: not trial.is_accepted),
            _most_typical(strings(text)),
        )
        for text in sorted(missed, key=badness, reverse=True)[:MOST_ENTRIES]
    ]


def _most_typical(strings: list[str]) -> str:
    some = strings[:20]  # every pair is compared

    def distance(string: str) -> int:
        return sum(count_edits(string, other).errors for other in some)

    return min(some, key=distance, default="")
