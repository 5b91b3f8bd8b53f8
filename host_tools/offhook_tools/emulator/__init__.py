"""Real MicroPython on qemu's Cortex-M4, with a Pico 2's flash and an instruction counter."""

from offhook_tools.boards.mpy import compile_firmware
from offhook_tools.emulator.flash import make_flash
from offhook_tools.emulator.runner import run_script, serial_board

__all__ = ["compile_firmware", "make_flash", "run_script", "serial_board"]
