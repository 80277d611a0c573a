"""Carries a user's wish to stop to whatever is doing the work at that moment."""

import threading
from collections.abc import Callable

from sericin.kg.model.errors import CancelledError


class Cancellation:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cancelled = False
        self._stops: list[Callable[[], object]] = []

    def attach(self, stop: Callable[[], object]) -> None:
        with self._lock:
            if not self._cancelled:
                self._stops.append(stop)
                return
        stop()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            stops, self._stops = self._stops, []
        for stop in stops:
            stop()

    def check(self) -> None:
        if self._cancelled:
            raise cancelled()


def cancelled() -> CancelledError:
    return CancelledError("The work was cancelled.")
