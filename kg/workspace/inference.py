"""The inferred graphs of a workspace. Each is made when first asked for, and follows the data from then on."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Triple

from sericin.kg.model.errors import SericinError, located
from sericin.kg.model.names import INFERRED_GRAPH, SYSTEM_GRAPHS
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.patches import Action, Step, n_triples
from sericin.kg.workers.pool import WorkerPool

# By whether the rules apply, and whether equal entities share their triples.
GRAPHS = {
    (True, False): INFERRED_GRAPH,
    (False, True): f"{INFERRED_GRAPH}:sameAs",
    (True, True): f"{INFERRED_GRAPH}:all",
}
_RECORD = SYSTEM_GRAPHS + "reasoning"
_FOLLOWS = NamedNode(f"{_RECORD}#dataRevision")
_QUIET_SECONDS = 2  # without a write, before a graph catches up unasked
_REST_FACTOR = 10  # so that catching up unasked takes at most a tenth of the time

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _State:
    rules: bool
    same_as: bool
    revision: int | None = None  # of the data that the graph follows from
    version: int = -1  # of the store, when that was read
    lock: threading.Lock = field(default_factory=threading.Lock)


class Inference:
    def __init__(self, store: GraphStore, workers: WorkerPool, seconds: float) -> None:
        self._store, self._workers, self._seconds = store, workers, seconds
        self._states = {graph: _State(*options) for options, graph in GRAPHS.items()}
        for subject, _, revision in store.triples(_RECORD):
            self._states[subject.value].revision = int(revision.value)
        self._closed, self._waiters = threading.Event(), ThreadPoolExecutor(16, thread_name_prefix="inference")
        threading.Thread(target=self._follow, name="inference", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._waiters.shutdown(wait=False, cancel_futures=True)

    def graph(self, *, infer: bool, same_as: bool) -> str:
        """The IRI of the graph for at least one of the options, once it reflects every acknowledged write."""
        self.refresh(graph := GRAPHS[infer, same_as])
        return graph

    def is_current(self, graph: str) -> bool:
        return self._states[graph].revision == self._store.data_revision()

    def refreshing(self, graph: str) -> Future[None]:
        """`refresh` on a thread that nobody else needs."""
        return self._waiters.submit(self.refresh, graph)

    def refresh(self, graph: str) -> None:
        """Callers that wait together share one pass."""
        store, state, wanted = self._store, self._states[graph], self._store.database.version
        with state.lock:
            version, revision = store.database.version, store.data_revision()
            if revision == state.revision or state.version >= wanted:
                return
            with store.database.scratch() as folder, located("Reasoning"):
                with store.snapshot() as snapshot:
                    arguments = (snapshot, graph, state.rules, state.same_as, folder)
                    steps = self._workers.submit(_plan, *arguments, deadline=self._seconds).result()
                old, new = (_record(graph, each) for each in (state.revision, revision))
                store.derive([*steps, Step(Action.REMOVE, _RECORD, old), Step(Action.ADD, _RECORD, new)])
            state.revision, state.version = revision, version

    def _follow(self) -> None:
        seen = tried = None
        pause: float = _QUIET_SECONDS
        while not self._closed.wait(pause):
            before, seen, started = seen, self._store.data_revision(), time.monotonic()
            if before == seen != tried:
                tried = seen
                for graph in [graph for graph, state in self._states.items() if state.revision is not None]:
                    try:
                        self.refresh(graph)
                    except (SericinError, OSError) as error:
                        if not self._closed.is_set():
                            logger.warning("<%s> could not follow the data: %s", graph, error)
            pause = max(_QUIET_SECONDS, _REST_FACTOR * (time.monotonic() - started))


def _plan(snapshot: Path, graph: str, rules: bool, same_as: bool, folder: Path) -> list[Step]:
    from sericin.kg.semantics.reasoning.updating import plan_inference  # imports SciPy

    return plan_inference(snapshot, graph, rules, same_as, folder)


def _record(graph: str, revision: int | None) -> bytes:
    return b"" if revision is None else n_triples([Triple(NamedNode(graph), _FOLLOWS, Literal(revision))])
