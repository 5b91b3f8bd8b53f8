"""One dense layer on the emulator, in assembler and in plain C: instructions, and likely cycles."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from offhook.blob import MODEL
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.model.container import ContainerWriter

INPUTS = OUTPUTS = 192
MULTIPLY_ADDS = 4 * INPUTS * OUTPUTS
ARENA_ITEMS = 4 * (2 * INPUTS + OUTPUTS)  # source, target, scratch
REFILL_CYCLES = 2  # Arm gives 1 to 3 for a taken branch

SCRIPT = """
import emulator, micropython, time
from array import array
from offhook.storage import open_blob
from offhook.thumb.layers import run_layers

@micropython.asm_thumb
def call(r0, r1, r2, r3):
    add(r3, 1)
    data(2, 0x4798)  # blx r3

blob, plan, arena = open_blob("layer.bin"), array("i", {plan}), memoryview(emulator.exchange())
kernel, a, b, c, d = {{
    "assembler": (run_layers, blob.data, blob.pieces, arena, plan),
    "C": (call, arena[{records}:], arena, arena[{target}:], arena[{code}:]),
}}["{form}"]
before = time.ticks_cpu()
kernel(a, b, c, d)
print(time.ticks_diff(time.ticks_cpu(), before))
"""


class DenseRace:
    def __init__(self):
        random, writer = np.random.default_rng(0), ContainerWriter(MODEL)
        records = [
            np.int32(bias << 5 | 6).tobytes() + random.bytes(INPUTS)
            for bias in random.integers(-9999, 9999, OUTPUTS)
        ]
        address = writer.add_all(records)
        arena = random.integers(-999, 999, ARENA_ITEMS, np.int16).tobytes()
        layer = [0, address, INPUTS, OUTPUTS, 0, INPUTS, 4 * INPUTS, -1, 0]
        self._fields = {
            "plan": [4 * (INPUTS + OUTPUTS), *layer, 3],
            "target": 8 * INPUTS,
            "records": len(arena),
            "code": len(arena) + sum(map(len, records)),
        }
        self._flash = make_flash({"layer.bin": writer.finish()})
        self._exchange = b"".join([arena, *records, _compiled_c()])

    def run(self, form, *qemu_options):
        """Give the instructions for each multiply-add, and the layer's outputs."""
        script = SCRIPT.format(form=form, **self._fields)
        run = run_script(script, self._flash, self._exchange, qemu_options=qemu_options)
        return int(run.output) / MULTIPLY_ADDS, run.exchange[8 * INPUTS : 8 * (INPUTS + OUTPUTS)]

    def cycles(self, form):
        """Trace the code outside MicroPython itself, and time it as a Cortex-M4 with no waits."""
        with TemporaryDirectory() as folder:
            log = Path(folder) / "trace"
            tracing = "-d", "in_asm,exec,nochain", "-dfilter", "0x20000000..0x21ffffff"
            self.run(form, *tracing, "-D", str(log))
            return _cycles(log.read_text()) / MULTIPLY_ADDS


def _compiled_c():
    with TemporaryDirectory() as folder:
        code = Path(folder) / "dense.o"
        sizes = f"-DINPUTS={INPUTS}", f"-DOUTPUTS={OUTPUTS}"
        source = Path(__file__).with_name("plain_dense.c")
        flags = "-O3", "-mthumb", "-mcpu=cortex-m4", *sizes
        subprocess.run(["arm-none-eabi-gcc", *flags, "-c", source, "-o", code], check=True)
        subprocess.run(["arm-none-eabi-objcopy", "-O", "binary", "-j", ".text", code], check=True)
        return code.read_bytes()


def _cycles(trace):
    """The trace lists each straight run of code when first met, and names it whenever it runs."""
    runs, listing, total, follows = {}, [], 0, None
    for line in trace.splitlines():
        if found := re.match(r"0x(\w+): +(\w{4}(?: \w{4})?)  +(\S+) *(.*)", line):
            listing.append(found.groups())
        elif line.startswith("Trace"):
            start = int(line.split("/")[1], 16)
            if listing:
                end = int(listing[-1][0], 16) + (len(listing[-1][1]) + 1) // 5 * 2
                runs[start], listing = (_straight_cycles(listing), end), []
            total += runs[start][0] + (REFILL_CYCLES if start != follows else 0)
            follows = runs[start][1]
    return total


def _straight_cycles(listing):
    total, follows_load = 0, False
    for _, _, name, operands in listing:
        is_single = name.startswith(("ldr", "str")) and not name.startswith(("ldrd", "strd"))
        if name.startswith(("ldm", "stm", "push", "pop")):
            total += 2 + operands[operands.index("{") :].count(",")
        elif is_single:
            total += 1 if follows_load else 2  # neighbouring loads share a cycle
        else:
            total += 3 if name.startswith(("ldrd", "strd")) else 1
        follows_load = is_single and name.startswith("ldr")
    return total
