"""The options that several subcommands share, declared once."""

from functools import partial
from pathlib import Path
from typing import Annotated, cast

from offhook_tools.cli.parsing import Argument, Group, Option
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.settings import ListRule, Options, Picker
from offhook_tools.vocabulary.source import Source


def check_kiosk(kiosk: Path | None, source: Source, **others: object) -> None:
    """`others` are options that a kiosk file sets for itself, as it does those of `source`."""
    if [source.list_file, source.grammar, kiosk].count(None) != 2:
        raise OffhookError("give one of --list, --grammar and --kiosk")
    for name, value in (source.given() | others).items():
        if kiosk and value is not None:
            flag = f"{'no-' * (value is False)}{name.replace('_', '-')}"
            raise OffhookError(f"--{flag} does not go with --kiosk: {kiosk} makes that choice")


def _option(panel: str, about: str, *names: str, usually: str = "") -> Option:
    return Option(*names, help=about, show_default=usually, section=panel)


_what, _how = partial(_option, "What may be said"), partial(_option, "Recognition")
# It decides both how a list is packed and how it is heard.
_Spelled = Annotated[bool | None, _what("The caller spells an entry or a surname.", "--spelled")]


def _source(
    list_file: Annotated[
        Path | None, _what("A list: text, a table, contacts or a compiled one.", "--list")
    ] = None,
    grammar: Annotated[
        str | None,
        _what(
            "A JSGF, SRGS or compiled file; or yesno, boolean, digits, digits:N, digits:N-M, "
            "digits:16:luhn, number, currency, date, time, phone, code:AA999."
        ),
    ] = None,
    say: Annotated[
        list[str] | None, _what("A table's column that callers say; repeat it to join several.")
    ] = None,
    value: Annotated[str | None, _what("A table's column to return as the value.")] = None,
    encoding: Annotated[str | None, _what("Of a list, such as cp1252.", usually="UTF-8")] = None,
    fillers: Annotated[
        bool | None, _what('Hear "uh", "please" and lead-ins around an entry.', usually="on")
    ] = None,
    spelled: _Spelled = None,
) -> Source:
    return Source(**locals())


def _model(
    model: Annotated[Path, Option(help="A model's folder.", show_default="en-us")] = DEFAULT_MODEL,
    lexicon: Annotated[
        Path | None, _what("Pronunciations of words, in the dictionary's format or PLS.")
    ] = None,
) -> ModelFolder:
    return ModelFolder(model, lexicon=lexicon)


def _settings(
    explain: Annotated[bool | None, _how("Add what each stage found.", "--explain")] = None,
    threshold: Annotated[
        float | None, _how("The confidence that a match needs, 0 to 1.", usually="the model's")
    ] = None,
    sure_threshold: Annotated[
        float | None, _how("The confidence that `sure` needs, 0 to 1.", usually="the model's")
    ] = None,
    spelled: _Spelled = None,
    n_best: Annotated[int | None, _how("Alternatives to return.", usually="5")] = None,
    list_rule: Annotated[
        ListRule | None, _how("How many candidates to verify.", usually="learned")
    ] = None,
    picker: Annotated[
        Picker | None, _how("How the speaking rate reorders the N-best.", usually="weighed")
    ] = None,
    silence_ms: Annotated[
        int | None, _how("The quiet that ends a complete answer.", usually="360")
    ] = None,
    incomplete_ms: Annotated[
        int | None, _how("The quiet that ends an answer that could go on.", usually="1500")
    ] = None,
    max_speech_ms: Annotated[int | None, _how("The longest answer.", usually="30000")] = None,
) -> Options:
    return cast(Options, locals())


SourceGroup = Annotated[Source, Group(_source)]
ReadingGroup = Annotated[Source, Group(_source, without=("list_file", "grammar"))]
ModelGroup = Annotated[ModelFolder, Group(_model)]
SettingsGroup = Annotated[Options, Group(_settings)]
StudySettingsGroup = Annotated[Options, Group(_settings, without=("explain",))]
ServerSettingsGroup = Annotated[Options, Group(_settings, without=("explain", "n_best"))]

AudioArgument = Annotated[list[str], Argument(help="Audio files or pipes; - is standard input.")]
ChannelOption = Annotated[
    int | None, Option(help="The channel that has the caller; 1 is the left.")
]
KioskOption = Annotated[Path | None, _what("A kiosk file.", "--kiosk")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
