"""What a caller may say: a compiled list or grammar."""

from offhook.blob import LIST, MODEL, Blob, FormatError
from offhook.model import Model
from offhook.tree import ENTRIES, FIRST_NAMES, LAYOUT_FIELDS, SPELT


class Vocabulary:
    """Read-only and shared, like the model. The search of its kind knows what `layout` holds."""

    def __init__(self, blob: Blob, model: Model) -> None:
        if blob.kind == MODEL:
            raise FormatError("a model, not a compiled list or grammar")
        if blob.integers("inventory")[0] != model.inventory:
            raise FormatError("compiled for a model with other phonemes; compile it again")
        self.blob = blob
        self.kind = blob.kind
        self.layout = blob.integers("layout")
        self.choices = self.layout[ENTRIES]  # or a grammar's distinct words and entries
        self.has_echoes = len(self.layout) > ENTRIES + 1  # the first release's lists have none
        while self.kind == LIST and len(self.layout) < LAYOUT_FIELDS:
            self.layout.append(0)
        self.has_people = self.kind == LIST and self.layout[FIRST_NAMES] != 0
        self.can_spell = self.kind == LIST and self.layout[SPELT] != 0
        self.is_digits = self.kind != LIST and any(self.layout[4:5])  # `digits` or `phone`
