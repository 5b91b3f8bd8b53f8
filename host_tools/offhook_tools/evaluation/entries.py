"""The entries of a compiled list, and which of them a clip's text names."""

from collections import defaultdict
from collections.abc import Iterable

from offhook.blob import Blob
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation.judge import folded, means
from offhook_tools.evaluation.word_errors import plain
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.manifest import Clip
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.unpacking import unpack_list
from offhook_tools.vocabulary.loading import pack_entries


def sounds_of(entries: Iterable[Entry]) -> set[bytes]:
    return {b"".join(form) for entry in entries for form in entry.forms}


class Entries:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.all = unpack_list(vocabulary)
        self._by_text: dict[str, list[Entry]] = defaultdict(list)
        self._by_words: dict[str, list[Entry]] = defaultdict(list)
        self._by_value: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.all:
            self._by_value[folded(entry.value)].append(entry)
            self._by_text[entry.text].append(entry)
            self._by_words[plain(entry.text)].append(entry)

    def named(self, text: str) -> list[Entry]:
        """Those spelt as `text`; failing that, those that differ only in case and punctuation."""
        return self._by_text.get(text) or self._by_words.get(plain(text)) or []

    def meant(self, clip: Clip) -> list[Entry]:
        """The entries that would be right answers to it."""
        valued = self._by_value.get(folded(clip.value)) if clip.value else None
        return valued or [one for one in self.named(clip.text) if means(clip, one.text, one.value)]

    def sounds(self, text: str) -> set[bytes]:
        return sounds_of(self.named(text))

    def without(self, texts: Iterable[str], model: ModelFolder) -> Vocabulary | None:
        """The list less these entries and any that sound the same; None if that leaves nothing."""
        gone = set().union(*map(self.sounds, texts))
        kept = [entry for entry in self.all if gone.isdisjoint(map(b"".join, entry.forms))]
        if not kept:
            return None
        return Vocabulary(Blob(pack_entries("the list", kept, Lexicon(model))), model.firmware)
