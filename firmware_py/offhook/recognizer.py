"""One telephone line's recogniser.

    samples -> acoustics -> rows of costs -+-> endpointer
                                           +-> string build-up
                                           +-> search -> rate picker -> confidence

The search is lexical access, a dynamic list and verification for a list, or a graph search for a
grammar. Buffers are made here, or by the first `start` that needs them; nothing else allocates
before `result`.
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
from offhook.result import NO_INPUT, NO_MATCH, Hypothesis, Result, Settings
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from offhook.graph_search import GraphSearch
    from offhook.list_search import ListSearch
    from offhook.picker import Picker
    from offhook.spelling import Spelling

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
        self.confidence = Confidence(model)
        self.is_done = True
        self.acoustics = acoustics or Acoustics(model)
        self.searches = {kind: self._make_search(kind) for kind in kinds}
        self._spelling: Spelling | None = None
        self._picker: Picker | None = None

    @property
    def picker(self) -> "Picker":
        """Made when it is first wanted: a list does without, unless it could change the answer."""
        if not self._picker:
            from offhook.picker import Picker

            self._picker = Picker(self.model)
        return self._picker

    def start(self, vocabulary: Vocabulary, settings: Settings = _DEFAULTS) -> None:
        """Listen for a new answer."""
        self.is_done = False
        self._vocabulary, self._settings = vocabulary, settings
        is_closest = settings.picker == "closest"  # no other rule applies to a list
        self._is_picking = vocabulary.kind != LIST or is_closest or settings.explain
        self._search: ListSearch | GraphSearch | Spelling = self.searches[vocabulary.kind]
        if settings.spelled and vocabulary.kind == LIST:
            self._search = self._spelling or self._make_spelling()
        self.acoustics.reset()
        self._waited_ms = 0
        self._passed_over: Result | None = None  # faint speech that matched nothing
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
            return self._passed_over or self._explained(Result(NO_INPUT, []), [])
        if self.build_up.close():
            self._take_place()
        found = hypotheses = self._search.hypotheses()
        frames = self.endpointer.speech_frames
        absorbed = self._search.absorbed
        if absorbed:  # some of the speech was fillers or garbage, so its rate tells nothing
            frames = frames * len(found[0].phonemes) // (len(found[0].phonemes) + absorbed)
        elif self._is_picking and not settings.spelled:
            hypotheses = self.picker.pick(found, settings.picker, self.picker.vowels)
        doubt = self._search.doubt
        blur, is_speech = self.build_up.blur(), self.endpointer.is_clear()
        self.confidence.assign(
            hypotheses,
            self._vocabulary,
            frames,
            blur,
            is_speech,
            doubt,
            self._search is self._spelling,
        )
        result = self.confidence.conclude(hypotheses, settings, self._is_cut_short)
        return self._explained(result, found)

    def _take_block(self) -> None:
        acoustics = self.acoustics
        if acoustics.open_block(not self.endpointer.speech_frames):
            self._begin_again()
        while acoustics.next_features():
            while row := acoustics.next_row():
                if row is START_AGAIN:
                    self._begin_again()
                else:
                    self._take_frame(row)

    def _begin_again(self) -> None:
        self._is_cut_short = False
        self.endpointer.reset()
        self.build_up.reset()
        if self._is_picking:
            self.picker.reset()
        self._search.start(self._vocabulary, self._settings)

    def _take_frame(self, row: bytearray) -> None:
        self.endpointer.step(row)
        if self._is_picking:
            self.picker.step(row)
        if self.build_up.step(row):
            self._take_place()
        self._search.step(row)

    def _take_place(self) -> None:
        if self._is_picking:
            self.picker.count(self.build_up.place, self.build_up.place_leader)
        self._search.close_place()

    def _check_timers(self) -> None:
        endpointer, settings = self.endpointer, self._settings
        if settings.no_input_ms:
            self._waited_ms += _BLOCK_MS
        if not endpointer.has_started():
            # Speech that began in time may still be inside the network.
            self._time_out(3 * _BLOCK_MS if self.acoustics.is_awake else 0)
            return
        silence_ms, incomplete_ms = settings.silence_ms, settings.incomplete_ms
        if settings.spelled:  # callers stop to think between letters
            silence_ms, incomplete_ms = incomplete_ms, 2 * incomplete_ms
        is_doubtful = self.acoustics.foreground.is_doubtful()
        if (
            endpointer.span_ms() - endpointer.quiet_ms() > settings.max_speech_ms
            or self._search.is_full()
            or (is_doubtful and self._is_overdue(_DOUBTFUL_GRACE_MS))
        ):
            self.is_done = self._is_cut_short = True
        elif endpointer.quiet_ms() >= silence_ms:
            has_waited = endpointer.quiet_ms() >= incomplete_ms
            self.is_done = has_waited or (endpointer.is_clear() and not self._search.could_go_on())
        if self.is_done and is_doubtful:
            self._pass_over(self.result())

    def _pass_over(self, result: Result) -> None:
        """Somebody else's talk does not use up the question. It is the answer if the audio ends."""
        if result.status == NO_MATCH:
            if not self._passed_over or result.confidence > self._passed_over.confidence:
                self._passed_over = result
            self._begin_again()
            self._time_out(0)

    def _time_out(self, grace_ms: int) -> None:
        self.is_done = self._is_overdue(grace_ms)
        if self.is_done:
            self._passed_over = None

    def _is_overdue(self, grace_ms: int) -> bool:
        return 0 < self._settings.no_input_ms <= self._waited_ms - grace_ms

    def _explained(self, result: Result, before_picker: "list[Hypothesis]") -> Result:
        if self._settings.explain:
            from offhook.picker import rate

            names, string = self.model.phonemes, self.build_up.string[: self.build_up.length]
            result.explanation = {
                "frames": self.endpointer.speech_frames,
                "phonemes": [names[phoneme] for phoneme in string],
                "shortlist": [],
                "vowel_rate": rate(self.picker.vowels, self.endpointer.speech_frames),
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

    def _make_spelling(self) -> "Spelling":
        from offhook.spelling import Spelling

        self._spelling = Spelling(self.searches[LIST])  # type: ignore[arg-type]
        return self._spelling
