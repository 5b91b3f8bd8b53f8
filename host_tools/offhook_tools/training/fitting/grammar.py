"""Fits the graph search's penalties and the rate picker's weights."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import softmax

from offhook.acoustics import Acoustics
from offhook.blob import GRAMMAR
from offhook.foreground import START_AGAIN
from offhook.graph import WIDEST_CHOICE
from offhook.graph_search import SMALL_CHOICE, GraphSearch
from offhook.model import COST_PER_NAT
from offhook.picker import Picker
from offhook.result import Hypothesis, Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.evaluation.judge import wrong_slots
from offhook_tools.evaluation.player import Player
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.evaluation.word_errors import count_edits
from offhook_tools.manifest import Clip
from offhook_tools.model import ModelFolder
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting.tasks import Task

DEFAULTS = {
    # Beam, word penalty, its rise for each doubling of the words, phoneme bonus, garbage cost.
    "graph_search": [160, 8, 4, 12, 4],
    "vowel_costs": [0, 0],  # the rate picker's, of a vowel too many and one too few
}
BEAMS = (160, 200, 240)  # a narrower one would lose the rivals that confidence needs
WORD_PENALTIES = range(0, 33, 8)
SLOPES = range(0, 9, 2)
PHONEME_BONUSES = range(4, 25, 4)
VOWEL_COSTS = (0, 2, 4, 8, 12, 16, 24)
FAST_TEMPO = 1.4
MOST_SAMPLES = 300 * SAMPLE_RATE  # of each task
LEAST_TRIALS = 20  # with fewer, the defaults are a better guess
KEPT_PERCENTILE = 90  # this share of right answers fit their speech better than garbage does
LUCKY_DEVIATIONS = 1
_SETTINGS = Settings(n_best=8)


@dataclass(frozen=True)
class _Trial:
    """A clip at one tempo, and all that is needed to search it again without the network."""

    clip: Clip
    is_fast: bool
    vocabulary: Vocabulary
    rows: list[bytearray]
    vowels: int  # as the picker counts them; 0 where it stands aside
    hypotheses: list[Hypothesis]

    def errors(self, hypothesis: Hypothesis | None) -> int:
        """Wrong slots or characters of the value, where the manifest has them; else wrong words."""
        heard = hypothesis or Hypothesis("", "", b"", 0)
        if self.clip.slots is not None:
            return len(wrong_slots(self.clip.slots, heard.slots))
        if self.clip.value:
            return _word_errors(" ".join(self.clip.value), " ".join(heard.value))
        return _word_errors(self.clip.text, heard.text)


def fit(bench: Bench, tasks: list[Task]) -> dict[str, list[int]]:
    """Only the grammar tasks have a say."""
    grammars = [task for task in tasks if task.vocabulary.kind == GRAMMAR]
    search = _fit_search(bench, list(_play(bench.model(DEFAULTS), grammars)))
    model = bench.model({**DEFAULTS, "graph_search": search})
    trials = [trial for trial in _play(model, grammars) if trial.hypotheses]
    return {"graph_search": search, "vowel_costs": _fit_picker(Picker(model.firmware), trials)}


class _Recorder(Acoustics):
    """Keeps the rows that the search is given."""

    def wake(self) -> None:
        self.rows: list[bytearray] = []
        super().wake()

    def next_row(self) -> bytearray | None:
        row = super().next_row()
        if row is START_AGAIN:
            self.rows = []
        elif row:
            self.rows.append(row[:])
        return row


def _play(model: ModelFolder, tasks: list[Task]) -> Iterator[_Trial]:
    for task in tasks:
        vocabulary, recorder = (
            Vocabulary(task.vocabulary, model.firmware),
            _Recorder(model.firmware),
        )
        player = Player(model, vocabulary, recorder, explain=False, n_best=_SETTINGS.n_best)
        step = -(-sum(map(len, task.audio)) // MOST_SAMPLES)
        for clip, audio in list(zip(task.clips, task.audio, strict=True))[:: step or 1]:
            # Only strings of words are sped up: they are what fast speech loses words from.
            for tempo in (1, FAST_TEMPO) if " " in clip.text else (1,):
                found = player.hear(change_tempo(audio, tempo)).alternatives
                vowels = player.recognizer.picker.vowels
                is_plain = not player.recognizer.searches[GRAMMAR].absorbed
                yield _Trial(clip, tempo > 1, vocabulary, recorder.rows, vowels * is_plain, found)


def _fit_search(bench: Bench, trials: list[_Trial]) -> list[int]:
    beam, penalty, slope, bonus, garbage = DEFAULTS["graph_search"]
    narrow = [one for one in trials if one.vocabulary.layout[WIDEST_CHOICE] <= SMALL_CHOICE]
    wide = [one for one in trials if one.vocabulary.layout[WIDEST_CHOICE] > SMALL_CHOICE]

    def search(some: list[_Trial], *values: int) -> Iterator[tuple[_Trial, list[Hypothesis]]]:
        graph = GraphSearch(bench.model({**DEFAULTS, "graph_search": values}).firmware)
        for trial in some:
            graph.start(trial.vocabulary, _SETTINGS)
            for row in trial.rows:
                graph.step(row)
            yield trial, graph.hypotheses()

    def risk(some: list[_Trial], *values: int) -> float:
        return sum(_expected_errors(*outcome) for outcome in search(some, *values))

    if len(narrow) >= LEAST_TRIALS:
        grid = product(WORD_PENALTIES, PHONEME_BONUSES)
        risks = [risk(narrow, beam, one, slope, other, garbage) for one, other in grid]
        # Take the middle of a good region, not a point that a few clips made lucky.
        smooth = gaussian_filter(np.reshape(risks, (len(WORD_PENALTIES), -1)), 0.6, mode="nearest")
        row, column = np.unravel_index(smooth.argmin(), smooth.shape)
        penalty, bonus = WORD_PENALTIES[row], PHONEME_BONUSES[column]
        misfits = [
            found[0].cost / len(found[0].phonemes)
            for trial, found in search(narrow, beam, penalty, slope, bonus, garbage)
            if found and not trial.errors(found[0])
        ]
        if misfits:
            garbage = max(round(float(np.percentile(misfits, KEPT_PERCENTILE))) - bonus, 0)
        by_beam = {one: risk(narrow, one, penalty, slope, bonus, garbage) for one in BEAMS}
        beam = next(one for one in BEAMS if by_beam[one] <= 1.01 * min(by_beam.values()))
    if len(wide) >= LEAST_TRIALS:
        slope = min(SLOPES, key=lambda one: risk(wide, beam, penalty, one, bonus, garbage))
    return [beam, penalty, slope, bonus, garbage]


def _expected_errors(trial: _Trial, hypotheses: list[Hypothesis]) -> float:
    """Unlike the first choice's errors, this changes smoothly with the penalties."""
    if not hypotheses:
        return trial.errors(None)
    shares = softmax([-2 * one.cost / COST_PER_NAT for one in hypotheses])
    return float(shares @ [trial.errors(one) for one in hypotheses])


def _fit_picker(picker: Picker, trials: list[_Trial]) -> list[int]:
    def errors(costs: tuple[int, ...]) -> NDArray[np.int64]:
        picker.extra_cost, picker.missing_cost = costs
        picks = (picker.pick([*map(copy, t.hypotheses)], "weighed", t.vowels) for t in trials)
        return np.array([t.errors(pick[0]) for t, pick in zip(trials, picks, strict=True)])

    if len(trials) < LEAST_TRIALS:
        return DEFAULTS["vowel_costs"]
    unpicked, is_ordinary = errors((0, 0)), np.array([not trial.is_fast for trial in trials])

    def sure_gain(costs: tuple[int, ...]) -> float:
        """Errors saved, less what luck could give. No costs at all gain exactly nothing."""
        saved = unpicked - errors(costs)
        if saved[is_ordinary].sum() < 0:
            return -np.inf
        return float(saved.sum() - LUCKY_DEVIATIONS * np.linalg.norm(saved))

    return list(max(product(VOWEL_COSTS, repeat=2), key=sure_gain))


@cache
def _word_errors(truth: str, heard: str) -> int:
    return count_edits(truth, heard).errors
