"""The steps of a workflow in Silk's order, and which of them have to wait for which."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sericin.kg.datasets.rdf.graphs import graph_of, is_graph
from sericin.kg.datasets.sql.urls import SqliteAddress, parse_url
from sericin.kg.model.plugin_uses import plugin_uses
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, DatasetTask, Task
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.reconciliation.transformer import reconciles
from sericin.kg.tasks.task import TASKS
from sericin.kg.workflow.parameters import declared_parameters, waits_for_run
from sericin.kg.workflow.turns import Place, Turns
from sericin.kg.workflow.wiring import Edge, Node, Wiring

_EVERYWHERE: Place = ()
_VARIABLES: Place = ("variables",)
_ALL_GRAPHS: Place = ("graph",)


@dataclass(frozen=True, slots=True)
class Step:
    node: str
    written: int | None = None  # which of a dataset's edges it writes; the node's first step writes none


def waiting_order(wiring: Wiring, project: Project) -> dict[Step, set[Step]]:
    """Each step with those before it that it needs, or that touch what it touches if either writes."""
    nodes = wiring.nodes
    last: dict[str, Step] = {}
    flowing: dict[str, set[Place]] = {}  # what is read while a node's product is
    turns = Turns[Step]()
    waits: dict[Step, set[Step]] = {}
    for step in _in_silk_order(wiring):
        node = nodes[step.node]
        if step.written is not None:
            pulled = [node.edges[step.written]]
            waits[step] = {last[node.id]}
        else:
            pulled = [*node.configs, *(() if isinstance(node.task, DatasetTask) else node.edges)]
            waits[step] = {last[each] for each in node.after}
        waits[step].update(last[edge.source] for edge in pulled)
        reads = _named_places(node.task, project).union(*(flowing[edge.source] for edge in pulled))
        writes = {_EVERYWHERE} if runs_alone(node.task) else set()
        if isinstance(node.task, DatasetTask):
            flowing[node.id] = set() if node.is_replaced else {node_place(node, project, reading=True)}
            writes |= {_written_place(node, pulled[0], nodes, project)} if step.written is not None else set()
        else:
            sources = [*(nodes[edge.source].task for edge in node.edges), *named_datasets(node.task, project)]
            if reads_store(node, project) or (isinstance(node.task, CustomTask) and any(map(is_graph, sources))):
                reads.add(_ALL_GRAPHS)  # a query may name any
            flowing[node.id] = reads
        waits[step] |= turns.take(step, reads | {_VARIABLES}, writes)
        last[node.id] = step
    return waits


def _in_silk_order(wiring: Wiring) -> Iterator[Step]:
    """Depth first from the end nodes: dependencies, config inputs, then inputs. A dataset writes each as it comes."""

    def visit(node: Node) -> Iterator[str | Step]:
        if isinstance(node.task, DatasetTask):
            yield from (*node.after, *(edge.source for edge in node.configs))
            yield Step(node.id)
            for number, edge in enumerate(node.edges):
                yield edge.source
                yield Step(node.id, number)
        else:
            yield from node.predecessors
            yield Step(node.id)

    seen = set()
    stack: list[Iterator[str | Step]] = [iter(wiring.ends)]
    while stack:
        item = next(stack[-1], None)
        if item is None:
            stack.pop()
        elif isinstance(item, Step):
            yield item
        elif item not in seen:
            seen.add(item)
            stack.append(visit(wiring.nodes[item]))


def runs_alone(task: Task) -> bool:
    """It changes what any other step may depend on, such as a variable."""
    if isinstance(task, CustomTask):
        return bool(getattr(TASKS[task.type].factory, "runs_alone", False))
    return any(use.plugin_id == "setExecutionVariable" for use in plugin_uses(task))


def reads_store(node: Node, project: Project) -> bool:
    """Whether the task may read any graph by itself."""
    if not isinstance(node.task, CustomTask):
        return reconciles(node.task)
    if node.configs or waits_for_run(node.task):
        return True
    return TASKS[node.task.type].build(node.task.parameters, PluginContext(project=project)).reads_store


def node_place(node: Node, project: Project, *, reading: bool = False) -> Place:
    """As far as it is known before the run."""
    assert isinstance(node.task, DatasetTask)
    if node.configs or waits_for_run(node.task):
        if is_graph(node.task):
            return _ALL_GRAPHS
        if any(each.id == "file" for each in declared_parameters(node.task)):
            return ("file",)
        return ("file",) if "sqlite" in node.task.parameters.get("url", "") else ("remote",)
    place = place_of(node.task, project)
    return place[:1] if reading and place[0] == "remote" else place  # a view or a query may read any table


def place_of(task: DatasetTask, project: Project) -> Place:
    if is_graph(task):
        graph = graph_of(task, project)
        return (*_ALL_GRAPHS, graph) if graph else _ALL_GRAPHS
    if file := task.parameters.get("file"):
        return ("file", file)
    if task.type != "Jdbc":
        return ("remote", task.type)
    if isinstance(address := parse_url(task.parameters.get("url", ""), "", ""), SqliteAddress):
        return ("remote", "table") if address.file.startswith("/") else ("file", address.file)
    table = task.parameters.get("table", "").rpartition(".")[2].strip(' "`').casefold()
    return ("remote", "table", table) if table else ("remote", "table")


def _written_place(node: Node, edge: Edge, nodes: Mapping[str, Node], project: Project) -> Place:
    """An update or a statement may write beyond its dataset."""
    place = node_place(node, project)
    return place[:1] if isinstance(nodes[edge.source].task, CustomTask) and place[0] != "file" else place


def named_datasets(task: Task, project: Project) -> list[DatasetTask]:
    """Those that a custom task may open by itself."""
    values = task.parameters.values() if isinstance(task, CustomTask) else ()
    return [each for each in map(project.tasks.get, map(str.strip, values)) if isinstance(each, DatasetTask)]


def _named_places(task: Task, project: Project) -> set[Place]:
    places = {place_of(each, project) for each in named_datasets(task, project) if not waits_for_run(each)}
    values = task.parameters.values() if isinstance(task, CustomTask) else ()
    return places | {("file", name) for name in file_names(task)} | {(*_ALL_GRAPHS, each.strip()) for each in values}


def file_names(task: Task) -> list[str]:
    """Whatever in an operator's parameters may name a file that it reads."""
    return [value for use in plugin_uses(task) if use.kind != "dataset" for value in use.parameters.values()]
