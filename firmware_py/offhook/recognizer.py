"""One telephone line's recogniser.

    samples -> acoustics -> rows of costs -+-> endpointer
                                           +-> string build-up
                                           +-> search -> rate picker -> confidence

The search is lexical access, a dynamic list and verification for a list, or a graph search for a
grammar. Every buffer is made here; nothing allocates between `start` and `result`.
"""

from array import array

from micropython import const

from offhook.acoustics import Acoustics
from offhook.blob import LIST
from offhook.build_up import BuildUp
from offhook.confidence import Confidence
from offhook.endpointer import Endpointer
from offhook.foreground import START_AGAIN
from offhook.model import Model
from offhook.picker import Picker, rate
from offhook.result import NO_INPUT, NO_MATCH, Hypothesis, Result, Settings
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from offhook.graph_search import GraphSearch
    from offhook.list_search import ListSearch

_BLOCK_MS = const(120)
_DOUBTFUL_GRACE_MS = const(3000)  # for a faint caller who began just in time
_DEFAULTS = Settings()


class Recognizer:
    """Call `start`, then `feed` until `is_done`, or `finish` if the audio ends; then `result`."""

    def __init__(
        self,
        model: Model,
        kinds: "tuple[bytes, ...]" = (LIST,),
        acoustics: "Acoustics | None" = None,
    ) -> None:
        """`kinds` are those of the vocabularies it will be given: each has its own search."""
        self.model = model
        self.endpointer = Endpointer(model)
        self.build_up = BuildUp(model)
        self.picker = Picker(model)
        self.confidence = Confidence(model)
        self.is_done = True
        self.acoustics = acoustics or Acoustics(model)
        self.searches = {kind: self._make_search(kind) for kind in kinds}

    def start(self, vocabulary: Vocabulary, settings: Settings = _DEFAULTS) -> None:
        """Listen for a new answer."""
        self.is_done = False
        self._vocabulary, self._settings = vocabulary, settings
        self._search = self.searches[vocabulary.kind]
        self.acoustics.reset()
        self._waited_ms = 0
        self._begin_again()

    def feed(self, samples: "array[int] | memoryview", start: int, stop: int) -> int:
        """Take 16-bit `samples[start:stop]`, and return where it stopped: early once it is done."""
        acoustics = self.acoustics
        while start < stop and not self.is_done:
            start += acoustics.take(samples, start, stop)
            if acoustics.is_full():
                self._take_block()
                self._check_timers()
        return start

    def finish(self) -> None:
        """The audio has ended: hear out what the network still holds."""
        if not self.is_done:
            for _ in range(self.acoustics.blocks_held()):
                self.acoustics.pad()
                self._take_block()
            self.is_done = True

    def take_back(self) -> None:
        """What was just fed was no speech, but a key's tone: forget it, unless an answer began."""
        if not (self.is_done or self.endpointer.has_started()):
            self.acoustics.erase()
            self._begin_again()

    def result(self) -> Result:
        settings = self._settings
        if not self.endpointer.has_started():
            return self._explained(Result(NO_INPUT, []), [])
        if self.build_up.close():
            self._take_place()
        found = hypotheses = self._search.hypotheses()
        frames = self.endpointer.speech_frames
        absorbed = self._search.absorbed
        if absorbed:  # some of the speech was fillers or garbage, so its rate tells nothing
            frames = frames * len(found[0].phonemes) // (len(found[0].phonemes) + absorbed)
        else:
            hypotheses = self.picker.pick(found, settings.picker, self.picker.estimate(), frames)
        doubt = self._search.doubt
        blur, is_speech = self.build_up.blur(), self.endpointer.is_clear()
        self.confidence.assign(hypotheses, self._vocabulary, frames, blur, is_speech, doubt)
        result = self.confidence.conclude(hypotheses, settings, self._is_cut_short)
        return self._explained(result, found)

    def _take_block(self) -> None:
        acoustics = self.acoustics
        if acoustics.open_block(not self.endpointer.speech_frames):
            self._begin_again()
        while acoustics.next_features():
            self.picker.listen(acoustics.arena)
            while row := acoustics.next_row():
                if row is START_AGAIN:
                    self._begin_again()
                else:
                    self._take_frame(row)

    def _begin_again(self) -> None:
        self._is_cut_short = False
        self.endpointer.reset()
        self.build_up.reset()
        self.picker.reset()
        self._search.start(self._vocabulary, self._settings)

    def _take_frame(self, row: bytearray) -> None:
        self.endpointer.step(row)
        if self.build_up.step(row):
            self._take_place()
        self._search.step(row)

    def _take_place(self) -> None:
        self.picker.count(self.build_up.place, self.build_up.place_leader)
        self._search.close_place()

    def _check_timers(self) -> None:
        endpointer, settings = self.endpointer, self._settings
        if settings.no_input_ms:
            self._waited_ms += _BLOCK_MS
        if not endpointer.has_started():
            # Speech that began in time may still be inside the network.
            self.is_done = self._is_overdue(3 * _BLOCK_MS if self.acoustics.is_awake else 0)
            return
        is_doubtful = self.acoustics.foreground.is_doubtful()
        if (
            endpointer.span_ms() - endpointer.quiet_ms() > settings.max_speech_ms
            or self._search.is_full()
            or (is_doubtful and self._is_overdue(_DOUBTFUL_GRACE_MS))
        ):
            self.is_done = self._is_cut_short = True
        elif endpointer.quiet_ms() >= settings.silence_ms:
            has_waited = endpointer.quiet_ms() >= settings.incomplete_ms
            self.is_done = has_waited or (endpointer.is_clear() and not self._search.could_go_on())
        if self.is_done and is_doubtful and self.result().status == NO_MATCH:
            # Somebody else's talk does not use up the question.
            self.acoustics.level.forget()
            self._begin_again()
            self.is_done = self._is_overdue(0)

    def _is_overdue(self, grace_ms: int) -> bool:
        return 0 < self._settings.no_input_ms <= self._waited_ms - grace_ms

    def _explained(self, result: Result, before_picker: "list[Hypothesis]") -> Result:
        if self._settings.explain:
            string = self.build_up.string[: self.build_up.length]
            result.explanation = {
                "frames": self.endpointer.speech_frames,
                "phonemes": [self.model.phonemes[phoneme] for phoneme in string],
                "shortlist": [],
                "vowel_rate": rate(self.picker.estimate()[0], self.endpointer.speech_frames),
                "before_picker": before_picker[0].text if before_picker else "",
            }
            result.explanation.update(self._search.explain())
        return result

    def _make_search(self, kind: bytes) -> "ListSearch | GraphSearch":
        # Imported here, so that a board carries only the search it uses.
        if kind == LIST:
            from offhook.list_search import ListSearch

            return ListSearch(self.model, self.build_up, self.endpointer)
        from offhook.graph_search import GraphSearch

        return GraphSearch(self.model)
