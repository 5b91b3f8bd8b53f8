"""More questions from the same recordings, so that confidence learns what it must refuse.

Each comes with what its trials count for, beside those of a caller who says something listed.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from offhook.blob import LIST, Blob
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.entries import Entries, sounds_of
from offhook_tools.evaluation.mixing import join_at_one_level, speech_span
from offhook_tools.evaluation.places import Places
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.vocabulary import load_vocabulary
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.loading import pack_entries

STRANGER_SHARE = 0.3  # callers do say things that are not listed
SMALLER_LISTS = ((1, 40), (10, 8), (100, 2), (1200, 1))  # entries, and how many such lists
SHORT_LIST, SHORT_LIST_SHARE = 10, 4  # they give few trials, and have no rivals to refuse with
CLIPS_FOR_A_LIST = 300
FOREIGN_CLIPS, EMPTY_CLIPS = 30, 40
JOINED_WORDS, JOINED_CLIPS = 120, 150
STRINGS_OF_OTHER_LENGTHS = 40

Variants = Iterator[tuple[Task, float]]


def variants(
    model: ModelFolder, task: Task, copies: Task, tasks: list[Task], places: Places
) -> Variants:
    """`copies` are the task's clips in places."""
    both = replace(task, clips=task.clips + copies.clips, audio=task.audio + copies.audio)
    others = {other.name: other.some(FOREIGN_CLIPS) for other in tasks if other.name != task.name}
    nobody = task.some(EMPTY_CLIPS).in_places(places, is_absent=True)
    strangers = [*others.values(), nobody]
    for stranger in strangers:
        yield replace(stranger, vocabulary=task.vocabulary), STRANGER_SHARE
    if task.grammar == "digits":
        yield from _counted(model, both)
    if task.vocabulary.kind == LIST:
        entries, lexicon = Entries(Vocabulary(task.vocabulary, model.firmware)), Lexicon(model)
        yield from _smaller_lists(lexicon, both, entries)
        yield from _yes_or_no(model, both, strangers)
        if task is tasks[0]:
            yield from _joined(lexicon, task.some(JOINED_WORDS), entries)


def _counted(model: ModelFolder, task: Task) -> Variants:
    """Digit strings against their own length, and some against a digit more or fewer."""
    by_length = defaultdict(list)
    for number, clip in enumerate(task.clips):
        by_length[len(clip.value or clip.text.split())].append(number)
    for length, chosen in by_length.items():
        strings = task.only(chosen)
        few = strings.some(STRINGS_OF_OTHER_LENGTHS * len(chosen) // len(task.clips))
        for asked in range(max(length - 1, 1), length + 2) if length > 1 else ():
            blob = load_vocabulary(model, grammar=f"digits:{asked}").blob
            said, share = (strings, 1) if asked == length else (few, STRANGER_SHARE)
            yield replace(said, vocabulary=blob), share


def _yes_or_no(model: ModelFolder, task: Task, strangers: list[Task]) -> Variants:
    answers = [n for n, clip in enumerate(task.clips) if plain(clip.text) in ("yes", "no")]
    if answers:
        blob = load_vocabulary(model, grammar="yesno").blob
        said = task.only(answers)
        clips = [clip.model_copy(update={"value": plain(clip.text)}) for clip in said.clips]
        yield replace(said, vocabulary=blob, clips=clips), 1
        others = task.only(sorted({*range(len(task.clips))} - {*answers}))
        for stranger in (others.some(FOREIGN_CLIPS), *strangers):
            yield replace(stranger, vocabulary=blob), STRANGER_SHARE


def _smaller_lists(lexicon: Lexicon, task: Task, entries: Entries) -> Variants:
    """Lists that hold what half of some clips say, and nothing that sounds like the others."""
    rng = np.random.default_rng(0)
    for size, lists in (*SMALLER_LISTS, (len(entries.all), 1)):
        for _ in range(lists if size <= len(entries.all) else 0):
            some = task.some(min(CLIPS_FOR_A_LIST, 2 * size), rng)
            inside, outside = (some.only(range(at, len(some.clips), 2)) for at in (0, 1))
            said = {one.text: one for clip in inside.clips for one in entries.meant(clip)}
            banned = sounds_of(one for clip in some.clips for one in entries.meant(clip))
            others = (entries.all[index] for index in rng.permutation(len(entries.all))[: 2 * size])
            padding = [one for one in others if banned.isdisjoint(map(b"".join, one.forms))]
            if chosen := [*said.values(), *padding][: max(size, len(said))]:
                blob = Blob(pack_entries(task.name, chosen, lexicon))
                share = SHORT_LIST_SHARE if size <= SHORT_LIST else 1
                yield replace(inside, vocabulary=blob), share
                yield replace(outside, vocabulary=blob), share * STRANGER_SHARE


def _joined(lexicon: Lexicon, task: Task, entries: Entries) -> Variants:
    """Two-word entries in which words recur; then pairs, and halves of words, that are unlisted."""
    named = [entries.meant(clip) for clip in task.clips]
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
            truth = {"text": entry(first, last).text, "value": None}
            clips.append(task.clips[first].model_copy(update=truth))
            audio.append(join_at_one_level(parts))
        return Task(task.name, vocabulary, clips, audio)

    two_words = Blob(pack_entries(task.name, [entry(*pair) for pair in listed], lexicon))
    yield said(listed, two_words), 1
    yield said(unlisted, two_words), 2 * STRANGER_SHARE
    yield said(unlisted, task.vocabulary, halves=True), STRANGER_SHARE
