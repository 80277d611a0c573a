"""A workspace's graphs: the one place through which they are written."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import psutil
from pyoxigraph import NamedNode, Triple

from sericin.kg.model.errors import ConflictError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.store.database import Database, HeadStart, StoreLockedError, Trail, sync
from sericin.kg.store.drafts import Groundwork, check_still_held
from sericin.kg.store.ledger import Entry, read_entries, read_entry, revision_steps
from sericin.kg.store.locks import GraphLocks
from sericin.kg.store.outputs import GraphChange, GraphWrite, OutputPlan, plan_output, saved_output
from sericin.kg.store.patches import Action, Patch, Step, check_writable, is_small, n_triples
from sericin.kg.store.revisions import read_tokens, revision, token_steps, tokens_after
from sericin.kg.store.snapshots import count_triples, is_empty, named_graphs, open_snapshot
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workers.pool import WorkerPool

__all__ = ["GraphChange", "GraphEdit", "GraphStore", "GraphWrite", "StoreLockedError"]


@dataclass(frozen=True, slots=True)
class GraphEdit:
    """Applied in the order drop, remove, add. Blank nodes keep their ids."""

    graph: str
    remove: Iterable[Triple] = ()
    add: Iterable[Triple] = ()
    drop: bool = False

    def steps(self) -> list[Step]:
        if not self.graph.startswith(SYSTEM_GRAPHS):
            raise ValueError(f"<{self.graph}> is not a system graph")
        return [
            *([Step(Action.DROP, self.graph)] if self.drop else []),
            Step(Action.REMOVE, self.graph, n_triples(self.remove)),
            Step(Action.ADD, self.graph, n_triples(self.add)),
        ]


@dataclass(frozen=True, slots=True)
class DraftBase:
    """What a `Draft` starts from."""

    snapshot: Path
    outputs: Path  # the folder of the saved outputs
    version: int  # the snapshot is at least this new
    trail: Trail


class GraphStore:
    """Safe to use from any thread. A method that writes returns once the change is on the disk."""

    def __init__(self, folder: Path) -> None:
        folder = folder.absolute()
        memory = psutil.virtual_memory().total
        self._workers = WorkerPool(size=max(4, os.process_cpu_count() or 1), warm=0, memory_limit=memory * 3 // 4)
        try:
            self.database = Database(folder, self._workers)
        except BaseException:
            self._workers.close()
            raise
        self.locks = GraphLocks()
        self._last_written: dict[str | None, int] = {}
        self._tokens = self.database.read(read_tokens)
        self._outputs = folder / "outputs"
        self._outputs.mkdir(exist_ok=True)
        known = {name for entry in self.database.read(read_entries) for name in entry.files}
        self._delete_outputs({path.name for path in self._outputs.iterdir()} - known)

    def close(self) -> None:
        self._workers.close()
        self.database.close()

    @contextmanager
    def snapshot(self) -> Iterator[Path]:
        """A checkpoint for `open_snapshot`, with every acknowledged write and no part of any other."""
        checkpoint = self.database.hold()
        try:
            yield checkpoint.path
        finally:
            self.database.release(checkpoint)

    @contextmanager
    def drafting(self) -> Iterator[DraftBase]:
        """Stays open until the draft is committed or dropped."""
        version = self.database.version
        with self.database.trailed() as (checkpoint, trail):
            yield DraftBase(checkpoint.path, self._outputs, version, trail)

    def graph_names(self, prefix: str) -> list[str]:
        return sorted(graph.value for graph in self.database.read(named_graphs) if graph.value.startswith(prefix))

    def triples(self, graph: str) -> list[Triple]:
        name = NamedNode(graph)
        return self.database.read(lambda store: [q.triple for q in store.quads_for_pattern(None, None, None, name)])

    def revision(self, graph: str | None) -> str:
        """Differs after every change to a data graph, and lasts over restarts. It is empty for an empty graph."""
        return self.database.read(partial(revision, graph=graph))

    def data_revision(self) -> int:
        """The same for all data graphs together."""
        return sum(filter(None, [*self._tokens.values()])) % 2**63

    def configure(self, changes: Iterable[GraphEdit]) -> None:
        """Change system graphs, all or none."""
        patch = [step for edit in changes for step in edit.steps()]
        with self.locks.holding(step.graph for step in patch):
            self._commit(patch)

    def check_may_clear(self, graph: str, writer: str, companions: Collection[str] = ()) -> None:
        check_writable(graph)
        if others := sorted(self._entry(graph).writers - {writer, *companions}):
            tasks = " and ".join(f"'{other}'" for other in others)
            raise ConflictError(
                f"Task '{writer}' would clear the graph <{graph}>, which holds what {tasks} wrote. Write to another "
                "graph, turn off clearGraphBeforeExecution, run the tasks in one workflow, or drop the graph first."
            )

    def forget_writers(self, predicate: Callable[[str], bool]) -> None:
        """Release the claims of deleted tasks. Their data stays, and from now on counts as a client's."""
        graphs = [entry.graph for entry in self.database.read(read_entries) if any(map(predicate, entry.writers))]
        with self.locks.holding(graphs):
            entries = []
            for entry in map(self._entry, graphs):
                writers = frozenset(writer for writer in entry.writers if not predicate(writer))
                entries.append(replace(entry.without_outputs(), writers=writers))
            self._commit([], entries)

    def write_outputs(
        self,
        writes: Sequence[GraphWrite],
        workers: WorkerPool | None = None,
        cancellation: Cancellation | None = None,
        drafted: tuple[DraftBase, Groundwork] | None = None,
        notes: Iterable[GraphEdit] = (),
    ) -> list[GraphChange]:
        """Land all writes or none, and report one change per graph.

        If any write to a graph clears, the graph ends up as the union of this call's writes to it. `workers` that
        have Polars loaded find the difference sooner than the store's own, which would have to start.
        A draft's patch lands with them, and what it has worked out is used where the graphs are as it saw them.
        `notes` land too, without their graph's lock, so their triples must be the caller's own.
        """
        base, done = drafted or (None, Groundwork())
        patch, since = done.patch, base.version if base else 0
        by_graph = defaultdict[str, list[GraphWrite]](list)
        for write in writes:
            check_writable(write.graph)
            by_graph[write.graph].append(write)
        patched = {step.graph for step in patch}
        with self.locks.holding({*by_graph, *patched}, cancellation), self.database.scratch() as folder:
            for write in writes:
                if write.clear:
                    companions = {*write.companions, *(other.writer for other in by_graph[write.graph])}
                    self.check_may_clear(write.graph, write.writer, companions)
            with self.snapshot() as snapshot:
                pool = workers or self._workers
                if self.written_since(since, patched):
                    pool.submit(check_still_held, snapshot, patch).result(cancellation)
                plans = {
                    graph: done.plans[graph]
                    if graph in done.plans and not self.written_since(since, [graph])
                    else self._plan(group, snapshot, folder, pool, cancellation)
                    for graph, group in by_graph.items()
                }
            entries = [self._entry_after(plan, by_graph[graph]) for graph, plan in plans.items()]
            entries += (self._entry(graph).without_outputs() for graph in patched if graph is not None)
            outputs = [plan.output for plan in plans.values()]
            # An output gets its place only once it is on the disk. If a crash comes first, the next run does without.
            with ThreadPoolExecutor(1) as background:
                synced = background.submit(sync, *outputs)
                steps = [*(step for plan in plans.values() for step in plan.steps), *patch]
                steps += (step for note in notes for step in note.steps())
                start = (
                    HeadStart(base.trail, done.store, {*plans, *patched}, done.seconds) if base and done.store else None
                )
                self._commit(steps, entries, cancellation, start)
            for output in outputs if synced.exception() is None else ():
                output.move_into(self._outputs)
            changes = [plan.change or GraphChange(graph, self._count(graph), 0) for graph, plan in plans.items()]
            return changes + done.patched

    def apply(self, patch: Patch, writers: Collection[tuple[str, str]] = ()) -> None:
        """Commit a change to data graphs, whose `locks` the caller holds. `writers` are pairs of graph and task."""
        graphs = {step.graph for step in patch if step.graph is not None}
        for graph in graphs:
            check_writable(graph)
        cleared = {step.graph for step in patch if step.action in (Action.CLEAR, Action.DROP)}
        entries = []
        for graph in graphs:
            entry = Entry(graph) if graph in cleared else self._entry(graph).without_outputs()
            entries.append(replace(entry, writers=entry.writers | {task for own, task in writers if own == graph}))
        self._commit(patch, entries)

    def derive(self, patch: Patch, cancellation: Cancellation | None = None) -> None:
        """Change system graphs that are computed from the data, and may be too large for `configure`."""
        if not all(step.graph and step.graph.startswith(SYSTEM_GRAPHS) for step in patch):
            raise ValueError("only system graphs are derived")
        with self.locks.holding((step.graph for step in patch), cancellation):
            self._commit(patch, (), cancellation)

    def written_since(self, version: int, graphs: Iterable[str | None]) -> bool:
        return any(self._last_written.get(graph, 0) > version for graph in graphs)

    def _entry(self, graph: str) -> Entry:
        """An empty graph has no writers, however it came to be empty."""
        name = NamedNode(graph)
        return self.database.read(lambda store: Entry(graph) if is_empty(store, name) else read_entry(store, graph))

    def _plan(
        self,
        writes: Sequence[GraphWrite],
        snapshot: Path,
        folder: Path,
        workers: WorkerPool,
        cancellation: Cancellation | None,
    ) -> OutputPlan:
        graph = writes[0].graph
        saved = saved_output(self._entry(graph), writes, self._outputs)
        whole_rewrite = [Step(Action.CLEAR, graph), *(Step(Action.ADD, graph, write.path) for write in writes)]
        if self.database.read(partial(is_small, patch=whole_rewrite)):  # not worth starting a process
            return plan_output(writes, saved, snapshot, folder)
        return workers.submit(plan_output, writes, saved, snapshot, folder).result(cancellation)

    def _entry_after(self, plan: OutputPlan, writes: Sequence[GraphWrite]) -> Entry:
        writers = frozenset(write.writer for write in writes)
        entry = self._entry(writes[0].graph)
        if plan.change is None or any(write.clear for write in writes):
            return entry.after_replacing(writers, plan.output.name)
        return entry.after_adding(writers, plan.output.name, plan.change.added)

    def _commit(
        self,
        patch: Patch,
        entries: Sequence[Entry] = (),
        cancellation: Cancellation | None = None,
        start: HeadStart | None = None,
    ) -> None:
        before = self.database.read(lambda store: [read_entry(store, entry.graph) for entry in entries])
        revisions = list(zip(before, entries, strict=True))
        if steps := [*patch, *(step for old, new in revisions for step in revision_steps(old, new))]:
            tokens = tokens_after(patch)
            version = self.database.commit(
                [*steps, *token_steps(self._tokens, tokens)], cancellation or Cancellation(), start
            )
            self._tokens.update(tokens)
            self._last_written.update((step.graph, version) for step in patch)
            self._delete_outputs(name for old, new in revisions for name in old.files - new.files)

    def _count(self, graph: str) -> int:
        with self.snapshot() as snapshot:
            return count_triples(open_snapshot(snapshot), NamedNode(graph))

    def _delete_outputs(self, names: Iterable[str]) -> None:
        for name in names:
            (self._outputs / name).unlink(missing_ok=True)
