"""Names what is wrong with an ADC's wiring, from a moment of its 32-bit words."""

import numpy as np
from numpy.typing import NDArray

_FULL_SCALE = 1 << 31
_CLIPPED_SHARE = 0.005
_MOST_BITS_LATE = 8


def input_fault(words: NDArray[np.int32], gain_db: int = 0) -> str | None:
    """`words` are left and right in turn."""
    left, right = words[0::2], words[1::2]
    if not _is_live(left):
        if _is_live(right):
            return (
                "the sound is on the wrong channel: offhook hears the left one, so ground the "
                "microphone's L/R pin, or use the ADC's first input"
            )
        level = "low" if not left.any() else "high" if (left == -1).all() else "at one value"
        return f"the ADC's data pin is stuck {level}: check its power, its clocks and that wire"
    # A sample that comes late has lost its sign, so a small negative one looks huge.
    sizes = [np.abs((left << bits).astype(float)).mean() for bits in range(_MOST_BITS_LATE + 1)]
    if (late := int(np.argmin(sizes))) and sizes[late] < sizes[0] / 8:
        return (
            f"the ADC's bits are shifted, {late} late: set it to the I2S format, with 32-bit "
            "slots, and check the word select wire"
        )
    swing = np.abs(left - left.mean()) * 2 ** (gain_db // 6)
    if np.mean(np.maximum(swing, np.abs(left.astype(float))) > 0.98 * _FULL_SCALE) > _CLIPPED_SHARE:
        return "the input is clipping: lower its gain, or keep the speaker further from it"
    return None


def _is_live(words: NDArray[np.int32]) -> bool:
    """Only the top 24 bits count, as a microphone drives no more."""
    values, counts = np.unique(words >> 8, return_counts=True)
    is_railed = counts[np.isin(values, (0, -1))].sum() > 0.9 * len(words)
    return len(values) > 1 and not is_railed  # a pin that floats reads as all ones or all zeros
