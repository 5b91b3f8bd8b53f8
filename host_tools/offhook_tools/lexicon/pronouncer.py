"""Guesses how words that no dictionary has are said, with the model's small network."""

import json
import math
import os
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np

from offhook_tools.errors import OffhookError
from offhook_tools.model.inventory import Inventory

HELD_OUT_ONE_IN = 20
BATCH_WORDS = 64
MOST_THREADS = 8
LEAST_ODDS = 0.15  # of a later guess against the first


def fingerprint(word: str) -> int:
    return zlib.crc32(word.encode())


def is_held_out(word: str, hidden: Container[int]) -> bool:
    """Whether training leaves a word out. `hidden` has the fingerprints of some chosen ones."""
    return fingerprint(word) % HELD_OUT_ONE_IN == 0 or fingerprint(word) in hidden


class Pronouncer:
    def __init__(self, path: Path, inventory: Inventory) -> None:
        import onnxruntime  # slow to import, and many lists need no guess

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # no thread outlives `guess`, so a server may fork
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options)
            about = self._session.get_modelmeta().custom_metadata_map
            letters, labels, hidden = (
                json.loads(about[key]) for key in ("letters", "labels", "hidden")
            )
            self._sounds = [inventory.encode(label) for label in labels]
        except Exception as error:  # onnxruntime's errors have no narrower base
            cause = " ".join(str(error).split())
            raise OffhookError(f"{path}: cannot load the pronouncer: {cause}") from error
        self.alphabet = {letter: code for code, letter in enumerate(letters)}
        self.hidden = frozenset(hidden)

    def guess(self, words: Iterable[str]) -> dict[str, tuple[bytes, ...]]:
        """Give the likely pronunciations, best first, of words that are spelt in `alphabet`."""
        by_length = defaultdict(list)
        for word in words:
            by_length[len(word)].append(word)
        batches = [
            group[start : start + BATCH_WORDS]
            for group in by_length.values()
            for start in range(0, len(group), BATCH_WORDS)
        ]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            return dict(chain.from_iterable(threads.map(self._guess_batch, batches)))

    def _guess_batch(self, words: list[str]) -> list[tuple[str, tuple[bytes, ...]]]:
        letters = np.array([[self.alphabet[one] for one in word] for word in words], np.int64)
        paths, scores = self._session.run(None, {"letters": letters})
        likely = map(self._likely, paths.tolist(), scores.tolist(), strict=True)
        return list(zip(words, likely, strict=True))

    def _likely(self, paths: list[list[int]], scores: list[float]) -> tuple[bytes, ...]:
        odds: dict[bytes, float] = defaultdict(float)
        for path, score in zip(paths, scores, strict=True):
            if phonemes := b"".join([self._sounds[label] for label in path]):
                odds[phonemes] += math.exp(score - scores[0])
        ranked = sorted(odds, key=odds.__getitem__, reverse=True)
        return tuple(one for one in ranked if odds[one] >= LEAST_ODDS * odds[ranked[0]])
