"""Digit strings, sentences with slots, and speech that is outside a grammar."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.peer import Peer
from benchmarks.recordings import DIGIT_WORDS, Recordings, recordings
from offhook.result import MATCH, Result
from offhook_tools.audio import Samples
from offhook_tools.evaluation.grammar_figures import errors_of
from offhook_tools.evaluation.grammar_trials import try_grammar
from offhook_tools.evaluation.player import Player, Take
from offhook_tools.evaluation.shares import Share, share
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.evaluation.word_errors import count_edits, word_error
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary import load_vocabulary
from tests.support.spoken_rows import rows_of, search

NUMBERS_TARGETS = {1: "0.6%", 1.4: "5%", 1.6: ""}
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
    digits = Player(data.model, load_vocabulary(data.model, grammar="digits"))
    orders = Player(data.model, load_vocabulary(data.model, grammar=orders_file))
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
"""


def at_tempo(takes: list[Take], tempo: float) -> list[Take]:
    return [(clip, change_tempo(samples, tempo)) for clip, samples in takes]


def ranged(figure: Share) -> str:
    return f"{figure} ({figure.interval()})"


def _accuracy(data: Recordings, digits: Player, orders: Player, orders_file: Path) -> str:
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


def _rejection(data: Recordings, digits: Player, orders: Player) -> str:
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
    def listener(rule: str) -> Player:
        with TemporaryDirectory() as folder:
            path = Path(folder, "a.jsgf")
            path.write_text(f"public <s> = {rule};", "utf-8")
            return Player(data.model, load_vocabulary(data.model, grammar=path))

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
