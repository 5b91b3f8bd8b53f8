"""The ADC's clocks on rp2, and the faults that the self-test names."""

from collections import defaultdict

import numpy as np
import pytest

from offhook.board.rp2_clocks import mend
from offhook_tools.audio import read_audio
from offhook_tools.boards.live_input import input_fault
from offhook_tools.resources import EXAMPLES

RANDOM = np.random.default_rng(0)
HISS = (RANDOM.normal(0, 400, 1600).astype(np.int32) << 8).astype(np.int32)
SPEECH = read_audio(EXAMPLES / "demo" / "henderson.wav")[2000:3600].astype(np.int32) << 16
FLOATING = RANDOM.choice([0, -1], 1600).astype(np.int32)
SILENT = np.zeros(1600, np.int32)


def late(words, bits=1):
    return (words.view(np.uint32) >> bits).view(np.int32)


def stereo(left, right=SILENT):
    return np.column_stack([left, right]).ravel().astype(np.int32)


@pytest.mark.parametrize("right", [SILENT, FLOATING, HISS])
@pytest.mark.parametrize("left", [HISS, SPEECH, HISS + (900 << 16), HISS - (900 << 16)])
def test_sound_input_passes(left, right):
    assert input_fault(stereo(left, right)) is None


@pytest.mark.parametrize(
    ("words", "gain_db", "name"),
    [
        (stereo(late(HISS)), 0, "shifted, 1 late"),
        (stereo(late(SPEECH // 4)), 0, "shifted, 1 late"),
        (stereo(late(HISS - (900 << 16))), 0, "shifted, 1 late"),
        (stereo(late(HISS, 8)), 0, "shifted, 8 late"),
        (stereo(SILENT, HISS), 0, "wrong channel"),
        (stereo(FLOATING, HISS), 0, "wrong channel"),
        (stereo(SILENT), 0, "stuck low"),
        (stereo(SILENT - 1, SILENT - 1), 0, "stuck high"),
        (stereo(FLOATING, FLOATING), 0, "stuck"),
        (stereo((SPEECH * 30.0).clip(-(2**31), 2**31 - 1)), 0, "clipping"),
        (stereo(SPEECH), 24, "clipping"),
    ],
)
def test_a_fault_is_named(words, gain_db, name):
    assert name in input_fault(words, gain_db)


class Pio:
    """One state machine as MicroPython's driver leaves it, with a converter on its pins."""

    BLOCK, NUMBER, FIRST, PIN = 0x5030_0000, 2, 16, 10
    MACHINE = BLOCK + 0xC8 + 0x18 * NUMBER

    def __init__(self, sees_old_select):
        self.words = defaultdict(int)
        self.words |= {self.BLOCK: 0b0101, self.MACHINE + 0x14: self.PIN << 10}
        self.words[self.MACHINE + 4] = self.FIRST + 7 << 12 | self.FIRST << 7
        # The driver's program (ports/rp2/machine_i2s.c) changes word select as the clock rises.
        sides = (0, 1, 0, 3, 2, 3, 2, 1)
        for at, side in enumerate(sides, self.FIRST):
            operation = (0xE03E, 0x4001, 0x40 | at - 1, 0x4001)[at % 4]
            self.words[self.BLOCK + 0x48 + 4 * at] = operation | side << 11
        self.pc, self.x, self.bits, self.read = self.FIRST, 0, "", []
        self.pins = self.select = self.data = self.word = 0
        self.sees_old_select = sees_old_select

    def __getitem__(self, address):
        return self.pc if address == self.MACHINE + 0x0C else self.words[address]

    def __setitem__(self, address, value):
        self.words[address] = value
        if address == self.MACHINE + 0x10:
            self.execute(value)
        elif address == self.BLOCK and value >> 4 + self.NUMBER & 1:
            self.bits = ""

    def run(self, instructions):
        for _ in range(instructions):
            instruction = self.words[self.BLOCK + 0x48 + 4 * self.pc]
            self.pc = self.FIRST + (self.pc + 1) % 8
            self.execute(instruction)
        return self

    def execute(self, instruction):
        operand = instruction & 31
        if instruction >> 13 == 7:
            self.x = operand
        elif instruction >> 13 == 2:
            self.bits += str(self.data)
            if len(self.bits) == 32:
                self.read.append(int(self.bits, 2))
                self.bits = ""
        else:
            self.pc = operand if self.x or not instruction & 0x40 else self.pc
            self.x -= bool(instruction & 0x40)
        old, self.pins = self.pins, instruction >> 11 & 3
        if self.pins & ~old & 1:
            select = (old if self.sees_old_select else self.pins) >> 1
            self.word = (LEFT, RIGHT)[select] if select != self.select else self.word
            self.select = select
        elif old & ~self.pins & 1:
            self.data, self.word = self.word >> 31 & 1, self.word << 1


LEFT, RIGHT = 0x9234_5600, 0x0BCD_EF00


def test_the_drivers_own_clocks_can_cost_a_converter_its_sign():
    assert Pio(sees_old_select=True).run(640).read[4:6] == [LEFT >> 1, RIGHT >> 1]


@pytest.mark.parametrize("sees_old_select", [False, True])
def test_mended_at_any_moment_it_reads_any_converter_rightly(sees_old_select):
    for moment in range(130):
        pio = Pio(sees_old_select).run(moment)
        mend(pio, Pio.PIN)
        assert pio.run(640).read[6:10] == [LEFT, RIGHT] * 2
        assert pio[Pio.BLOCK] == 0b0101
