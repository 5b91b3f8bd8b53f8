"""Reads keys with a grammar. They have a graph of their own, whose units are places in KEYS."""

import struct

from offhook.beam import LAST, OUTPUT_MASK, TARGET_SHIFT, UNIT_MASK
from offhook.blob import GRAMMAR, PIECE_BYTES, Blob
from offhook.graph import KEYS_START, SentenceReader
from offhook.result import MATCH, NO_MATCH, Hypothesis, Result, Settings
from offhook.vocabulary import Vocabulary

KEYS = "0123456789*#ABCD"
_ARC_FORMAT = "<II"


def takes_keys(vocabulary: Vocabulary) -> bool:
    return vocabulary.kind == GRAMMAR and len(vocabulary.layout) > KEYS_START


def read_keys(vocabulary: Vocabulary, keys: str, settings: Settings) -> Result:
    """A match, whose `text` is the keys, or a no-match. The vocabulary must take keys."""
    blob = vocabulary.blob
    paths: dict[int, list[int]] = {vocabulary.layout[KEYS_START]: []}  # the outputs, by node
    for key in keys:
        paths = {
            target: outputs + [tags, form]
            for node, outputs in paths.items()
            for _, tree, tags in arcs_of(blob, node)
            for unit, target, form in arcs_of(blob, tree)
            if unit == KEYS.find(key)
        }
    for node in sorted(paths):
        _, target, tags = arcs_of(blob, node)[0]
        if keys and not target:
            sentence = SentenceReader(blob).read(paths[node] + [tags])
            passes = not (sentence.surplus or sentence.failed)
            if passes and (settings.check is None or settings.check(sentence.value)):
                answer = Hypothesis(keys, sentence.value, b"", 0, sentence.slots)
                answer.confidence = 1000
                return Result(MATCH, [answer], sure=True)
    return Result(NO_MATCH, [])


def arcs_of(blob: Blob, node: int) -> "list[tuple[int, int, int]]":
    """Each one's unit, target and output."""
    arcs, address, size = [], 4 * node, struct.calcsize(_ARC_FORMAT)
    while address:
        first, second = struct.unpack(_ARC_FORMAT, blob.view(address, size))
        arcs.append((first & UNIT_MASK, first >> TARGET_SHIFT, second & OUTPUT_MASK))
        address = 0 if first & LAST else address + size
        if address & 4095 == PIECE_BYTES:
            address += 4096 - PIECE_BYTES
    return arcs
