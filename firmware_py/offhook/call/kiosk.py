"""An application with all that it needs: read-only, and shared by every line."""

from offhook.blob import Blob
from offhook.call.prompts import Prompts
from offhook.model import Model
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine
    from typing import Any


class Kiosk:
    def __init__(
        self,
        model: Model,
        run: "Callable[[Any], Coroutine[None, None, object]]",
        vocabularies: "dict[str, Blob]",
        prompts: Blob,
        config: "dict[str, Any]",
        extras: "dict[str, Blob] | None" = None,
    ) -> None:
        """`run` is the application; `config` is the kiosk file's, as the host tools checked it."""
        self.model = model
        self.run = run
        self.vocabularies = {name: Vocabulary(blob, model) for name, blob in vocabularies.items()}
        self.kinds = tuple({blob.kind for blob in vocabularies.values()})
        self.prompts = Prompts(prompts, extras)
        self.extras = extras or {}  # the voice's files and the attendant's
        self.settings: dict[str, dict[str, Any]] = config["settings"]  # for each vocabulary
        self.options: dict[str, Any] = config["options"]
        self.secret: list[str] = config.get("secret", [])  # vocabularies whose answers go unlogged
