"""Compiles the firmware and applications to `.mpy` files, with mpy-cross."""

import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

import offhook
from offhook_tools.errors import OffhookError

ARCHITECTURE = "armv7emsp"  # mpy-cross's name for a Cortex-M4F or an M33
DSP_ARCHITECTURES = ("armv7emsp", "armv7emdp")  # those that `offhook/thumb` is for
FIRMWARE = Path(offhook.__file__).parent


@cache
def compile_firmware(architecture: str = ARCHITECTURE) -> Mapping[str, bytes]:
    """Every firmware module as `.mpy`, by its path on a board: `lib/offhook/blob.mpy`."""
    root = FIRMWARE.parent
    names = [path.relative_to(root) for path in sorted(FIRMWARE.rglob("*.py"))]
    return {
        f"lib/{name.with_suffix('.mpy').as_posix()}": compile_module(name, root, architecture)
        for name in names
        if architecture in DSP_ARCHITECTURES or "thumb" not in name.parts
    }


def compile_module(path: Path, root: Path, architecture: str) -> bytes:
    """Compile a file in or under `root`. Tracebacks will name it from there."""
    name = path.relative_to(root) if path.is_relative_to(root) else path
    with TemporaryDirectory() as folder:
        target = Path(folder) / "module.mpy"
        arguments = f"-march={architecture}", "-o", target, name.as_posix()
        process = mpy_cross.run(*arguments, cwd=root, stderr=subprocess.PIPE, text=True)
        complaint = process.communicate()[1]
        if process.returncode:
            raise OffhookError(f"mpy-cross: {' '.join(complaint.split())}")
        return target.read_bytes()
