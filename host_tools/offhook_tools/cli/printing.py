"""Prints results on standard output and complaints on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from offhook_tools.errors import OffhookError, complain, printable

Fields = Mapping[str, Any]

_SUMMARISED = {"file", "status", "text", "value", "confidence", "alternatives", "slots"}
_SUMMARISED |= {"sure", "choices", "cut_short"}
_TIMES = {"start", "end"}
_SHOWN_RIVALS, _SHOWN_CHOICES = 2, 5
_RIVAL_CONFIDENCE = 0.05


def print_fields(fields: Fields, as_json: bool) -> None:
    """Print a result as JSON, or as one line and then an indented line for each extra field."""
    if as_json:
        lines = [json.dumps(fields)]
    else:
        extras = [name for name in fields if name not in _SUMMARISED | _TIMES]
        lines = [_summary(fields), *(f"  {name}: {_plain(fields[name])}" for name in extras)]
    print("\n".join(map(printable, lines)), flush=True)


def print_each(
    files: Iterable[Any], recognise: Callable[[Any], Iterable[Fields]], as_json: bool
) -> None:
    """Print each file's results. A bad file costs one line and the exit status, not the rest."""
    has_failed = False
    for file in files:
        try:
            for fields in recognise(file):
                print_fields({"file": str(file), **fields}, as_json)
                if fields.get("cut_short"):
                    complain(f"{file}: it is cut short, so the answer may lack its end")
        except OffhookError as error:
            complain(error)
            has_failed = True
    if has_failed:
        sys.exit(1)


def _summary(fields: Fields) -> str:
    words = [f"{fields['file']}:"] if "file" in fields else []
    if "start" in fields and fields["status"] != "no-input":
        words.append(f"[{fields['start']:.2f}-{fields['end']:.2f} s]")
    alternatives = fields["alternatives"]
    if fields["status"] == "match":
        words.append(_described(fields))
        words += [f"{name}={value}" for name, value in fields["slots"].items()]
        rivals = [one for one in alternatives[1:] if one["confidence"] >= _RIVAL_CONFIDENCE]
        words += [f"or {_described(one)}" for one in rivals[:_SHOWN_RIVALS]]
    elif choices := fields.get("choices"):
        more = [f"{len(choices) - _SHOWN_CHOICES:,} more"] * (len(choices) > _SHOWN_CHOICES)
        named = " or ".join([*map(_named, choices[:_SHOWN_CHOICES]), *more])
        words.append(f"ambiguous ({fields['confidence']:.2f}): {named}")
    elif alternatives:
        words.append(f"{fields['status']}; nearest {_described(alternatives[0])}")
    else:
        words.append(fields["status"])
    return " ".join(words)


def _named(one: Fields) -> str:
    value = f" -> {one['value']}" if one["value"] not in ("", one["text"]) else ""
    return f"{one['text']}{value}"


def _described(one: Fields) -> str:
    return f"{_named(one)} ({one['confidence']:.2f})"


def _plain(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_plain(part)}" for name, part in value.items())
    if isinstance(value, Sequence) and not isinstance(value, str):
        return ", ".join(map(_plain, value))
    return str(value)
