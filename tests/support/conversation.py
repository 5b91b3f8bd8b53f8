"""A call, question by question, for a caller whose answers depend on what was asked."""

import numpy as np

from tests.support.telephone import Telephone, seconds

PATIENCE_S = 60


class Conversation(Telephone):
    """`questions` holds each question's prompt; `background` is heard throughout."""

    def __init__(self, kiosk, **line):
        super().__init__(kiosk, **line)
        self._ask, self.call.ask = self.call.ask, self._note_question

    def lift(self, echo=(0,), hiss=8, background=(0,)):
        self.questions, self.connected_at = [], None
        self._background = np.asarray(background)
        return super().lift(echo, hiss)

    def send(self, sound):
        sound = np.pad(sound, (0, -len(sound) % len(self.call.heard)))
        start = seconds(self.elapsed)
        behind = self._background[np.arange(start, start + len(sound)) % len(self._background)]
        return super().send(sound + behind)

    def reply(self, sound, after=None):
        """Answer once the prompt is over, or `after` so many seconds, and wait for what follows."""
        asked = len(self.questions)
        if after is None:
            self._wait_while(
                lambda: np.any(self.steps[-15:]) or len(self.steps) < self._asked_at + 15
            )
        else:
            self.wait(after)
        self.send(sound)
        return self._wait_while(lambda: len(self.questions) == asked)

    def is_asking(self, name):
        return self.call.is_active and name in self.questions[-1]

    @property
    def dialled(self):
        return [switch[1] for switch in self.switches if switch[0] == "connect"]

    def connect(self, number, text):
        super().connect(number, text)
        self.connected_at = self.elapsed

    def _note_question(self, prompt, *others, **named):
        self.questions.append(prompt)
        self._asked_at = len(self.steps)
        return self._ask(prompt, *others, **named)

    def _wait_while(self, condition):
        deadline = self.elapsed + PATIENCE_S
        while self.call.is_active and condition():
            assert self.elapsed < deadline, "the call is stuck"
            self.wait(0.1)
        return self
