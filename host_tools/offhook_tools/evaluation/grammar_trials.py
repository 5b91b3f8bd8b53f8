"""What became of each clip that was tried against a grammar."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from offhook.model import FRAME_MS
from offhook.picker import by_closeness
from offhook.result import Hypothesis
from offhook_tools.evaluation.judge import Trial, is_right, wrong_slots
from offhook_tools.evaluation.player import Player, Take
from offhook_tools.evaluation.word_errors import Edits, count_digit_edits, count_edits, plain
from offhook_tools.rate_picker import RatePicker

LONGEST_N_BEST = 20


@dataclass(frozen=True)
class GrammarTrial(Trial):
    edits: Edits | None  # of the words; None where the manifest gives no text
    digit_edits: Edits | None  # of the value's characters; None where it gives no value
    wrong_slots: list[tuple[str, str]] | None  # said and heard; None where it gives no slots
    phoneme_rate: float  # per second of speech


@dataclass(frozen=True)
class NBestTrial:
    edits: list[Edits]  # of each hypothesis, in the search's own order; never empty
    orders: dict[str, list[int]]  # their ranks, as each way of choosing prefers them

    def choice(self, way: str, most: int) -> Edits:
        return self.edits[next(rank for rank in self.orders[way] if rank < most)]


def try_grammar(player: Player, takes: Iterable[Take]) -> list[GrammarTrial]:
    pronounce, trials = RatePicker(player.model).pronounce, []
    for clip, samples in takes:
        result = player.hear(samples)
        explanation: dict[str, Any] = result.explanation
        first = result.alternatives[0] if result.alternatives else Hypothesis("", "", b"", 0)
        text, value, slots = plain(clip.text), clip.value, clip.slots
        seconds = max(explanation["frames"], 1) * FRAME_MS / 1000
        trials.append(
            GrammarTrial.of(
                clip,
                result,
                has_truth=bool(text or value) or slots is not None,
                is_right=is_right(clip, first),
                edits=count_edits(text, first.text) if text else None,
                digit_edits=count_digit_edits(value, first.value) if value else None,
                wrong_slots=None if slots is None else wrong_slots(slots, first.slots),
                phoneme_rate=len(pronounce(clip.text or first.text)) / seconds,
            )
        )
    return trials


def try_n_best(player: Player, takes: Iterable[Take]) -> list[NBestTrial]:
    """A second hearing of the clips that have a text, with a long N-best and no picker."""
    pronounce, vowels_of = (
        RatePicker(player.model).pronounce,
        player.model.firmware.count_vowels,
    )
    player, trials = player.but(n_best=LONGEST_N_BEST, picker="off"), []
    for clip, samples in takes:
        if plain(clip.text):
            texts = [one.text for one in player.hear(samples).alternatives] or [""]
            edits = [count_edits(clip.text, text) for text in texts]
            # They all last as long, so their rates differ as their counts do.
            truth, sounds = pronounce(clip.text), list(map(pronounce, texts))
            vowels, estimate = list(map(vowels_of, sounds)), player.recognizer.picker.vowels
            orders = {
                "oracle": sorted(range(len(edits)), key=[one.errors for one in edits].__getitem__),
                "ideal phoneme rate": by_closeness(list(map(len, sounds)), len(truth)),
                "ideal vowel rate": by_closeness(vowels, vowels_of(truth)),
                "estimated vowel rate": by_closeness(vowels, estimate),
            }
            trials.append(NBestTrial(edits, orders))
    return trials
