"""From the files that a run wrote to the least change of a graph."""

import shutil
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from pyoxigraph import NamedNode, Quad, RdfFormat, Store, parse

from sericin.kg.store.blank_nodes import copy_with_stable_labels
from sericin.kg.store.ledger import Entry, output_name
from sericin.kg.store.patches import Action, Step, invalid_triples, may_have_blank_nodes
from sericin.kg.store.snapshots import is_empty, open_snapshot


@dataclass(frozen=True, slots=True)
class GraphWrite:
    path: Path  # valid N-Triples, one to a line; the store may move the file
    graph: str
    clear: bool
    writer: str  # 'project/task'
    companions: Collection[str] = ()  # writers whose data this write may clear, such as the tasks of its workflow


@dataclass(frozen=True, slots=True)
class GraphChange:
    graph: str
    added: int
    removed: int


@dataclass(frozen=True, slots=True)
class OutputPlan:
    output: Path  # all that the run wrote to the graph, to be compared with the next run
    steps: Sequence[Step]
    change: GraphChange | None  # None if the graph was empty: it is then counted once it is loaded


def writer_name(project_id: str, task_id: str) -> str:
    """How the store knows the task that wrote a graph."""
    return f"{project_id}/{task_id}"


def absorber_name(project_id: str, task_id: str) -> str:
    """Unlike the task's `writer_name`, so that not even a run of that task clears what was pushed through it."""
    return f"{writer_name(project_id, task_id)} (pushed records)"


def saved_output(entry: Entry, writes: Sequence[GraphWrite], outputs: Path) -> Path | None:
    """The one that `plan_output` can compare these writes with."""
    clear = any(write.clear for write in writes)
    names = entry.equals if clear else entry.outputs_of({write.writer for write in writes})
    return next((path for name in names if (path := outputs / name).exists()), None)


def plan_output(writes: Sequence[GraphWrite], saved: Path | None, snapshot: Path, folder: Path) -> OutputPlan:
    """`writes` go to one graph. `saved` has triples known to be in it: all of them, if a write clears."""
    graph = writes[0].graph
    output = _combined(writes, folder)
    store = open_snapshot(snapshot)
    if is_empty(store, NamedNode(graph)):
        return OutputPlan(output, [Step(Action.CREATE, graph), Step(Action.ADD, graph, output)], None)
    try:
        return _plan_difference(store, graph, output, saved, folder, clear=any(write.clear for write in writes))
    except SyntaxError as error:
        raise invalid_triples(error) from None


def _plan_difference(
    store: Store, graph: str, output: Path, saved: Path | None, folder: Path, *, clear: bool
) -> OutputPlan:
    from sericin.kg.store.differences import differences  # imports Polars

    if clear and saved is None:
        saved = folder / uuid4().hex
        store.dump(saved, RdfFormat.N_TRIPLES, from_graph=NamedNode(graph))
    removals, additions = folder / uuid4().hex, folder / uuid4().hex
    removed = added = 0
    with removals.open("w", encoding="utf-8") as to_remove, additions.open("w", encoding="utf-8") as to_add:
        for lost, gained in differences(saved, output, folder):
            if not clear:
                lost, gained = [], _absent(store, NamedNode(graph), gained)
            to_remove.writelines(f"{line}\n" for line in lost)
            to_add.writelines(f"{line}\n" for line in gained)
            removed, added = removed + len(lost), added + len(gained)
    steps = [Step(Action.REMOVE, graph, removals), Step(Action.ADD, graph, additions)]
    return OutputPlan(output, steps, GraphChange(graph, added, removed))


def _absent(store: Store, graph: NamedNode, lines: list[str]) -> list[str]:
    quads = parse("\n".join(lines), RdfFormat.N_TRIPLES)
    return [
        line
        for line, quad in zip(lines, quads, strict=True)
        if Quad(quad.subject, quad.predicate, quad.object, graph) not in store
    ]


def _combined(writes: Sequence[GraphWrite], folder: Path) -> Path:
    output = folder / output_name({write.writer for write in writes})
    if len(writes) == 1 and not may_have_blank_nodes(writes[0].path):
        return writes[0].path.move(output)
    numbers = Counter[str]()
    with output.open("wb") as target:
        for write in writes:
            numbers[write.writer] += 1
            if may_have_blank_nodes(write.path):
                copy_with_stable_labels(write.path, target, f"{write.graph} {write.writer} {numbers[write.writer]} ")
            else:
                with write.path.open("rb") as source:
                    shutil.copyfileobj(source, target)
            target.write(b"\n")
    return output
