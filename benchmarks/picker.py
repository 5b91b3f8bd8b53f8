"""The rate picker on fast and ordinary speech, and the paper's experiment on two recognisers."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import table
from benchmarks.grammars import at_tempo, ranged
from benchmarks.peer import Peer
from benchmarks.recordings import recordings
from offhook.picker import CLOSEST_AMONG, by_closeness
from offhook.result import Hypothesis
from offhook_tools.evaluation.player import Player, Take, read_clips
from offhook_tools.evaluation.shares import RESAMPLES
from offhook_tools.evaluation.word_errors import Edits, count_digit_edits, count_edits, word_error
from offhook_tools.manifest import Clip
from offhook_tools.rate_picker import RatePicker
from offhook_tools.vocabulary import load_vocabulary

NOTHING = Hypothesis("", "", b"", 0)
LEAST_ERRORS = 10  # a share of fewer would say nothing
LENGTHS = (2, 5, CLOSEST_AMONG, 20)
PAPER = {  # relative cuts in word error, each at its best length of list
    "Oracle": "27.8% (N = 200)",
    "Ideal phoneme rate": "5.6% (N = 15)",
    "Ideal vowel rate": "7.6% (N = 10)",
    "Estimated vowel rate": "6.6% (N = 10)",
}


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    model, picker = data.model, RatePicker(data.model)
    clips = read_clips(speech / "test" / "sentences.jsonl")
    words = sorted({word for clip in clips for word in clip.text.split()})
    with TemporaryDirectory() as folder:
        path = Path(folder, "loop.jsgf")
        path.write_text(f"public <sentence> = ({' | '.join(words)})+;", "utf-8")
        loop = Player(model, load_vocabulary(model, grammar=path))
    digits = Player(model, load_vocabulary(model, grammar="digits"))

    def true_rate(take: Take) -> float:
        return len(picker.pronounce(take[0].text)) / picker.measure(take[1]).seconds

    sentences = sorted(data.takes("sentences", "even"), key=true_rate)
    slower, fastest = sentences[: len(sentences) * 2 // 3], sentences[len(sentences) * 2 // 3 :]
    numbers = data.takes("numbers", "even")
    calls, phones = data.takes("calls", "even"), data.takes("phones", "even")
    sets = {
        "`calls` and `phones`": (digits, calls + phones),
        "`grouped`": (digits, data.takes("grouped", "even")),
        "`numbers`, tempo 1.4": (digits, at_tempo(numbers, 1.4)),
        "`numbers`, tempo 1.6": (digits, at_tempo(numbers, 1.6)),
        "`sentences`, fastest third": (loop, fastest),
        "`numbers`": (digits, numbers),
        "`sentences`, the rest": (loop, slower),
    }
    peer, deep = Peer.of_loop(speech, words), loop.but(picker="off", n_best=LENGTHS[-1])
    theirs = [[one.text for one in peer.n_best(audio, LENGTHS[-1])] for _, audio in fastest]
    ours = [[one.text for one in deep.hear(audio).alternatives] for _, audio in fastest]
    return f"""## The rate picker

Error on even lines, in digits where a set gives them and otherwise in words. The search's penalties
and the picker's costs were fitted on the odd lines. A cut is relative to no picker, and a negative
one is a rise; ranges are 95% bootstrap intervals over clips. The target is a cut of 10% on the
first row, and no rise on the others. A tempo above 1 is a compressed copy, not real fast speech.
`sentences` is recognised with a loop over its {len(words)} words and no language model.

{_rules(sets)}

### The paper's experiment

The cut in word error from choosing the closest rate among the first N, on the fastest third of
the even `sentences` ({len(fastest)} clips). An ideal rate comes from the transcript, and the
oracle chooses the fewest errors. The paper (Fábián, Pfau and Ruske) had 53 fast sentences of
spontaneous German, with 44.4% word error. PocketSphinx has its default penalties.

{_experiment("PocketSphinx", picker, fastest, theirs, loop)}

{_experiment("offhook", picker, fastest, ours, loop)}

### The estimates

Mean absolute error in the number of vowels a clip, against the transcript.

{_estimates(picker, sets)}
"""


def _cut(before: list[Edits], after: list[Edits]) -> str:
    """The same clips are drawn for both."""
    errors = np.array([[one.errors for one in edits] for edits in (before, after)])
    if errors[0].sum() < LEAST_ERRORS:
        return "from {} to {} errors".format(*errors.sum(axis=1))
    draws = np.random.default_rng(0).integers(len(before), size=(RESAMPLES, len(before)))
    old, new = errors[:, draws].sum(axis=2)
    low, high = np.percentile((old - new) / np.maximum(old, 1), (2.5, 97.5))
    old, new = errors.sum(axis=1)
    return f"{(old - new) / old:z.1%} ({low:z.0%} to {high:z.0%})"


def _edits(clip: Clip, heard: Hypothesis) -> Edits:
    if clip.value:
        return count_digit_edits(clip.value, heard.value)
    return count_edits(clip.text, heard.text)


def _rules(sets: dict[str, tuple[Player, list[Take]]]) -> str:
    def edits(listener: Player, takes: list[Take]) -> list[Edits]:
        firsts = ((clip, listener.hear(audio).alternatives[:1]) for clip, audio in takes)
        return [_edits(clip, first[0] if first else NOTHING) for clip, first in firsts]

    rows = []
    for name, (listener, takes) in sets.items():
        off, *picked = (edits(listener.but(picker=p), takes) for p in ("off", "weighed", "closest"))
        rows.append((name, ranged(word_error(off)), *(_cut(off, one) for one in picked)))
    return table(("Set", "No picker", "Cut, `weighed` (default)", "Cut, `closest`"), rows)


def _experiment(
    name: str, picker: RatePicker, takes: list[Take], n_bests: list[list[str]], listener: Player
) -> str:
    vowels_of = listener.model.firmware.count_vowels
    firsts: list[Edits] = []
    chosen: dict[tuple[str, int], list[Edits]] = {(way, n): [] for way in PAPER for n in LENGTHS}
    for (clip, audio), texts in zip(takes, n_bests, strict=True):
        texts = texts or [""]
        edits = [count_edits(clip.text, text) for text in texts]
        truth, sounds = picker.pronounce(clip.text), list(map(picker.pronounce, texts))
        vowels = list(map(vowels_of, sounds))
        orders = (
            by_closeness([one.errors for one in edits], 0),
            by_closeness(list(map(len, sounds)), len(truth)),
            by_closeness(vowels, vowels_of(truth)),
            by_closeness(vowels, picker.measure(audio).vowels),
        )
        firsts.append(edits[0])
        for way, order in zip(PAPER, orders, strict=True):
            for n in LENGTHS:
                chosen[way, n].append(edits[next(rank for rank in order if rank < n)])
    title = (
        f"{name}: {word_error(firsts)} word error, "
        f"{np.mean([len(texts) for texts in n_bests]):.0f} hypotheses a clip"
    )
    rows = [(way, *(_cut(firsts, chosen[way, n]) for n in LENGTHS), PAPER[way]) for way in PAPER]
    return table((title, *(f"N = {n}" for n in LENGTHS), "The paper"), rows)


def _estimates(picker: RatePicker, sets: dict[str, tuple[Player, list[Take]]]) -> str:
    rows = []
    for name, (listener, takes) in sets.items():
        vowels_of = listener.model.firmware.count_vowels
        listener, misses = listener.but(picker="off"), []
        for clip, audio in takes:
            first = listener.hear(audio).alternatives[:1]
            counts = listener.recognizer.picker.vowels, vowels_of((first or [NOTHING])[0].phonemes)
            misses.append(np.abs(np.subtract(counts, vowels_of(picker.pronounce(clip.text)))))
        rows.append((name, *(f"{miss:.2f}" for miss in np.mean(misses, axis=0))))
    return table(("Set", "The picker's count", "The search's first choice"), rows)
