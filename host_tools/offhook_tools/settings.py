"""Checks the recognition settings that users give, and makes the firmware's `Settings`."""

from typing import Any, Literal, TypedDict, get_args

from offhook.result import Settings
from offhook_tools.errors import OffhookError

ListRule = Literal["learned", "fixed", "linear", "histogram"]
Picker = Literal["weighed", "closest", "off"]

RANGES = {
    "no_input_ms": (0, 3_600_000),
    "silence_ms": (30, 60_000),
    "incomplete_ms": (30, 60_000),
    "max_speech_ms": (30, 30_000),
    "threshold": (0, 1),
    "sure_threshold": (0, 1),
    "n_best": (1, 50),
}
CHOICES = {
    "list_rule": get_args(ListRule),
    "picker": get_args(Picker),
    "spelled": (False, True),
    "explain": (False, True),
}
_SHARES = ("threshold", "sure_threshold")  # which the firmware counts in thousandths


class Options(TypedDict, total=False):
    """The recognition settings. None, or leaving one out, keeps its default."""

    threshold: float | None
    sure_threshold: float | None
    n_best: int | None
    no_input_ms: int | None
    silence_ms: int | None
    incomplete_ms: int | None
    max_speech_ms: int | None
    list_rule: ListRule | None
    picker: Picker | None
    spelled: bool | None
    explain: bool | None


def make_settings(**given: Any) -> Settings:
    """Take `Settings`' keywords, with thresholds from 0 to 1. None leaves a default alone."""
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name in RANGES:
            low, high = RANGES[name]
            types = (int, float) if name in _SHARES else (int,)
            if type(value) not in types or not low <= value <= high:
                raise OffhookError(f"{name} must be a number from {low} to {high}, not {value!r}")
        elif name not in CHOICES:
            raise OffhookError(
                f"{name} is not a setting; they are {', '.join([*RANGES, *CHOICES])}"
            )
        elif value not in CHOICES[name]:
            raise OffhookError(f"{name} must be one of {CHOICES[name]}, not {value!r}")
    shares = {name: round(given[name] * 1000) for name in _SHARES if name in given}
    return Settings(**given | shares)
