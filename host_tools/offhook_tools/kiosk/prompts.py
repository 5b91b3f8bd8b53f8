"""Packs a kiosk's prompts; `offhook/call/prompts.py` reads them."""

import io
import struct
from collections.abc import Iterable

import numpy as np
import soundfile
from anyascii import anyascii

from offhook.call.line import STEP_SAMPLES
from offhook.call.prompts import KEY_PREFIX, PAUSE, PROMPTS
from offhook.call.tones import KEYPAD
from offhook.index import RECORD_BYTES, RECORD_FORMAT
from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.model.container import ContainerWriter

ROW_HZ, COLUMN_HZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
_ACCENTED = [chr(code) for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))]


def pack_prompts(clips: Iterable[tuple[str, Samples]]) -> bytes:
    """Add the built-in clips too, which those given may replace."""
    writer = ContainerWriter(PROMPTS)
    places = {name: _add_clip(writer, samples) for name, samples in clips}
    for name, samples in _built_in_clips().items():
        if name not in places:
            places[name] = _add_clip(writer, samples)
    # The firmware has no Unicode tables, so "Ü" is spelled by a second name for the clip "u".
    for letter in filter(str.isalpha, _ACCENTED):
        if place := places.get(anyascii(letter)[:1].lower()):
            places.setdefault(letter, place)
    add_index(writer, places)
    return writer.finish()


def add_index(writer: ContainerWriter, places: dict[str, tuple[int, int]]) -> None:
    """`offhook/index.py` reads it."""
    records = [
        struct.pack(RECORD_FORMAT, writer.add(name, align=1), len(name), *place)
        for name, place in sorted((name.encode(), place) for name, place in places.items())
    ]
    addresses = [writer.add(record, align=RECORD_BYTES) for record in records]
    writer.add_integers("index", [addresses[0], len(addresses)])


def tones(peaks_by_hz: dict[float, float], on_ms: int, off_ms: int = 0) -> Samples:
    time = np.arange(on_ms * SAMPLE_RATE // 1000) / SAMPLE_RATE
    sound = np.zeros(len(time) + off_ms * SAMPLE_RATE // 1000)
    for hz, peak in peaks_by_hz.items():
        sound[: len(time)] += peak * np.sin(2 * np.pi * hz * time)
    return np.rint(sound).astype(np.int16)


def _built_in_clips() -> dict[str, Samples]:
    clips = {PAUSE: tones({}, 0, 260), "beep": tones({1000: 4000}, 160, 40)}
    for index, key in enumerate(KEYPAD):
        # The high tone is 2 dB up, as a line weakens it more.
        pair: dict[float, float] = {ROW_HZ[index // 4]: 7000, COLUMN_HZ[index % 4]: 8800}
        clips[KEY_PREFIX + key] = tones(pair, 100, 80)
    return clips


def _add_clip(writer: ContainerWriter, samples: Samples) -> tuple[int, int]:
    steps = max(-(-len(samples) // STEP_SAMPLES), 1)
    padded = np.pad(samples, (0, steps * STEP_SAMPLES - len(samples)))
    coded = io.BytesIO()
    soundfile.write(coded, padded, SAMPLE_RATE, "ULAW", format="RAW")
    address = int(writer.word_addresses(0)[0])
    writer.add_words(np.frombuffer(coded.getvalue(), "<u4"))
    return address, steps
