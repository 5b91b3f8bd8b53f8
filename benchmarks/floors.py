"""Fails if the shipped model is worse than a ceiling on real speech. For CI, so it is brief.

Run `python -m benchmarks.floors SPEECH`. It uses no line that anything was fitted on.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.recordings import recordings
from offhook_tools.evaluation.acceptance import accepted, first_choice_error
from offhook_tools.evaluation.grammar_figures import errors_of
from offhook_tools.evaluation.grammar_trials import try_grammar
from offhook_tools.evaluation.list_trials import try_list
from offhook_tools.evaluation.shares import share

MOST_CLIPS = 200  # of each set
# Manifest, the size of its list or the grammar, what is counted, and the most that may be.
CEILINGS = (
    ("words", 10_000, "wrong", 0.085),
    ("words", 1200, "wrong", 0.025),
    ("words", 1200, "right but refused", 0.10),
    ("commands", 35, "wrong", 0.12),
    ("digits", 10, "wrong", 0.135),
    ("sentences", 10_000, "accepted", 0.03),
    ("numbers", "digits", "word error", 0.015),
    ("orders", "orders.jsgf", "any slot wrong", 0.075),
)
COUNTS = {
    "wrong": first_choice_error,
    "right but refused": lambda trials: share(not t.is_accepted for t in trials if t.is_right),
    "accepted": accepted,
    "word error": lambda trials: errors_of(trials).word_error,
    "any slot wrong": lambda trials: errors_of(trials).slot_error,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.floors", description=__doc__)
    parser.add_argument("speech", type=Path)
    data, broken = recordings(parser.parse_args().speech, False), 0
    for name, task, counted, ceiling in CEILINGS:
        takes = data.takes(name, "even")
        takes = takes[:: len(takes) // MOST_CLIPS + 1]
        if isinstance(task, int):
            trials = try_list(*data.task(task), takes)
        else:
            trials = try_grammar(data.player(task), takes)
        found = COUNTS[counted](trials)
        holds = found.rate is not None and found.rate <= ceiling
        broken += not holds
        verdict = "ok" if holds else "FAILED"
        print(f"{verdict:6} {name}, {task}: {found} {counted}, ceiling {ceiling:.1%}", flush=True)
    sys.exit(f"{broken} of {len(CEILINGS)} figures are over their ceilings" if broken else 0)


if __name__ == "__main__":
    main()
