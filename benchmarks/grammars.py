"""Digit strings, sentences with slots, rejection and fillers, and what they cost on the board."""

import subprocess
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import table
from benchmarks.peer import Peer
from benchmarks.recordings import DIGIT_WORDS, Recordings, recordings
from offhook.result import MATCH, Result
from offhook_tools.audio import Samples, read_audio
from offhook_tools.emulator.recognition import BoardRecognizer
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.grammar_figures import errors_of
from offhook_tools.evaluation.grammar_trials import try_grammar
from offhook_tools.evaluation.shares import Share, share
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.evaluation.trials import Listener, Take
from offhook_tools.evaluation.word_errors import count_edits, word_error
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary import load_vocabulary
from tests.support.spoken_rows import rows_of, search

NUMBERS_TARGETS = {1: "2%", 1.4: "5%", 1.6: ""}
FILLER_CLIPS = 300
VOICES = ("slt", "rms", "awb", "kal16")
HESITATIONS, COURTESY = ("pau ah pau", "pau ah m pau"), "pau p l iy z pau"  # in flite's phones
HESITATION_STRETCH = 3  # people draw them out
GAP_SAMPLES = 800
BOARD_CLIPS = 8
KEYWORDS = ("sales", "support", "billing")
SURPLUSES = {
    0: "As many digits as asked for",
    1: "One digit too many",
    2: "Two digits too many",
    -1: "One digit too few",
    -2: "Two digits too few",
}
SURE = 900


def measure(speech: Path, quick: bool) -> str:
    data = recordings(speech, quick)
    orders_file = speech / "test" / "orders.jsgf"
    digits = Listener(data.model, load_vocabulary(data.model, grammar="digits"))
    orders = Listener(data.model, load_vocabulary(data.model, grammar=orders_file))
    return f"""## Grammars

Even lines, default settings, the first choice whatever the threshold; ranges are 95% bootstrap
intervals over clips. The line is simulated. A tempo above 1 is a compressed copy at the same
pitch, not real fast speech. Our penalties were fitted on the odd lines; PocketSphinx has its own
defaults, and its slots are read from its words by our grammar.

{_accuracy(data, digits, orders, orders_file)}

### Speech outside the grammar

At the default threshold. The target for `sentences` is at most 5%.

{_rejection(data, digits, orders)}

### Counted digits and keywords

At the default threshold, on even lines. Each `numbers` clip is heard with a `digits:N` of its own
length, and with shorter and longer ones. Keywords stand between two `<GARBAGE>` rules: `sentences`
is heard with {", ".join(KEYWORDS)}, leaving out clips that hold one, and then with the clip's own
longest word added.

{_doubts(data)}

### Fillers around an entry

First-choice error on even lines of `words`. The fillers are synthetic (flite, in voices other
than the word's): "uh" or "um" before every word and "please" after every second one. The target is
at most 3 points more than the plain list has on the words alone.

{_fillers(data)}

### Grammars on the emulated board

Instructions, not cycles, in millions. The answer includes hearing out the network's look-ahead
where the clip ends before the end of speech is declared. The heap is the most in use with no
collection during a clip, code included. The budgets are 55, 15 and 160 KB.

{_board(data, {"`digits`": (digits, "numbers"), "`orders.jsgf`": (orders, "orders")})}
"""


def at_tempo(takes: list[Take], tempo: float) -> list[Take]:
    return [(clip, change_tempo(samples, tempo)) for clip, samples in takes]


def ranged(figure: Share) -> str:
    return f"{figure} ({figure.interval()})"


def _accuracy(data: Recordings, digits: Listener, orders: Listener, orders_file: Path) -> str:
    rows = []
    peer = Peer.of_loop(data.speech, [*DIGIT_WORDS, "oh"])
    for tempo, target in NUMBERS_TARGETS.items():
        takes = at_tempo(data.takes("numbers", "even"), tempo)
        ours = errors_of(try_grammar(digits, takes)).word_error
        theirs = word_error(count_edits(clip.text, peer.text(audio)) for clip, audio in takes)
        rows.append((f"`numbers`, tempo {tempo}: word error", ranged(ours), ranged(theirs), target))

    peer, lexicon = Peer.of_grammar(data.speech, orders_file.read_text()), Lexicon(data.model)

    def peer_slots(audio: Samples) -> dict[str, str]:
        perfect = rows_of(lexicon, peer.text(audio))
        found = search(data.model.firmware, orders.vocabulary, perfect).hypotheses()
        return found[0].slots if found else {}

    takes = data.takes("orders", "even")
    ours = share(trial.is_right for trial in try_grammar(orders, takes))
    theirs = share(peer_slots(audio) == clip.slots for clip, audio in takes)
    rows.append(("`orders`: every slot right", ranged(ours), ranged(theirs), "95%"))
    return table(("Set", "offhook", "PocketSphinx", "Target"), rows)


def _rejection(data: Recordings, digits: Listener, orders: Listener) -> str:
    rows = []
    for name, listener, own in (("digits", digits, "numbers"), ("orders.jsgf", orders, "orders")):
        others = data.takes("sentences", "even")
        accepted = share(listener.hear(audio).status == MATCH for _, audio in others)
        trials = try_grammar(listener, data.takes(own, "even"))
        kept = share(trial.is_accepted for trial in trials if trial.is_right)
        rows.append((f"`{name}`", ranged(accepted), ranged(kept)))
    return table(("Grammar", "`sentences` accepted", "Its own right answers accepted"), rows)


def _doubts(data: Recordings) -> str:
    @cache
    def listener(rule: str) -> Listener:
        with TemporaryDirectory() as folder:
            path = Path(folder, "a.jsgf")
            path.write_text(f"public <s> = {rule};", "utf-8")
            return Listener(data.model, load_vocabulary(data.model, grammar=path))

    def spot(audio: Samples, *keywords: str) -> Result:
        return listener(f"<GARBAGE> ({' | '.join(keywords)}) <GARBAGE>").hear(audio)

    heard = {
        name: [
            listener(f"<digits:{length}>").hear(audio)
            for clip, audio in data.takes("numbers", "even")
            if (length := len(clip.text.split()) - surplus) > 0
        ]
        for surplus, name in SURPLUSES.items()
    }
    sentences = [
        (clip.text.lower().split(), audio)
        for clip, audio in data.takes("sentences", "even")
        if set(KEYWORDS).isdisjoint(clip.text.lower().split())
    ]
    heard["No keyword said"] = [spot(audio, *KEYWORDS) for _, audio in sentences]
    heard["A keyword said"] = [
        spot(audio, *KEYWORDS, max(words, key=len)) for words, audio in sentences
    ]
    rows = [
        (
            name,
            ranged(share(one.status == MATCH for one in results)),
            ranged(share(one.confidence >= SURE for one in results)),
        )
        for name, results in heard.items()
    ]
    return table(("Speech", "Matched", f"At {SURE / 1000:.2f} or more"), rows)


def _among_fillers(takes: list[Take]) -> list[Take]:
    with TemporaryDirectory() as folder:
        sounds = {
            (phones, voice): _trimmed(_flite(Path(folder), voice, phones))
            for phones in (*HESITATIONS, COURTESY)
            for voice in VOICES
        }
    rng, filled = np.random.default_rng(0), []
    for index, (clip, audio) in enumerate(takes):
        voice = rng.choice(VOICES)
        parts = [sounds[rng.choice(HESITATIONS), voice], _trimmed(audio), sounds[COURTESY, voice]]
        joined = np.pad(mixing.join_at_one_level(parts[: 2 + index % 2]), 2 * GAP_SAMPLES)
        filled.append((clip, joined // 2 + mixing.quiet_line(audio, len(joined), rng) // 4))
    return filled


def _fillers(data: Recordings) -> str:
    takes = data.takes("words", "even")[:FILLER_CLIPS]
    filled = _among_fillers(takes)

    def error(listener: Listener, some: list[Take]) -> str:
        firsts = ((clip, listener.hear(audio).alternatives[:1]) for clip, audio in some)
        return ranged(share([one.text for one in first] != [clip.text] for clip, first in firsts))

    rows = []
    for size in (1200,) if data.quick else (1200, 10_000):
        path = data.speech / "test" / "lists" / f"{size}.txt"
        for fillers in False, True:
            listener = Listener(data.model, load_vocabulary(data.model, path, fillers=fillers))
            name = f"{size:,} entries" + ", `--fillers`" * fillers
            rows.append((name, error(listener, takes), error(listener, filled)))
    return table(("List", "The word alone", "With fillers"), rows)


def _flite(folder: Path, voice: str, phones: str) -> Samples:
    stretch = f"duration_stretch={HESITATION_STRETCH if phones in HESITATIONS else 1}"
    command = ["flite", "-voice", voice, "--setf", stretch, "-p", phones, "-o", folder / "a.wav"]
    subprocess.run(command, check=True)
    return read_audio(folder / "a.wav")


def _trimmed(audio: Samples) -> Samples:
    span = mixing.speech_span(audio)
    return audio[max(span.start - GAP_SAMPLES, 0) : span.stop + GAP_SAMPLES]


def _board(data: Recordings, tasks: dict[str, tuple[Listener, str]]) -> str:
    rows = []
    for name, (listener, own) in tasks.items():
        clips = [audio for _, audio in data.takes(own, "even")[: 1 if data.quick else BOARD_CLIPS]]
        board = BoardRecognizer(data.model, listener.vocabulary, listener.settings)
        answers = board.recognize(clips)
        same = sum(
            list(map(vars, answer.result.alternatives))
            == list(map(vars, listener.hear(audio).alternatives))
            for answer, audio in zip(answers, clips, strict=True)
        )
        costs = [answer.costs for answer in answers]
        rows.append(
            (
                name,
                f"{max(one.peak_instructions for one in costs) / 1e6:.1f}",
                f"{fmean(one.answer_instructions for one in costs) / 1e6:.1f}",
                f"{max(one.heap_bytes for one in costs) >> 10} KB",
                f"{same} of {len(clips)}",
            )
        )
    header = "Grammar", "Busiest second", "Answer, mean", "Heap", "N-best equal to the host's"
    return table(header, rows)
