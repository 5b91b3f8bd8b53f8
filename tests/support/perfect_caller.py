"""Puts a perfect speaker's frames through the recogniser, so that no test turns on the model."""

from offhook.recognizer import Recognizer
from offhook.result import Settings
from tests.support.spoken_rows import rows_of


class _Script:
    """Stands in for the acoustics: it holds one block, of all the rows."""

    def __init__(self, rows):
        self._rows, self._blocks = iter(rows), iter([True, False])

    def reset(self):
        pass

    pad = reset

    def blocks_held(self):
        return 1

    def open_block(self, may_sleep):
        return False

    def next_features(self):
        return next(self._blocks)

    def next_row(self):
        return next(self._rows, None)


def listening(lexicon, vocabulary, text, **settings):
    """A recogniser that has heard all of the text."""
    recognizer = Recognizer(lexicon.model.firmware, acoustics=_Script(rows_of(lexicon, text)))
    recognizer.start(vocabulary, Settings(**settings))
    recognizer.finish()
    return recognizer


def hear(lexicon, vocabulary, text, **settings):
    return listening(lexicon, vocabulary, text, **settings).result()


def values(result):
    """Of the answer, or of its choices."""
    return sorted(one.value for one in result.choices) or [result.value]
