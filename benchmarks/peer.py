"""PocketSphinx with its 8 kHz model and our dictionary: the recogniser to compare with."""

import hashlib
import json
import math
import re
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from importlib import metadata
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pocketsphinx

from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.evaluation.judge import means
from offhook_tools.evaluation.player import Take
from offhook_tools.evaluation.shares import Share, share
from offhook_tools.lexicon.dictionary import Dictionary, read_dictionary
from offhook_tools.model import DICTIONARY_FILE
from offhook_tools.model.inventory import STRESS_MARKS
from offhook_tools.resources import CACHE, DEFAULT_MODEL

PATHS_PER_ANSWER = 10  # its N-best repeats a text with other timings, so read this many more
NEVER = -99  # a log-probability, in the ARPA format


class Answer(NamedTuple):
    text: str
    score: float  # the logarithm of its path score, on its own scale; higher is better


class Peer:
    """Make one with `of_list`, `of_loop` or `of_grammar`. Answers are kept in the user's cache."""

    def __init__(self, speech: Path, search: str, source: str, words: Iterable[str]) -> None:
        self._acoustic_model = speech / "peer" / "hub4wsj_sc_8k"
        self._files = {search: source, "dict": _pronunciations(words)}
        self._task = hashlib.sha256(repr((metadata.version("pocketsphinx"), self._files)).encode())

    @classmethod
    def of_list(cls, speech: Path, entries: Sequence[str]) -> Peer:
        """A uniform bigram that allows one entry, so that PocketSphinx uses its tree search."""
        words = [entry.lower().replace(" ", "_") for entry in entries]
        chance = -math.log10(len(words))
        unigrams = [f"{NEVER} <s> {NEVER}", f"{chance} </s> 0"]
        unigrams += [f"{chance} {word} {NEVER}" for word in words]
        bigrams = [f"{chance} <s> {word}" for word in words] + [f"0 {word} </s>" for word in words]
        return cls(speech, "lm", _arpa(unigrams, bigrams), words)

    @classmethod
    def of_loop(cls, speech: Path, words: Iterable[str]) -> Peer:
        """Any number of `words`, each as likely as another."""
        words = sorted(set(words))
        chance = -math.log10(len(words) + 1)
        unigrams = [f"{NEVER} <s> 0", *(f"{chance} {word} 0" for word in ["</s>", *words])]
        return cls(speech, "lm", _arpa(unigrams, [f"{chance} <s> {words[0]}"]), words)

    @classmethod
    def of_grammar(cls, speech: Path, jsgf: str) -> Peer:
        """The text of a JSGF file. Answers are in lower case, with no slots."""
        rules = jsgf.partition(";")[2].lower()
        words = set(re.findall(r"[a-z']+", rules)) & _dictionary().keys()
        return cls(speech, "jsgf", f"#JSGF V1.0;{rules}", sorted(words))

    @cached_property
    def decoder(self) -> pocketsphinx.Decoder:
        with TemporaryDirectory() as folder:
            for name, content in self._files.items():
                Path(folder, name).write_text(content, encoding="utf-8")
            paths = {"lm": None} | {name: str(Path(folder, name)) for name in self._files}
            return pocketsphinx.Decoder(
                hmm=str(self._acoustic_model), samprate=SAMPLE_RATE, loglevel="FATAL", **paths
            )

    def text(self, samples: Samples) -> str:
        """The first choice; empty where there is none."""
        return next((answer.text for answer in self.n_best(samples, 1)), "")

    def error(self, takes: Iterable[Take]) -> Share:
        return share(not means(clip, self.text(samples), "") for clip, samples in takes)

    def n_best(self, samples: Samples, most: int) -> list[Answer]:
        """Distinct texts: the decoder's first choice, then its lattice's paths, best first."""
        key = self._task.copy()
        key.update(f"{most} ".encode() + samples.tobytes())
        row = (key.hexdigest(),)
        if found := _store().execute("SELECT answers FROM peer WHERE key = ?", row).fetchone():
            return [Answer(*answer) for answer in json.loads(found[0])]
        answers = self.decode(samples, most)
        _store().execute("INSERT OR REPLACE INTO peer VALUES (?, ?)", (*row, json.dumps(answers)))
        return answers

    def decode(self, samples: Samples, most: int = 1) -> list[Answer]:
        """As `n_best`, but never from the cache: for timing."""
        decoder = self.decoder
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        first = decoder.hyp()
        if first is None:
            return []
        scores: dict[str, float] = {}
        for path in islice(decoder.nbest(), PATHS_PER_ANSWER * most) if most > 1 else ():
            if path is not None and path.score > 0:
                scores.setdefault(path.hypstr, math.log(path.score))
        scores = {first.hypstr: 0.0} | scores | {first.hypstr: max(scores.values(), default=0.0)}
        return [Answer(text.replace("_", " "), score) for text, score in scores.items()][:most]


@cache
def _dictionary() -> Dictionary:
    return read_dictionary(DEFAULT_MODEL / DICTIONARY_FILE)


@cache
def _store() -> sqlite3.Connection:
    CACHE.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(CACHE / "peer.sqlite", timeout=60, isolation_level=None)
    store.execute("PRAGMA synchronous = OFF")
    store.execute("CREATE TABLE IF NOT EXISTS peer (key TEXT PRIMARY KEY, answers TEXT)")
    return store


def _pronunciations(words: Iterable[str]) -> str:
    """A word that the dictionary lacks is left out, so PocketSphinx can never answer with it."""
    lines = []
    for word in words:
        choices = product(*(_dictionary().get(part, ()) for part in word.split("_")))
        forms = (" ".join(s.rstrip(STRESS_MARKS) for form in one for s in form) for one in choices)
        for number, form in enumerate(dict.fromkeys(forms), 1):
            lines.append(f"{word}({number}) {form}\n" if number > 1 else f"{word} {form}\n")
    return "".join(lines)


def _arpa(unigrams: list[str], bigrams: list[str]) -> str:
    counts = [f"ngram 1={len(unigrams)}", f"ngram 2={len(bigrams)}"]
    sections = ["", "\\1-grams:", *unigrams, "", "\\2-grams:", *bigrams, "", "\\end\\", ""]
    return "\n".join(["\\data\\", *counts, *sections])
