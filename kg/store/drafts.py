"""The graphs as one run has changed them so far. Nobody else sees this, and the store itself stays as it is.

Changes are only noted. A private copy of the store is made when a step needs one, and is never written again, so a
step may go on reading it while later ones write.
"""

import shutil
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

from pyoxigraph import Quad, RdfFormat, Store, serialize

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ConflictError
from sericin.kg.store.blank_nodes import copy_with_stable_labels
from sericin.kg.store.ledger import read_entry
from sericin.kg.store.outputs import GraphChange, GraphWrite, OutputPlan, plan_output, saved_output
from sericin.kg.store.patches import (
    Action,
    Step,
    apply_to_copy,
    check_writable,
    graph_node,
    may_have_blank_nodes,
)
from sericin.kg.store.snapshots import count_triples, is_empty, open_snapshot
from sericin.kg.store.updates import Update, may_read, plan_update

MAX_UPDATE_BYTES = 16 << 30

type _Change = GraphWrite | Step


@dataclass(frozen=True, slots=True)
class Groundwork:
    """What a draft brings to the commit besides its writes."""

    patch: list[Step] = field(default_factory=list)  # the net effect of updates, on graphs that have no writes
    patched: list[GraphChange] = field(default_factory=list)  # what that amounts to
    plans: Mapping[str, OutputPlan] = field(default_factory=dict)  # of the writes to a graph
    store: Path | None = None  # a private copy with every change, which spares loading them again
    seconds: float = 0  # that the copy took


def check_still_held(snapshot: Path, patch: Sequence[Step]) -> None:
    """Of two who replace the same value, the second would otherwise leave both new values."""
    store = open_snapshot(snapshot)
    for step in patch:
        for quad in step.quads() if step.action is Action.REMOVE else ():
            if Quad(quad.subject, quad.predicate, quad.object, graph_node(step.graph)) not in store:
                raise ConflictError(
                    f"Somebody else changed {quad.subject} {quad.predicate} during the run, which updates that too. "
                    "Run it again."
                )


class Draft:
    def __init__(self, base: Path | None, folder: Path, outputs: Path | None = None) -> None:
        """Without a `base`, all graphs start empty. `outputs` is the folder of the store's saved outputs."""
        self._folder, self._outputs = folder, outputs
        self._plans: dict[str, tuple[list[_Change], OutputPlan]] = {}
        self._seconds = 0.0
        self._changes: list[_Change] = []
        self._copies = {0: base} if base else {}
        self._lock = threading.RLock()

    @property
    def version(self) -> int:
        return len(self._changes)

    def graphs(self) -> list[str | None]:
        return list(dict.fromkeys(change.graph for change in self._changes))

    def write(self, write: GraphWrite) -> None:
        """Clearing drops what was stored, and keeps the run's earlier writes. With an empty file it drops those too."""
        check_writable(write.graph)
        self._changes.append(write)

    def update(self, update: Update, network: NetworkGuard) -> None:
        with self._lock:
            snapshot = self.snapshot(self.version if may_read(update) or "DELETE" in update.text.upper() else 0)
            self._changes += plan_update(snapshot, update, network, self._folder, MAX_UPDATE_BYTES).steps

    def written(self, graph: str, version: int) -> list[GraphWrite] | None:
        """The graph's changes, if they are nothing but files of triples without blank nodes."""
        changes = self._effective(graph, version)
        writes = [each for each in changes if isinstance(each, GraphWrite) and not may_have_blank_nodes(each.path)]
        return writes if len(writes) == len(changes) else None

    def snapshot(self, version: int) -> Path:
        """For `open_snapshot`: the store with the first `version` changes."""
        with self._lock:
            if not self._copies:
                self._copies[0] = self._new_path()
                Store(self._copies[0]).flush()
            if version not in self._copies:
                start = max(each for each in self._copies if each < version)
                graphs = dict.fromkeys(change.graph for change in self._changes[start:version])
                patch = [step for graph in graphs for step in self._steps(graph, start, version)]
                if not any(step.size or step.action not in (Action.ADD, Action.REMOVE) for step in patch):
                    return self._copies.setdefault(version, self._copies[start])
                open_snapshot(self._copies[start]).backup(copy := self._new_path())
                started = time.monotonic()
                apply_to_copy(copy, patch)
                self._seconds += time.monotonic() - started
                self._copies[version] = copy
            return self._copies[version]

    def result(self) -> tuple[list[GraphWrite], Groundwork]:
        all_writes, result = [], Groundwork()
        for graph in self.graphs():
            changes = self._effective(graph, self.version)
            writes = [each for each in changes if isinstance(each, GraphWrite)]
            if len(writes) == len(changes):
                all_writes += writes
            elif clearing := next((each for each in writes if each.clear), None):
                all_writes.append(replace(clearing, path=self.dump(graph)))
            else:
                self._add_net_change(graph, changes, result)
        plans = {
            graph: plan
            for graph, (writes, plan) in self._plans.items()
            if writes == self._effective(graph, self.version)
        }
        # A commit names blank nodes in its own way.
        if len({*self._copies.values()}) < 2 or any(may_have_blank_nodes(each.path) for each in all_writes):
            return all_writes, replace(result, plans=plans)
        final = self.snapshot(self.version)
        store = None if final == self._copies[0] else final
        return all_writes, replace(result, plans=plans, store=store, seconds=self._seconds)

    def content(self, graph: str | None) -> Path:
        """`dump` for a graph that started empty. Unless it was updated, its values keep their spelling."""
        changes = self._effective(graph, self.version)
        if all(isinstance(each, GraphWrite) for each in changes):
            return self._joined(map(self._as_step, changes))
        return self.dump(graph)

    def dump(self, graph: str | None) -> Path:
        """All that the graph now holds, as N-Triples."""
        path = self._new_path()
        open_snapshot(self.snapshot(self.version)).dump(path, RdfFormat.N_TRIPLES, from_graph=graph_node(graph))
        return path

    def _effective(self, graph: str | None, version: int) -> list[_Change]:
        changes: list[_Change] = []
        for change in self._changes[:version]:
            if change.graph == graph:
                if isinstance(change, GraphWrite) and change.clear:
                    keeps = change.path.stat().st_size > 0
                    changes = [each for each in changes if keeps and isinstance(each, GraphWrite)]
                changes.append(change)
        return changes

    def _steps(self, graph: str | None, start: int, end: int) -> list[Step]:
        changes = [each for each in self._changes[start:end] if each.graph == graph]
        is_as_stored = all(each.graph != graph for each in self._changes[:start])
        if graph and is_as_stored and (writes_only := self.written(graph, end)):
            return list(self._plan(graph, writes_only).steps)
        if not (graph and any(isinstance(each, GraphWrite) and each.clear for each in changes)):
            return list(map(self._as_step, changes))
        # Deleting is so slow that the difference is quicker, even for a copy.
        changes = self._effective(graph, end)
        writes = list(takewhile(lambda each: isinstance(each, GraphWrite), changes))
        content = self._joined(map(self._as_step, writes))
        plan = plan_output([GraphWrite(content, graph, clear=True, writer="")], None, self._copies[start], self._folder)
        return [*plan.steps, *map(self._as_step, changes[len(writes) :])]

    def _plan(self, graph: str, writes: list[GraphWrite]) -> OutputPlan:
        """As the commit would make it, which then need not."""
        base = self._copies[0]
        saved = self._outputs and saved_output(read_entry(open_snapshot(base), graph), writes, self._outputs)
        try:
            saved = saved and self._linked(saved)
        except FileNotFoundError:  # another run has replaced it since
            saved = None
        plan = plan_output([replace(each, path=self._linked(each.path)) for each in writes], saved, base, self._folder)
        self._plans[graph] = (list(writes), plan)
        return plan

    def _linked(self, path: Path) -> Path:
        (link := self._new_path()).hardlink_to(path)
        return link

    def _as_step(self, change: _Change) -> Step:
        if isinstance(change, Step):
            return change
        if not may_have_blank_nodes(change.path):
            return Step(Action.ADD, change.graph, change.path)
        number = [each for each in self._changes if each.graph == change.graph].index(change)
        with (labelled := self._new_path()).open("wb") as file:
            copy_with_stable_labels(change.path, file, f"{change.graph} {change.writer} {number} ")
        return Step(Action.ADD, change.graph, labelled)

    def _joined(self, steps: Iterable[Step]) -> Path:
        with (path := self._new_path()).open("wb") as joined:
            for step in steps:
                assert isinstance(step.triples, Path)
                with step.triples.open("rb") as part:
                    shutil.copyfileobj(part, joined, 1 << 20)
        return path

    def _add_net_change(self, graph: str | None, changes: Sequence[_Change], result: Groundwork) -> None:
        """Of the triples that the changes name, those that the graph has gained or lost in the end."""
        before, after, node = (
            open_snapshot(self.snapshot(0)),
            open_snapshot(self.snapshot(self.version)),
            graph_node(graph),
        )
        steps = list(map(self._as_step, changes))

        def named(action: Action) -> Iterator[Quad]:
            triples = dict.fromkeys(quad for step in steps if step.action is action for quad in step.quads())
            return (Quad(each.subject, each.predicate, each.object, node) for each in triples)

        is_cleared = any(step.action in (Action.CLEAR, Action.DROP) for step in steps)
        removable = before.quads_for_pattern(None, None, None, node) if is_cleared else named(Action.REMOVE)
        removal, removed = self._step_of(Action.REMOVE, graph, (q for q in removable if q in before and q not in after))
        if is_empty(before, node):
            addition, added = Step(Action.ADD, graph, self.dump(graph)), count_triples(after, node)
        else:
            gained = (quad for quad in named(Action.ADD) if quad in after and quad not in before)
            addition, added = self._step_of(Action.ADD, graph, gained)
        result.patch.extend([removal, addition])
        if graph and (exists := after.contains_named_graph(node)) != before.contains_named_graph(node):
            result.patch.append(Step(Action.CREATE if exists else Action.DROP, graph))
        result.patched.append(GraphChange(graph or "", added, removed))

    def _step_of(self, action: Action, graph: str | None, quads: Iterable[Quad]) -> tuple[Step, int]:
        serialize((quad.triple for quad in quads), path := self._new_path(), RdfFormat.N_TRIPLES)
        with path.open("rb") as lines:
            return Step(action, graph, path), sum(1 for _ in lines)

    def _new_path(self) -> Path:
        return self._folder / uuid4().hex
