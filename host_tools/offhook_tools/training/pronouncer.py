"""Trains the pronouncer, which guesses the words that a dictionary lacks, on that dictionary."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from offhook_tools.errors import OffhookError
from offhook_tools.files import write_whole
from offhook_tools.lexicon.dictionary import Dictionary
from offhook_tools.lexicon.pronouncer import fingerprint, is_held_out
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.letter_aligner import Spelling, align_letters
from offhook_tools.training.muon import Muon
from offhook_tools.training.pronouncer_network import PronouncerNetwork, build_graph

EPOCHS = 6.0
BATCH_LETTERS, GROUP_LETTERS = 3000, 750  # a batch mixes groups, each of one word length
MATRIX_RATE, OTHER_RATE = 0.03, 0.006
WEIGHT_DECAY = 0.03
WARM_UP_STEPS = 20
DECAY_SHARE = 0.8
RAREST_LABEL = 2e-5  # of all letters; rarer ones come from abbreviations and slips

Group = tuple[Tensor, Tensor]  # letters and labels, word x letter


def train_pronouncer(
    dictionary: Dictionary,
    inventory: Inventory,
    out: Path,
    hidden: Collection[str] = (),
    epochs: float = EPOCHS,
    report: Callable[[int, int, float], None] = lambda step, steps, loss: None,
) -> None:
    """Write the ONNX file `out`. It never sees the `hidden` words, or one in twenty of the rest."""
    unseen = frozenset(map(fingerprint, hidden))
    words = [w for w in dictionary if w.replace("'", "").isalpha() and not is_held_out(w, unseen)]
    alphabet = {letter: code for code, letter in enumerate(sorted(set("".join(words))))}
    pairs = dict.fromkeys((w, inventory.encode(form)) for w in words for form in dictionary[w])
    if not any(len(sounds) <= 2 * len(word) for word, sounds in pairs):
        raise OffhookError("no pronouncer can be trained: the dictionary's words are not spelt out")
    aligned = align_letters([([alphabet[one] for one in word], sounds) for word, sounds in pairs])
    counts = Counter(chunk for _, chunks in aligned for chunk in chunks)
    common = sorted(one for one, count in counts.items() if count >= RAREST_LABEL * counts.total())
    labels = {chunk: label for label, chunk in enumerate(common)}
    examples = [
        (letters, [labels[chunk] for chunk in chunks])
        for letters, chunks in aligned
        if all(chunk in labels for chunk in chunks)
    ]
    torch.manual_seed(0)
    network = PronouncerNetwork(len(alphabet), len(labels))
    _fit(network, examples, max(round(epochs * counts.total() / BATCH_LETTERS), 1), report)
    graph = build_graph(network)
    sounds = [[inventory.phonemes[unit] for unit in chunk] for chunk in labels]
    about = {"letters": list(alphabet), "labels": sounds, "hidden": sorted(unseen)}
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in about.items()})
    write_whole(out, graph.SerializeToString())


def _fit(
    network: PronouncerNetwork,
    examples: list[tuple[Spelling, list[int]]],
    steps: int,
    report: Callable[[int, int, float], None],
) -> None:
    layers = [one for one in network.modules() if isinstance(one, torch.nn.Linear)]
    matrices = [layer.weight for layer in layers if layer is not network.head]
    others = [one for one in network.parameters() if one not in set(matrices)]
    optimisers = {
        Muon(matrices, MATRIX_RATE, WEIGHT_DECAY): MATRIX_RATE,
        torch.optim.AdamW(others, OTHER_RATE, (0.9, 0.98), fused=True): OTHER_RATE,
    }
    groups = _groups(examples)
    for step in range(1, steps + 1):
        network.zero_grad()
        total = 0.0
        for _ in range(BATCH_LETTERS // GROUP_LETTERS):
            letters, labels = next(groups)
            scores = network(letters, labels).flatten(0, 1)
            loss = functional.cross_entropy(scores, labels.flatten(), reduction="sum")
            torch.autograd.backward(loss / BATCH_LETTERS)
            total += loss.item()
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (steps * DECAY_SHARE))
        for optimiser, rate in optimisers.items():
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        report(step, steps, total / BATCH_LETTERS)


def _groups(examples: list[tuple[Spelling, list[int]]]) -> Iterator[Group]:
    """Shuffled words, for ever, in groups of one length so that nothing is padded."""
    by_length = defaultdict(list)
    for example in examples:
        by_length[len(example[0])].append(example)
    tables = [torch.tensor(same_length) for same_length in by_length.values()]
    shuffler = random.Random(0)
    while True:
        groups = [
            group
            for table in tables
            for group in table[torch.randperm(len(table))].chunk(
                -(-table[:, 0].numel() // GROUP_LETTERS)
            )
        ]
        shuffler.shuffle(groups)
        yield from ((group[:, 0], group[:, 1]) for group in groups)
