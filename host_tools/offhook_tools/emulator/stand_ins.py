"""The emulated board's `machine` module, and the caller at its handset. This is MicroPython.

I2S follows extmod/machine_i2s.c and ports/rp2/machine_i2s.c; WDT, UART and the flash follow their
files in ports/rp2. The emulator's clock counts two cycles an instruction at 150 MHz and a sleep
only moves it on, so waiting is free, and so is charging for time that is not instructions.
`rehearsal.py` lays out the exchange area: words, then a script, then audio.
"""

# mypy: ignore-errors
# ruff: noqa: F821

import json
import sys
import time
from array import array
from time import sleep_us, ticks_add, ticks_diff, ticks_ms, ticks_us

import emulator
import micropython
import rp2
import uctypes
import umachine
import vfs
from micropython import const

PWRON_RESET, WDT_RESET = 1, 3

# The exchange area's first words. They outlive a reset, as the watchdog does.
_CAUSE = const(0)
_WATCHDOG_MS = const(1)
_FED_AT = const(2)
_DRIVER_US = const(3)  # charged for each read: the C driver's copying, in and out
_NETWORK_US = const(4)  # charged for each run of the network: its weights, from flash
_ECHO_SHIFT = const(5)  # the earpiece reaches the microphone this many halvings down
_HOOK_PIN = const(6)
_PLAYED = const(7)  # where, in samples, the ring of everything played starts
_SCRIPT = const(8)  # each action is three words
# Actions.
_END = const(0)
_HOOK = const(1)
_WAIT = const(2)
_SAY = const(3)
_AWAIT_SOUND = const(4)
_AWAIT_QUIET = const(5)
_REPEAT = const(6)

_PLAYED_MASK = const(0xFFFFF)
_DMA_SAMPLES = const(16)
_STEP_SAMPLES = const(160)
_BLOCK_SAMPLES = const(960)
_SAMPLE_US = const(125)
_ERASE_US = const(45_000)  # a sector and a page of a Winbond W25Q, typically
_PAGE_US = const(400)

_area = emulator.exchange()
_words = uctypes.struct(
    uctypes.addressof(_area), {"all": (uctypes.ARRAY, uctypes.INT32 | len(_area) // 4)}
).all
_samples = array("h", bytes(2 * _STEP_SAMPLES))  # a step of input
_running = [None, None]  # the I2S instances


def _tell(event, **fields):
    print(json.dumps(dict(fields, event=event, outside=True)))


def reset(cause="reset"):
    """On rp2 every reset but the power's is the watchdog's."""
    _tell(cause, **_caller.totals())
    _words[_CAUSE], _words[_WATCHDOG_MS] = WDT_RESET, 0
    umachine.reset()


def reset_cause():
    return _words[_CAUSE] or PWRON_RESET


def _check_watchdog():
    """The emulator has no timer to interrupt with, so the stand-ins look whenever they run."""
    if 0 < _words[_WATCHDOG_MS] < ticks_diff(ticks_ms(), _words[_FED_AT]):
        reset("watchdog")


class WDT:
    def __init__(self, id=0, timeout=5000):
        if timeout > 8388:
            raise ValueError("timeout exceeds 8388")
        self.feed()
        _words[_WATCHDOG_MS] = timeout

    def feed(self):
        _check_watchdog()
        _words[_FED_AT] = ticks_ms()


class Pin:
    IN, OUT, PULL_UP = 0, 1, 1

    def __init__(self, id, mode=None, pull=None, *, value=0):
        if id not in range(30) and id != "LED":
            raise ValueError("invalid pin")
        self.id, self._level = id, value
        self._is_hook = id == _words[_HOOK_PIN] and pull == Pin.PULL_UP

    def value(self, level=None):
        if level is None:
            if self._is_hook:
                _caller.catch_up()
            return 1 - _caller.is_lifted_now() if self._is_hook else self._level
        if level != self._level:
            self._level = level
            _tell("pin", pin=self.id, level=level)
        return None

    def on(self):
        self.value(1)

    def off(self):
        self.value(0)


class UART:
    def __init__(self, id, baudrate=115200, *, timeout=0, timeout_char=0):
        if id not in (0, 1):
            raise ValueError("no such UART")
        self._byte_us, self._waits = 10_000_000 // baudrate, timeout and timeout_char
        self._empty_at = ticks_us()

    def write(self, text):
        """What passes its 256-byte buffer is waited for, or with no time-out dropped."""
        queued_us = ticks_diff(self._empty_at, ticks_us())
        queued = queued_us // self._byte_us if 0 < queued_us <= 256 * self._byte_us else 0
        text = text if self._waits else text[: 256 - queued]
        self._empty_at = ticks_add(ticks_us(), (queued + len(text)) * self._byte_us)
        sleep_us(max(queued + len(text) - 256, 0) * self._byte_us)
        sys.stdout.write(text)
        return len(text)


class I2S:
    RX, TX, MONO, STEREO = 0, 1, 0, 1

    def __init__(self, id, *, sck, ws, sd, mode, bits, format, rate, ibuf):
        if id not in (0, 1):
            raise ValueError("invalid id")
        if ws.id != sck.id + 1:
            raise ValueError("invalid ws (must be sck+1)")
        if (bits, rate) != (32 if mode == I2S.RX else 16, 8000) or (format and mode == I2S.TX):
            raise NotImplementedError("the stand-in takes in 32 bits and gives 16 mono, at 8 kHz")
        self._id, self._mode, self._channels = id, mode, 1 + format
        self._ring = bytearray(ibuf)  # unused, but the driver takes it from the heap
        # One byte tells full from empty, and input is always 32-bit stereo.
        self._capacity = (ibuf - 1) // (16 * 8 if mode == I2S.RX else 16 * 2) * _DMA_SAMPLES
        self._gap_at = self._gap = 0
        _caller.catch_up()
        self._next = _caller.now()  # the time, in samples, of the next one in or out
        _running[id] = self
        _charge_for_weights()

    def deinit(self):
        self._ring = _running[self._id] = None

    def readinto(self, words):
        """Spins until there is a step. A full ring drops what arrives, and says nothing."""
        self._check(I2S.RX)
        samples, count = _samples, _STEP_SAMPLES
        dropped = _caller.now() - self._next - self._gap - self._capacity
        if dropped > 0:
            self._gap_at = self._gap_at if self._gap else self._next + self._capacity
            self._gap += dropped
            _caller.lost += dropped
        if self._gap and self._next >= self._gap_at:
            while self._gap > 0:
                _caller.speak(samples, self._next)
                self._next += count
                self._gap -= count
            self._gap = 0
        _caller.wait_until(self._next + count + -(self._next + count) % _DMA_SAMPLES)
        began = ticks_us()
        _caller.speak(samples, self._next)
        self._next += count
        _widen(words, samples, self._channels)
        sleep_us(max(_words[_DRIVER_US] - ticks_diff(ticks_us(), began), 0))  # this took its place
        return 4 * len(words)

    def write(self, samples):
        """Blocks while the ring is full. An empty ring plays silence, and says nothing."""
        self._check(I2S.TX)
        count = len(samples)
        self._next = max(self._next, _caller.now())
        _caller.wait_until(self._next + count - self._capacity)
        _play(_area, samples, self._next, count)
        self._next += count
        return 2 * count

    def _check(self, mode):
        _check_watchdog()
        if mode != self._mode or not self._ring:
            raise OSError(1)


class _Caller:
    """Follows the script, and keeps the totals."""

    def __init__(self):
        self.is_lifted = self.lost = 0
        self._action = _SCRIPT
        self._spent = self._quiet = 0  # samples in this action, and since the earpiece sounded
        self._now, self._now_at = 0, ticks_us()
        self._slept = self._slept_before = self._second = self._busiest = 0
        self._time = self._run_time = self._run_busy = 0
        self._runs = self._paced_runs = self._paced_busy = 0

    def now(self):
        passed = ticks_diff(ticks_us(), self._now_at) // _SAMPLE_US
        self._now_at = ticks_add(self._now_at, passed * _SAMPLE_US)
        self._now += passed
        return self._now

    def wait_until(self, time):
        sleep_us(max(time - self.now(), 0) * _SAMPLE_US)

    def sleep_ms(self, duration_ms):
        """The firmware's own sleep: all other time is spent awake."""
        now = self.now()
        if now - self._second >= 8000:
            idle = 100 * (self._slept - self._slept_before) // (now - self._second)
            self._busiest = max(self._busiest, 100 - idle if self.is_lifted else 0)
            self._second, self._slept_before = now, self._slept
        self._slept += 8 * duration_ms
        sleep_us(1000 * duration_ms)

    def catch_up(self):
        """With no ADC to ask for audio, the script still goes on: from the end of start-up."""
        began = self.now()
        self._time = self._time or began
        while not _is_hearing() and self._time + 2 * _STEP_SAMPLES <= self.now():
            self.speak(_samples, self._time + _STEP_SAMPLES)
        self._slept += self.now() - began  # this is not the board's work

    def is_lifted_now(self):
        """The script moves on as audio is read, so look ahead through what is still unread."""
        is_lifted, action = self.is_lifted, self._action
        unread = self.now() - self._time - 2 * _STEP_SAMPLES + self._spent
        while unread > 0 and _words[action] in (_HOOK, _WAIT, _SAY):
            if _words[action] == _HOOK:
                is_lifted = _words[action + 1]
            unread -= max(_words[action + 2], _STEP_SAMPLES)
            action += 3
        return is_lifted

    def speak(self, samples, time):
        words, count, self._time = _words, _STEP_SAMPLES, time
        kind, first, second = words[self._action], words[self._action + 1], words[self._action + 2]
        is_saying = kind == _SAY and self._spent + count <= second
        speech = first + self._spent if is_saying else 0
        has_sound = _hear(_area, samples, time, count, speech)
        self._quiet = 0 if has_sound else self._quiet + count
        self._spent += count
        if kind == _END and first:
            reset("end")
        if kind == _HOOK:
            self.is_lifted = first
        if kind == _REPEAT and time < first:
            self._action = _SCRIPT - 3
        if kind != _END and (
            self._spent >= second
            or (kind == _AWAIT_SOUND and has_sound)
            or (kind == _AWAIT_QUIET and self._quiet >= first)
        ):
            self._action, self._spent = self._action + 3, 0

    def count_network_run(self):
        """The work between two runs that are one block apart is the load of listening."""
        busy = self.now() - self._slept
        if self._time - self._run_time == _BLOCK_SAMPLES:
            self._paced_runs += 1
            self._paced_busy += busy - self._run_busy
        self._runs, self._run_time, self._run_busy = self._runs + 1, self._time, busy

    def totals(self):
        return {
            "audio_ms": self.now() // 8,
            "slept_ms": self._slept // 8,
            "lost_samples": self.lost,
            "busiest_percent": self._busiest,
            "listening_percent": 100 * self._paced_busy // (self._paced_runs * _BLOCK_SAMPLES or 1),
            "converters_running": sum(map(bool, _running)),
            "network_runs": self._runs,
        }


def _is_hearing():
    return _running[0] is not None  # the board's file gives the ADC this id


@micropython.viper
def _widen(words: ptr32, samples: ptr16, channels: int):
    """The right channel is not connected."""
    for index in range(_STEP_SAMPLES):
        words[index * channels + channels - 1] = 0
        words[index * channels] = samples[index] << 16


@micropython.viper
def _play(area: ptr16, samples: ptr16, time: int, count: int):
    played = ptr32(area)[_PLAYED]
    for index in range(count):
        area[played + ((time + index) & _PLAYED_MASK)] = samples[index]


@micropython.viper
def _hear(area: ptr16, samples: ptr16, time: int, count: int, speech: int) -> int:
    """Mix speech, the earpiece's echo and a faint hiss. Not zero if the earpiece sounded."""
    played = ptr32(area)[_PLAYED]
    shift = ptr32(area)[_ECHO_SHIFT] + 16
    sound = 0
    hiss = time
    for index in range(count):
        echo = area[played + ((time + index) & _PLAYED_MASK)] << 16
        area[played + ((time + index + 65536) & _PLAYED_MASK)] = 0
        sound |= echo
        hiss = hiss * 1664525 + 1013904223
        level = (echo >> shift) + (hiss >> 28)
        if speech:
            level += (area[speech + index] << 16) >> 16
        samples[index] = 32767 if level > 32767 else (-32768 if level < -32768 else level)
    return 1 if sound else 0


class _GuardedFlash:
    """A write turns interrupts off, and I2S's receiving DMA would then run past its buffer."""

    def __init__(self):
        self._flash = rp2.Flash()
        self.readblocks = self._flash.readblocks

    def writeblocks(self, block, data, offset):
        self._spend(len(data) // 256 * _PAGE_US)
        self._flash.writeblocks(block, data, offset)

    def ioctl(self, request, argument):
        if request == 6:
            self._spend(_ERASE_US)
        return self._flash.ioctl(request, argument)

    def _spend(self, time_us):
        if any(_running):
            reset("flash written while I2S runs")
        sleep_us(time_us)
        _check_watchdog()


def _charge_for_weights():
    """Add the time of the network's flash reads, which the emulator makes for nothing."""
    module = sys.modules.get("offhook.network")
    if not module or hasattr(module, "is_charged"):
        return
    module.is_charged, run = True, module.Network.run

    def charged(network):
        _caller.count_network_run()
        sleep_us(_words[_NETWORK_US])
        run(network)

    module.Network.run = charged


class _Time:
    """Takes the place of `time`, to count what the firmware sleeps."""

    def __init__(self):
        for name in dir(time):
            setattr(self, name, getattr(time, name))
        self.sleep_ms = _caller.sleep_ms


_caller = _Caller()
sys.modules["time"] = _Time()
vfs.umount("/")
vfs.mount(vfs.VfsLfs2(_GuardedFlash(), progsize=256), "/")
