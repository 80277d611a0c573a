"""Which tasks a run goes through, and which datasets each of them reads and writes."""

from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter

from sericin.kg.model.mapping import walk_rules
from sericin.kg.model.project import Project
from sericin.kg.model.reports import RunReport
from sericin.kg.model.runs import Flow, RuleUse
from sericin.kg.model.tasks import DatasetTask, LinkingTask, Task, TransformTask, input_ids, output_ids
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.workflow.ordering import named_datasets
from sericin.kg.workflow.wiring import Node, laid_out

_LINKAGE_RULE = "linkage"

type _Ids = dict[str, None]  # a set that keeps its order


def flows_of(project: Project, task_id: str) -> list[Flow]:
    """Each after those that it waits for, with the steps of nested workflows among them."""
    task = project.task(task_id)
    if isinstance(task, WorkflowTask):
        return list(_workflow_flows(laid_out(task, project).nodes, project))
    upstream = tuple(project.upstream(task_id))
    return [_flow(task, input_ids(task), upstream, output_ids(task))]


def steps_of(report: RunReport) -> Iterator[RunReport]:
    """With those of nested workflows."""
    for step in report.steps:
        yield step
        yield from steps_of(step)


def _workflow_flows(nodes: Mapping[str, Node], project: Project) -> Iterator[Flow]:
    sorter = TopologicalSorter({node.id: node.predecessors for node in nodes.values()})
    in_order = [nodes[each] for each in sorter.static_order()]
    upstream: dict[str, _Ids] = {}
    for node in in_order:
        upstream[node.id] = dict.fromkeys(each.id for each in named_datasets(node.task, project))
        for edge in (*(() if isinstance(node.task, DatasetTask) else node.edges), *node.configs):
            upstream[node.id] |= {nodes[edge.source].task.id: None} | upstream[edge.source]
    targets: dict[str, _Ids] = {node.id: {} for node in in_order}
    for node in reversed(in_order):
        for edge in node.edges:
            targets[edge.source] |= {node.task.id: None} if isinstance(node.task, DatasetTask) else targets[node.id]
    for node in in_order:
        sources = [nodes[edge.source] for edge in node.edges]
        if not isinstance(node.task, DatasetTask | WorkflowTask):
            direct = tuple(dict.fromkeys(each.task.id for each in sources))
            yield _flow(node.task, direct, tuple(upstream[node.id]), tuple(targets[node.id]))
        elif copied := tuple(dict.fromkeys(each.task.id for each in sources if isinstance(each.task, DatasetTask))):
            yield _flow(node.task, copied, copied, (node.task.id,))


def _flow(task: Task, inputs: tuple[str, ...], upstream: tuple[str, ...], targets: tuple[str, ...]) -> Flow:
    rules = tuple(RuleUse(rule_id=rule_id, property=name) for rule_id, name in _written(task) if name)
    return Flow(task_id=task.id, input_ids=inputs, upstream_ids=upstream, target_ids=targets, rules=rules)


def _written(task: Task) -> Iterator[tuple[str, str | None]]:
    if isinstance(task, TransformTask):
        yield from ((rule.id, rule.target.property) for rule in walk_rules(task.root) if rule.target)
    elif isinstance(task, LinkingTask):
        yield from ((_LINKAGE_RULE, name) for name in (task.rule.link_type, task.rule.inverse_link_type))
