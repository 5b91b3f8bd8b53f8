"""The I2S ADC and DAC at 8 kHz, kept in step.

MicroPython buffers both, but spins while it waits for input, and says nothing when the input's
buffer overflows or the output's runs dry. So all three are worked out here from the clock.

Each step's reply has a fixed place in the output, `lead_ms` after the step, which keeps the echo's
delay the same to the sample. That is too short to outlast the recogniser's slow steps, but nothing
is played during those, so silence is queued ahead for them.

Nothing may write to flash between `start` and `stop`: a write turns interrupts off, and the
receiving DMA would run past its buffer.
"""

import gc
import sys
from array import array
from time import sleep_ms, ticks_diff, ticks_ms, ticks_us

import machine
import micropython
from machine import I2S, Pin
from micropython import const

from offhook.board.rp2_clocks import mend
from offhook.buffers import int16s, int32s
from offhook.call import STEP_MS, STEP_SAMPLES, Call
from offhook.call.echo import is_sound
from offhook.viper import ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INPUT_BYTES_PER_MS = const(64)  # every port receives 32-bit stereo, whatever it is asked for
_OUTPUT_BYTES_PER_MS = const(16)
_MARGIN_MS = const(6)  # the DMA hands over 2 or 4 ms at a time, and the clock ticks in ones
_WAITED_MS = const(4)  # a read that takes this long was waiting, not just copying
_CORNER_BYTES = const(512)
_WORD_BYTES = const(4)
_LIST_BYTES = const(64)  # of the heap, that making a list takes besides its items
_CUSHION_MS = const(240)  # a block of the network, and then an answer


class Converters:
    def __init__(self, wiring: "dict[str, Any]") -> None:
        """With no "dac" in `wiring` there is only the input."""
        self._wiring = wiring
        self._words = int32s(STEP_SAMPLES)
        self._shift = 16 - wiring.get("gain_db", 0) // 6
        self._silence = int16s(STEP_SAMPLES)
        self._capacity_ms: int = wiring["buffer_ms"]
        self._lead_ms: int = wiring["lead_ms"]
        self.longest_backlog_ms = 0
        self.slept_us = 0  # in the last read
        self._adc = _Bus(wiring["adc"], I2S.RX, 32, self._capacity_ms * _INPUT_BYTES_PER_MS)
        # Room for all that can be queued, so that a write never waits.
        output_bytes = (max(self._lead_ms, _CUSHION_MS) + 3 * STEP_MS) * _OUTPUT_BYTES_PER_MS
        self._dac = _Bus(wiring["dac"], I2S.TX, 16, output_bytes) if "dac" in wiring else None

    def start(self, is_stereo: bool = False) -> None:
        """The input begins to fill. Stereo is for `read_words` only."""
        gc.threshold(-1)  # loading is over: see boot.py
        if self._dac:
            self._dac.open(I2S.MONO)
        self._capacity_ms = self._adc.open(I2S.STEREO if is_stereo else I2S.MONO)
        self._capacity_ms //= _INPUT_BYTES_PER_MS
        if sys.platform == "rp2":
            mend(machine.mem32, self._wiring["adc"]["sck"])
        self._backlog_ms = 0  # of unread input at `_read_at`
        self._read_at = ticks_ms()

    def stop(self) -> None:
        """With no clocks, the converters power themselves down."""
        self._adc.close()
        if self._dac:
            self._dac.close()

    def read(self, samples: "array[int]") -> bool:
        """Sleep until there is a step of input. False if audio was lost before it."""
        backlog_ms = self._lateness_ms()
        if backlog_ms > self.longest_backlog_ms:
            self.longest_backlog_ms = backlog_ms
        is_whole = backlog_ms < self._capacity_ms - _MARGIN_MS
        if not is_whole:  # the buffer holds stale audio and then a gap: start afresh
            while not self._read():
                pass
        before = ticks_us()
        early_ms = STEP_MS - 1 - self._lateness_ms()
        if early_ms > 0:
            sleep_ms(early_ms)
        self.slept_us = ticks_diff(ticks_us(), before)
        self._read()
        _narrow(samples, self._words, self._shift, STEP_SAMPLES)
        return is_whole

    def read_words(self, words: "array[int]") -> None:
        """The input as it comes, 32 bits to a sample."""
        self._adc.i2s.readinto(words)

    def write(self, samples: "array[int] | memoryview") -> None:
        if self._dac:
            self._dac.i2s.write(samples)

    def begin_output(self) -> None:
        """The output is empty: queue silence up to the first step that it is not too late for."""
        late_ms = self._lateness_ms()
        self._queued_ms = self._lead_ms  # from the last step heard to the end of the output
        while self._queued_ms < late_ms + self._lead_ms - STEP_MS:
            self._queued_ms += STEP_MS
        steps, part_ms = divmod(self._queued_ms - late_ms, STEP_MS)
        self.write(memoryview(self._silence)[: part_ms * STEP_SAMPLES // STEP_MS])
        for _ in range(steps):
            self.write(self._silence)

    def is_ahead(self) -> bool:
        """True if the next reply's place has been taken by silence."""
        return self._queued_ms > self._lead_ms

    def reply(self, call: Call) -> None:
        """Queue what the call has played for the step just read, or tell it why not."""
        late_ms, is_sounding = self._lateness_ms(), is_sound(call.played, 0)
        if late_ms > self._queued_ms - _MARGIN_MS:
            if is_sounding:
                call.underrun()
            else:
                call.slip()
            self.begin_output()
        if self.is_ahead():
            self._queued_ms -= STEP_MS
        else:
            self.write(call.played)
        if not is_sounding:  # so a prompt also waits until the input has been caught up with
            wanted_ms = _CUSHION_MS if call.is_recognising() else late_ms + self._lead_ms - STEP_MS
            while self._queued_ms < wanted_ms:
                self.write(self._silence)
                self._queued_ms += STEP_MS

    def _lateness_ms(self) -> int:
        return self._backlog_ms + ticks_diff(ticks_ms(), self._read_at)

    def _read(self) -> bool:
        """True if it had to wait: the buffer is then empty, whatever the clock has added up to."""
        before = ticks_ms()
        self._adc.i2s.readinto(self._words)
        now = ticks_ms()
        backlog_ms = self._backlog_ms + ticks_diff(now, self._read_at) - STEP_MS
        is_empty = ticks_diff(now, before) >= _WAITED_MS
        self._backlog_ms = 0 if is_empty or backlog_ms < 0 else backlog_ms
        self._read_at = now
        return is_empty


class _Bus:
    """An I2S instance whose buffer keeps its place in the heap while the driver does not hold it.

    A heap that has been used has no other gap so large. A stray object may still take a corner of
    this one as it changes hands, and then a slightly smaller buffer does.
    """

    def __init__(self, bus: "dict[str, Any]", mode: int, bits: int, buffer_bytes: int) -> None:
        self.i2s: Any = None
        self._id, self._mode, self._bits, self._bytes = bus["id"], mode, bits, buffer_bytes
        self._pins = Pin(bus["sck"]), Pin(bus["ws"]), Pin(bus["sd"])
        # A list, as clearing one frees it at once: a stale pointer can keep anything else alive.
        self._room = [0] * ((buffer_bytes + 2 * _CORNER_BYTES) // _WORD_BYTES)

    def open(self, channels: int) -> int:
        """Returns the size of its buffer."""
        sck, ws, sd = self._pins
        self._room.clear()
        for size in range(self._bytes, self._bytes * 7 // 8, -_CORNER_BYTES):
            try:
                self.i2s = I2S(
                    self._id,
                    sck=sck,
                    ws=ws,
                    sd=sd,
                    mode=self._mode,
                    bits=self._bits,
                    format=channels,
                    rate=8000,
                    ibuf=size,
                )
            except MemoryError:
                continue
            self._held_bytes = size
            return size
        raise MemoryError(f"no room for an I2S buffer of {self._bytes} bytes")

    def close(self) -> None:
        if self.i2s:
            self.i2s.deinit()
            self.i2s = None
            try:  # noqa: SIM105 (MicroPython has no contextlib)
                self._room = [0] * ((self._held_bytes - _LIST_BYTES) // _WORD_BYTES)
            except MemoryError:  # its gap is still there, though not kept from strays
                pass


@micropython.viper
def _narrow(samples: ptr16, words: ptr32, shift: int, count: int):
    for index in range(count):
        sample = words[index] >> shift
        samples[index] = -32768 if sample < -32768 else 32767 if sample > 32767 else sample
