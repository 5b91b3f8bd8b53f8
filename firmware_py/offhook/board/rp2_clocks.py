"""Mends the clocks of MicroPython's I2S input on rp2.

Its PIO program changes word select on the bit clock's rising edge, which is when a converter reads
it. Whether that sees the old level or the new is then a race, and one that sees the old sends every
sample a bit late, without its sign. The program here changes it on the falling edge, as I2S asks.
"""

from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# From the RP2350's data sheet. A state machine's registers are offsets from its first.
_BLOCKS = (0x5020_0000, 0x5030_0000)  # the two that the driver uses; each begins with CTRL
_RESTART_BIT = const(4)  # in CTRL, after a bit that enables each machine
_PROGRAM = const(0x48)
_MACHINES, _MACHINE_BYTES = 0xC8, 0x18
_EXECCTRL, _ADDR, _INSTR, _PINCTRL = 0x04, 0x0C, 0x10, 0x14

# Instructions, and the two pins that each one sets.
_JUMP = const(0x0000)
_LOOP = const(0x0040)  # jmp x--
_READ = const(0x4001)  # in pins, 1
_COUNT = const(0xE020)  # set x
_CLOCK = const(0x0800)
_RIGHT = const(0x1000)
_LENGTH = const(8)  # of the driver's program too: four for the left channel, then the right


def mend(memory: "Any", clock_pin: int) -> None:
    """Replace the program of the running input whose bit clock this is. `memory` is `mem32`."""
    for block in _BLOCKS:
        for number in range(4):
            machine = block + _MACHINES + number * _MACHINE_BYTES
            if memory[block] >> number & 1 and memory[machine + _PINCTRL] >> 10 & 31 == clock_pin:
                _replace(memory, block, number, machine)


def _replace(memory: "Any", block: int, number: int, machine: int) -> None:
    wrap = memory[machine + _EXECCTRL]
    first, last = wrap >> 7 & 31, wrap >> 12 & 31
    if last - first + 1 != _LENGTH:  # a later MicroPython's own; the self-test will judge it
        return
    running = memory[block] & 15
    memory[block] = running ^ 1 << number
    for start, side in ((first, 0), (first + 4, _RIGHT)):
        # The first bit after word select changes is the last of the other channel's word.
        program = _COUNT | 30, _READ | _CLOCK, _LOOP | start + 1, _READ | _CLOCK
        for offset, instruction in enumerate(program):
            memory[block + _PROGRAM + 4 * (start + offset)] = instruction | side
    # Drop the word that was half read and read it afresh, so that left stays left in the buffer.
    is_right = memory[machine + _ADDR] >= first + 4
    memory[block] = running ^ 1 << number | 1 << _RESTART_BIT + number
    memory[machine + _INSTR] = _COUNT | 29 | _RIGHT * is_right
    memory[machine + _INSTR] = _JUMP | first + 4 * is_right + 1 | _RIGHT * is_right
    memory[block] = running
