"""A clip as it would be heard in a public place, or over a poor connection.

In a place, a clip has a second of its own hiss on each side. Levels are against its active level.
The same clip in the same place always gives the same audio.
"""

import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from offhook_tools.audio import SAMPLE_RATE, Samples, read_audio
from offhook_tools.audio.codecs import lose_packets, through_amr
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.mixing import Sound, gain, rounded
from offhook_tools.evaluation.player import read_takes
from offhook_tools.manifest import read_manifest

Place = Literal[
    "talker-30",
    "talker-20",
    "talker-10",
    "street-10",
    "hall",
    "mobile",
    "dial-tone",
    "faint",
    "after-music",
    "music-20",
    "packet-loss",
    "events",
]
PLACES: tuple[Place, ...] = get_args(Place)

FULL_SCALE = 32768
LEVEL_FRAME_SAMPLES, ACTIVE_WITHIN_DB = 160, 20
FAINT_DBFS, OPENING_DBFS = -45, -20
OPENING_SAMPLES, OPENING_GAP_SAMPLES = 2 * SAMPLE_RATE, 3200  # a tone or music before the clip
DIAL_TONE_HZ = (350, 440)
HALL_RT60_S, HALL_UNDER_DIRECT_DB = 0.6, 5
LOST_PACKETS = 0.05
MOST_TALK_CLIPS = 240


class Places:
    def __init__(
        self,
        speech: Iterable[Samples],
        noise: Path | None = None,
        talk: Path | None = None,
        music: Path | None = None,
    ) -> None:
        """`noise` and `talk` are manifests, and `music` a recording; each has a stand-in.

        The talker's is `speech` played backwards, which is speech that says no entry.
        """
        rng = np.random.default_rng(0)
        events, ambience = (
            mixing.read_noises(noise, kind) if noise else [] for kind in ("event", "ambient")
        )
        if noise and not events and not ambience:
            raise OffhookError(f'{noise}: no clip has the kind "event" or "ambient"')
        self._events = events or mixing.synthetic_events(rng)
        self._ambience = ambience or mixing.synthetic_ambience(rng)
        self._music = mixing.in_band(read_audio(music)) if music else _synthetic_music(rng)
        if talk:
            speech = (audio for _, audio in read_takes(read_manifest(talk)))
        some = islice(speech, MOST_TALK_CLIPS)
        self._talk = [_levelled(audio if talk else audio[::-1]) for audio in some]
        self.sources = {
            "talker": f"from {talk}" if talk else "the clips themselves, played backwards",
            "street": f"from {noise}" if ambience else "synthetic hiss",
            "events": f"from {noise}" if events else "synthetic clicks and puffs",
            "music": f"from {music}" if music else "synthetic chords",
        }

    def put(self, samples: Samples, place: Place, is_absent: bool = False) -> Samples:
        """With `is_absent`, the place as it would be around the clip, but with no caller in it."""
        rng = np.random.default_rng([zlib.crc32(samples.tobytes()), zlib.crc32(place.encode())])
        if place == "events":
            return mixing.add_events(samples, self._events, rng)
        has_opening = place in ("dial-tone", "after-music")
        before = OPENING_SAMPLES + OPENING_GAP_SAMPLES if has_opening else SAMPLE_RATE
        line = mixing.quiet_line(samples, before + len(samples) + SAMPLE_RATE, rng).astype(float)
        if not is_absent:
            line[before:-SAMPLE_RATE] = samples
        level = active_level(samples)
        match place.split("-"):
            case ["talker" | "street" | "music" as kind, down]:
                line += self._draw(kind, len(line), rng) * level * gain(-int(down))
            case ["dial", "tone"] | ["after", "music"]:
                opening = self._draw(place.partition("-")[2], OPENING_SAMPLES, rng)
                line[:OPENING_SAMPLES] += opening * FULL_SCALE * gain(OPENING_DBFS)
            case ["hall"]:
                line = fftconvolve(line, _hall(rng))[: len(line)]
            case ["faint"]:
                line *= FULL_SCALE * gain(FAINT_DBFS) / level
            case _:
                sent = through_amr(rounded(line)) if place == "mobile" else rounded(line)
                return lose_packets(sent, LOST_PACKETS, rng)
        return rounded(line)

    def _draw(self, kind: str, length: int, rng: Generator) -> Sound:
        """`length` samples at a level of one."""
        if kind == "tone":
            phases = 2 * np.pi * np.outer(DIAL_TONE_HZ, np.arange(length)) / SAMPLE_RATE
            return np.asarray(np.sin(phases).sum(axis=0))
        if kind == "talker":
            parts = [self._talk[rng.integers(len(self._talk))]]
            start = rng.integers(len(parts[0]))
            while sum(map(len, parts)) < start + length:
                parts.append(self._talk[rng.integers(len(self._talk))])
            return np.concatenate(parts)[start : start + length]
        sounds = [self._music] if kind == "music" else self._ambience
        sound = sounds[rng.integers(len(sounds))]
        start = rng.integers(len(sound))
        return _levelled(sound.take(np.arange(start, start + length), mode="wrap"))


def active_level(sound: Sound | Samples) -> float:
    """The RMS of the 20 ms frames that are within 20 dB of the loudest."""
    power = mixing.frames(sound, LEVEL_FRAME_SAMPLES).var(axis=1)
    return float(np.sqrt(power[power >= power.max() * gain(-ACTIVE_WITHIN_DB) ** 2].mean())) + 1e-9


def _levelled(sound: Sound | Samples) -> Sound:
    return np.asarray((sound - sound.mean()) / active_level(sound))


def _hall(rng: Generator) -> Sound:
    """The direct sound, and a diffuse tail that falls by 60 dB."""
    length = round(HALL_RT60_S * SAMPLE_RATE)
    tail = rng.standard_normal(length) * np.geomspace(1, gain(-60), length)
    return np.append(1, tail * gain(-HALL_UNDER_DIRECT_DB) / np.linalg.norm(tail))


def _synthetic_music(rng: Generator) -> Sound:
    """Plucked chords of three notes with their overtones, four a second."""
    seconds = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    overtones = np.arange(1, 6)
    hertz = 110 * 2 ** (rng.integers(30, size=(80, 3, 1, 1)) / 12) * overtones[:, None]
    chords = (np.sin(2 * np.pi * hertz * seconds) / overtones[:, None]).sum(axis=(1, 2))
    return mixing.in_band((chords * np.exp(-6 * seconds)).ravel())
