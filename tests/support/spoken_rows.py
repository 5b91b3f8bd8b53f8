"""Frames made by hand, so that the graph search can be tried without the acoustic model."""

from offhook.graph_search import GraphSearch
from offhook.result import Settings

FAR = 200  # the cost of every unit that a frame does not favour


def frame(model, costs):
    row = bytearray([FAR]) * model.row_bytes
    for unit, cost in costs.items():
        row[unit] = cost
    return row


def rows_of(lexicon, text):
    """A perfect speaker: a frame for each phoneme, and a blank one after it."""
    model = lexicon.model.firmware
    phonemes = b"".join(b"".join(lexicon.forms(word)[0]) for word in text.split())
    return [frame(model, {unit: 0}) for phoneme in phonemes for unit in (phoneme, model.blank)]


def search(model, vocabulary, rows, n_best=5, **sizes):
    graph = GraphSearch(model, **sizes)
    graph.start(vocabulary, Settings(n_best=n_best))
    for row in rows:
        graph.step(row)
    return graph
