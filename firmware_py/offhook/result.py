"""What the recogniser is asked for, and what it answers."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from offhook.choices import Choices

MATCH, AMBIGUOUS, NO_MATCH, NO_INPUT = "match", "ambiguous", "no-match", "no-input"


class Settings:
    """The choices for one question. Make each once: passing it to `start` allocates nothing."""

    def __init__(
        self,
        *,
        no_input_ms: int = 6000,  # 0 waits for ever
        silence_ms: int = 360,  # ends an answer that is complete
        incomplete_ms: int = 1500,  # ends one that could go on
        max_speech_ms: int = 30_000,
        threshold: "int | None" = None,  # for a match, in thousandths; None takes the model's
        sure_threshold: "int | None" = None,  # the same, for acting without confirming
        n_best: int = 5,
        list_rule: str = "learned",  # or "fixed", "linear", "histogram"
        picker: str = "weighed",  # or "closest", "off"
        spelled: bool = False,  # the caller spells an entry of a list, or a person's surname
        among: "Choices | None" = None,  # an earlier result's: half a name or a department will do
        refused: "tuple[int, ...]" = (),  # the `entry` of each that cannot be the answer
        operator: bool = False,  # a list also hears a request for the operator
        check: "Callable[[str], bool] | None" = None,  # of a grammar's value, such as a check digit
        explain: bool = False,
        survey: bool = False,  # explain all of lexical access's candidates too, for measuring it
    ) -> None:
        self.no_input_ms = no_input_ms
        self.silence_ms = silence_ms
        self.incomplete_ms = incomplete_ms
        self.max_speech_ms = max_speech_ms
        self.threshold = threshold
        self.sure_threshold = sure_threshold
        self.n_best = n_best
        self.list_rule = list_rule
        self.picker = picker
        self.spelled = spelled
        self.among = among
        self.refused = refused
        self.operator = operator
        self.check = check
        self.explain = explain
        self.survey = survey


class Hypothesis:
    confidence = 0  # in thousandths
    entry = 0  # which of a list's entries it is; 0 in a grammar
    namesakes: "Choices | None" = None  # if these words fit several entries: all, this one too
    is_partial = False  # a word was missing, unknown or a poor fit, so it cannot be sure

    def __init__(
        self,
        text: str,
        value: str,
        phonemes: bytes,
        cost: int,
        slots: "dict[str, str] | None" = None,
    ) -> None:
        self.text = text
        self.value = value
        self.phonemes = phonemes  # of the pronunciation that fitted best
        self.cost = cost  # over the best phoneme string of all, with the entry's weight
        self.slots = slots or {}

    def sounds_like(self, other: "Hypothesis") -> bool:
        """True if no listener could choose between the two."""
        if self.namesakes is None:
            return other.phonemes == self.phonemes
        return other.namesakes is self.namesakes

    def means(self, other: "Hypothesis") -> bool:
        """True if an application need not choose between the two."""
        if self.entry:
            return other.entry == self.entry or other.value == self.value != ""
        meaning = self.value, self.slots
        return (other.value, other.slots) == meaning and (any(meaning) or other.text == self.text)


class Result:
    def __init__(
        self,
        status: str,
        alternatives: "list[Hypothesis]",
        choices: "Choices | list[Hypothesis] | None" = None,
        sure: bool = False,
    ) -> None:
        self.status = status
        self.alternatives = alternatives  # best first; filled on a no-match too
        self.choices = [] if choices is None else choices  # all that an ambiguous answer may mean
        self.sure = sure  # an application may act on it without confirming
        self.text = alternatives[0].text if status == MATCH else ""
        self.value = alternatives[0].value if status == MATCH else ""
        self.confidence = alternatives[0].confidence if alternatives else 0
        self.slots = alternatives[0].slots if alternatives and status != AMBIGUOUS else {}
        self.explanation: dict[str, object] = {}  # with `Settings.explain`

    def sound_alikes(self) -> "list[Hypothesis]":
        """The best alternative, and the others that no listener could tell from it."""
        return _alike(self.alternatives)


def understood(alternatives: "list[Hypothesis]", is_confident: bool) -> Result:
    """The result when the first alternative's words are taken as said: never one of several."""
    first = alternatives[0]
    alike = _alike(alternatives) if first.namesakes is None else first.namesakes
    for other in alike:
        if not first.means(other):
            return Result(AMBIGUOUS, alternatives, alike)
    return Result(MATCH, alternatives, None, is_confident and not first.is_partial)


def _alike(alternatives: "list[Hypothesis]") -> "list[Hypothesis]":
    return [one for one in alternatives if alternatives[0].sounds_like(one)]
