"""Prompts: µ-law clips, read from flash as they play, and sayings for the voice."""

from array import array

import micropython

from offhook.blob import PIECE_BYTES, Blob, FormatError
from offhook.buffers import fill16
from offhook.call.line import STEP_SAMPLES
from offhook.g711 import decode_mu_law
from offhook.index import Index, address_after
from offhook.viper import ptr8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from offhook.voice.speaker import Speaker

    Sound = tuple[int, int] | bytes  # a clip's address and length in steps, or a saying
    Prompt = str | Sequence[str | bytes]  # names, and the sayings that `speak` gave

PROMPTS = b"prom"
VOICE_FILE, PHRASEBOOK_FILE = "voice", "sayings"
PAUSE, KEY_PREFIX = "pause", "key/"  # clips that every file has


class Prompts:
    def __init__(self, blob: Blob, speech: "dict[str, Blob] | None" = None) -> None:
        """A kiosk with no `speech` has only its clips, and never loads the voice's code."""
        if blob.kind != PROMPTS:
            raise FormatError("not a file of prompts")
        self.blob = blob
        self._clips = Index(blob)
        self._phrasebook = self._diphones = None
        if speech:
            from offhook.voice.diphones import Diphones
            from offhook.voice.phrasebook import Phrasebook

            self._phrasebook = Phrasebook(speech[PHRASEBOOK_FILE])
            self._diphones = Diphones(speech[VOICE_FILE])

    def find(self, name: str) -> "Sound | None":
        """A recording wins over a typed prompt."""
        clip = self._clips.find(name)
        return self._phrasebook.prompt(name) if clip is None and self._phrasebook else clip

    def speak(self, text: str) -> "list[str | bytes]":
        """Figures are named one by one if they have recordings."""
        if text.isdigit() and all(self._clips.find(figure) for figure in text):
            return list(text)
        if self._phrasebook is None:
            raise ValueError("this kiosk has no voice: give its file a [texts] table")
        return [self._phrasebook.saying(text)]

    def make_speaker(self) -> "Speaker | None":
        if self._diphones is None:
            return None
        from offhook.voice.speaker import Speaker

        return Speaker(self._diphones, STEP_SAMPLES)


class Player:
    def __init__(self, prompts: Prompts) -> None:
        self._prompts = prompts
        self._speaker = prompts.make_speaker()
        self._coded = bytearray(STEP_SAMPLES)
        self._sounds: list[Sound] = []
        self._address = 0
        self.stop()

    def start(self, prompt: "Prompt") -> None:
        """Sayings that follow one another are spoken as one, with one tune."""
        self.stop()
        sounds: list[Sound] = []
        for part in [prompt] if isinstance(prompt, str) else prompt:
            sound = self._prompts.find(part) if isinstance(part, str) else part
            if sound is None:
                raise ValueError(f"there is no prompt named '{str(part)}'")
            if sounds and isinstance(sound, bytes) and isinstance(sounds[-1], bytes):
                sounds[-1] += sound
            else:
                sounds.append(sound)
        self._sounds, self._sounds_left = sounds, len(sounds)

    def stop(self) -> None:
        self.is_paused = self._is_speaking = False
        self._sounds_left = self._steps_left = 0

    def is_done(self) -> bool:
        return not (self._is_speaking or self._steps_left or self._sounds_left)

    def fill(self, samples: "array[int]") -> None:
        """Write the next step, or silence."""
        if self.is_paused or self.is_done():
            fill16(samples, 0, STEP_SAMPLES, 0)
            return
        speaker = self._speaker
        if not (self._is_speaking or self._steps_left):
            sound = self._sounds[-self._sounds_left]
            self._sounds_left -= 1
            if not isinstance(sound, bytes):
                self._address, self._steps_left = sound
            elif speaker:
                speaker.start(sound)
        if self._steps_left:
            self._play_clip(samples)
        elif speaker:
            speaker.fill(samples, STEP_SAMPLES)
            self._is_speaking = not speaker.is_done()

    def _play_clip(self, samples: "array[int]") -> None:
        blob, piece, offset = self._prompts.blob, self._address >> 12, self._address & 4095
        count = min(PIECE_BYTES - offset, STEP_SAMPLES)
        _copy8(self._coded, 0, blob.data, blob.pieces[piece] + offset, count)
        if count < STEP_SAMPLES:
            _copy8(self._coded, count, blob.data, blob.pieces[piece + 1], STEP_SAMPLES - count)
        self._address = address_after(self._address, STEP_SAMPLES)
        self._steps_left -= 1
        decode_mu_law(self._coded, samples, STEP_SAMPLES)


@micropython.viper
def _copy8(target: ptr8, to: int, source: ptr8, start: int, count: int):
    end = to + count
    distance = start - to
    while to < end:
        target[to] = source[to + distance]
        to += 1
