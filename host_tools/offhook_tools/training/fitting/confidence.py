"""Fits the odds that an answer is right, and the thresholds to act on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from offhook.blob import GRAMMAR, LIST, Blob
from offhook.confidence import features
from offhook.fixed_point import probability
from offhook.result import Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.mixing import join_at_one_level, speech_span
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.training.fitting.trials import fit_logistic, play
from offhook_tools.vocabulary.grammar.compiler import compile_with_fillers
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list

_GUESS = [8192, 0, 100, 0, 200, 100, 0, -50, 0, 0]
DEFAULTS = {"list_odds": _GUESS, "grammar_odds": _GUESS, "thresholds": [500, 850]}
# Callers do say things that are not listed. Each such trial counts this much beside an honest one.
STRANGER_SHARE = 0.12
SMALLER_LISTS = ((1, 40), (10, 8), (100, 2), (1200, 1))  # entries, and how many such lists
CLIPS_FOR_A_LIST = 300
FOREIGN_CLIPS = 40
SMALL_TASK_CLIPS = 120  # a smaller task counts as this many, so that its kind of answer is learned
JOINED_WORDS, JOINED_CLIPS = 120, 150
RIGHT_ANSWERS_KEPT = 0.875  # on the first task, at the default threshold
THRESHOLD_RANGE = (300, 850)
CONFIRM_BELOW = 900
LEAST_OF_EACH = 10  # with fewer right or wrong answers, the defaults are a better guess
_SETTINGS = Settings(no_input_ms=0, threshold=0, n_best=8)


class _Answer(NamedTuple):
    features: tuple[int, ...]
    is_right: bool
    share: float


def fit(bench: Bench, tasks: list[Task]) -> dict[str, list[int]]:
    model = bench.model()
    answers: dict[bytes, list[_Answer]] = {LIST: [], GRAMMAR: []}
    first: list[_Answer] = []
    for task in tasks:
        found = list(_answers(model, task, max(1, SMALL_TASK_CLIPS / len(task.clips))))
        if task is tasks[0]:
            first = found
        elif sum(one.is_right for one in found) < len(found) / 4:
            continue  # such as dictation: it would only teach that every long answer is wrong
        answers[task.vocabulary.kind] += found
        for variant, share in _variants(model, task, tasks):
            answers[variant.vocabulary.kind] += _answers(model, variant, share)
    fitted = dict(DEFAULTS)
    for kind, name in ((LIST, "list_odds"), (GRAMMAR, "grammar_odds")):
        right = sum(answer.is_right for answer in answers[kind])
        if min(right, len(answers[kind]) - right) >= LEAST_OF_EACH:
            table, truths, shares = zip(*answers[kind], strict=True)
            fitted[name] = fit_logistic(table, truths, shares, slice(1, 6)).tolist()
    weights = fitted["list_odds" if tasks[0].vocabulary.kind == LIST else "grammar_odds"]
    if kept := [probability(int(np.dot(weights, one.features))) for one in first if one.is_right]:
        threshold = np.clip(np.quantile(kept, 1 - RIGHT_ANSWERS_KEPT), *THRESHOLD_RANGE)
        fitted["thresholds"] = [int(threshold), CONFIRM_BELOW]
    return fitted


def _answers(model: ModelFolder, task: Task, share: float) -> Iterator[_Answer]:
    for trial in play(model, task, _SETTINGS):
        if found := trial.result.alternatives:
            alike = trial.result.sound_alikes()
            frames = trial.recognizer.endpointer.speech_frames
            values = features(found, trial.vocabulary, frames, trial.recognizer.build_up.blur())
            yield _Answer(values, any(map(trial.is_right, alike)), share)


def _variants(model: ModelFolder, task: Task, tasks: list[Task]) -> Iterator[tuple[Task, float]]:
    """The same speech against other lists, and speech that this vocabulary does not hold."""
    for other in tasks:
        if other.clips is not task.clips:
            yield replace(_some(other, FOREIGN_CLIPS), vocabulary=task.vocabulary), STRANGER_SHARE
    if task.vocabulary.kind != LIST:
        return
    entries = Entries(Vocabulary(task.vocabulary, model.firmware))
    rng = np.random.default_rng(0)
    if task is tasks[0]:
        yield from _joined(model, _some(task, JOINED_WORDS), entries)
    for size, lists in (*SMALLER_LISTS, (len(entries.all), 1)):
        for _ in range(lists if size <= len(entries.all) else 0):
            some = _some(task, min(CLIPS_FOR_A_LIST, 2 * size), rng)
            inside = replace(some, clips=some.clips[::2], audio=some.audio[::2])
            said = {one.text: one for clip in inside.clips for one in entries.named(clip.text)}
            banned = set().union(*(entries.sounds(clip.text) for clip in some.clips))
            others = (entries.all[index] for index in rng.permutation(len(entries.all))[: 2 * size])
            padding = [one for one in others if banned.isdisjoint(map(b"".join, one.forms))]
            if not (chosen := [*said.values(), *padding][: max(size, len(said))]):
                continue
            packed = [pack_list(chosen, model.inventory)]
            if size >= 100 and task is tasks[0]:  # with fillers, a list is searched as a grammar
                packed.append(compile_with_fillers(chosen, Lexicon(model)))
            for blob in map(Blob, packed):
                yield replace(inside, vocabulary=blob), 1
                yield Task(task.name, blob, some.clips[1::2], some.audio[1::2]), STRANGER_SHARE


def _joined(model: ModelFolder, task: Task, entries: Entries) -> Iterator[tuple[Task, float]]:
    """Two-word entries in which words recur; then pairs, and halves of words, that are unlisted."""
    named = [entries.named(clip.text) for clip in task.clips]
    usable = [n for n, found in enumerate(named) if found and len(b"".join(found[0].forms[0])) < 30]
    pairs = np.random.default_rng(0).permutation(list(permutations(usable, 2))).tolist()
    listed, unlisted = pairs[: len(pairs) // 3], pairs[len(pairs) // 3 :]
    if not listed:
        return

    def entry(first: int, last: int) -> Entry:
        one, other = named[first][0], named[last][0]
        return Entry(f"{one.text} {other.text}", (one.forms[0] + other.forms[0],))

    def said(some: list[list[int]], vocabulary: Blob, halves: bool = False) -> Task:
        clips, audio = [], []
        for first, last in some[:JOINED_CLIPS]:
            parts = [task.audio[first], task.audio[last]]
            if halves:
                one, other = ((span.start + span.stop) // 2 for span in map(speech_span, parts))
                parts = [parts[0][:one], parts[1][other:]]
            clips.append(task.clips[first].model_copy(update={"text": entry(first, last).text}))
            audio.append(join_at_one_level(parts))
        return Task(task.name, vocabulary, clips, audio)

    two_words = Blob(pack_list([entry(*pair) for pair in listed], model.inventory))
    yield said(listed, two_words), 1
    yield said(unlisted, two_words), 3 * STRANGER_SHARE
    yield said(unlisted, task.vocabulary, halves=True), STRANGER_SHARE


def _some(task: Task, count: int, rng: np.random.Generator | None = None) -> Task:
    chosen = (rng or np.random.default_rng(0)).permutation(len(task.clips))[:count]
    return replace(
        task, clips=[task.clips[n] for n in chosen], audio=[task.audio[n] for n in chosen]
    )
