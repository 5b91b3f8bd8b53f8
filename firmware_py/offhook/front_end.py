"""Log-mel features, one row every 10 ms: 16 steps to a doubling of power, from -256 to 400."""

from array import array

import micropython
from micropython import const

from offhook.buffers import int32s
from offhook.kernels import load_window, log_bands, transform, unpack_powers
from offhook.model import Model
from offhook.viper import ptr32

HOP_SAMPLES = const(80)
HISTORY_SAMPLES = const(200 - HOP_SAMPLES + 1)  # a window reads these before its hop's first
_BANDS = const(457)  # the last word of spectrum.py's work area
WORK_BYTES = const(4 * (_BANDS + 1))


class FrontEnd:
    def __init__(self, model: Model, work: "memoryview | None" = None) -> None:
        """`work` lends it WORK_BYTES, which others may use between its runs."""
        self._fft_tables = model.blob.table("fft")
        self._band_table = model.blob.table("bands")
        self._work = work or int32s(WORK_BYTES // 4)
        self._bands = model.bands

    def run(
        self, samples: "array[int]", start: int, hops: int, features: "array[int]", to: int
    ) -> None:
        """Write a row for each of `hops` hops from `samples[start]`, which needs its history."""
        _set_bands(self._work, self._bands)
        _run(samples, start, hops, features, to, self._fft_tables, self._band_table, self._work)


@micropython.viper
def _set_bands(work: ptr32, bands: int):
    work[_BANDS] = bands


@micropython.viper
def _run(
    samples: object,
    start: int,
    hops: int,
    features: object,
    to: int,
    fft_tables: object,
    band_table: object,
    work: object,
):
    for hop in range(hops):
        load_window(samples, start + hop * HOP_SAMPLES - HISTORY_SAMPLES, fft_tables, work)
        transform(work, fft_tables)
        unpack_powers(work, fft_tables)
        log_bands(work, band_table, features, to + hop * ptr32(work)[_BANDS])
