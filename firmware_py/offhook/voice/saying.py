"""A saying is what the voice is given: a byte for each phoneme, numbered as in the voice's file."""

from micropython import const

PHONEME = const(0x3F)  # the mask of its number
STRESSED = const(0x40)  # on a vowel
WORD_START = const(0x80)

# Phoneme 0 is silence, and there the two flags tell how the phrase before it ends.
COMMA = const(0x00)
FULL_STOP = const(0x40)
QUESTION = const(0x80)
