"""First-choice error on lists, beside PocketSphinx's on the same audio."""

from pathlib import Path

import numpy as np

from benchmarks import table
from benchmarks.exhaustive import Exhaustive
from benchmarks.peer import Peer
from benchmarks.recordings import SNR_DB, Recordings, recordings
from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.acceptance import first_choice_error
from offhook_tools.evaluation.list_trials import try_list
from offhook_tools.evaluation.shares import Share, share
from offhook_tools.manifest import read_manifest
from offhook_tools.model import FLOAT_FILE

TARGETS = {
    ("words", 10_000): "7.5%",
    ("words", 1200): "2.5%",
    ("commands", 35): "7.5%",
    ("commands", 1200): "18%",
    ("commands", 10_000): "40%",
    ("digits", 10): "8%",
}
SIZES = (1200, 10_000)
PAIRS = 300
EXTRA_WORDS_FILE = "extra_words.txt"
QUIET_SAMPLES = 3 * SAMPLE_RATE
PROMPT_SECONDS = 0.8


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    return f"""## Accuracy on lists

First-choice error of the shipped int8 model, streamed with its default settings, whatever the
threshold. An entry that sounds the same as the truth counts as wrong. The even lines were used
for no fitting; ranges are 95% bootstrap intervals over clips. `words` is one speaker, `digits`
three and `commands` 118, on poor microphones. PocketSphinx has its 8 kHz model and our dictionary.

{_sets(data)}

### Harder and easier audio

Even lines of `words`. The noise is recorded in a street, a café and a train, and its level is set
against the word alone. A tight cut keeps only the word, found by its energy. Two-word entries
are two clips joined, with up to 0.2 s between them; each word is in about 50 entries.

{_conditions(data)}

### What quantisation, the beam and the list cost

Even lines of `words`, against the float network with every entry scored over the whole clip.

{_shortcuts(data)}

### Time to the answer

Even lines of `words`, 10,000 entries, each followed by 3 s of its own line's hiss. That is audio
consumed after the word's last sound, found by its energy; it leaves out computing time.

{_latency(data)}
"""


def _sets(data: Recordings) -> str:
    rows = []
    for (name, size), target in TARGETS.items():
        even, peer = data.trials(name, size, "even"), Peer.of_list(data.speech, data.texts(size))
        rows.append(
            [
                f"`{name}`, {size:,}",
                first_choice_error(even).with_interval(),
                share(trial.sounds_the_same for trial in even),
                peer.error(data.takes(name, "even")),
                first_choice_error(data.trials(name, size, "all")),
                peer.error(data.takes(name, "all")),
                target,
            ]
        )
    even_lines = ["offhook, even lines", "Sound-alikes in that", "PocketSphinx, even lines"]
    all_lines = ["offhook, all lines", "PocketSphinx, all lines"]
    return table(["Set, entries", *even_lines, *all_lines, "Target"], rows)


def _conditions(data: Recordings) -> str:
    takes, heard_in_training = data.takes("words", "even"), _training_words(data)
    unseen = [take for take in takes if take[0].text not in heard_in_training]
    tight = [(clip, samples[mixing.speech_span(samples)]) for clip, samples in takes]
    noisy = data.in_ambience(takes)
    rows = []

    def add(condition: str, size: int, error: Share, peer: object = "not run") -> None:
        rows.append([condition, f"{size:,}", error.total, error.with_interval(), peer])

    for size in SIZES:
        task, peer = data.task(size), Peer.of_list(data.speech, data.texts(size))
        trials = data.trials("words", size, "even")
        add("As recorded", size, first_choice_error(trials), peer.error(takes))
        add(
            "Words in no training transcript, real or synthetic",
            size,
            first_choice_error([one for one in trials if one.said not in heard_in_training]),
            peer.error(unseen),
        )
        error = first_choice_error(try_list(*task, noisy))
        add(f"Ambient noise at {SNR_DB} dB", size, error, peer.error(noisy))
        add("Cut tight", size, first_choice_error(try_list(*task, tight)), peer.error(tight))
    directory = data.directory
    trials = try_list(*directory.task, directory.takes(PAIRS, is_listed=True))
    add("Two-word entries", len(directory.texts), first_choice_error(trials))
    return table(["Condition", "Entries", "Clips", "offhook", "PocketSphinx"], rows)


def _training_words(data: Recordings) -> set[str]:
    words = set((data.model.folder / EXTRA_WORDS_FILE).read_text("utf-8").lower().split())
    for manifest in (data.speech / "train").glob("*.jsonl"):
        words.update(word for clip in read_manifest(manifest) for word in clip.text.lower().split())
    return words


def _shortcuts(data: Recordings) -> str:
    rows = []
    for size in SIZES:
        search = Exhaustive(data.model, data.model.folder / FLOAT_FILE, data.task(size)[1].all)
        best = share(search.text(audio) != clip.text for clip, audio in data.takes("words", "even"))
        ours = first_choice_error(data.trials("words", size, "even"))
        rows.append([f"{size:,}", best, ours, f"{100 * (ours.rate - best.rate):+.1f}"])
    return table(["Entries", "Float, exhaustive", "Shipped", "Cost in points (target: 1)"], rows)


def _latency(data: Recordings) -> str:
    rng, (player, entries) = np.random.default_rng(0), data.task(10_000)
    seconds, same_choice, same_answer = [], [], []
    alone = data.trials("words", 10_000, "even")
    for (clip, samples), from_file in zip(data.takes("words", "even"), alone, strict=True):
        line = np.concatenate([samples, mixing.quiet_line(samples, QUIET_SAMPLES, rng)])
        (live,) = try_list(player, entries, [(clip, line)])
        seconds.append((player.samples_heard - mixing.speech_span(samples).stop) / SAMPLE_RATE)
        same_choice.append(live.heard == from_file.heard)
        same_answer.append(same_choice[-1] and live.is_accepted == from_file.is_accepted)
    median, high, worst = np.percentile(seconds, (50, 95, 100))
    return table(
        ["Measure", "Figure"],
        [
            ["Median, 95th percentile, longest", f"{median:.2f} s, {high:.2f} s, {worst:.2f} s"],
            [f"Within {PROMPT_SECONDS} s", share(one <= PROMPT_SECONDS for one in seconds)],
            ["The same first choice as from the file alone", share(same_choice)],
            ["The same first choice and status", share(same_answer)],
        ],
    )
