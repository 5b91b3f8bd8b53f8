"""Loads a viper function's machine code, compiling it only the first time it is seen."""

import ctypes
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn

import llvmlite
from llvmlite import binding

from offhook_tools.files import write_whole
from offhook_tools.resources import CACHE

METH_FASTCALL = 0x80
SEAL_BYTES = hashlib.sha256().digest_size
COMPILER_FILES = ("binding.py", "loader.py", "tiles.py", "translator.py")


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class Kernel:
    """The `__self__` of a compiled kernel: it keeps the source function and raises the errors."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        # The machine code depends on the source and on every constant and kernel that it names.
        named = [function.__globals__.get(name) for name in function.__code__.co_names]
        inputs = [getattr(getattr(value, "__self__", None), "symbol", None) for value in named]
        constants = [value for value in named if isinstance(value, int)]
        source = _digest(Path(function.__code__.co_filename))
        identity = repr((_compiler_digest(), source, function.__qualname__, inputs, constants))
        self.symbol = f"{function.__name__}_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"
        self.definition = _MethodDef(function.__name__.encode(), None, METH_FASTCALL, None)

    def __call__(self, line: int) -> NoReturn:
        code = self.function.__code__
        if not line:
            raise TypeError(f"{code.co_name} takes {code.co_argcount} arguments")
        raise IndexError(
            f"{code.co_name}: an index, shift or divisor is out of range at line {line}"
        )


def load_kernel(function: Any) -> Callable[..., int]:
    kernel = Kernel(function)
    engine = _engine()
    engine.add_object_file(binding.ObjectFileRef.from_data(_machine_code(kernel)))
    engine.finalize_object()
    kernel.definition.code = engine.get_function_address(kernel.symbol)
    prototype = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    new_function = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    built_in: Callable[..., int] = new_function(ctypes.addressof(kernel.definition), kernel, None)
    return built_in


def _machine_code(kernel: Kernel) -> bytes:
    saved = CACHE / "kernels" / f"{kernel.symbol}.o"
    with suppress(OSError):  # a service account may have no cache folder
        content = saved.read_bytes()
        if content == _sealed(code := content[:-SEAL_BYTES]):
            return code
    from offhook_tools.simulator.binding import compile_kernel  # not needed once all are cached

    code = compile_kernel(kernel.function, kernel.symbol, _machine())
    with suppress(OSError):
        saved.parent.mkdir(parents=True, exist_ok=True)
        write_whole(saved, _sealed(code))
    return code


def _sealed(code: bytes) -> bytes:
    """With its checksum: LLVM would crash on a file that a power cut has emptied or damaged."""
    return code + hashlib.sha256(code).digest()


@cache
def processor_features() -> str:
    return str(binding.get_host_cpu_features().flatten())


@cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def _compiler_digest() -> str:
    sources = [_digest(Path(__file__).with_name(name)) for name in COMPILER_FILES]
    processor = binding.get_process_triple(), processor_features()
    return repr((sources, llvmlite.__version__, processor))


def _machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    features = processor_features()
    return target.create_target_machine(binding.get_host_cpu_name(), features, opt=3, jit=True)


@cache
def _engine() -> binding.ExecutionEngine:
    return binding.create_mcjit_compiler(binding.parse_assembly(""), _machine())
