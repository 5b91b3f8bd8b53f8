"""Runs a function as a command, with an option for each annotated parameter.

It is argparse underneath, since the libraries that do this take longer to import than a hundred
clips take to recognise.
"""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from inspect import Parameter, signature
from math import inf
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin


class Option:
    """With no `names` it is named for its parameter, and a flag gets a `--no-` form too."""

    def __init__(
        self,
        *names: str,
        help: str,
        show_default: str = "",
        section: str = "",
        metavar: str = "",
        min: float = -inf,
        max: float = inf,
    ) -> None:
        self.names, self.help, self.show_default = names, help, show_default
        self.section, self.metavar, self.range = section, metavar, (min, max)


class Argument(Option):
    """A parameter that is given by its position."""


@dataclass(frozen=True)
class Group:
    """Stands for the options of `gather`'s parameters, and receives what `gather` returns."""

    gather: Callable[..., object]
    without: tuple[str, ...] = ()

    def parameters(self) -> Iterator[Parameter]:
        every = signature(self.gather).parameters.values()
        return (parameter for parameter in every if parameter.name not in self.without)


def run(command: Callable[..., None], name: str, words: list[str]) -> None:
    parser = ArgumentParser(name, description=command.__doc__, allow_abbrev=False)
    options, sections = _options(Group(command)), {"": parser.add_argument_group("This command")}
    for parameter in options.values():
        option = _marker(parameter)
        if option.section not in sections:
            sections[option.section] = parser.add_argument_group(option.section)
        names, keywords = _declaration(parameter, option)
        sections[option.section].add_argument(*names, **keywords)
    places = [key.upper() for key, one in options.items() if isinstance(_marker(one), Argument)]
    parser.usage = " ".join([name, "[options]", *places])
    _call(Group(command), vars(parser.parse_intermixed_args(words)))


def _marker(parameter: Parameter) -> Any:
    return parameter.annotation.__metadata__[0]


def _options(group: Group) -> dict[str, Parameter]:
    """Groups may share an option."""
    options: dict[str, Parameter] = {}
    for one in group.parameters():
        options |= _options(_marker(one)) if isinstance(_marker(one), Group) else {one.name: one}
    return options


def _call(group: Group, given: dict[str, Any]) -> object:
    arguments = {
        one.name: _call(_marker(one), given) if isinstance(_marker(one), Group) else given[one.name]
        for one in group.parameters()
    }
    return group.gather(**arguments)


def _declaration(parameter: Parameter, option: Option) -> tuple[list[str], dict[str, Any]]:
    """The arguments of `add_argument`."""
    kind = get_args(parameter.annotation)[0]
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    is_needed = parameter.default is Parameter.empty
    default = None if is_needed else parameter.default
    shown = option.show_default or (None if kind is bool else default)
    about = option.help + ("" if shown is None else f" Default: {shown}.")
    keywords: dict[str, Any] = {"default": default, "help": about.replace("%", "%%")}
    if is_many := get_origin(kind) is list:
        (kind,) = get_args(kind)
    if kind is bool:
        keywords["action"] = "store_true" if option.names else BooleanOptionalAction
    elif get_origin(kind) is Literal:
        keywords["choices"] = get_args(kind)
    else:
        keywords["type"] = _within(kind, *option.range)
        usual = "N" if kind in (int, float) else "TEXT" if kind is str else "PATH"
        keywords["metavar"] = option.metavar or usual
    if isinstance(option, Argument):
        count = ("+" if is_needed else "*") if is_many else (None if is_needed else "?")
        return [parameter.name], keywords | {"nargs": count, "metavar": parameter.name.upper()}
    keywords |= {"dest": parameter.name, "required": is_needed} | (
        {"action": "append"} if is_many else {}
    )
    return [*option.names] or [f"--{parameter.name.replace('_', '-')}"], keywords


def _within(kind: type, low: float, high: float) -> Callable[[str], object]:
    def number(text: str) -> object:
        if not low <= (value := kind(text)) <= high:
            bounds = f"{low} or more" if high == inf else f"from {low} to {high}"
            raise ArgumentTypeError(f"it must be {bounds}, not {text}")
        return value

    return kind if (low, high) == (-inf, inf) else number
