"""The little arithmetic that the fitted rules need, in integers."""

from array import array

from micropython import const

WEIGHT_ONE = const(4096)  # fitted weights are Q12, and so are the log-odds that they give
# 1000 / (1 + exp(-x)) for x = 0, 0.5, 1, ... 7.5
_LOGISTIC = (500, 622, 731, 818, 881, 924, 953, 971, 982, 989, 993, 996, 998, 998, 999, 999)


def log2(value: int) -> int:
    """In eighths, by straight lines between the powers of two. `value` is at least 1."""
    eighths = 24
    while value >= 16:
        value >>= 1
        eighths += 8
    while value < 8:
        value <<= 1
        eighths -= 8
    return eighths + value - 8


def log_odds(weights: "array[int] | tuple[int, ...]", features: "tuple[int, ...]") -> int:
    total = 0
    for index in range(len(features)):
        total += weights[index] * features[index]
    return total


def probability(odds: int) -> int:
    """From Q12 log-odds to thousandths."""
    step, part = divmod(abs(odds), WEIGHT_ONE // 2)
    value = _LOGISTIC[-1]
    if step + 1 < len(_LOGISTIC):
        rise = _LOGISTIC[step + 1] - _LOGISTIC[step]
        value = _LOGISTIC[step] + rise * part // (WEIGHT_ONE // 2)
    return value if odds >= 0 else 1000 - value
