"""Cuts the board's voice from a Festival diphone voice.

python -m offhook_tools.voice.cutting kallpc16k.group models/en-us/voice.bin
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from offhook_tools.files import write_whole
from offhook_tools.voice.analysis import Frame, analyse
from offhook_tools.voice.festival import Recording, read_group
from offhook_tools.voice.packing import Diphone, pack_voice

SILENCE = "pau"
# The most frames in a phoneme's early and late halves. The recordings are slower than talk.
_VOWELS = {
    (3, 3): "ax",
    (4, 4): "ah ih uh",
    (5, 5): "eh iy uw",
    (6, 6): "aa ae ao er ey ow",
    (7, 7): "aw ay oy",
}
_SONORANTS = {(4, 3): "l m n ng r", (3, 4): "w y"}
_VOICED = {(3, 3): "b d dh g v", (4, 4): "z zh", (3, 6): "jh"}
_VOICELESS = {(3, 4): "hh", (5, 5): "f s sh th", (3, 6): "k p t", (4, 8): "ch", (9, 7): SILENCE}
_STOPS = "b ch d g jh k p t".split()
_DRAWN_OUT = 1.5  # a consonant's late half, before a silence
_STAND_INS = {"er": "ax", "ng": "n"}  # on the right of a pair that was not recorded
_SMOOTHED_FRAMES, _SMOOTHING = 3, 0.3  # how many beside a join, and how far the nearest goes
_SYMBOLS = {"ax": "AH0", SILENCE: "-"}  # the others are the dictionary's, in small letters


def _by_phoneme(table: dict[tuple[int, int], str]) -> dict[str, tuple[int, int]]:
    return {name: halves for halves, names in table.items() for name in names.split()}


VOWELS, SONORANTS, VOICELESS = map(_by_phoneme, (_VOWELS, _SONORANTS, _VOICELESS))
HALVES = VOWELS | SONORANTS | VOICELESS | _by_phoneme(_VOICED)


def cut_voice(recordings: dict[str, Recording]) -> bytes:
    diphones = {name: _shortened(name, one) for name, one in recordings.items()}
    _smooth_joins(diphones)
    names = [SILENCE, *sorted(HALVES.keys() - {SILENCE})]
    rows = [
        [_choose(diphones, left, right, is_one_word) for right in names for is_one_word in (0, 1)]
        for left in names
    ]
    periods = [np.diff(one.marks) for name, one in recordings.items() if _pair(name)[0] in VOWELS]
    return pack_voice(
        [_SYMBOLS.get(name, name.upper()) for name in names],
        [name in VOWELS for name in names],
        rows,
        round(np.median(np.concatenate(periods))),
    )


def _pair(name: str) -> list[str]:
    return name.replace("_", "").split("-")


def _shortened(name: str, recording: Recording) -> Diphone:
    (left, right), frames = _pair(name), analyse(recording)
    late = [_voiced(one, left) for one in frames[: recording.boundary]]
    early = [_voiced(one, right) for one in frames[recording.boundary :]]
    most = round(HALVES[left][1] * (_DRAWN_OUT if right == SILENCE else 1))
    return Diphone(_thinned(late[::-1], left, most)[::-1], _thinned(early, right, HALVES[right][0]))


def _thinned(frames: list[Frame], phoneme: str, most: int) -> list[Frame]:
    """From the boundary on. A glide is thinned evenly; a steady sound loses its middle."""
    if phoneme in VOWELS or phoneme in SONORANTS:
        return [frames[round(at)] for at in np.linspace(0, len(frames) - 1, most)]
    if phoneme not in _STOPS:
        return frames[:most]
    # A stop keeps its burst and a frame of the closure before it, and loses breath instead.
    loudest = max(frame.level for frame in frames)
    burst = max(at for at, frame in enumerate(frames) if frame.level > loudest / 4)
    kept = frames[: max(burst + 2, most)]
    return kept[:1] + kept[1:][1 - most :]


def _voiced(frame: Frame, phoneme: str) -> Frame:
    is_periodic = frame.periodicity > 0.6
    if phoneme in VOICELESS:
        is_voiced = is_periodic and frame.low_share > 0.8
    elif phoneme in VOWELS or phoneme in SONORANTS:
        is_voiced = is_periodic or frame.low_share > 0.6
    else:
        is_voiced = is_periodic and frame.low_share > 0.3
    return replace(frame, is_voiced=is_voiced)


def _smooth_joins(diphones: dict[str, Diphone]) -> None:
    """Bend each half of a sounded phoneme to that phoneme's mean, where it meets any other half."""
    halves: dict[str, list[tuple[list[Frame], int]]] = defaultdict(list)
    for name, diphone in diphones.items():
        left, right = _pair(name)
        halves[left].append((diphone.late, 1))
        halves[right].append((diphone.early, -1))
    for phoneme in VOWELS | SONORANTS:
        edges = [frames[::way][0] for frames, way in halves[phoneme]]
        shape = np.median([np.arctanh(edge.reflections) for edge in edges], axis=0)
        level = np.median([edge.level for edge in edges])
        for (frames, way), edge in zip(halves[phoneme], edges, strict=True):
            for distance, at in enumerate(range(len(frames))[::way][:_SMOOTHED_FRAMES]):
                share = _SMOOTHING * (1 - distance / _SMOOTHED_FRAMES)
                bent = np.arctanh(frames[at].reflections)
                bent += share * (shape - np.arctanh(edge.reflections))
                louder = frames[at].level * (level / edge.level) ** share
                frames[at] = replace(frames[at], reflections=np.tanh(bent), level=louder)


def _choose(diphones: dict[str, Diphone], left: str, right: str, is_one_word: int) -> Diphone:
    names = [f"{left}_-_{right}"] * is_one_word + [f"{left}-{right}"]
    names.append(f"{left}-{_STAND_INS.get(right)}")
    for name in names:
        if name in diphones:
            return diphones[name]
    # H, W and Y were recorded only before vowels.
    return Diphone(diphones[f"{left}-ax"].late, diphones[f"ax-{right}"].early)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_whole(Path(sys.argv[2]), cut_voice(read_group(Path(sys.argv[1]))))
