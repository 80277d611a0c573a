"""The inferred graphs of a workspace. Each is made when first asked for, and follows the data from then on."""

import logging
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Triple

from sericin.kg.model.errors import SericinError, located
from sericin.kg.model.names import INFERRED_GRAPH, SYSTEM_GRAPHS
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.patches import Action, Step, n_triples
from sericin.kg.store.queries import Query, chosen_default_graphs, may_choose_graphs
from sericin.kg.workers.pool import WorkerPool

# By whether the rules apply, and whether equal entities share their triples.
GRAPHS = {
    (True, False): INFERRED_GRAPH,
    (False, True): f"{INFERRED_GRAPH}:sameAs",
    (True, True): f"{INFERRED_GRAPH}:all",
}
_OF_CHOICE = f"{INFERRED_GRAPH}:from:"
_CHOICES = 8  # of graphs, whose inferences are kept until the server stops
_RECORD = SYSTEM_GRAPHS + "reasoning"
_FOLLOWS = NamedNode(f"{_RECORD}#dataRevision")
_QUIET_SECONDS = 2  # without a write, before a graph catches up unasked
_REST_FACTOR = 10  # so that catching up unasked takes at most a tenth of the time

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _State:
    rules: bool
    same_as: bool
    chosen: frozenset[str] | None = None  # in place of all data graphs
    revision: int | None = None  # of the data that the graph follows from
    version: int = -1  # of the store, when that was read
    is_dropped: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Inference:
    def __init__(self, store: GraphStore, workers: WorkerPool, seconds: float) -> None:
        self._store, self._workers, self._seconds = store, workers, seconds
        self._states = {graph: _State(*options) for options, graph in GRAPHS.items()}
        for subject, _, revision in store.triples(_RECORD):
            self._states[subject.value].revision = int(revision.value)
        self._choices: dict[str, _State] = {}  # the one last used comes last
        self._choosing = threading.Lock()
        for graph in store.graph_names(_OF_CHOICE):
            store.derive([Step(Action.DROP, graph)])
        self._closed, self._waiters = threading.Event(), ThreadPoolExecutor(16, thread_name_prefix="inference")
        threading.Thread(target=self._follow, name="inference", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._waiters.shutdown(wait=False, cancel_futures=True)

    def graph(self, *, infer: bool, same_as: bool, chosen: Collection[str] | None = None) -> str:
        """The IRI of the graph for at least one of the options, once it reflects every acknowledged write."""
        if chosen is None:
            self.refresh(graph := GRAPHS[infer, same_as])
            return graph
        graph = _OF_CHOICE + sha256(repr((infer, same_as, sorted({*chosen}))).encode()).hexdigest()[:24]
        with self._choosing:
            self._choices[graph] = state = self._choices.pop(graph, _State(infer, same_as, frozenset(chosen)))
            if len(self._choices) > _CHOICES:
                with self._choices[oldest := next(iter(self._choices))].lock:
                    self._choices.pop(oldest).is_dropped = True
                    self._store.derive([Step(Action.DROP, oldest)])
        self._refresh(graph, state)
        return graph

    def preparing(self, query: Query) -> Future[Query]:
        """Gives a query that names one of `GRAPHS` the current inferences from the graphs that it reads."""
        state = self._states[str(query.inferred)]
        query = query._replace(merges_equals=state.same_as)

        def prepare() -> Query:
            chosen = None
            if may_choose_graphs(query):
                with self._store.snapshot() as snapshot:
                    job = self._workers.submit(chosen_default_graphs, snapshot, query, deadline=self._seconds)
                    chosen = job.result()
            return query._replace(inferred=self.graph(infer=state.rules, same_as=state.same_as, chosen=chosen))

        if may_choose_graphs(query) or not self.is_current(str(query.inferred)):
            return self._waiters.submit(prepare)
        ready = Future[Query]()
        ready.set_result(query)
        return ready

    def is_current(self, graph: str) -> bool:
        return self._states[graph].revision == self._store.data_revision()

    def refreshing(self, graph: str) -> Future[None]:
        """`refresh` on a thread that nobody else needs."""
        return self._waiters.submit(self.refresh, graph)

    def refresh(self, graph: str) -> None:
        self._refresh(graph, self._states[graph])

    def _refresh(self, graph: str, state: _State) -> None:
        """Callers that wait together share one pass."""
        store, wanted = self._store, self._store.database.version
        with state.lock:
            version, revision = store.database.version, store.data_revision()
            if revision == state.revision or state.version >= wanted or state.is_dropped:
                return
            with store.database.scratch() as folder, located("Reasoning"):
                with store.snapshot() as snapshot:
                    arguments = (snapshot, graph, state.rules, state.same_as, state.chosen, folder)
                    steps = self._workers.submit(_plan, *arguments, deadline=self._seconds).result()
                if state.chosen is None:
                    old, new = (_record(graph, each) for each in (state.revision, revision))
                    steps += Step(Action.REMOVE, _RECORD, old), Step(Action.ADD, _RECORD, new)
                store.derive(steps)
            state.revision, state.version = revision, version

    def _follow(self) -> None:
        seen = tried = None
        pause: float = _QUIET_SECONDS
        while not self._closed.wait(pause):
            before, seen, started = seen, self._store.data_revision(), time.monotonic()
            if before == seen != tried:
                tried = seen
                for graph, state in (self._states | self._choices).items():
                    try:
                        if state.revision is not None:
                            self._refresh(graph, state)
                    except (SericinError, OSError) as error:
                        if not self._closed.is_set():
                            logger.warning("<%s> could not follow the data: %s", graph, error)
            pause = max(_QUIET_SECONDS, _REST_FACTOR * (time.monotonic() - started))


def _plan(
    snapshot: Path, graph: str, rules: bool, same_as: bool, chosen: frozenset[str] | None, folder: Path
) -> list[Step]:
    from sericin.kg.semantics.reasoning.updating import plan_inference  # imports SciPy

    return plan_inference(snapshot, graph, rules, same_as, chosen, folder)


def _record(graph: str, revision: int | None) -> bytes:
    return b"" if revision is None else n_triples([Triple(NamedNode(graph), _FOLLOWS, Literal(revision))])
