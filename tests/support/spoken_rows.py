"""Frames made by hand, so that the graph search can be tried without the acoustic model."""

from offhook.blob import Blob
from offhook.graph_search import GraphSearch
from offhook.result import Settings
from offhook.vocabulary import Vocabulary
from offhook_tools.vocabulary.grammar.compiler import compile_grammar

FAR = 200  # the cost of every unit that a frame does not favour
PAUSE_FRAMES = 8


def frame(model, costs):
    row = bytearray([FAR]) * model.row_bytes
    for unit, cost in costs.items():
        row[unit] = cost
    return row


def rows_of(lexicon, text):
    """A perfect speaker: a frame for each phoneme, a blank one after it, and a pause at a comma."""
    model, rows = lexicon.model.firmware, []
    for word in text.split():
        phonemes = b"".join(lexicon.forms(word.rstrip(","))[0])
        rows += [frame(model, {unit: 0}) for one in phonemes for unit in (one, model.blank)]
        rows += [frame(model, {model.blank: 0, model.no_speech: 0})] * PAUSE_FRAMES * ("," in word)
    return rows


def search(model, vocabulary, rows, n_best=5, check=None, **sizes):
    graph = GraphSearch(model, **sizes)
    graph.start(vocabulary, Settings(n_best=n_best, check=check))
    for row in rows:
        graph.step(row)
    return graph


def vocabulary_of(lexicon, source):
    return Vocabulary(Blob(compile_grammar(source, lexicon)), lexicon.model.firmware)


def answer(lexicon, vocabulary, text):
    """The first choice, or None if a reading that is no answer fits better."""
    graph = search(lexicon.model.firmware, vocabulary, rows_of(lexicon, text))
    found = graph.hypotheses()
    return found[0] if found and graph.doubt <= 0 else None
