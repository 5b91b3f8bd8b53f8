"""A sound card through PortAudio: audio in, and for a kiosk audio out in step with it."""

import os
import queue
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from offhook_tools.audio import SAMPLE_RATE, Converter, Samples
from offhook_tools.audio.resampler import Resampler
from offhook_tools.errors import OffhookError

BLOCK_MS = 20
OUTPUT_DELAY_MS = 3 * BLOCK_MS
_QUEUED_BLOCKS = 250
_STALL_S = 5


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    inputs: int
    outputs: int
    rate: int


class SoundSystem:
    def __init__(self) -> None:
        try:
            import pyaudio
        except ImportError as error:
            raise OffhookError(
                "listen needs PortAudio and PyAudio: install PortAudio (Debian: portaudio19-dev; "
                "Homebrew: portaudio), then offhook with its [listen] extra"
            ) from error
        with _hushed():
            self._port_audio = pyaudio.PyAudio()
        self._format = pyaudio.paInt16

    def close(self) -> None:
        self._port_audio.terminate()

    def devices(self) -> list[Device]:
        count = self._port_audio.get_device_count()
        return [_device(self._port_audio.get_device_info_by_index(i)) for i in range(count)]

    def choose(self, wanted: str | None, is_output: bool = False) -> Device:
        """`wanted` is a number, a name or part of one; None is the system's default."""
        kind, system = "speaker" if is_output else "microphone", self._port_audio
        usable = [one for one in self.devices() if (one.outputs if is_output else one.inputs)]
        if not usable:
            raise OffhookError(f"no {kind} was found: is one plugged in, and may this user use it?")
        if wanted is None:
            with suppress(OSError):
                if is_output:
                    return _device(system.get_default_output_device_info())
                return _device(system.get_default_input_device_info())
            raise OffhookError(f"there is no default {kind}: choose one from --devices")
        found = [one for one in usable if wanted in (str(one.index), one.name)]
        if not found and not wanted.isdigit():
            found = [one for one in usable if wanted.casefold() in one.name.casefold()]
        if len(found) != 1:
            names = ", ".join(f"{one.index} {one.name}" for one in found or usable)
            raise OffhookError(f"{len(found) or 'no'} {kind}s match '{wanted}'; there are: {names}")
        return found[0]

    def open(self, **stream: Any) -> Any:
        with _hushed():
            return self._port_audio.open(format=self._format, start=False, **stream)


class Microphone:
    """PortAudio's thread only queues blocks, so a slow answer loses no audio."""

    def __init__(
        self,
        system: SoundSystem,
        device: Device,
        rate: int | None = None,
        channel: int | None = None,
        speaker: Device | None = None,
    ) -> None:
        self.device, self.rate = device, rate or device.rate
        self._converter = Converter(self.rate)
        self._channels = 1 if channel is None else channel  # the last one opened is the one heard
        if not 1 <= self._channels <= device.inputs:
            raise OffhookError(f"{device.name}: no channel {channel}: it has {device.inputs}")
        frames = self.rate * BLOCK_MS // 1000
        self._block_bytes = 2 * frames * self._channels
        self._heard: queue.Queue[tuple[bytes, int]] = queue.Queue(_QUEUED_BLOCKS)
        self._to_play: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._unplayed = bytearray()
        self._upsampler = Resampler(SAMPLE_RATE, self.rate)
        self._plays, self._is_closed = speaker is not None, False
        try:
            self._stream = system.open(
                rate=self.rate,
                channels=self._channels,
                frames_per_buffer=frames,
                input=True,
                input_device_index=device.index,
                output=self._plays,
                output_device_index=speaker.index if speaker else None,
                stream_callback=self._exchange,
            )
        except (OSError, ValueError) as error:
            raise OffhookError(
                f"{device.name}: cannot open it at {self.rate} Hz: {error}"
            ) from error

    def blocks(self) -> Iterator[tuple[Samples, bool]]:
        """Line samples without end, each with whether audio was lost just before them."""
        for _ in range(OUTPUT_DELAY_MS // BLOCK_MS):
            self._queue_output()
        self._stream.start_stream()
        while True:
            try:
                data, faults = self._heard.get(timeout=_STALL_S)
            except queue.Empty as error:
                raise OffhookError(f"{self.device.name}: it has stopped giving audio") from error
            samples = np.frombuffer(data, np.int16)[self._channels - 1 :: self._channels]
            yield self._converter.convert(samples), bool(faults)
            self._queue_output()

    def play(self, samples: Samples) -> None:
        sound = self._upsampler.resample(samples.tobytes())
        self._unplayed += sound.repeat(self._channels).tobytes()

    def close(self) -> None:
        self._is_closed = True
        self._queue_output()  # release PortAudio's thread, whichever queue it waits on
        with suppress(queue.Empty):
            self._heard.get_nowait()
        self._stream.close()

    def _queue_output(self) -> None:
        if self._plays:
            size = self._block_bytes
            self._to_play.put(bytes(self._unplayed[:size]).ljust(size, b"\0"))
            del self._unplayed[:size]

    def _exchange(self, data: bytes, frames: int, times: Any, faults: int) -> tuple[Any, int]:
        """PortAudio's callback. A second item that is not zero ends the stream."""
        if self._is_closed:
            return None, 1
        self._heard.put((data, faults))
        return self._to_play.get() if self._plays else None, 0


def _device(about: Any) -> Device:
    return Device(
        about["index"],
        about["name"],
        about["maxInputChannels"],
        about["maxOutputChannels"],
        round(about["defaultSampleRate"]),
    )


@contextmanager
def _hushed() -> Iterator[None]:
    """ALSA and JACK write a page of warnings about every device that is not there."""
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as saved:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)
