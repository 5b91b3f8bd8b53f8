"""A clip as it would be heard in a public place, or over a poor connection.

In a place, a clip has a second of its own hiss on each side. Levels are against its active level.
The same clip in the same place always gives the same audio.
"""

import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.audio.codecs import lose_packets, through_amr
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.mixing import Sound, gain, rounded
from offhook_tools.manifest import Clip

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
STAND_INS = {
    "ambient": mixing.synthetic_ambience,
    "event": mixing.synthetic_events,
    "music": mixing.synthetic_music,
}


class Places:
    def __init__(self, talk: Iterable[Samples], sounds: Sequence[Clip] = ()) -> None:
        """`sounds` are of the kinds `ambient`, `event` and `music`; a missing kind is made up."""
        rng = np.random.default_rng(0)
        self._talk = list(map(_levelled, islice(talk, MOST_TALK_CLIPS)))
        recorded = {kind: mixing.read_noises(sounds, kind) for kind in STAND_INS}
        self.synthetic_kinds = [kind for kind, found in recorded.items() if not found]
        self._sounds = {kind: recorded[kind] or make(rng) for kind, make in STAND_INS.items()}

    def put(self, samples: Samples, place: Place, is_absent: bool = False) -> Samples:
        """With `is_absent`, the place as it would be around the clip, but with no caller in it."""
        rng = np.random.default_rng([zlib.crc32(samples.tobytes()), zlib.crc32(place.encode())])
        if place == "events":
            return mixing.add_events(samples, self._sounds["event"], rng)
        line = mixing.quiet_line(samples, len(samples) + 2 * SAMPLE_RATE, rng).astype(float)
        if not is_absent:
            line[SAMPLE_RATE:-SAMPLE_RATE] = samples
        level = active_level(samples)
        match place.split("-"):
            case ["talker" | "street" | "music" as kind, down]:
                line += self._draw(kind, len(line), rng) * level * gain(-int(down))
            case ["dial", "tone"] | ["after", "music"]:
                opening = self._draw(place.partition("-")[2], OPENING_SAMPLES, rng)
                opening = np.pad(
                    opening * FULL_SCALE * gain(OPENING_DBFS), (0, OPENING_GAP_SAMPLES)
                )
                line = np.insert(line, SAMPLE_RATE, opening)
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
        sounds = self._sounds["ambient" if kind == "street" else kind]
        sound = sounds[rng.integers(len(sounds))]
        start = rng.integers(len(sound))
        return _levelled(sound.take(np.arange(start, start + length), mode="wrap"))


def backwards(speech: Iterable[Samples]) -> Iterable[Samples]:
    """A talker for when none is recorded: a voice like the callers', which says no entry."""
    return (samples[::-1] for samples in speech)


def active_level(sound: Sound | Samples) -> float:
    """The RMS of the 20 ms frames that are within 20 dB of the loudest."""
    power = mixing.frames(sound, LEVEL_FRAME_SAMPLES).var(axis=1)
    active = power[power >= power.max() * gain(-ACTIVE_WITHIN_DB) ** 2]
    return max(float(np.sqrt(active.mean())), 1)  # silence counts as one step


def _levelled(sound: Sound | Samples) -> Sound:
    return np.asarray((sound - sound.mean()) / active_level(sound))


def _hall(rng: Generator) -> Sound:
    """The direct sound, and a diffuse tail that falls by 60 dB."""
    length = round(HALL_RT60_S * SAMPLE_RATE)
    tail = rng.standard_normal(length) * np.geomspace(1, gain(-60), length)
    return np.append(1, tail * gain(-HALL_UNDER_DIRECT_DB) / np.linalg.norm(tail))
