"""Transaction times, which rise even if the machine's clock is set back."""

import threading
import time

from pyoxigraph import Literal, NamedNode, Triple

from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.store.graphs import GraphEdit, GraphStore

_GRAPH = SYSTEM_GRAPHS + "absorption"
_CEILING = NamedNode(f"{_GRAPH}#timesBelow")
_RESERVE = 10**9  # the store notes a time this far ahead, so that most commits need not note theirs
_STEP = 1000  # a client that reads JSON numbers as doubles still sees each time rise


class TransactionClock:
    def __init__(self, store: GraphStore) -> None:
        self._store, self._lock = store, threading.Lock()
        noted = (each.object for each in store.triples(_GRAPH))
        self._last = self._ceiling = max((int(each.value) for each in noted if isinstance(each, Literal)), default=0)

    def times(self, count: int) -> range:
        """Nanoseconds since 1970."""
        with self._lock:
            first = max(time.time_ns(), self._last + _STEP)
            self._last = first + count * _STEP
            if self._last > self._ceiling:
                ceiling = self._last + _RESERVE
                noted = Triple(NamedNode(_GRAPH), _CEILING, Literal(ceiling))
                self._store.configure([GraphEdit(_GRAPH, remove=self._store.triples(_GRAPH), add=[noted])])
                self._ceiling = ceiling
            return range(first, self._last, _STEP)
