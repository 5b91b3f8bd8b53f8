"""Tells the caller from the prompt's echo, by comparing their band energies every 10 ms.

For each delay and band it keeps the least that has been heard, relative to what was played that
long before. A caller only adds energy, so this gain is never learned too low at the true delay,
and it soon falls away at the others. Whatever rises over the loudest echo that these gains
predict, and over the line's noise, is the caller. It needs no help from the echo canceller, so an
echo that cannot be cancelled still does not stop a prompt.

A caller who speaks as the first prompt begins looks like a loud echo until the gains have fallen.
So at first every step is judged twice: at once, and with hindsight.

Levels are the front end's, made positive, in 256ths of a doubling of power: 85 to the decibel.
"""

from array import array

import micropython
from micropython import const

from offhook.buffers import copy16, fill16, int16s, int32s
from offhook.call.echo import is_sound
from offhook.call.line import STEP_SAMPLES, Line
from offhook.front_end import HISTORY_SAMPLES, FrontEnd
from offhook.model import Model
from offhook.viper import ptr16, ptr32

HINDSIGHT_STEPS = const(24)

_DB = const(85)
_FRAME_MS = const(10)
_UNITY = const(16384)  # the gain of an echo as loud as the prompt
_LOUDEST_GAIN = const(_UNITY + 12 * _DB)
_GAIN_RISE = const(3)  # a frame, so that a path that has changed is learned again
_ECHO_DECAY = const(4 * _DB)  # a frame, at the most
_ECHO_MARGIN = const(5 * _DB)
_DISTORTION = const(32 * _DB)  # how far under its loudest band an echo spills into the others
_NOISE_RISE = const(4)  # a frame
_NOISE_MARGIN = const(12 * _DB)
_FAINTEST = const(4096)
_UNKNOWN = const(30000)
_BAND_EXCESS = const(8 * _DB)  # the most that one band counts for
_FRAME_EXCESS = const(10 * _DB)
_TALK_FRAMES = const(5)
_LOST_STEPS = const(10)
_SETTLE_FRAMES = const(70)
_WARY_FRAMES = const(300)  # of a call's prompts, that are judged twice
_HINDSIGHT = const(2 * HINDSIGHT_STEPS)  # in frames
_HEARD_FRAMES = const(_HINDSIGHT + 2)

# What `_shape` holds
_BANDS = const(0)
_LAGS = const(1)
_QUEUED = const(2)  # frames before the first lag
_RING = const(3)  # frames of each band's past, played or heard
_NEWEST = const(4)
_LEARNS = const(5)

# What `_bands` holds for each band
_NOISE = const(0)
_PREDICTED = const(1)  # and next to it, the same with hindsight
_FIELDS = const(3)


class TalkDetector:
    def __init__(self, model: Model, line: Line) -> None:
        bands = model.bands // 2
        queued = max(line.delay_ms // _FRAME_MS - 4, 0)
        self._echo_frames = (line.delay_ms + line.echo_ms) // _FRAME_MS + 2
        lags = self._echo_frames - queued - 1
        ring = self._echo_frames + _HEARD_FRAMES
        self._shape = array("i", (bands, lags, queued, ring, 0, 0))
        self._front_end = FrontEnd(model)
        self._heard = int16s(HISTORY_SAMPLES + STEP_SAMPLES)
        self._played = int16s(HISTORY_SAMPLES + STEP_SAMPLES)
        self._features = int16s(4 * model.bands)  # two rows heard, then two played
        # For each band: a ring of the levels heard, then one of those played, twice over.
        self._past = int16s(bands * 3 * ring)
        self._gains = int16s(bands * lags)
        self._bands = int32s(bands * _FIELDS)
        self._talk = bytearray(2)  # at once, and with hindsight
        self._first_gain = _UNITY + line.echo_db * _DB
        self._silent_steps = 0
        self.clear()

    def clear(self) -> None:
        """Forget what was played too: it went to another line."""
        fill16(self._past, 0, len(self._past), 0)
        fill16(self._played, 0, len(self._played), 0)
        self._frames_left = 0  # until the last echo is in
        self.reset()

    def reset(self) -> None:
        fill16(self._gains, 0, len(self._gains), self._first_gain)
        self._frames = 0  # that it has learned from
        self.forget_noise()

    def forget_delay(self) -> None:
        _level_gains(self._shape, self._gains)
        self._fresh_frames = 0

    def forget_noise(self) -> None:
        for band in range(self._shape[_BANDS]):
            self._bands[band * _FIELDS + _NOISE] = _UNKNOWN
        self.forget_talk()

    def forget_talk(self) -> None:
        self._talk[0] = self._talk[1] = self._fresh_frames = 0

    def is_resting(self) -> bool:
        """True once the last prompt's echo is over."""
        return self._frames_left <= 0

    def is_learning(self) -> bool:
        """True early in a call's first prompt, when a caller may still be taken for the echo."""
        return self._frames < self._echo_frames + _SETTLE_FRAMES

    def is_talking(self, in_hindsight: bool = False) -> bool:
        """Now, or HINDSIGHT_STEPS ago."""
        return self._talk[in_hindsight] >= 2 * _TALK_FRAMES

    def step(self, heard: "array[int]", played: "array[int]", is_prompting: bool) -> bool:
        """Take this step's `heard` and the last one's `played`. False while it rests."""
        if is_prompting:
            self._frames_left = self._echo_frames + 6
        elif self._frames_left <= 0:
            self._talk[0] = self._talk[1] = self._fresh_frames = 0
            return False
        self._frames_left -= 2
        self._frames += 2 * (self._frames < _WARY_FRAMES)
        self._fresh_frames += 2 * (self._fresh_frames < _HEARD_FRAMES)
        shape, row = self._shape, 2 * self._shape[_BANDS]
        self._analyse(heard, self._heard, 0)
        self._analyse(played, self._played, 2 * row)
        # A moment of digital silence is a lost packet, and says nothing of the line.
        was_lost = 0 < self._silent_steps < _LOST_STEPS
        self._silent_steps = 0 if is_sound(heard, 0) else min(self._silent_steps + 1, _LOST_STEPS)
        shape[_LEARNS] = not (was_lost or 0 < self._silent_steps < _LOST_STEPS)
        for frame in range(2):
            _store(self._features, frame * row, (frame + 2) * row, shape, self._past)
            self._judge(0, 1)
        if self._frames < _WARY_FRAMES and self._fresh_frames == _HEARD_FRAMES:
            self._judge(1, 2)
        else:
            self._talk[1] = 0
        return True

    def _analyse(self, step: "array[int]", samples: "array[int]", to: int) -> None:
        copy16(samples, 0, samples, STEP_SAMPLES, HISTORY_SAMPLES)
        copy16(samples, HISTORY_SAMPLES, step, 0, STEP_SAMPLES)
        self._front_end.run(samples, HISTORY_SAMPLES, 2, self._features, to)

    def _judge(self, view: int, frames: int) -> None:
        """Take one frame's verdict for that of `frames`."""
        _predict(self._shape, self._bands, self._past, self._gains, view)
        if _excess(self._shape, self._bands, self._past, view) >= _FRAME_EXCESS:
            self._talk[view] = min(self._talk[view] + 2 * frames, 3 * _TALK_FRAMES)
        else:
            self._talk[view] = max(self._talk[view] - frames, 0)


@micropython.viper
def _store(features: ptr16, heard: int, played: int, shape: ptr32, past: ptr16):
    """Take the louder of each two mel bands. Older frames lie after newer ones."""
    ring = shape[_RING]
    at = shape[_NEWEST] = (shape[_NEWEST] + ring - 1) % ring
    for band in range(0, 2 * shape[_BANDS], 2):
        first = (features[heard + band] + 256) & 0xFFFF
        second = (features[heard + band + 1] + 256) & 0xFFFF
        past[at] = (first if first > second else second) << 4
        first = (features[played + band] + 256) & 0xFFFF
        second = (features[played + band + 1] + 256) & 0xFFFF
        past[at + ring] = past[at + 2 * ring] = (first if first > second else second) << 4
        at += 3 * ring


@micropython.viper
def _follow_band(lag: int, past: ptr16, gains: ptr16, stop: int, to_past: int, limit: int) -> int:
    """Give the loudest echo of the levels played. With a `limit`, keep each echo under it."""
    loudest = 0
    newer = past[lag + to_past]
    while lag < stop:
        older = past[lag + to_past + 1]
        gain = gains[lag]
        echo = gain + (older if older > newer else newer)
        if echo > loudest:
            loudest = echo
        if limit and older > _FAINTEST:
            if gain + older > limit:
                gains[lag] = limit - older
            elif gain < _LOUDEST_GAIN:
                gains[lag] = gain + _GAIN_RISE
        newer = older
        lag += 1
    return loudest


@micropython.viper
def _predict(shape: ptr32, bands: ptr32, past: object, gains: object, view: int):
    """A delay falls between two frames, so both what is heard and played take the louder of two."""
    lags = shape[_LAGS]
    ring = shape[_RING]
    frame = (shape[_NEWEST] + view * _HINDSIGHT) % ring
    before = (frame + 1) % ring
    for band in range(shape[_BANDS]):
        start = band * 3 * ring
        limit = 0
        if shape[_LEARNS] and not view:
            heard = ptr16(past)[start + frame]
            earlier = ptr16(past)[start + before]
            limit = _UNITY + (heard if heard > earlier else earlier)
        first = band * lags
        to_past = start + ring + frame + shape[_QUEUED] - first
        echo = int(_follow_band(first, past, gains, first + lags, to_past, limit)) - _UNITY
        at = band * _FIELDS + _PREDICTED + view
        bands[at] = echo if echo > bands[at] - _ECHO_DECAY else bands[at] - _ECHO_DECAY


@micropython.viper
def _level_gains(shape: ptr32, gains: ptr16):
    """Give every delay its band's highest gain."""
    lags = shape[_LAGS]
    for band in range(shape[_BANDS]):
        highest = 0
        for lag in range(band * lags, (band + 1) * lags):
            if gains[lag] > highest:
                highest = gains[lag]
        for lag in range(band * lags, (band + 1) * lags):
            gains[lag] = highest


@micropython.viper
def _excess(shape: ptr32, bands: ptr32, past: ptr16, view: int) -> int:
    """Follow the line's noise, and sum what only a caller explains."""
    count = shape[_BANDS]
    frame = (shape[_NEWEST] + view * _HINDSIGHT) % shape[_RING]
    spill = 0
    for band in range(count):
        if bands[band * _FIELDS + _PREDICTED + view] - _DISTORTION > spill:
            spill = bands[band * _FIELDS + _PREDICTED + view] - _DISTORTION
    total = 0
    for band in range(count):
        at = band * _FIELDS
        heard = past[band * 3 * shape[_RING] + frame]
        noise = bands[at + _NOISE]
        if shape[_LEARNS] and not view:
            if noise == _UNKNOWN:
                noise = heard
            noise += (heard - noise) >> 3 if heard < noise else _NOISE_RISE
            bands[at + _NOISE] = noise
        echo = bands[at + _PREDICTED + view]
        explained = (echo if echo > spill else spill) + _ECHO_MARGIN
        if explained < noise + _NOISE_MARGIN:
            explained = noise + _NOISE_MARGIN
        excess = heard - (explained if explained > _FAINTEST else _FAINTEST)
        if excess > 0:
            total += excess if excess < _BAND_EXCESS else _BAND_EXCESS
    return total
