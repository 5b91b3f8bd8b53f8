"""The float network with every entry scored in full: what the board's shortcuts are set against."""

from pathlib import Path

import numpy as np
import torch

from offhook_tools.audio import Samples
from offhook_tools.model import ModelFolder
from offhook_tools.model.cues import CUES, SIGNS, STRIDE
from offhook_tools.model.features import HOP_SAMPLES, log_mel
from offhook_tools.model.integer_network import LOGIT_STEPS_PER_NAT
from offhook_tools.training.trainer import load_network
from offhook_tools.vocabulary.lists.entry import Entry


class Exhaustive:
    def __init__(self, model: ModelFolder, checkpoint: Path, entries: list[Entry]) -> None:
        self._network = load_network(checkpoint)
        self._penalties = np.array(model.firmware.blob.integers("unit_penalties"))
        nodes = {b"": 0}  # every prefix of every pronunciation
        forms = [(b"".join(form), entry.text) for entry in entries for form in entry.forms]
        for phonemes, _ in forms:
            for length in range(1, len(phonemes) + 1):
                nodes.setdefault(phonemes[:length], len(nodes))
        self._texts = [text for _, text in forms]
        self._ends = np.array([nodes[phonemes] for phonemes, _ in forms])
        self._parents = np.array([nodes[prefix[:-1]] for prefix in nodes])
        self._phonemes = np.array([prefix[-1] if prefix else 0 for prefix in nodes])
        self._may_follow = np.array([prefix[-1:] != prefix[-2:-1] for prefix in nodes])

    def text(self, samples: Samples) -> str:
        """The entry that CTC's forward sum makes likeliest."""
        parents = self._parents
        saying, waiting = np.zeros((2, len(parents)))
        waiting[0] = 1
        for frame in self._likelihoods(samples):
            entering = waiting[parents] + saying[parents] * self._may_follow
            entering[0] = 0
            waiting = (waiting + saying) * frame[-1]
            saying = (saying + entering) * frame[self._phonemes]
        return self._texts[(saying + waiting)[self._ends].argmax()]

    def _likelihoods(self, samples: Samples) -> np.ndarray:
        """By frame, for each phoneme and the blank, over the frame's best."""
        shape = self._network.shape
        flush = (shape.delay + 1) * STRIDE * HOP_SAMPLES
        features = log_mel(np.pad(samples, (0, flush), "edge"))
        frames = len(features) // STRIDE
        with torch.no_grad():
            logits, _ = self._network(
                torch.tensor(features[: frames * STRIDE]),
                torch.zeros(frames, CUES),
                torch.arange(frames),
            )
        phonemes, gaps = (
            logits[shape.delay :, : -len(SIGNS)].double().tensor_split([shape.phonemes], dim=1)
        )
        scores = torch.hstack([phonemes, gaps.logsumexp(1, keepdim=True)]).numpy()
        scores -= self._penalties / LOGIT_STEPS_PER_NAT
        return np.exp(scores - scores.max(axis=1, keepdims=True))
