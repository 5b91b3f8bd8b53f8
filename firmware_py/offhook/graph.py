"""A compiled grammar: its arcs, and the words and tags that they name. See docs/grammars.md."""

import struct

from micropython import const

from offhook.beam import SPOKEN
from offhook.blob import Blob
from offhook.result import Hypothesis

# The kinds of word, by how they add to the value. A surplus one is a digit too many.
PLAIN, ENTRY, SURPLUS = 0, 1, 2
# The kinds of tag.
CAPTURE, LITERAL = 0, 1
# The fields of a grammar's layout. The one between them is `Vocabulary.choices`.
START = const(0)
WIDEST_CHOICE = const(2)  # the most words in one prefix tree


class SentenceReader:
    """Reads each word and tag once, however many of the N-best share it."""

    def __init__(self, blob: Blob) -> None:
        self._blob = blob
        self._forms: dict[int, tuple[bytes, int, int, str, str]] = {}
        self._records: dict[int, tuple[int, int, str, str, int]] = {}

    def read(self, outputs: "list[int]") -> "tuple[Hypothesis, int, int, bool]":
        """A path's outputs alternate: tags, form, ..., tags. Any of them may be 0.

        Gives the hypothesis with no cost yet, its number of words, its fillers' phonemes,
        and whether surplus words were left out of it.
        """
        texts: list[str] = []
        depths = bytearray()  # how many tags have yet to capture each word
        phonemes = bytearray()
        slots: dict[str, str] = {}
        value, fillers, follows_entry, has_surplus = "", 0, False, False
        for index in range(len(outputs)):
            address = outputs[index]
            if not index & 1:
                if address:
                    self._apply_tags(address, texts, depths, slots)
            elif address & SPOKEN:
                sounds, kind, depth, text, own_value = self._form(address - SPOKEN)
                if kind == SURPLUS:
                    has_surplus = True
                    continue
                phonemes.extend(sounds)
                texts.append(text)
                depths.append(depth)
                if own_value:
                    is_apart = value and (follows_entry or kind == ENTRY)
                    value += " " + own_value if is_apart else own_value
                    follows_entry = kind == ENTRY
            elif address:
                fillers += self._blob.view(address, 5)[4]
        hypothesis = Hypothesis(" ".join(texts), value, bytes(phonemes), 0, slots)
        return hypothesis, len(texts), fillers, has_surplus

    def _form(self, address: int) -> "tuple[bytes, int, int, str, str]":
        if address not in self._forms:
            word, count = struct.unpack("<IB", self._blob.view(address, 5))
            kind, depth, text, value, _ = self._record(word)
            sounds = bytes(self._blob.view(address + 5, count))
            self._forms[address] = sounds, kind, depth, text, value
        return self._forms[address]

    def _apply_tags(
        self, address: int, texts: "list[str]", depths: bytearray, slots: "dict[str, str]"
    ) -> None:
        count = self._blob.view(address, 1)[0]
        address += 1
        for _ in range(count):
            kind, depth, name, literal, address = self._record(address)
            if kind == LITERAL:
                slots[name] = literal
                continue
            first = len(texts)
            while first and depths[first - 1] >= depth:
                first -= 1
                depths[first] = depth - 1
            if first < len(texts):
                slots[name] = " ".join(texts[first:])

    def _record(self, address: int) -> "tuple[int, int, str, str, int]":
        """A word or a tag: its kind, its depth and two strings; then the address after it."""
        if address not in self._records:
            view = self._blob.view
            kind, depth, first, second = view(address, 4)
            middle = address + 4 + first
            strings = str(view(address + 4, first), "utf-8"), str(view(middle, second), "utf-8")
            self._records[address] = kind, depth, strings[0], strings[1], middle + second
        return self._records[address]
