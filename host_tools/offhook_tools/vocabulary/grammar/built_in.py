"""The grammars that need no file: yes or no, digit strings, and a list with fillers."""

import re
from collections import abc

from offhook.model import COST_PER_NAT
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary.grammar.syntax import (
    NULL,
    Choice,
    Expansion,
    Reference,
    Repeat,
    Rule,
    Word,
    in_turn,
    one_of,
    optional,
)
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import weight_cost

NAMES = "yesno, digits, digits:N and digits:N-M"
MOST_DIGITS = 64
DIGITS = dict(
    zip("oh zero one two three four five six seven eight nine".split(), "00123456789", strict=True)
)
RUNS = ("double", "triple")
# A negative that is missing here is heard as the affirmative inside it.
VERDICTS = {
    "yes": ("right", "correct", "that's right", "that's correct", "that is correct"),
    "no": (
        *("wrong", "incorrect", "not right", "not correct", "that isn't right"),
        *("that's wrong", "that's incorrect", "that's not right", "that's not correct"),
        *("that is incorrect", "that is not correct"),
    ),
}
ANSWERS = {"yes": ("yes", "yeah", "yep"), "no": ("no", "nope")}
HESITATIONS = ("uh", "um", "er", "ah", "oh", "hmm", "huh", "hum")
COURTESIES = ("please", "thanks", "thank you")
FILLER_COST = COST_PER_NAT // 2  # so that "umbrella" is not "um" and some other entry
SURPLUS_COST = COST_PER_NAT  # so that a tie goes to what follows the digits in a larger grammar


def is_built_in(name: str) -> bool:
    return name.partition(":")[0] in ("yesno", "digits")


def built_in(name: str, lexicon: Lexicon) -> Expansion:
    if name == "yesno":
        return with_fillers(_yes_or_no(lexicon), lexicon)
    if name == "digits":
        return Repeat(one_of(*_digit_runs(lexicon)))
    if counts := re.fullmatch(r"digits:([0-9]{1,3})(?:-([0-9]{1,3}))?", name):
        least, most = int(counts[1]), int(counts[2] or counts[1])
        if 1 <= least <= most <= MOST_DIGITS:
            return _counted_digits(least, most, lexicon)
    raise OffhookError(
        f"{name}: the built-in grammars are {NAMES}, where 1 <= N <= M <= {MOST_DIGITS}"
    )


def with_fillers(item: Expansion, lexicon: Lexicon) -> Expansion:
    some = optional(Repeat(_filler(HESITATIONS + COURTESIES, lexicon)))
    return in_turn(some, item, some)


def any_entry(entries: abc.Sequence[Entry]) -> Choice:
    words = [Word(entry.text, entry.forms, entry.value, is_entry=True) for entry in entries]
    return weighted(words, [entry.weight for entry in entries])


def weighted(options: abc.Sequence[Expansion], weights: abc.Sequence[float]) -> Choice:
    """Only ratios matter, as in a list. An option of weight 0 cannot be said."""
    heaviest = max(weights)
    return Choice(
        tuple(
            (option, weight_cost(weight, heaviest))
            for option, weight in zip(options, weights, strict=True)
            if weight
        )
    )


def _yes_or_no(lexicon: Lexicon) -> Expansion:
    options: list[Expansion] = []
    for value, verdicts in VERDICTS.items():
        # In "no, that's wrong" the verdict is a filler, so that a plain "no" does not wait for it.
        echo = optional(_filler([text for text in verdicts if text.startswith("that")], lexicon))
        rest = Reference(Rule(value, echo))
        options += [in_turn(Word(one, lexicon.forms(one), value), rest) for one in ANSWERS[value]]
        options += [Word(one, lexicon.forms(one), value) for one in verdicts]
    return one_of(*options)


def _filler(texts: abc.Sequence[str], lexicon: Lexicon) -> Choice:
    return Choice(tuple((Word("", lexicon.forms(text)), FILLER_COST) for text in texts))


def _digit_runs(lexicon: Lexicon) -> list[Expansion]:
    """The ways to say one digit, two of the same, and three."""
    once, twice, thrice = (
        one_of(*(Word(text, lexicon.forms(text), digit * times) for text, digit in DIGITS.items()))
        for times in (1, 2, 3)
    )
    double, triple = (Word(text, lexicon.forms(text)) for text in RUNS)
    return [once, in_turn(double, twice), in_turn(triple, thrice)]


def _counted_digits(least: int, most: int, lexicon: Lexicon) -> Expansion:
    runs = _digit_runs(lexicon)
    surplus = (Word(text, lexicon.forms(text), is_surplus=True) for text in (*DIGITS, *RUNS))
    end = Choice(((NULL, 0), (Repeat(one_of(*surplus)), SURPLUS_COST)))
    rests = [Reference(Rule("digits", end))]  # what may follow one more digit, two more, and so on
    for said in range(most - 1, -1, -1):
        options = [in_turn(run, rest) for run, rest in zip(runs, rests, strict=False)]
        rests.insert(0, Reference(Rule("digits", one_of(*options, *[NULL] * (said >= least)))))
    return rests[0]
