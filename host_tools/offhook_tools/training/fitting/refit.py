"""Refits, in order, everything that depends on the network, and rewrites the board file."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from offhook.blob import GRAMMAR, LIST
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.places import Places, backwards
from offhook_tools.manifest import read_manifest
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting import confidence, grammar, list_rules, scoring
from offhook_tools.training.fitting.tasks import OWN_WORDS, Task

LEAST_PLACED_CLIPS = 240  # a smaller task is put in several places
LEAST_CLIPS = 100  # of lists, or of grammars: fewer would fit worse than what a model already has
TABLES_OF_GRAMMARS = {*grammar.DEFAULTS, "grammar_odds"}  # the others are fitted on lists


def open_bench(folder: Path, start: Path | None = None) -> Bench:
    """With the folder's own fitted values, or else those of the model that it was tuned from."""
    bench = Bench(folder)
    bench.fitted = _defaults(bench) | (bench.fitted or (Bench(start).fitted if start else {}))
    return bench


def refit(
    bench: Bench,
    tasks: list[Task],
    announce: Callable[[str], None],
    noise: Sequence[Path] = (),
) -> None:
    """Fit on the tasks, and on their copies in places made with the `noise` manifests.

    The first list sets the learned rule's effort and the threshold.
    """
    firmware = bench.model().firmware
    plain = [task for task in tasks if not Vocabulary(task.vocabulary, firmware).has_people]
    if len(plain) < len(tasks):
        announce("Leaving out the directories of people, whose rules are not fitted")
    tasks = plain
    defaults = _defaults(bench)
    kept: dict[str, Sequence[int]] = {}
    for kind, name in ((LIST, "lists"), (GRAMMAR, "grammars")):
        tables = [one for one in defaults if (one in TABLES_OF_GRAMMARS) == (kind == GRAMMAR)]
        clips = sum(len(task.clips) for task in tasks if task.vocabulary.kind == kind)
        if clips < LEAST_CLIPS and any(bench.fitted[one] != defaults[one] for one in tables):
            announce(f"Keeping the values for {name}: {clips} clips to fit on, under {LEAST_CLIPS}")
            kept |= {table: bench.fitted[table] for table in tables}
            tasks = [task for task in tasks if task.vocabulary.kind != kind]
    bench.fitted = defaults | kept  # so that what is fitted does not depend on the fit before it
    for name, step in _steps(bench, tasks, noise) if tasks else ():
        announce(f"Fitting the {name}")
        bench.fitted |= step() | kept
    bench.save()


def _defaults(bench: Bench) -> dict[str, Sequence[int]]:
    costs = scoring.defaults(len(bench.inventory.phonemes))
    return {**costs, **list_rules.DEFAULTS, **grammar.DEFAULTS, **confidence.DEFAULTS}


def _steps(
    bench: Bench, tasks: list[Task], noise: Sequence[Path]
) -> Iterator[tuple[str, Callable[[], dict[str, list[int]]]]]:
    talk = [samples for task in tasks if task.grammar == OWN_WORDS for samples in task.audio]
    sounds = [clip for manifest in noise for clip in read_manifest(manifest)]
    places = Places(talk or backwards(tasks[0].audio), sounds)
    tasks = sorted(tasks, key=lambda task: task.vocabulary.kind != LIST)
    placed = [task.in_places(places, LEAST_PLACED_CLIPS) for task in tasks]
    if lists := [task for task in tasks + placed if task.vocabulary.kind == LIST]:
        yield "unit penalties", partial(scoring.fit_penalties, bench, lists)
        yield "edit costs", partial(scoring.fit_edit_costs, bench, lists)
        yield "list rules", partial(list_rules.fit, bench, lists)
    yield "grammar search and rate picker", partial(grammar.fit, bench, tasks + placed)
    yield "confidence", partial(confidence.fit, bench, tasks, placed, places)
