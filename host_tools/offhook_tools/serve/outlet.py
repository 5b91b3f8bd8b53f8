"""Writes on a thread of its own, so that a stalled pipe or a full disk never holds up a call."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress

_CLOSE_S = 2


class Outlet[T]:
    def __init__(
        self, write: Callable[[T], object], most_waiting: int, on_loss: Callable[[str], object]
    ) -> None:
        """`on_loss` is told why an item was not written, perhaps on the outlet's thread."""
        self._write, self._on_loss = write, on_loss
        self._waiting: queue.Queue[T] = queue.Queue(most_waiting)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, item: T) -> None:
        try:
            self._waiting.put_nowait(item)
        except queue.Full:
            self._on_loss("it is not keeping up")

    def close(self) -> None:
        self._waiting.shutdown()
        self._thread.join(_CLOSE_S)

    def _run(self) -> None:
        with suppress(queue.ShutDown):
            while True:
                item = self._waiting.get()
                try:
                    self._write(item)
                except OSError as error:
                    self._on_loss(error.strerror or str(error))
