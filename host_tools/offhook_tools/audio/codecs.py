"""What mobile networks do to speech: AMR and GSM coding, and lost packets."""

import ctypes
import ctypes.util
import io
from functools import cache

import numpy as np
import soundfile
from numpy.random import Generator

from offhook_tools.audio.conversion import SAMPLE_RATE, Samples
from offhook_tools.errors import OffhookError

PACKET_SAMPLES = 160
AMR_KBITS = (4.75, 5.15, 5.9, 6.7, 7.4, 7.95, 10.2, 12.2)  # by mode
_AMR_DELAY_SAMPLES = 40


@cache
def has_amr() -> bool:
    return ctypes.util.find_library("opencore-amrnb") is not None


def through_amr(samples: Samples, mode: int = 0) -> Samples:
    """Code and decode at `AMR_KBITS[mode]`, with the coder's delay taken off."""
    amr = _amr_library()
    padding = _AMR_DELAY_SAMPLES + -(len(samples) + _AMR_DELAY_SAMPLES) % PACKET_SAMPLES
    sound, packet = np.pad(samples, (0, padding)), ctypes.create_string_buffer(32)
    coder = ctypes.c_void_p(amr.Encoder_Interface_init(0))
    decoder = ctypes.c_void_p(amr.Decoder_Interface_init())
    for start in range(0, sound.nbytes, PACKET_SAMPLES * sound.itemsize):
        frame = ctypes.c_void_p(sound.ctypes.data + start)
        amr.Encoder_Interface_Encode(coder, mode, frame, packet, 0)
        amr.Decoder_Interface_Decode(decoder, packet, frame, 0)
    amr.Encoder_Interface_exit(coder)
    amr.Decoder_Interface_exit(decoder)
    return sound[_AMR_DELAY_SAMPLES:][: len(samples)]


def through_gsm(samples: Samples) -> Samples:
    """Code and decode at GSM's full rate."""
    coded = io.BytesIO()
    soundfile.write(coded, samples, SAMPLE_RATE, "GSM610", format="WAV")
    coded.seek(0)
    return np.asarray(soundfile.read(coded, len(samples), dtype="int16")[0])


def lose_packets(samples: Samples, share: float, rng: Generator) -> Samples:
    """Zero each 20 ms with a chance of `share`."""
    is_kept = rng.random(len(samples) // PACKET_SAMPLES + 1) >= share
    return np.asarray(samples * is_kept.repeat(PACKET_SAMPLES)[: len(samples)])


@cache
def _amr_library() -> ctypes.CDLL:
    if not has_amr():
        raise OffhookError("AMR needs the system's opencore-amr library (libopencore-amrnb0)")
    amr = ctypes.CDLL(ctypes.util.find_library("opencore-amrnb"))
    amr.Encoder_Interface_init.restype = amr.Decoder_Interface_init.restype = ctypes.c_void_p
    return amr
