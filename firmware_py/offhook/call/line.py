"""What the call runtime asks of a telephone line, apart from its audio."""

from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

STEP_MS = const(20)
STEP_SAMPLES = const(160)


class Line:
    """A handset, a microphone or a socket. Its driver overrides whatever the line can do."""

    delay_ms = 0  # the driver's own buffers: what is played cannot be heard back sooner
    echo_ms = 200  # how much later than that an echo may come
    echo_db = 12  # the loudest it could be, over the prompt: a speaker beside its microphone
    hurry_every = 6  # steps, an extra one is recognised, until an early answer is caught up with
    is_ahead = False  # silence is queued already for this step, so a prompt must wait
    busy_cadences: "Sequence[Sequence[int]]" = ()  # each is ms on, off, on...; none takes any beat
    dials_by_tone = False  # if not, `connect` alone puts a caller through

    def seize(self) -> None:
        """Take the outside line, and switch the audio from the caller to it."""

    def release(self) -> None:
        """Drop the outside line, and switch the audio back to the caller."""

    def connect(self, number: str, text: str) -> None:
        """Put the caller through to `number`, which belongs to `text`."""

    def show(self, text: str) -> None:
        """Put `text` on the display."""

    def log(self, event: "dict[str, object]") -> None:
        """Record an event, which JSON can hold."""

    def report(self, error: Exception) -> None:
        """The application has failed, and its call is over."""
        self.log({"event": "error", "error": repr(error)})


class BoardLine(Line):
    """A board's own converters, and its small processor."""

    echo_ms = 60  # their filters, and a few metres of air
    hurry_every = 50  # which adds a fiftieth to the load
