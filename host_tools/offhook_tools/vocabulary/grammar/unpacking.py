"""Reads back what a compiled grammar holds."""

from offhook.beam import JUMP, SPOKEN
from offhook.blob import Blob
from offhook.graph import START, SentenceReader
from offhook.keyed import arcs_of


def words_of(blob: Blob) -> set[str]:
    """The text of every word and entry that a spoken answer can have."""
    pending = [blob.integers("layout")[START]]
    seen, forms = {0, *pending}, set()
    while pending:
        for unit, target, output in arcs_of(blob, pending.pop()):
            if unit != JUMP and output & SPOKEN:
                forms.add(output)
            if target not in seen:
                seen.add(target)
                pending.append(target)
    reader = SentenceReader(blob)
    return {text for form in forms for text in reader.read([0, form]).words}
