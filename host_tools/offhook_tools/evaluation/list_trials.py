"""What became of each clip that was tried against a list."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from offhook.result import Result
from offhook_tools.evaluation.entries import Entries, sounds_of
from offhook_tools.evaluation.judge import Trial
from offhook_tools.evaluation.player import Player, Take
from offhook_tools.manifest import Clip

NOWHERE = 1 << 30  # the rank of a truth that was never found
FOLDS = 10


@dataclass(frozen=True)
class ListTrial(Trial):
    sounds_the_same: bool  # another entry came first, with one of the truth's pronunciations
    place: int  # the truth's among the alternatives, from 1
    rank: int  # the truth's among lexical access's candidates, from 1
    candidates: int
    lengths: dict[str, int]  # what each list rule would have verified
    frames: int
    phonemes: tuple[str, ...]  # the string that was heard


def rank_of[T](truths: Iterable[T], texts: list[T]) -> int:
    return min((texts.index(truth) + 1 for truth in truths if truth in texts), default=NOWHERE)


def try_list(player: Player, entries: Entries, takes: Iterable[Take]) -> list[ListTrial]:
    return [list_trial(clip, player.hear(samples), entries) for clip, samples in takes]


def try_taken_out(player: Player, entries: Entries, takes: Iterable[Take]) -> list[ListTrial]:
    """Play each listed clip to the list without its entry, taking out a tenth of them at a time."""
    listed = [take for take in takes if entries.meant(take[0])]
    texts = sorted({entry.text for clip, _ in listed for entry in entries.meant(clip)})
    trials = []
    for fold in (set(texts[start::FOLDS]) for start in range(min(FOLDS, len(texts)))):
        if shorter := entries.without(fold, player.model):
            takes = (
                take for take in listed if fold >= {one.text for one in entries.meant(take[0])}
            )
            trials += try_list(player.but(shorter), entries, takes)
    return trials


def list_trial(clip: Clip, result: Result, entries: Entries) -> ListTrial:
    explanation: dict[str, Any] = result.explanation
    truths, found = entries.meant(clip), result.alternatives
    place = rank_of(
        [(one.text, one.value) for one in truths], [(one.text, one.value) for one in found]
    )
    candidates = explanation.get("candidates", [])
    return ListTrial.of(
        clip,
        result,
        has_truth=bool(truths),
        is_right=place == 1,
        sounds_the_same=bool(found and place > 1) and found[0].phonemes in sounds_of(truths),
        place=place,
        rank=rank_of([entry.text for entry in truths], candidates),
        candidates=len(candidates),
        lengths=explanation.get("list_lengths", {}),
        frames=explanation["frames"],
        phonemes=tuple(explanation.get("phonemes", ())),
    )
