"""How long each vowel lasts and how high it is, from stress and punctuation."""

from micropython import const

from offhook.voice.saying import COMMA, FULL_STOP, PHONEME, QUESTION, STRESSED

_GOES_ON = const(-1)  # in place of the mark that ends a phrase

# In 64ths of the recorded length.
_STRESSED_LENGTH = const(64)
_WEAK_LENGTH = const(52)
_LAST_SYLLABLE_LENGTH = const(80)

# In 64ths of the speaker's usual pitch.
FIRST_PITCH = const(72)
_LOWEST_PITCH = const(62)  # to which a phrase sinks, a step for each syllable
_ACCENT = const(14)
_FULL_STOP_PITCH = const(56)
_COMMA_PITCH = const(68)
_QUESTION_PITCH = const(92)

_SENTENCE_PAUSE = const(12)  # frames of 10 ms, besides the diphones' own silence


def ending_after(saying: bytes, at: int, vowels: memoryview) -> int:
    """The mark that ends the phrase, if this vowel is its last."""
    for ahead in range(at + 1, len(saying)):
        phoneme = saying[ahead] & PHONEME
        if not phoneme:
            return saying[ahead]
        if vowels[phoneme]:
            return _GOES_ON
    return FULL_STOP


def length(vowel: int, ending: int) -> int:
    if ending != _GOES_ON:
        return _LAST_SYLLABLE_LENGTH
    return _STRESSED_LENGTH if vowel & STRESSED else _WEAK_LENGTH


def pitch(vowel: int, ending: int, syllable: int, is_late: bool) -> int:
    """What to head for in the vowel's early or late half."""
    level = max(FIRST_PITCH - syllable, _LOWEST_PITCH)
    if ending == _GOES_ON or (vowel & STRESSED and not is_late):
        return level + _ACCENT if vowel & STRESSED else level
    if ending == QUESTION:
        return _QUESTION_PITCH
    return _COMMA_PITCH if ending == COMMA else _FULL_STOP_PITCH


def pause_frames(mark: int) -> int:
    return 0 if mark == COMMA else _SENTENCE_PAUSE
