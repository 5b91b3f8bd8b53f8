"""The kiosk file as it is typed: one TOML file that names an application and all that it needs."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, StringConstraints, ValidationError

from offhook_tools.errors import OffhookError
from offhook_tools.model import naming
from offhook_tools.settings import make_settings

_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,23}$")]
_Path = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$")]
_PromptName = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]{1,200}$")]


class _Settings(BaseModel, extra="allow"):
    """The recogniser's own settings are checked by `make_settings`."""

    between_keys_ms: int | None = Field(default=None, ge=100, le=60_000, strict=True)


class _Vocabulary(BaseModel, extra="forbid"):
    secret: bool | None = None
    settings: _Settings = _Settings()


class ListTable(_Vocabulary):
    file: _Path
    say: list[str] | str = []
    value: str | None = None
    encoding: str | None = None
    fillers: bool | None = None
    spelled: bool | None = None


class GrammarTable(_Vocabulary):
    grammar: _Path


class Description(BaseModel, extra="forbid"):
    application: _Path | None = None
    prompts: list[_Path] | _Path = []
    texts: dict[_PromptName, str] | None = None
    lexicon: _Path | None = None
    lists: dict[_Name, ListTable] = {}
    grammars: dict[_Name, GrammarTable] = {}
    settings: _Settings = _Settings()
    options: dict[str, JsonValue] = {}

    @property
    def tables(self) -> dict[str, ListTable | GrammarTable]:
        return {**self.lists, **self.grammars}

    def settings_of(self, name: str) -> dict[str, Any]:
        """As the firmware takes them. A vocabulary with no table has the common ones."""
        given = self.settings.model_dump(exclude_none=True)
        if name in self.tables:
            given |= self.tables[name].settings.model_dump(exclude_none=True)
        recognition = {key: value for key, value in given.items() if key != "between_keys_ms"}
        checked = make_settings(**recognition)
        return given | {key: getattr(checked, key) for key in recognition}


def read_description(path: Path) -> Description:
    try:
        with naming(path):
            described = Description.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        raise OffhookError(f"{path}: not a TOML file: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise OffhookError(f"{path}: {place}: {first['msg']}") from error
    if twice := described.lists.keys() & described.grammars.keys():
        raise OffhookError(f"{path}: '{min(twice)}' names both a list and a grammar")
    return described


def as_list(given: list[str] | str) -> list[str]:
    return [given] if isinstance(given, str) else given
