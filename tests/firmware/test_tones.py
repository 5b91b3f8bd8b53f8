from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.call import tones as firmware
from offhook.call.tones import KEYPAD
from offhook_tools.audio import read_audio
from offhook_tools.boards.countries import BUSY_CADENCES
from offhook_tools.kiosk.prompts import COLUMN_HZ, ROW_HZ, tones
from offhook_tools.resources import EXAMPLES
from tests.support.telephone import detect_tones, keyed

OFF = (-0.015, 0, 0.015)


def test_the_table_holds_the_keypads_frequencies():
    hz = np.outer(ROW_HZ + COLUMN_HZ, 1 + 0.0075 * np.arange(-2, 3)).ravel()
    assert list(firmware._KEYPAD_TONES) == list(np.rint(16384 * np.cos(2 * np.pi * hz / 8000)))


@pytest.mark.parametrize("twist_db", [-4, 0, 4])
def test_every_key_at_40_ms_and_off_frequency(twist_db):
    keys = "".join(key * 2 for key in KEYPAD)
    for low, high, offset in product(OFF, OFF, range(0, 80, 13)):
        sound = np.pad(keyed(keys, 40, 40, 5000, twist_db, low, high), (offset, 0))
        assert detect_tones(sound)[0] == keys


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    keys=st.text(KEYPAD, min_size=1, max_size=6),
    on_ms=st.integers(40, 400),
    off_ms=st.integers(40, 200),
    peak=st.integers(300, 15000),
    offset=st.integers(-2000, 2000),
)
def test_any_keys_at_any_level_over_a_dc_offset(keys, on_ms, off_ms, peak, offset):
    assert detect_tones(keyed(keys, on_ms, off_ms, peak) + offset)[0] == keys


def test_a_lost_packet_does_not_double_a_key():
    for start in range(400, 560, 7):
        sound = keyed("5", 200)
        sound[start : start + 160] = 0
        assert detect_tones(sound)[0] == "5"


@pytest.mark.parametrize(
    "sound",
    [
        keyed(KEYPAD, 20),
        keyed(KEYPAD, low_error=0.035, high_error=-0.035),
        keyed(KEYPAD, peak=1000, twist_db=16),
        tones({1336: 8000}, 500),
        tones({350: 5000, 440: 5000}, 500),
        np.tile([32767] * 5 + [-32768] * 5, 400),
    ],
    ids=["short", "off frequency", "lopsided", "one tone", "dial tone", "full-scale square"],
)
def test_other_tones_are_not_keys(sound):
    assert detect_tones(sound) == ("", False)


def test_speech_is_never_a_tone():
    stored = Path(__file__).parents[1] / "stored"
    files = sorted([*EXAMPLES.rglob("*.wav"), *stored.rglob("*.wav")])
    assert len(files) > 50
    assert detect_tones(np.concatenate([read_audio(file) for file in files])) == ("", False)


@pytest.mark.parametrize(
    ("hz", "on_ms", "off_ms"),
    [((480, 620), 500, 500), ((480, 620), 250, 250), ((425,), 500, 500), ((425,), 200, 200)]
    + [((400,), 375, 375), ((450,), 350, 350)],
)
def test_busy_tones(hz, on_ms, off_ms):
    beat = tones(dict.fromkeys(hz, 2000), on_ms, off_ms)
    for offset in range(0, 160, 37):
        assert detect_tones(np.pad(np.tile(beat, 3), (offset, 0))) == ("", True)


@pytest.mark.parametrize(
    ("hz", "cadence"),
    [
        ((440, 480), [(2000, 4000)]),
        ((425,), [(1000, 4000)]),
        ((400, 450), [(400, 200), (400, 2000)]),
    ]
    + [((400,), [(400, 200), (400, 2000)]), ((425,), [(3000, 0)])],
)
def test_ringing_and_dial_tones_are_not_busy(hz, cadence):
    beats = [tones(dict.fromkeys(hz, 2000), *beat) for beat in cadence * 4]
    assert detect_tones(np.concatenate(beats)) == ("", False)


def beating(cadence, hz=425):
    bursts = zip(cadence[::2], cadence[1::2], strict=True)
    return np.tile(np.concatenate([tones({hz: 2000}, *burst) for burst in bursts]), 5)


@pytest.mark.parametrize("cadences", sorted(set(BUSY_CADENCES.values())), ids=str)
def test_a_countrys_tones_are_heard_with_its_setting_or_with_none(cadences):
    for cadence, hz, start in product(cadences, (400, 450), (0, 1111)):
        sound = beating(cadence, hz)[start:]
        assert detect_tones(sound, cadences) == detect_tones(sound) == ("", True)


def test_with_a_country_set_other_beats_are_not_busy():
    italian_dial, israeli_stutter = beating((200, 200, 600, 1000)), beating((160, 160))
    assert not detect_tones(italian_dial, BUSY_CADENCES["it"])[1]
    assert not detect_tones(israeli_stutter, BUSY_CADENCES["il"])[1]
    assert not detect_tones(beating((750, 750)), BUSY_CADENCES["us"])[1]
