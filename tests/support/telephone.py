"""A scripted caller on a simulated line, for the call runtime's tests and benchmarks."""

from array import array
from pathlib import Path

import numpy as np
from scipy import signal

import offhook_tools  # noqa: F401 (installs the stand-in that the firmware imports)
from offhook.blob import Blob
from offhook.call import STEP_SAMPLES, Call, Kiosk, Line
from offhook.call.tones import KEYPAD, Tones
from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.kiosk.prompts import COLUMN_HZ, ROW_HZ, tones

PROMPTS = Path(__file__).parents[1] / "stored" / "kiosk-1" / "prompts"


def seconds(count):
    return round(count * SAMPLE_RATE)


def keyed(keys, on_ms=80, off_ms=80, peak=5000, twist_db=0, low_error=0, high_error=0):
    sounds = []
    for index in map(KEYPAD.index, keys):
        low, high = ROW_HZ[index // 4] * (1 + low_error), COLUMN_HZ[index % 4] * (1 + high_error)
        sounds.append(tones({low: peak, high: peak * 10 ** (twist_db / 20)}, on_ms, off_ms))
    return np.concatenate(sounds)


def detect_tones(samples, busy_cadences=()):
    """The keys in some audio, and whether it held a busy tone."""
    detector, keys, is_busy = Tones(busy_cadences), "", False
    padded = np.pad(np.clip(samples, -32768, 32767), (0, 2 * STEP_SAMPLES)).astype(np.int16)
    for start in range(0, len(samples) + 1, STEP_SAMPLES):
        keys += detector.hear(padded[start : start + STEP_SAMPLES])
        is_busy |= detector.is_busy
    return keys, is_busy


def echo_path(loss_db, delay_ms, rng):
    """A hybrid's response: the telephone band, and a random ring that dies away in 8 ms."""
    ring = rng.normal(size=64) * np.exp(-np.arange(64) / rng.uniform(2, 12))
    band = signal.butter(3, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    response = signal.sosfilt(band, np.pad(ring, (0, 64)))
    gains = np.abs(np.fft.rfft(response, 256))[10:109]
    response *= 10 ** (-loss_db / 20) / np.sqrt(np.mean(gains**2))
    return np.pad(response, (seconds(delay_ms / 1000), 0))


def kiosk_of(model, run, vocabularies, packed_prompts, **settings):
    blobs = {name: vocabulary.blob for name, vocabulary in vocabularies.items()}
    config = {"settings": dict.fromkeys(blobs, settings), "options": {}}
    return Kiosk(model.firmware, run, blobs, Blob(packed_prompts), config)


class Telephone(Line):
    """Keeps what the runtime does to the line, and echoes what it plays."""

    def __init__(self, kiosk, *, dials_by_tone=False, delay_ms=0):
        self.dials_by_tone, self.delay_ms = dials_by_tone, delay_ms
        self.call = Call(kiosk, self)
        self.rng = np.random.default_rng(0)

    def lift(self, echo=(0,), hiss=8):
        self.events, self.shown, self.switches, self.errors = [], [], [], []
        self.steps = []
        self._path = np.pad(echo, (seconds(self.delay_ms / 1000), 0))
        self._echo = np.zeros(STEP_SAMPLES + len(self._path) - 1)
        self._hiss = hiss
        self.call.begin()
        return self

    def send(self, sound):
        """Step through the caller's sound, or until the call ends."""
        sound = np.pad(sound, (0, -len(sound) % STEP_SAMPLES))
        for step in (sound + self.rng.normal(0, self._hiss, len(sound))).reshape(-1, STEP_SAMPLES):
            if not self.call.is_active:
                break
            heard = (step + self._echo[:STEP_SAMPLES]).clip(-32768, 32767)
            self.call.heard[:] = array("h", np.rint(heard).astype(np.int16).tobytes())
            self.call.step()
            self.steps.append(np.array(self.call.played, np.int16))
            self._echo = np.concatenate([self._echo[STEP_SAMPLES:], np.zeros(STEP_SAMPLES)])
            if self.steps[-1].any():
                self._echo += np.convolve(self.steps[-1], self._path)
        return self

    def wait(self, duration):
        return self.send(np.zeros(seconds(duration)))

    def wait_for_quiet(self):
        """Until nothing has been played for 0.4 s."""
        self.wait(0.4)
        while self.call.is_active and np.any(self.steps[-20:]):
            self.wait(0.02)
        return self

    @property
    def played(self):
        return np.concatenate(self.steps)

    @property
    def elapsed(self):
        return len(self.steps) * STEP_SAMPLES / SAMPLE_RATE

    @property
    def answers(self):
        return [event for event in self.events if event["event"] == "answer"]

    def seize(self):
        self.switches.append("seize")

    def release(self):
        self.switches.append("release")

    def connect(self, number, text):
        self.switches.append(("connect", number, text))

    def show(self, text):
        self.shown.append(text)

    def log(self, event):
        self.events.append(event)

    def report(self, error):
        self.errors.append(error)
