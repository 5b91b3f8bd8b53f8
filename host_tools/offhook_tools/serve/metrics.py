"""What the server counts, for Prometheus. No label holds anything that a caller said."""

import time
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from offhook_tools.serve.catalogue import Catalogue

OUTCOMES = ("sure", "unsure", "ambiguous", "no-match", "no-input", "keys", "hang-up")
_BUCKETS_S = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.calls = self._add(Counter, "calls", "Calls begun.", "protocol")
        self.open_calls = self._add(Gauge, "open_calls", "Calls in hand.")
        self.refused = self._add(Counter, "refused_calls", "Calls that found no room or no worker.")
        self.lost = self._add(Counter, "lost_calls", "Calls whose worker died.")
        self.answers = self._add(Counter, "answers", "Answers to questions.", "outcome")
        self.transfers = self._add(Counter, "transfers", "Calls given a number.")
        self.errors = self._add(Counter, "errors", "Faults of clients and applications.")
        self.delay = self._add(
            Histogram, "answer_delay_seconds", "From the deciding audio to the answer."
        )
        self.lag = self._add(Histogram, "worker_lag_seconds", "How late workers' timers run.")
        self.workers = self._add(Gauge, "workers", "Workers that can take a call.")
        self.deaths = self._add(Counter, "worker_deaths", "Workers that died or failed to start.")
        self.reloads = self._add(Counter, "reloads", "Attempts to compile again.", "result")
        self.is_stale = self._add(Gauge, "vocabulary_stale", "1 if the last reload was not taken.")
        self.dropped_lines = self._add(Counter, "dropped_log_lines", "Lines not written.")
        self.recordings = self._add(Counter, "recordings", "Answers for --record.", "result")
        self._age = self._add(Gauge, "vocabulary_age_seconds", "Since it was compiled.")
        self._entries = self._add(Gauge, "vocabulary_entries", "Or words.", "vocabulary")
        for counter, labels in (
            (self.calls, ("vosk", "audiosocket")),
            (self.answers, OUTCOMES),
            (self.reloads, ("done", "failed", "held")),
            (self.recordings, ("kept", "dropped")),
        ):
            for label in labels:  # so that the first of each shows as an increase
                counter.labels(label)

    def note_catalogue(self, catalogue: Catalogue) -> None:
        now = time.monotonic()
        self._age.set_function(lambda: time.monotonic() - now)
        self._entries.clear()
        for name, count in catalogue.sizes.items():
            self._entries.labels(name or "default").set(count)

    def note_answer(self, event: dict[str, Any], delay_s: float | None) -> None:
        status = event.get("status")
        outcome = status if status in OUTCOMES else "sure" if event.get("sure") else "unsure"
        self.answers.labels(outcome).inc()
        if delay_s is not None and outcome not in ("no-input", "hang-up"):
            self.delay.observe(delay_s)

    def _add[T: (Counter, Gauge, Histogram)](
        self, kind: type[T], name: str, about: str, *labels: str
    ) -> T:
        more: dict[str, Any] = {"buckets": _BUCKETS_S} if kind is Histogram else {}
        return kind(f"offhook_{name}", about, labels, registry=self.registry, **more)
