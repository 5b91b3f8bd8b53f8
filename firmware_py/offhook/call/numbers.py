"""Which of a directory's values are telephone numbers: it may say "ask reception" instead."""

from micropython import const

MOST_EXTENSION_FIGURES = const(6)  # a longer number is an outside line
_MOST_CHARACTERS = const(32)
_SPACING = " -.()"


def is_number(value: str) -> bool:
    bare = value.strip(_SPACING + "+")
    return 0 < len(bare) <= _MOST_CHARACTERS and not bare.strip("0123456789*#" + _SPACING)
