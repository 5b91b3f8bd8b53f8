"""A compiled grammar's words and tags, and the sentence that a path makes of them.

See docs/formats.md.
"""

import struct

from micropython import const

from offhook.beam import SPOKEN, WEIGHTED
from offhook.blob import Blob
from offhook.semantics import SURPLUS, Sentence

# The fields of a grammar's layout. The second is `Vocabulary.choices`.
START = const(0)
WIDEST_CHOICE = const(2)  # the most words in one prefix tree, each counted by its weight
KEYS_START = const(3)  # only in a grammar that takes keys
FORM_FORMAT = "<IB"  # its word's address, or 0 for a filler; the number of its phonemes
_FORM_BYTES = const(5)
_RECORD_BYTES = const(4)  # a word's or a tag's kind, its depth, and the lengths of two strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    Record = tuple[int, int, str, str]


class SentenceReader:
    """Reads each word and tag from the file once, however many of the N-best share it."""

    def __init__(self, blob: Blob) -> None:
        self._view = blob.view
        self._forms: dict[int, tuple[bytes, Record | None, int]] = {}
        self._tags: dict[int, list[Record]] = {}

    def read(self, outputs: "list[int]") -> Sentence:
        """A path's outputs alternate: tags, form, ..., tags. Any of them may be 0."""
        sentence, forms = Sentence(), self._forms
        is_form = True
        for address in outputs:
            is_form = not is_form
            if not address:
                continue
            if is_form:
                sounds, word, weight_cost = forms.get(address) or self._form(address)
                sentence.weight_cost += weight_cost
                if word:
                    sentence.add_word(word)
                is_reported = word and word[0] != SURPLUS
                (sentence.phonemes if is_reported else sentence.unreported).extend(sounds)
            else:
                sentence.run(self._tags.get(address) or self._run_of_tags(address))
        return sentence

    def _form(self, output: int) -> "tuple[bytes, Record | None, int]":
        address = output - (output & (SPOKEN | WEIGHTED))
        word, count = struct.unpack(FORM_FORMAT, self._view(address, _FORM_BYTES))
        rest = self._view(address + _FORM_BYTES, count + 1)
        record = self._records(word, 1)[0] if word else None
        form = bytes(rest[:count]), record, rest[count] if output & WEIGHTED else 0
        self._forms[output] = form
        return form

    def _run_of_tags(self, address: int) -> "list[Record]":
        tags = self._tags[address] = self._records(address + 1, self._view(address, 1)[0])
        return tags

    def _records(self, address: int, count: int) -> "list[Record]":
        rest, at, records = self._view(address, 4096), 0, []
        for _ in range(count):
            first = at + _RECORD_BYTES
            second = first + rest[at + 2]
            end = second + rest[at + 3]
            strings = str(rest[first:second], "utf-8"), str(rest[second:end], "utf-8")
            records.append((rest[at], rest[at + 1], strings[0], strings[1]))
            at = end
        return records
