"""What to fit on when the user names nothing: words cut from utterances kept out of training."""

from pathlib import Path

import numpy as np

from offhook.blob import Blob
from offhook.tree import MOST_PHONEMES
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.dictionary import Dictionary
from offhook_tools.manifest import Clip
from offhook_tools.model.features import HOP_SAMPLES
from offhook_tools.model.inventory import Inventory
from offhook_tools.training.aligner import Utterance
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.training.line import through_line
from offhook_tools.training.sounds import Sounds
from offhook_tools.training.word_pool import WordPool
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import MOST_TEXT_BYTES, pack_list

ONE_IN = 25
MOST_CLIPS = 1000
LIST_ENTRIES = 10_000
QUIET_SAMPLES = 2000


def split(corpora: list[list[Utterance]]) -> tuple[list[list[Utterance]], list[Utterance]]:
    """Give the corpora less every 25th utterance, and those utterances."""
    kept = [[one for n, one in enumerate(corpus, 1) if n % ONE_IN] for corpus in corpora]
    held = [one for corpus in corpora for one in corpus[ONE_IN - 1 :: ONE_IN]]
    if not any(word.units for one in held for word in one.words):
        raise OffhookError(f"too few recordings to hold one in {ONE_IN} out; name some with --fit")
    return kept, held


def as_task(
    held: list[Utterance], dictionary: Dictionary, inventory: Inventory, sounds: Sounds
) -> Task:
    rng = np.random.default_rng(0)
    pool = WordPool(held)
    clips, audio, said = [], [], {}
    for _ in range(min(MOST_CLIPS, 2 * len(pool.places))):
        utterance, index = pool.weighted(rng)
        word = utterance.words[index]
        cut = utterance.samples[word.start * HOP_SAMPLES : word.end * HOP_SAMPLES].astype(
            np.float32
        )
        cut /= np.abs(cut).max() + 1
        heard = through_line(np.pad(cut, QUIET_SAMPLES), float(cut.std()), sounds, rng)
        clips.append(Clip(audio_filepath=Path(), text=word.text))
        audio.append(heard.clip(-32768, 32767).astype(np.int16))
        said[word.text] = word.units
    others = rng.permutation(list(dictionary))[:LIST_ENTRIES].tolist()
    entries = []
    for text in dict.fromkeys([*said, *others]):
        forms = [inventory.encode(form) for form in dictionary.get(text, ())] or [said[text]]
        if len(text.encode()) <= MOST_TEXT_BYTES and max(map(len, forms)) <= MOST_PHONEMES:
            entries.append(Entry(text, tuple((form,) for form in forms)))
    return Task("held-out words", Blob(pack_list(entries[:LIST_ENTRIES], inventory)), clips, audio)
