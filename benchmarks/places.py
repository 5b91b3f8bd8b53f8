"""What callers meet in public places and on real calls, beside PocketSphinx."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import table
from benchmarks.peer import Peer
from benchmarks.recordings import DIGIT_WORDS, Recordings, recordings
from offhook.result import Settings
from offhook_tools.evaluation.acceptance import first_choice_error, outcomes
from offhook_tools.evaluation.grammar_figures import errors_of
from offhook_tools.evaluation.grammar_trials import GrammarTrial, try_grammar
from offhook_tools.evaluation.judge import Trial
from offhook_tools.evaluation.list_figures import effort
from offhook_tools.evaluation.list_trials import try_list
from offhook_tools.evaluation.places import PLACES, Place
from offhook_tools.evaluation.player import Take
from offhook_tools.evaluation.shares import Share, share
from offhook_tools.evaluation.word_errors import count_digit_edits, word_error

SIZE = 1200
TARGETS = {
    "talker-30": "4%",
    "talker-20": "10%",
    "talker-10": "40%",
    "street-10": "9%",
    "hall": "6%",
    "mobile": "8%",
    "dial-tone": "3%",
    "faint": "3%",
    "after-music": "3%",
}
SETS = {
    ("words", 10_000): "5%",
    ("commands", 35): "6%",
    ("commands", 10_000): "32%",
    ("digits", 10): "6%",
}
STRINGS: tuple[tuple[str, Place | None, str], ...] = (
    ("calls", None, "6%"),
    ("phones", None, "4%"),
    ("numbers", None, ""),
    ("numbers", "packet-loss", ""),
    ("numbers", "talker-20", ""),
)
ALONE: tuple[Place, ...] = ("talker-30", "talker-20", "talker-10", "music-20", "after-music")
ALONE_CLIPS = 200
SPARSE = 4
OUTCOMES = ("Right and accepted", "Wrong and accepted", "Asked again")
LISTS_HEADER = ("Clips", "Entries", "First choice wrong", "Target", "PocketSphinx", *OUTCOMES)
RULES_HEADER = (
    "Entries",
    "Rule",
    "Mean length",
    "Inclusion error",
    "Equal fixed list",
    "Effort saved",
)
DIGITS = {word: str(digit) for digit, word in enumerate(DIGIT_WORDS)} | {"oh": "0"}


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    music = "synthetic" if data.places.synthetic_kinds else "a track that training never heard"
    return f"""## Public places and real calls

Even lines, with default settings. The places are simulated, as
[evaluating.md](evaluating.md#places) defines them. The talker is `sentences`, the street is the
test noise, and the music is {music}.
Ranges are 95% bootstrap intervals over clips. PocketSphinx has no threshold, so its error is also
its share of wrong and accepted answers, less the clips where it says nothing. It is slow in noise,
so in a place it heard only one clip in {SPARSE}.

### Lists

With talker 20, the target is 75% right and accepted. Events should add at most 15% to the errors.

{table(LISTS_HEADER, _lists(data))}

### Digit strings

Only `calls` is real telephone speech: 32 callers to an IVR in India, with model-labelled digits.
Digit error is with `digits`, and the three shares are of whole strings with `digits:N`. Their
targets are 55% of `calls` right and accepted, and at most 3% wrong and accepted, on `numbers` with
packet loss too. `calls` has 38 even lines and `phones` 13, so these figures are rough.

{table(["Clips", "Digit error", "Target", "PocketSphinx", *OUTCOMES], _strings(data))}

### A place with no caller in it

The share of {ALONE_CLIPS} clips that is accepted, each as long and as loud as it would be around
one of `words`. The target is 2% at most.

{table(["Sound", f"{SIZE:,} entries", "35 entries", "`yesno`", "`digits`"], _alone(data))}

### List rules on hard speech

`words` in all the places, and `commands`; with 10,000 entries, one clip in {SPARSE}. Effort saved
is against the shortest fixed list that leaves out no more truths. The targets are 26% for
`linear`, and 70% for the default, `{Settings().list_rule}`.

{table(RULES_HEADER, _rules(data))}
"""


def _met(trials: Sequence[Trial]) -> list[Share]:
    return list(vars(outcomes(trials)).values())


def _named(name: str, place: Place | None) -> str:
    return f"`{name}`, {place.replace('-', ' ')}" if place else f"`{name}`"


def _lists(data: Recordings) -> Iterator[list[object]]:
    rows = [("words", SIZE, place, TARGETS.get(place, "")) for place in (None, *PLACES)]
    rows += [(name, size, None, target) for (name, size), target in SETS.items()]
    for name, size, place, target in rows:
        trials = data.trials(name, size, "even", place)
        error = first_choice_error(trials).with_interval()
        takes = data.takes(name, "even", place)[:: SPARSE if place else 1]
        peer = Peer.of_list(data.speech, data.texts(size)).error(takes)
        yield [_named(name, place), f"{size:,}", error, target, peer, *_met(trials)]


def _digits(text: str) -> str:
    return "".join(DIGITS[word] for word in text.split())


def digit_takes(data: Recordings, name: str, place: Place | None = None) -> list[Take]:
    return [
        (clip.model_copy(update={"value": clip.value or _digits(clip.text)}), samples)
        for clip, samples in data.takes(name, "even", place)
    ]


def of_known_length(data: Recordings, takes: list[Take]) -> list[GrammarTrial]:
    by_length = defaultdict(list)
    for take in takes:
        by_length[len(take[0].value)].append(take)
    return [
        trial
        for length, some in by_length.items()
        for trial in try_grammar(data.player(f"digits:{length}"), some)
    ]


def _strings(data: Recordings) -> Iterator[list[object]]:
    peer = Peer.of_loop(data.speech, DIGITS)
    for name, place, target in STRINGS:
        takes = digit_takes(data, name, place)
        ours = errors_of(try_grammar(data.player("digits"), takes)).digit_error.with_interval()
        theirs = (count_digit_edits(clip.value, _digits(peer.text(audio))) for clip, audio in takes)
        met = _met(of_known_length(data, takes))
        yield [_named(name, place), ours, target, word_error(theirs), *met]


def _alone(data: Recordings) -> Iterator[list[object]]:
    words = data.takes("words", "even")[:ALONE_CLIPS]
    players = [data.task(SIZE)[0], data.task(35)[0], data.player("yesno"), data.player("digits")]
    for place in ALONE:
        sounds = [data.places.put(audio, place, is_absent=True) for _, audio in words]
        cells = (share(bool(one.hear(sound).text) for sound in sounds) for one in players)
        yield [place.replace("after-", "loud ").replace("-", " "), *cells]


def _rules(data: Recordings) -> Iterator[list[object]]:
    sets = [("commands", None), *(("words", place) for place in PLACES)]
    some = [take for name, place in sets for take in data.takes(name, "even", place)[::SPARSE]]
    every = [trial for name, place in sets for trial in data.trials(name, SIZE, "even", place)]
    for size, trials in ((SIZE, every), (10_000, try_list(*data.task(10_000), some))):
        for rule in next(trial.lengths for trial in trials if trial.lengths):
            found = effort(trials, rule)
            cells = f"{found.mean_length:.1f}", found.inclusion_error, found.fixed_length
            yield [f"{size:,}", f"`{rule}`", *cells, f"{found.saved:z.0%}"]
