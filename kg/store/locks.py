"""Writers take turns per graph, because Oxigraph does not isolate them from each other."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sericin.kg.workers.cancellation import Cancellation


class GraphLocks:
    """First come, first served among those who want the same graph. All of a set is taken at once: no deadlocks."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: dict[object, frozenset[str | None]] = {}

    @contextmanager
    def holding(self, graphs: Iterable[str | None], cancellation: Cancellation | None = None) -> Iterator[None]:
        ticket, cancellation = object(), cancellation or Cancellation()
        cancellation.attach(self._wake)
        try:
            with self._changed:
                wanted = frozenset(graphs)
                ahead = [other for other, theirs in self._queue.items() if not wanted.isdisjoint(theirs)]
                self._queue[ticket] = wanted
                while not self._queue.keys().isdisjoint(ahead):
                    cancellation.check()
                    self._changed.wait()
            yield
        finally:
            with self._changed:
                self._queue.pop(ticket, None)
                self._changed.notify_all()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
