"""The sayings of a kiosk's typed prompts, and of every word that it may have to say."""

from offhook.blob import Blob, FormatError
from offhook.index import Index

PHRASEBOOK = b"book"
PROMPT_KEY = "\n"  # before a prompt's name; a text's key has no blanks but single spaces


class Phrasebook:
    def __init__(self, blob: Blob) -> None:
        if blob.kind != PHRASEBOOK:
            raise FormatError("not a phrasebook")
        self._blob, self._index = blob, Index(blob)

    def prompt(self, name: str) -> "bytes | None":
        return self._find(PROMPT_KEY + name)

    def saying(self, text: str) -> bytes:
        """Of the whole text if it is here, or else of each word."""
        words = text.split()
        whole = self._find(" ".join(words)) if len(words) > 1 else None
        return b"".join([self._word(word) for word in words]) if whole is None else whole

    def _word(self, word: str) -> bytes:
        """An unknown word is spelled, and an unknown number is said figure by figure."""
        known = self._find(word)
        if known is not None:
            return known
        bare = word.rstrip(",;:.!?")
        if bare != word:
            return self._word(bare) + (self.prompt(word[-1]) or b"")
        return b"".join([self.prompt(one) or b"" for one in word.lower() if one not in ",;:.!?"])

    def _find(self, key: str) -> "bytes | None":
        place = self._index.find(key)
        return None if place is None else bytes(self._blob.view(*place))
