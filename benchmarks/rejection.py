"""Non-speech sounds, words that are not in the list, and the calibration of confidence."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import table
from benchmarks.recordings import Recordings, recordings
from offhook_tools.audio import SAMPLE_RATE, to_line_samples
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.acceptance import accepted, calibration_error, first_choice_error
from offhook_tools.evaluation.list_trials import ListTrial, try_list, try_taken_out
from offhook_tools.evaluation.player import Take
from offhook_tools.evaluation.shares import share

SIZES = (1200, 10_000)
CALIBRATED = (
    *(("words", size) for size in (1200, 10_000, 50_000)),
    *(("commands", size) for size in (35, 1200, 10_000)),
)
TRIALS = 240  # of each kind that is made up here
WORDS_FOR_ONE_ENTRY = 12
ALONE_SAMPLES = 2 * SAMPLE_RATE


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    return f"""## Non-speech and rejection

Even lines, at the model's default threshold of {data.task(1200)[0].threshold:.2f}. Ranges are 95%
bootstrap intervals over clips.

### Events around the word

Each `words` clip gets one recorded event 50 to 300 ms before the word and another after it, 0 to
15 dB under the word's peak: clicks, coughs, sneezes, laughs, knocks and animals that training never
heard. No breaths or lip smacks are among them. The paper had 30% more errors; the target is 10%.

{_events(data)}

### What is accepted

Sounds alone are those events, ambient noise and hiss. Words are taken out of the list a tenth
at a time, with any entry that sounds the same. The half-and-half clips are joined from recordings.

{table(["Clips", "Entries", "Trials", "Accepted", "Target"], _acceptance(data))}

### Calibration

Expected calibration error is the mean gap between the first choice's confidence and how often it
is right, over ten equal ranges. The targets are 0.05 on `words` and 0.10 on `commands`.

{_calibration(data)}
"""


def _events(data: Recordings) -> str:
    rows = []
    for size in SIZES:
        clean, noisy = (
            data.trials("words", size, "even"),
            data.trials("words", size, "even", "events"),
        )
        before, after = first_choice_error(clean), first_choice_error(noisy)
        more = f"{after.count / before.count - 1:+.0%}" if before.count else "-"
        changed = share(one.heard != other.heard for one, other in zip(clean, noisy, strict=True))
        rows.append([f"{size:,}", before.with_interval(), after.with_interval(), more, changed])
    return table(
        ["Entries", "Error, clean", "With events", "Extra errors", "Answers changed"], rows
    )


def _acceptance(data: Recordings) -> Iterator[list[object]]:
    def row(clips: str, size: int, trials: list[ListTrial], target: str) -> list[object]:
        return [clips, f"{size:,}", len(trials), accepted(trials).with_interval(), target]

    words, directory = data.takes("words", "even"), data.directory
    for size, least in zip(SIZES, ("90%", "85%"), strict=True):
        right = [trial for trial in data.trials("words", size, "even") if trial.is_right]
        yield row("`words`, right answers", size, right, f"{least} at least")
    sounds = list(_sounds_alone(data))
    for size in SIZES:
        trials = try_list(*data.task(size), sounds)
        yield row("Events, noise or hiss alone", size, trials, "1% at most")
    trials = try_list(*data.task(10_000), data.takes("sentences", "even"))
    yield row("`sentences`", 10_000, trials, "3% at most")
    trials = try_taken_out(*data.task(1200), words)
    yield row("`words` taken out of the list", 1200, trials, "20% at most")
    yield row("Other `words` against one entry", 1, list(_against_one_entry(data)), "3% at most")
    for clips, is_listed in (
        ("Two-word entries", True),
        ("One entry's first word, another's last", False),
    ):
        trials = try_list(*directory.task, directory.takes(TRIALS, is_listed))
        yield row(clips, len(directory.texts), trials, "" if is_listed else "not confident")
    trials = try_list(*data.task(1200), _spliced(words[:TRIALS]))
    yield row("One word's first half, another's second", 1200, trials, "not confident")


def _sounds_alone(data: Recordings) -> Iterator[Take]:
    """At the levels, and over the hiss, of real clips' lines."""
    rng, events, ambience = np.random.default_rng(0), data.noises("event"), data.noises("ambient")
    for number, (clip, word) in enumerate(data.takes("words", "even")[:TRIALS]):
        line = mixing.quiet_line(word, ALONE_SAMPLES, rng).astype(float)
        if number % 4 < 2:
            event = mixing.draw_event(word, events, rng)
            line[SAMPLE_RATE // 2 :][: len(event)] += event
        elif number % 4 == 2:
            line += mixing.draw_ambience(word, ambience, len(line), rng.uniform(0, 20), rng)
        yield clip.model_copy(update={"text": ""}), to_line_samples(line / 32768, SAMPLE_RATE)


def _against_one_entry(data: Recordings) -> Iterator[ListTrial]:
    takes, entries = data.takes("words", "even"), data.task(1200)[1]
    step = WORDS_FOR_ONE_ENTRY + 1
    for start in range(0, len(takes), step):
        (entry, _), *others = takes[start : start + step]
        sounds = entries.sounds(entry.text)
        others = [take for take in others if sounds.isdisjoint(entries.sounds(take[0].text))]
        yield from try_list(*data.task_of([entry.text]), others)


def _spliced(takes: list[Take]) -> Iterator[Take]:
    """Cut in the middle of each word. By chance, some of these do sound like an entry."""
    for (clip, first), (_, second) in zip(takes, takes[1:], strict=False):
        one, other = mixing.speech_span(first), mixing.speech_span(second)
        halves = first[: (one.start + one.stop) // 2], second[(other.start + other.stop) // 2 :]
        yield clip.model_copy(update={"text": ""}), mixing.join_at_one_level(halves)


def _calibration(data: Recordings) -> str:
    rows = []
    for name, size in CALIBRATED:
        if not data.quick or size <= 10_000:
            trials = data.trials(name, size, "even")
            mean = np.mean([trial.confidence for trial in trials])
            right = share(trial.is_right for trial in trials)
            rows.append(
                [f"`{name}`, {size:,}", right, f"{mean:.1%}", f"{calibration_error(trials):.3f}"]
            )
    return table(["Set, entries", "Right", "Mean confidence", "Calibration error"], rows)
