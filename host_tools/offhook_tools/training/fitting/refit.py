"""Refits, in order, everything that depends on the network, and rewrites the board file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from offhook.blob import LIST
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.places import Places, backwards
from offhook_tools.manifest import read_manifest
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting import confidence, grammar, list_rules, scoring
from offhook_tools.training.fitting.tasks import OWN_WORDS, Task

LEAST_PLACED_CLIPS = 240  # a smaller task is put in several places


def open_bench(folder: Path) -> Bench:
    """Start from the defaults, so that a refit does not depend on the one before it."""
    bench = Bench(folder)
    bench.fitted = {
        **scoring.defaults(len(bench.inventory.phonemes)),
        **list_rules.DEFAULTS,
        **grammar.DEFAULTS,
        **confidence.DEFAULTS,
    }
    return bench


def refit(
    bench: Bench,
    tasks: list[Task],
    announce: Callable[[str], None],
    noise: Sequence[Path] = (),
) -> None:
    """Fit on the tasks, and on their copies in places made with the `noise` manifests.

    The first task must be a list: it sets the learned rule's effort and the threshold.
    """
    if tasks[0].vocabulary.kind != LIST:
        raise OffhookError(f"{tasks[0].name}: the first set to fit on must be said from a list")
    talk = [samples for task in tasks if task.grammar == OWN_WORDS for samples in task.audio]
    sounds = [clip for manifest in noise for clip in read_manifest(manifest)]
    places = Places(talk or backwards(tasks[0].audio), sounds)
    both = [*tasks, *(task.in_places(places, LEAST_PLACED_CLIPS) for task in tasks)]
    lists = [task for task in both if task.vocabulary.kind == LIST]
    steps: dict[str, Callable[[], dict[str, list[int]]]] = {
        "unit penalties": lambda: scoring.fit_penalties(bench, lists),
        "edit costs": lambda: scoring.fit_edit_costs(bench, lists),
        "list rules": lambda: list_rules.fit(bench, lists),
        "grammar search and rate picker": lambda: grammar.fit(bench, both),
        "confidence": lambda: confidence.fit(bench, tasks, both[len(tasks) :], places),
    }
    for name, step in steps.items():
        announce(f"Fitting the {name}")
        bench.fitted |= step()
    bench.save()
