"""The figures as tables of plain text, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from offhook_tools.evaluation.acceptance import (
    LEAST_FOR_A_SUGGESTION,
    QUESTIONS_FOR_A_WRONG_ANSWER,
    Acceptance,
    Confusion,
)
from offhook_tools.evaluation.grammar_figures import Errors, GrammarFigures
from offhook_tools.evaluation.list_figures import ListFigures
from offhook_tools.evaluation.shares import Share

SHARE_COLUMNS = ("Rate", "Count", "95% interval")
SHOWN_TEXTS = 3
NOTHING = "(nothing)"


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: list[list[str]]
    note: str = ""


def tables_of(figures: ListFigures | GrammarFigures) -> list[Table]:
    """Those that have anything to say."""
    own = _of_list(figures) if isinstance(figures, ListFigures) else _of_grammar(figures)
    tables = [_outcomes(figures), *own, _acceptance(figures), _confusions(figures.confusions)]
    return [table for table in tables if table.rows]


def remarks(figures: ListFigures | GrammarFigures) -> Iterator[str]:
    """What a reader must know before trusting the tables."""
    if isinstance(figures, GrammarFigures):
        if figures.out_of_grammar:
            yield (
                f"{figures.out_of_grammar} of {figures.clips} clips have no text, value or slots. "
                "They are out-of-grammar trials, and are wrong if they are accepted."
            )
    elif figures.out_of_list:
        yield (
            " ".join(_unlisted(figures.out_of_list, figures.clips))
            + " They are out-of-list trials, and are wrong if they are accepted."
        )


def _unlisted(said: list[str], clips: int) -> Iterator[str]:
    written = list(filter(str.strip, said))
    if written:
        texts = list(dict.fromkeys(written))
        shown = ", ".join(f'"{text}"' for text in texts[:SHOWN_TEXTS])
        yield (
            f"{len(written)} of {clips} clips have a text that is not in the "
            f"list ({shown}{', ...' * (len(texts) > SHOWN_TEXTS)})."
        )
    if len(written) < len(said):
        yield f"{len(said) - len(written)} of {clips} clips have no text."


def _of_list(figures: ListFigures) -> Iterator[Table]:
    errors = {
        "First choice wrong": figures.first_choice_error,
        "... but sounds the same": figures.sound_alikes,
        **{f"Not in the top {n}": error for n, error in figures.top_n_error.items() if n > 1},
    }
    yield _shares("Errors", "", errors, "The first choice counts whatever its confidence.")
    yield _shares(
        "Inclusion error",
        "List length",
        {str(length): error for length, error in figures.inclusion_error.items()},
        "How often a fixed list of this length would have left the truth out.",
    )
    yield Table(
        "List rules",
        ("Rule", "Mean length", "Inclusion error", "Equal fixed list", "Effort saved"),
        [
            [
                rule,
                f"{e.mean_length:.1f}",
                str(e.inclusion_error),
                str(e.fixed_length),
                f"{e.saved:.0%}",
            ]
            for rule, e in figures.rules.items()
        ],
        "Against the shortest fixed list that leaves out no more truths on these clips.",
    )


def _of_grammar(figures: GrammarFigures) -> Iterator[Table]:
    whole = figures.errors
    errors = {
        "First choice wrong": whole.first_choice_error,
        "Digit error": whole.digit_error,
        "Word error": whole.word_error,
        "Any word wrong": whole.sentence_error,
        "Any slot wrong": whole.slot_error,
    }
    yield _shares("Errors", "", errors, "The first choice counts whatever its confidence.")
    groups = {"all": whole, **figures.by_rate} if whole.clips else {}
    has_words = whole.word_error.total > 0
    measure = ("Word error", "95% interval", "Sub", "Del", "Ins")
    yield Table(
        "By speaking rate",
        (
            "Third",
            "Clips",
            "Phonemes/s",
            *(measure if has_words else ("First choice wrong", measure[1])),
        ),
        [[name, *_rate_cells(group, has_words)] for name, group in groups.items()],
    )
    ways = figures.by_n
    yield Table(
        "Word error, choosing among the first N",
        ("N", *(way.capitalize() for way in ways)),
        [
            [str(n), *(by_n[n].with_interval() for by_n in ways.values())]
            for n in next(iter(ways.values()), ())
        ],
        "With 95% intervals. The oracle and the ideal rates know the truth; N = 1 is no picker.",
    )


def _rate_cells(errors: Errors, has_words: bool) -> list[str]:
    error = errors.word_error if has_words else errors.first_choice_error
    edits = (errors.substitutions, errors.deletions, errors.insertions) if has_words else ()
    cells = (errors.clips, f"{errors.phoneme_rate:.1f}", error, error.interval(), *edits)
    return list(map(str, cells))


def _outcomes(figures: ListFigures | GrammarFigures) -> Table:
    met, found = figures.outcomes, figures.acceptance
    shares = {
        "Right and accepted": met.right,
        "Wrong and accepted": met.wrong,
        "Asked again": met.asked_again,
    }
    if not (other := found.at_suggested):
        note = f"A threshold is suggested from {LEAST_FOR_A_SUGGESTION} clips with a right answer."
    elif found.suggested_threshold == found.threshold:
        note = "Suggested threshold: this one."
    else:
        note = (
            f"Suggested threshold: {found.suggested_threshold:g}. These clips would give "
            f"{other.right} right, {other.wrong} wrong and {other.asked_again} asked again."
        )
    if other:
        note += f" A wrong answer counts as {QUESTIONS_FOR_A_WRONG_ANSWER} second questions."
    return _shares("What callers met", f"At a threshold of {found.threshold:g}", shares, note)


def _acceptance(figures: ListFigures | GrammarFigures) -> Table:
    found: Acceptance = figures.acceptance
    outside = "Out-of-list" if isinstance(figures, ListFigures) else "Out-of-grammar"
    shares = {
        "Right answers kept": found.right_kept,
        "Wrong answers accepted": found.wrong_accepted,
        f"{outside} clips accepted": found.others_accepted,
    }
    error = found.calibration_error
    note = "" if error is None else f"Expected calibration error: {error:.3f}."
    return _shares("Acceptance", f"At a threshold of {found.threshold:g}", shares, note)


def _confusions(confusions: list[Confusion]) -> Table:
    rows = [[one.said or NOTHING, one.heard or NOTHING, str(one.count)] for one in confusions]
    return Table("Worst confusions", ("Said", "Heard", "Times"), rows)


def _shares(title: str, heading: str, shares: dict[str, Share], note: str) -> Table:
    rows = [
        [name, str(one), f"{one.count} of {one.total}", one.interval()]
        for name, one in shares.items()
        if one.total
    ]
    return Table(title, (heading, *SHARE_COLUMNS), rows, note)
