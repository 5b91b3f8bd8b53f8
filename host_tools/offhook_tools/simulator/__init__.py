"""Runs the firmware's own source under CPython, with its viper kernels compiled by LLVM."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def _viper(function: Callable[..., Any]) -> Callable[..., Any]:
    from offhook_tools.simulator.loader import load_kernel  # commands without audio skip LLVM

    if (function.__module__, function.__name__) == ("offhook.layers", "run_layers"):
        from offhook_tools.simulator.layers import run_layers

        return run_layers
    return load_kernel(function)


def install_stand_in() -> None:
    """Provide the `micropython` module that the firmware imports."""
    stand_in = ModuleType("micropython")
    vars(stand_in).update(const=lambda value: value, native=lambda function: function, viper=_viper)
    sys.modules.setdefault("micropython", stand_in)
