"""Opens a release's kiosk, with its model, vocabularies and prompts read where they lie."""

import json

from offhook.blob import LIST
from offhook.call import Kiosk
from offhook.model import Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from offhook.board.boot import Release

# The names of a release's files.
MODEL, PROMPTS, VOCABULARY, EXTRA = "model", "prompts", "vocabulary/", "extra/"
APPLICATION, CONFIG, TEST_CLIP = "application", "kiosk.json", "self-test.pcm"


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
