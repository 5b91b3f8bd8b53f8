"""Runs on the emulated board: recognises the host's clips, counting instructions and heap.

For each clip it prints every block's instructions on one line, and then two of JSON.
"""

# mypy: ignore-errors
import gc
import json
import sys
from time import ticks_cpu, ticks_diff

import emulator

from offhook.model import BLOCK_SAMPLES, Model
from offhook.recognizer import Recognizer
from offhook.result import Settings
from offhook.storage import open_blob
from offhook.vocabulary import Vocabulary


def recognize_clips(ends, **choices):
    """The clips lie end to end in the exchange buffer; `ends` counts samples."""
    model = Model(open_blob("model.bin"))
    vocabulary = Vocabulary(open_blob("vocabulary.bin"), model)
    recognizer, settings = Recognizer(model, (vocabulary.kind,)), Settings(**choices)
    recognizer.start(vocabulary, settings)  # which loads the code that this vocabulary needs
    gc.threshold(-1)
    start = 0
    for end in ends:
        gc.collect()
        _recognize(recognizer, vocabulary, settings, start, end)
        start = end


def _recognize(recognizer, vocabulary, settings, start, end):
    samples, position = emulator.exchange(), start
    before = ticks_cpu()
    recognizer.start(vocabulary, settings)
    while position < end and not recognizer.is_done:
        position = recognizer.feed(samples, position, min(position + BLOCK_SAMPLES, end))
        print(ticks_diff(ticks_cpu(), before), end=" ")
        before = ticks_cpu()
    recognizer.finish()
    result = recognizer.result()
    instructions = ticks_diff(ticks_cpu(), before)
    heap_bytes = gc.mem_alloc()  # with all the garbage made since the clip began
    answer = result.status, result.sure, list(map(_fields, result.alternatives)), result.explanation
    print()
    json.dump((answer, position - start, instructions, heap_bytes), sys.stdout)  # with no copy
    print()
    for choice in result.choices:  # one at a time, as there may be thousands
        print(json.dumps(_fields(choice)), end=",")
    print()


def _fields(one):
    return one.text, one.value, list(one.phonemes), one.cost, one.slots, one.confidence, one.entry
