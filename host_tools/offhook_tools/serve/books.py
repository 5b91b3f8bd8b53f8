"""What the supervisor keeps of all the workers' calls: transfers, logs, metrics and recordings."""

import json

from offhook_tools.serve.channel import Beat, Began, Event, Recording, Transfer
from offhook_tools.serve.handover import Handovers
from offhook_tools.serve.journal import Journal
from offhook_tools.serve.metrics import Metrics
from offhook_tools.serve.outlet import Outlet
from offhook_tools.serve.recorder import Recorder

_MOST_WAITING_RECORDINGS = 200
_KIND_CHARACTERS = 12  # errors that begin alike share a ration


class Books:
    def __init__(self, logs_calls: bool, recorder: Recorder | None) -> None:
        self.metrics = Metrics()
        self.journal = Journal(self.metrics)
        self.handovers = Handovers()
        self._logs_calls, self._recorder = logs_calls, recorder
        self._recordings = Outlet(self._record, _MOST_WAITING_RECORDINGS, self._lose_recording)

    def enter(self, message: object) -> None:
        match message:
            case Transfer(call, handover):
                self.handovers.put(call, handover)
                self.metrics.transfers.inc(bool(handover.number))
            case Event():
                self._log(message)
            case Began(service):
                self.metrics.calls.labels(service.name.lower()).inc()
            case Beat(late_s):
                self.metrics.lag.observe(late_s)
            case Recording():
                self._recordings.put(message)

    def close(self) -> None:
        self._recordings.close()
        self.journal.close()

    def _log(self, event: Event) -> None:
        fields = json.loads(event.line)
        if fields.get("event") == "error":
            problem = str(fields.get("error"))
            self.metrics.errors.inc()
            self.journal.complain(problem[:_KIND_CHARACTERS], f"call {fields['call']}: {problem}")
            return
        if fields.get("event") == "answer":
            self.metrics.note_answer(fields, event.delay_s)
        if self._logs_calls:
            self.journal.output.put(event.line.encode() + b"\n")

    def _record(self, recording: Recording) -> None:
        if self._recorder:
            self._recorder.write(recording)
            self.metrics.recordings.labels("kept").inc()

    def _lose_recording(self, cause: str) -> None:
        self.metrics.recordings.labels("dropped").inc()
        self.journal.complain("recording", f"an answer was not recorded: {cause}")
