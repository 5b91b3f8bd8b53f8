"""Drawing words from a corpus."""

from collections import Counter
from collections.abc import Collection
from operator import attrgetter

import numpy as np
from numpy.random import Generator

from offhook_tools.training.aligner import Utterance


class WordPool:
    """The pronounceable words of a corpus; rare ones and those beside a pause are drawn more."""

    def __init__(self, utterances: list[Utterance], only: Collection[str] | None = None) -> None:
        counts = Counter(word.text for one in utterances for word in one.words)
        evenness = 0.35 if only is None else 0.7
        self.places: list[tuple[Utterance, int]] = []
        self._by_speaker: dict[str, range] = {}
        weights = []
        for utterance in sorted(utterances, key=attrgetter("speaker")):
            words, first = utterance.words, len(self.places)
            for index, word in enumerate(words):
                if word.units and (only is None or word.text in only):
                    opens = index == 0 or word.start > words[index - 1].end + 4
                    closes = word is words[-1] or words[index + 1].start > word.end + 4
                    clarity = min((word.end - word.start) / 35, 1) ** 2
                    rarity = max(counts[word.text], 3) ** -evenness
                    weights.append((1 + 2 * opens) * (1 + 3 * closes) * clarity * rarity)
                    self.places.append((utterance, index))
            earlier = self._by_speaker.get(utterance.speaker, range(first, first))
            self._by_speaker[utterance.speaker] = range(earlier.start, len(self.places))
        self._totals = np.cumsum([0, *weights])
        self.has_sentences = sum(counts.values()) > 2 * len(utterances)

    def weighted(self, rng: Generator, like: Utterance | None = None) -> tuple[Utterance, int]:
        """With `like`, a word of the same speaker, unless they have too few to choose from."""
        among = self._by_speaker[like.speaker] if like else range(0)
        if len(among) < 4:
            among = range(len(self.places))
        point = rng.uniform(self._totals[among.start], self._totals[among.stop])
        return self.places[int(self._totals.searchsorted(point, "right")) - 1]

    def uniform(self, rng: Generator) -> tuple[Utterance, int]:
        return self.places[rng.integers(len(self.places))]
