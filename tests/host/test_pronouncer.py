"""The pronouncer: the shipped one, and training one for another alphabet."""

import random

import pytest
import torch

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.dictionary import read_dictionary
from offhook_tools.lexicon.pronouncer import Pronouncer, is_held_out
from offhook_tools.model import DICTIONARY_FILE, PRONOUNCER_FILE
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.pronouncer import train_pronouncer


@pytest.fixture(scope="module")
def pronouncer(model):
    return Pronouncer(model.folder / PRONOUNCER_FILE, model.inventory)


def test_most_unseen_words_are_right_and_second_guesses_help(model, pronouncer):
    dictionary = read_dictionary(model.folder / DICTIONARY_FILE)
    words = [word for word in dictionary if word.isalpha() and is_held_out(word, ())]
    truths = {word: set(map(model.inventory.encode, dictionary[word])) for word in words}
    guesses = pronouncer.guess(words)
    first = sum(guesses[word][0] not in truths[word] for word in words) / len(words)
    every = sum(truths[word].isdisjoint(guesses[word]) for word in words) / len(words)
    assert first <= 0.30 and every <= 0.75 * first


def test_a_guess_does_not_depend_on_the_rest_of_the_batch(pronouncer):
    words = ["zbrowskyj", "q", "o'zbrow", "kowalczuk", "venkatraman"]
    assert pronouncer.guess(words) == {word: pronouncer.guess([word])[word] for word in words}


def test_a_damaged_file_is_named(model, tmp_path):
    (path := tmp_path / PRONOUNCER_FILE).write_bytes(b"\x08\x08 not a graph")
    with pytest.raises(OffhookError, match="pronouncer.onnx: cannot load"):
        Pronouncer(path, model.inventory)


def test_training_learns_another_alphabet_with_silent_and_double_letters(tmp_path):
    def said(word):
        sounds = {"α": "AA1", "ο": "OW1", "τ": "T", "μ": "M", "ξ": "K S", "γ": "G", "η": ""}
        return tuple(" ".join(map(sounds.get, word)).replace("G OW1", "Y OW1").split())

    rng = random.Random(0)
    syllables = [start + end for start in "τμξγ" for end in ("α", "ο", "αη")]
    words = sorted({"".join(rng.choices(syllables, k=rng.randint(2, 3))) for _ in range(900)})
    dictionary = {word: [said(word)] for word in words}
    inventory = Inventory.of_symbols(symbol for word in words for symbol in said(word))
    hidden = words[::20]
    for word in hidden:
        dictionary[word] = [("ZH",)]  # not in the inventory, so training fails if it looks
    torch.set_num_threads(1)
    train_pronouncer(dictionary, inventory, tmp_path / "out.onnx", hidden, epochs=16)
    guesses = Pronouncer(tmp_path / "out.onnx", inventory).guess(hidden)
    right = sum(guesses[word][0] == inventory.encode(said(word)) for word in hidden)
    assert right >= 0.9 * len(hidden)
