"""Opens a release's kiosk, with its model, vocabularies and prompts read where they lie."""

import json

from offhook.blob import LIST
from offhook.call import Kiosk
from offhook.model import Model
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from offhook.board.boot import Release

# The names of a release's files.
MODEL, PROMPTS, VOCABULARY, EXTRA = "model", "prompts", "vocabulary/", "extra/"
APPLICATION, CONFIG, TEST_CLIP = "application", "kiosk.json", "self-test.pcm"
PROGRAM = "program.py"  # of a board with only a microphone


def open_kiosk(release: "Release") -> Kiosk:
    from offhook.storage import open_blob  # not for the host, which imports the names above

    with open(release.path(CONFIG)) as file:
        config = json.load(file)
    vocabularies, extras = (
        {
            name[len(folder) :]: open_blob(release.path(name))
            for name in release.files
            if name.startswith(folder)
        }
        for folder in (VOCABULARY, EXTRA)
    )
    model, prompts = Model(open_blob(release.path(MODEL))), open_blob(release.path(PROMPTS))
    if any(blob.kind == LIST for blob in vocabularies.values()):
        __import__("offhook.list_search")  # too deep for the stack, from within an application
    return Kiosk(model, __import__(APPLICATION).run, vocabularies, prompts, config, extras)


def open_only_vocabulary(release: "Release") -> "tuple[Model, Vocabulary, dict[str, Any]]":
    """The model, the release's one vocabulary, and its settings."""
    from offhook.storage import open_blob

    with open(release.path(CONFIG)) as file:
        name, settings = json.load(file)["settings"].popitem()
    model = Model(open_blob(release.path(MODEL)))
    return model, Vocabulary(open_blob(release.path(VOCABULARY + name)), model), settings
