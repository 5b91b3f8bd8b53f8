"""A list of 10,000 entries: the demo's names among words drawn from the shipped dictionary."""

import random
from functools import cache

from offhook_tools.model import DICTIONARY_FILE, ModelFolder
from offhook_tools.vocabulary import vocabulary_of_texts

ENTRIES = 10_000


@cache
def big_list():
    model = ModelFolder()
    lines = (model.folder / DICTIONARY_FILE).read_text().splitlines()
    words = sorted({word for line in lines if (word := line.split()[0]).isalpha()})
    names = ["Henderson", "Patterson", "Reception", "Seth", "Maria Garcia"]
    words = [word for word in words if word.title() not in names]
    return vocabulary_of_texts(model, names + random.Random(0).sample(words, ENTRIES - len(names)))
