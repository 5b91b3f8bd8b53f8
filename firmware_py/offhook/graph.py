"""A compiled grammar's words and tags, and the sentence that a path makes of them.

See docs/grammar-search.md.
"""

from micropython import const

from offhook.beam import SPOKEN, WEIGHTED
from offhook.blob import Blob
from offhook.semantics import SURPLUS, Sentence

# The fields of a grammar's layout. The second is `Vocabulary.choices`.
START = const(0)
WIDEST_CHOICE = const(2)  # the most words in one prefix tree, each counted by its weight
KEYS_START = const(3)  # only in a grammar that takes keys
FORM_FORMAT = "<IB"  # its word's address, or 0 for a filler; the number of its phonemes
_FORM_BYTES = const(5)  # and then those, and perhaps the cost of its weights
_RECORD_BYTES = const(4)  # a word's or a tag's kind, its depth, and the lengths of two strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Record = tuple[int, int, str, str]


class SentenceReader:
    """Reads each word from the file once, however many of the N-best share it."""

    def __init__(self, blob: Blob) -> None:
        self._data, self._pieces = blob.data, blob.pieces
        self._forms: dict[int, tuple[memoryview, Record | None, int]] = {}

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
                sentence.run(self._tags(self._index(address)))
        return sentence

    def _form(self, output: int) -> "tuple[memoryview, Record | None, int]":
        data, at = self._data, self._index(output - (output & (SPOKEN | WEIGHTED)))
        word = data[at] | data[at + 1] << 8 | data[at + 2] << 16
        start = at + _FORM_BYTES
        stop = start + data[start - 1]
        record = self._record(self._index(word)) if word else None
        self._forms[output] = data[start:stop], record, data[stop] if output & WEIGHTED else 0
        return self._forms[output]

    def _tags(self, at: int) -> "Iterator[Record]":
        """They are not kept, as a date's would take 15 KB."""
        data, count = self._data, self._data[at]
        at += 1
        for _ in range(count):
            yield self._record(at)
            at += _RECORD_BYTES + data[at + 2] + data[at + 3]

    def _record(self, at: int) -> "Record":
        data, first = self._data, at + _RECORD_BYTES
        second = first + data[at + 2]
        end = second + data[at + 3]
        return (
            data[at],
            data[at + 1],
            str(data[first:second], "utf-8") if second > first else "",
            str(data[second:end], "utf-8") if end > second else "",
        )

    def _index(self, address: int) -> int:
        """As in `Blob.view`, which would allocate."""
        return self._pieces[address >> 12] + (address & 4095)
