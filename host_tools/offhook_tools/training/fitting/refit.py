"""Refits, in order, everything that depends on the network, and rewrites the board file."""

from collections.abc import Callable
from pathlib import Path

from offhook.blob import LIST
from offhook_tools.errors import OffhookError
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting import confidence, grammar, list_rules, scoring
from offhook_tools.training.fitting.tasks import Task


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


def refit(bench: Bench, tasks: list[Task], announce: Callable[[str], None]) -> None:
    """The first task must be a list: it sets the list rules' effort and the threshold."""
    if tasks[0].vocabulary.kind != LIST:
        raise OffhookError(f"{tasks[0].name}: the first set to fit on must be said from a list")
    lists = [task for task in tasks if task.vocabulary.kind == LIST]
    for name, step, on in (
        ("unit penalties", scoring.fit_penalties, lists),
        ("edit costs", scoring.fit_edit_costs, lists),
        ("list rules", list_rules.fit, lists),
        ("grammar search and rate picker", grammar.fit, tasks),
        ("confidence", confidence.fit, tasks),
    ):
        announce(f"Fitting the {name}")
        bench.fitted |= step(bench, on)
    bench.save()
