"""Cuts a call's spoken answers out of its audio, for `--record`."""

from collections.abc import Callable
from typing import Any

from offhook_tools.audio import SAMPLE_RATE
from offhook_tools.serve.channel import Recording

MOST_SECONDS = 30  # of one answer
MOST_HELD = 20  # answers of one call that wait to see if the caller confirms them


class Tape:
    def __init__(self, call: object, send: Callable[[object], None]) -> None:
        self.seconds = 0.0  # heard so far
        self._call, self._send = str(call), send
        self._audio = bytearray()  # the latest
        self._held: dict[int, Recording] = {}
        self._answers = 0
        self._follows_secret = False

    def hear(self, samples: bytes | memoryview) -> None:
        before = len(self._audio)
        self._audio += samples
        self.seconds += (len(self._audio) - before) / 2 / SAMPLE_RATE
        del self._audio[: -2 * SAMPLE_RATE * MOST_SECONDS]

    def cut(self, answer: dict[str, Any], start_s: float, end_s: float) -> None:
        """Every answer must come here. The one after a secret is not kept either: it may hold
        the secret's end, or an echo of it being read back."""
        start, end = (
            max(0, len(self._audio) - 2 * round((self.seconds - at) * SAMPLE_RATE))
            for at in (start_s, end_s)
        )
        audio = bytes(self._audio[start:end])
        del self._audio[:end]
        is_spoken = answer.get("source", "speech") == "speech" and answer["status"] != "no-input"
        is_secret = bool(answer.get("secret")) or "text" not in answer
        if audio and is_spoken and not (is_secret or self._follows_secret):
            fields = {
                "speaker": self._call,
                "vocabulary": answer["vocabulary"],
                "status": answer["status"],
                "heard": answer["text"] or answer.get("nearest", ""),
                "confidence": answer["confidence"],
            }
            self._held[self._answers] = Recording(audio, fields)
            if len(self._held) > MOST_HELD:
                self._send(self._held.pop(min(self._held)))
        self._answers += 1
        self._follows_secret = is_secret

    def label(self, confirmation: dict[str, Any]) -> None:
        """The caller has said whether an entry was what they had asked for."""
        if (held := self._held.get(confirmation["answer"])) and "text" in confirmation:
            if confirmation["confirmed"]:
                held.fields.update(text=confirmation["text"], value=confirmation["value"])
            else:
                held.fields["rejected"] = confirmation["text"]

    def hand_in(self) -> None:
        for recording in self._held.values():
            self._send(recording)
        self._held.clear()
