"""From a workflow as it was drawn to the nodes that run, with nested workflows laid out among them.

Whatever can be told without reading data is refused here, before anything runs.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, did_you_mean, located
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Task, TransformTask, UnloadedTask
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask
from sericin.kg.tasks.task import TASKS
from sericin.kg.workflow.parameters import check_credentials, waits_for_run

MAX_NODES = 2_000  # with those of nested workflows
MAX_NESTING = 50
PLACEHOLDER = "variableDataset"


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    errors: bool = False  # it carries the rejected entities


@dataclass(frozen=True, slots=True, kw_only=True)
class Node:
    id: str  # within a nested workflow, `outer/inner`
    task: Task
    inputs: tuple[Edge | None, ...] = ()  # None is an open port
    configs: tuple[Edge, ...] = ()
    after: tuple[str, ...] = ()
    is_replaced: bool = False  # a dataset of a nested workflow, whose data comes from or goes to the outer one

    @property
    def edges(self) -> list[Edge]:
        return [each for each in self.inputs if each]

    @property
    def predecessors(self) -> list[str]:
        return [*self.after, *(each.source for each in (*self.configs, *self.edges))]


@dataclass(frozen=True, slots=True)
class Wiring:
    nodes: Mapping[str, Node]
    ends: Sequence[str]  # in the order in which Silk pulls from them


def as_workflow(project: Project, task_id: str) -> WorkflowTask:
    """A custom task runs as a workflow of that one node."""
    if isinstance(project.task(task_id), CustomTask):
        return WorkflowTask(id=task_id, operators=(WorkflowNode(id=task_id, task_id=task_id),))
    return project.task_of(WorkflowTask, task_id)


def laid_out(workflow: WorkflowTask, project: Project) -> Wiring:
    """Without asking whether each node could run."""
    layout = _Layout(project)
    ends = layout.add(workflow, "", (), ())
    _check_cycles(layout.nodes)
    return Wiring({node.id: layout.resolved(node) for node in layout.nodes.values()}, ends)


def wired(workflow: WorkflowTask, project: Project) -> Wiring:
    wiring = laid_out(workflow, project)
    for node in wiring.nodes.values():
        with located(f"Node '{node.id}'"):
            _check(node, wiring.nodes)
    return wiring


def replaceable(workflow: WorkflowTask, project: Project) -> tuple[list[str], list[str]]:
    """The ids of the datasets that a payload replaces: those that are read, and those that are written."""
    written = {node_id for node_id, edges in _data_edges(workflow).items() if any(edges)}
    inputs: dict[str, None] = {}
    outputs: dict[str, None] = {}
    for node in workflow.nodes:
        task = project.tasks.get(node.task_id)
        is_placeholder = isinstance(task, DatasetTask) and task.type == PLACEHOLDER
        if node.task_id in workflow.replaceable_outputs or (is_placeholder and node.id in written):
            outputs[node.task_id] = None
        if node.task_id in workflow.replaceable_inputs or (is_placeholder and node.id not in written):
            inputs[node.task_id] = None
    return list(inputs), list(outputs)


def check_edges(workflow: WorkflowTask) -> None:
    ids = {node.id for node in workflow.nodes}
    for node in workflow.nodes:
        for other in sorted({*node.inputs, *node.outputs, *node.config_inputs, *node.dependency_inputs} - ids - {""}):
            raise InvalidInputError(
                f"Node '{node.id}' has an edge to '{other}', which is no node of the workflow."
                + did_you_mean(other, ids)
            )
    for both in sorted({*workflow.replaceable_inputs} & {*workflow.replaceable_outputs}):
        raise InvalidInputError(f"Dataset '{both}' cannot be both a replaceable input and a replaceable output.")


def _data_edges(workflow: WorkflowTask) -> dict[str, list[Edge | None]]:
    """By node. An editor names each edge at both ends. One that only its source names takes the first open port."""
    nodes = {node.id: node for node in workflow.nodes}
    failing = {(node.id, target) for node in workflow.nodes for target in node.error_outputs}
    edges = {
        node.id: [Edge(source, (source, node.id) in failing) if source else None for source in node.inputs]
        for node in workflow.nodes
    }
    for source in workflow.nodes:
        for node in filter(None, map(nodes.get, dict.fromkeys((*source.outputs, *source.error_outputs)))):
            if source.id not in (*node.inputs, *node.config_inputs, *node.dependency_inputs):
                ports = edges[node.id]
                port = ports.index(None) if None in ports else len(ports)
                ports[port : port + 1] = [Edge(source.id, (source.id, node.id) in failing)]
    return edges


class _Layout:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.nodes: dict[str, Node] = {}
        self._forwards: dict[str, Sequence[Edge]] = {}  # nodes that give no data of their own, and whose they pass on

    def add(self, workflow: WorkflowTask, prefix: str, after: tuple[str, ...], outer: tuple[str, ...]) -> list[str]:
        if workflow.id in outer:
            raise InvalidInputError(f"The workflows {' -> '.join((*outer, workflow.id))} hold each other in a circle.")
        if len(outer) > MAX_NESTING or len(self.nodes) + len(workflow.nodes) > MAX_NODES:
            raise LimitExceededError(
                f"A workflow has at most {MAX_NODES:,} nodes, with those of {MAX_NESTING} levels of nested workflows."
            )
        check_edges(workflow)
        workflow = self._with_error_datasets(workflow)
        edges = _data_edges(workflow)
        followed: set[str] = set()
        for drawn in workflow.nodes:
            node = Node(
                id=prefix + drawn.id,
                task=self._task_at(prefix + drawn.id, drawn.task_id),
                inputs=tuple(each and Edge(prefix + each.source, each.errors) for each in edges[drawn.id]),
                configs=tuple(Edge(prefix + each) for each in drawn.config_inputs),
                after=(*after, *(prefix + each for each in drawn.dependency_inputs)),
            )
            followed.update(node.predecessors)
            self.nodes[node.id] = node
            if isinstance(node.task, WorkflowTask):
                self._nest(node, node.task, (*outer, workflow.id))
            elif isinstance(node.task, CustomTask) and not getattr(TASKS[node.task.type].factory, "has_output", True):
                self._forwards[node.id] = ()
        ends = sorted(workflow.nodes, key=lambda each: (each.priority is None, each.priority or 0, each.id))
        return [prefix + each.id for each in ends if prefix + each.id not in followed]

    def _with_error_datasets(self, workflow: WorkflowTask) -> WorkflowTask:
        """A transform without an error edge keeps its own error output, and old exports name a dataset for a node."""
        ids = {node.id for node in workflow.nodes}
        added = []
        operators = []
        for node in workflow.nodes:
            task = self._project.tasks.get(node.task_id)
            own = task.error_output if isinstance(task, TransformTask) else None
            names = [each for each in node.error_outputs if each not in ids] if node.error_outputs else [own]
            targets = [WorkflowNode(id=f"{node.id}:{each}", task_id=each) for each in names if each]
            added += targets
            operators.append(replace(node, error_outputs=(*node.error_outputs, *(each.id for each in targets))))
        return replace(workflow, operators=(*operators, *added), datasets=())

    def _task_at(self, node_id: str, task_id: str) -> Task:
        task = self._project.tasks.get(task_id)
        if task is None:
            hint = did_you_mean(task_id, self._project.tasks)
            raise InvalidInputError(f"Node '{node_id}': the project has no task '{task_id}'.{hint}")
        if isinstance(task, UnloadedTask):
            raise InvalidInputError(f"Node '{node_id}': task '{task_id}' could not be loaded: {task.reason}")
        return task

    def _nest(self, node: Node, workflow: WorkflowTask, outer: tuple[str, ...]) -> None:
        """The node's inputs take the place of the replaceable inputs, and the replaceable outputs are its output."""
        prefix = f"{node.id}/"
        ends = self.add(workflow, prefix, tuple(node.predecessors), outer)
        self.nodes[node.id] = replace(node, inputs=(), after=(*node.predecessors, *ends))
        inputs, outputs = replaceable(workflow, self._project)
        given = dict(zip(inputs, node.inputs, strict=False))
        results = {}
        for drawn in workflow.nodes:
            inner = self.nodes[prefix + drawn.id]
            is_result = drawn.task_id in outputs and bool(inner.edges)
            if edge := given.get(drawn.task_id):
                self._pass_on(inner, [edge])
            elif is_result and isinstance(inner.task, DatasetTask) and inner.task.type == PLACEHOLDER:
                results[inner.id] = Edge(inner.id)
                self._pass_on(inner, inner.edges)
            elif is_result:
                results[drawn.task_id] = Edge(inner.id)
        self._forwards[node.id] = list(results.values())

    def _pass_on(self, node: Node, edges: Sequence[Edge]) -> None:
        self._forwards[node.id] = edges
        self.nodes[node.id] = replace(node, inputs=(), after=tuple(node.predecessors), is_replaced=True)

    def resolved(self, node: Node) -> Node:
        """With edges from where the data really comes. The nodes in between still run first."""

        def copies_itself(edge: Edge | None) -> bool:
            return isinstance(node.task, DatasetTask) and edge is not None and self.nodes[edge.source].task == node.task

        inputs = tuple(each for each in self._origins(node.inputs) if not copies_itself(each))
        configs = tuple(filter(None, self._origins(node.configs)))
        passed = (each.source for each in (*node.configs, *node.edges) if each not in (*inputs, *configs))
        return replace(node, inputs=inputs, configs=configs, after=(*node.after, *passed))

    def _origins(self, edges: Iterable[Edge | None]) -> Iterator[Edge | None]:
        for edge in edges:
            if edge and edge.source in self._forwards:
                yield from self._origins(self._forwards[edge.source])
            else:
                yield edge


def _check_cycles(nodes: Mapping[str, Node]) -> None:
    try:
        TopologicalSorter({node.id: node.predecessors for node in nodes.values()}).prepare()
    except CycleError as error:
        raise InvalidInputError(
            f"The nodes {' -> '.join(error.args[1])} form a cycle. To use a task twice, put it at a second node."
        ) from None


def _check(node: Node, nodes: Mapping[str, Node]) -> None:
    if node.is_replaced:
        return
    for edge in node.edges:
        if edge.errors and not isinstance(nodes[edge.source].task, TransformTask):
            raise InvalidInputError(
                f"it has an error edge from '{edge.source}', and only a transform rejects entities."
            )
    match node.task:
        case DatasetTask(read_only=True) if node.edges:
            raise InvalidInputError(f"the dataset '{node.task.id}' is read-only, so the workflow cannot write to it.")
        case DatasetTask() if node.task.type == PLACEHOLDER:
            raise InvalidInputError(
                f"'{node.task.id}' is a variable dataset, which has no data of its own. Run the workflow on a payload."
            )
        case TransformTask() if not node.edges:
            raise InvalidInputError(f"the transform '{node.task.id}' has no input. Connect one to it.")
        case LinkingTask() if len(node.inputs) != 2 or None in node.inputs:
            raise InvalidInputError(f"the linking task '{node.task.id}' needs two inputs: source, then target.")
    if not (node.configs or waits_for_run(node.task)):
        check_credentials(node.task)
