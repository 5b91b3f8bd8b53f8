"""A call's ear: takes the echo out, notices talk over a prompt, and recognises it from its start.

heard -+-> talk detector --------------+-> pauses the prompt
       +-> echo canceller, which keeps -+-> recogniser
"""

from array import array

from micropython import const

from offhook.buffers import fill16
from offhook.call.echo import DB_3, KEPT_STEPS, EchoCanceller
from offhook.call.line import STEP_MS, STEP_SAMPLES, Line
from offhook.call.prompts import Player
from offhook.call.talk import HINDSIGHT_STEPS, TalkDetector
from offhook.model import Model
from offhook.recognizer import Recognizer
from offhook.result import NO_INPUT, NO_MATCH, Result, Settings
from offhook.vocabulary import Vocabulary

_FALSE_START_MS = const(900)  # a sound that paused the prompt has this long to prove to be speech
_MOST_FALSE_STARTS = const(2)
_LEAD_IN_STEPS = const(5)  # enough for a word that has only just begun
_HUSH_STEPS = const(9)  # before a word, from which the network learns the line's noise
_PROOF_STEPS = const(2)  # a key is known for one this long after it begins
_NOTICE_STEPS = const(4)  # talk is noticed this long after it begins
_PAUSE_STEPS = const(15)  # a shorter pause does not end it
_GAP_STEPS = const(8)  # nor does a shorter gap, once the echo is out
_WEAKEST = 7 * DB_3  # of a word's sounds, under its strongest
_OVER_NOISE = 3 * DB_3


class Listener:
    def __init__(
        self, model: Model, kinds: "tuple[bytes, ...]", line: Line, player: Player
    ) -> None:
        self.recognizer = Recognizer(model, kinds)
        self.is_recognising = False
        self.is_doubtful = False  # the answer's start may have been taken for an echo
        self.has_missed_start = False  # the caller began before anything that was kept
        self._player, self._hurry_every = player, line.hurry_every
        self._canceller = EchoCanceller(line)
        self._detector = TalkDetector(model, line)
        self._is_key = bytearray(KEPT_STEPS)
        self._newest = self._turn = 0
        self.forget()

    def prepare(self, vocabulary: Vocabulary) -> None:
        """Load the code and make the buffers that it needs now, and not in the middle of a call."""
        self.recognizer.start(vocabulary)
        if vocabulary.can_spell:
            self.recognizer.start(vocabulary, Settings(spelled=True))

    def begin_call(self) -> None:
        """It is another caller, or another line."""
        self._canceller.clear()
        self._detector.clear()
        self.forget()
        self.recognizer.acoustics.level.forget()

    def reset(self) -> None:
        """Audio was lost, so nothing is known of the echo."""
        self._canceller.reset()
        self._detector.reset()

    def slip(self) -> None:
        """The echo's delay has changed."""
        self._canceller.reset()
        self._detector.forget_delay()

    def forget(self) -> None:
        """What has been heard so far is no part of the next answer."""
        self.is_recognising = self._has_talk = False
        self._kept = self._unread = self._talk_steps = self._pause_left = 0
        self._detector.forget_talk()

    def hear(
        self, heard: "array[int]", played: "array[int]", was_playing: bool, is_key: bool
    ) -> None:
        """Take every step, with the last one's `played`."""
        canceller, detector = self._canceller, self._detector
        canceller.step(heard, played)
        is_watching = detector.step(heard, played, was_playing and not self._player.is_paused)
        self._newest = (self._newest + 1) % KEPT_STEPS
        self._is_key[self._newest] = False
        if is_key:  # it becomes silence, so that a stuck one cannot stop the timers
            detector.forget_talk()
            for age in range(_PROOF_STEPS + 1):
                self._is_key[self._newest - age] = True
            self.recognizer.take_back()
        self._has_talk = is_watching and detector.is_talking() and canceller.is_loud(0)
        if is_watching and detector.is_talking(True) and canceller.is_loud(HINDSIGHT_STEPS):
            self._has_talk, self._talk_steps = True, max(self._talk_steps, HINDSIGHT_STEPS)
        if self._has_talk:
            self._pause_left = _PAUSE_STEPS
        if self._pause_left:
            self._pause_left -= 1
            self._talk_steps = min(self._talk_steps + 1, KEPT_STEPS) if self._pause_left else 0
        self._kept += self._kept < KEPT_STEPS
        self._unread += self._unread < KEPT_STEPS

    def ask(self, vocabulary: Vocabulary, settings: Settings, barge_in: bool) -> None:
        """A question's prompt has been started."""
        self._vocabulary, self._settings = vocabulary, settings
        self._pauses_left = _MOST_FALSE_STARTS + 1 if barge_in else 0
        self.is_recognising = False

    def listen(self) -> bool:
        """Call each step of a question. True once the answer is over."""
        player, detector, recognizer = self._player, self._detector, self.recognizer
        if not self.is_recognising:
            if player.is_done():  # any talk will do now, however faint
                has_talk = self._has_talk or detector.is_talking()
            else:
                has_talk = self._has_talk and self._pauses_left > 0
            if not (has_talk or (player.is_done() and detector.is_resting())):
                return False
            self._start(has_talk)
        self._catch_up()
        is_caller = not recognizer.acoustics.foreground.is_doubtful()
        if player.is_paused and recognizer.endpointer.has_started() and is_caller:
            player.stop()
        elif player.is_paused:
            self._paused_ms += STEP_MS
            # Speech that may be somebody else's leaves the prompt paused until it is judged.
            is_over = self._paused_ms >= _FALSE_START_MS or recognizer.is_done
            if is_over and not recognizer.endpointer.has_started():  # a cough, or a door
                self.is_recognising = player.is_paused = False
                self._pauses_left -= 1
                detector.forget_noise()
                return False
        return recognizer.is_done

    def result(self) -> Result:
        """The level of a caller who was understood is carried to the next answer."""
        result, level = self.recognizer.result(), self.recognizer.acoustics.level
        if result.status == NO_INPUT:
            level.forget()
        elif result.status != NO_MATCH:
            level.carry()
        return result

    def _start(self, has_talk: bool) -> None:
        self._player.is_paused = not self._player.is_done()
        self.is_recognising, self._paused_ms = True, 0
        self.is_doubtful = has_talk and self._detector.is_learning()
        self.recognizer.start(self._vocabulary, self._settings)
        self.has_missed_start = self._talk_steps + _NOTICE_STEPS > KEPT_STEPS
        self._unread = min(self._kept, self._onset() + _HUSH_STEPS if has_talk else _LEAD_IN_STEPS)
        self._paused_ms -= self._unread * STEP_MS

    def _onset(self) -> int:
        """How many steps ago the talk began. The echo may have hidden it, but is now taken out."""
        canceller = self._canceller
        floor = canceller.noise() + _OVER_NOISE
        onset, loudest, age = self._talk_steps, 0, 0
        while age < min(self._kept, onset + _GAP_STEPS):
            canceller.cancel(age)
            level = canceller.level()
            loudest = max(loudest, level)
            age += 1
            if level > max(loudest - _WEAKEST, floor):
                onset = max(onset, age)
        return onset

    def _catch_up(self) -> None:
        canceller = self._canceller
        self._turn = (self._turn + 1) % self._hurry_every
        is_easy = not (self._turn and self.recognizer.acoustics.is_awake)
        for _ in range(min(self._unread, 2 if is_easy else 1)):
            self._unread -= 1
            if self._is_key[self._newest - self._unread]:
                fill16(canceller.clean, 0, STEP_SAMPLES, 0)
            else:
                canceller.cancel(self._unread)
            self.recognizer.feed(canceller.clean, 0, STEP_SAMPLES)
