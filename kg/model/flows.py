"""Which tasks a run goes through, and which datasets each of them reads and writes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from sericin.kg.model.mapping import walk_rules
from sericin.kg.model.project import Project
from sericin.kg.model.runs import Flow, RuleUse
from sericin.kg.model.tasks import DatasetTask, LinkingTask, Task, TransformTask, input_ids, output_ids
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask

LINKAGE_RULE = "linkage"


def flows_of(project: Project, task_id: str) -> list[Flow]:
    """Each after those that it waits for. A nested workflow is spelt out once, and a missing task is left out."""
    return list(_flows(project, project.task(task_id), set()))


def _flows(project: Project, task: Task, seen: set[str]) -> Iterator[Flow]:
    if not isinstance(task, WorkflowTask):
        upstream = tuple(project.upstream(task.id))
        yield Flow(
            task_id=task.id,
            input_ids=input_ids(task),
            upstream_ids=upstream,
            target_ids=output_ids(task),
            rules=tuple(_rules(task)),
        )
    elif task.id not in seen:
        seen.add(task.id)
        yield from _Edges(project, task).flows(seen)


def _rules(task: Task) -> Iterator[RuleUse]:
    if isinstance(task, TransformTask):
        targeted = ((rule.id, rule.target.property) for rule in walk_rules(task.root) if rule.target)
        yield from (RuleUse(rule_id=rule_id, property=name) for rule_id, name in targeted if name)
    elif isinstance(task, LinkingTask):
        names = filter(None, (task.rule.link_type, task.rule.inverse_link_type))
        yield from (RuleUse(rule_id=LINKAGE_RULE, property=name) for name in names)


class _Edges:
    def __init__(self, project: Project, workflow: WorkflowTask) -> None:
        self._project = project
        self._nodes = {node.id: node for node in workflow.nodes if node.task_id in project.tasks}

    def flows(self, seen: set[str]) -> Iterator[Flow]:
        nodes = self._in_order()
        upstream: dict[str, dict[str, None]] = {}
        targets: dict[str, dict[str, None]] = {node.id: {} for node in nodes}
        for node in nodes:
            upstream[node.id] = self._upstream(node, upstream)
        for node in reversed(nodes):
            for source in self._among(node.inputs):
                targets[source.id] |= {node.task_id: None} if self._is_dataset(node) else targets[node.id]
            targets[node.id] |= {each.task_id: None for each in self._among(node.error_outputs)}
        for node in nodes:
            task, sources = self._project.tasks[node.task_id], self._among(node.inputs)
            if isinstance(task, WorkflowTask):
                yield from _flows(self._project, task, seen)
            elif not isinstance(task, DatasetTask):
                (own,) = _flows(self._project, task, seen)
                direct = tuple(dict.fromkeys(each.task_id for each in sources)) or own.input_ids
                yield replace(
                    own, input_ids=direct, upstream_ids=tuple(upstream[node.id]), target_ids=tuple(targets[node.id])
                )
            elif copied := tuple(dict.fromkeys(each.task_id for each in sources if self._is_dataset(each))):
                yield Flow(task_id=task.id, input_ids=copied, upstream_ids=copied, target_ids=(task.id,))

    def _upstream(self, node: WorkflowNode, known: dict[str, dict[str, None]]) -> dict[str, None]:
        sources = [] if self._is_dataset(node) else self._among(node.inputs)
        found = dict.fromkeys(() if sources else self._project.upstream(node.task_id))
        for source in (*sources, *self._among(node.config_inputs)):
            found |= {source.task_id: None} | known.get(source.id, {})
        return found

    def _in_order(self) -> list[WorkflowNode]:
        sorter = TopologicalSorter[str]()
        for node in self._nodes.values():
            earlier = self._among((*node.inputs, *node.config_inputs, *node.dependency_inputs))
            sorter.add(node.id, *(each.id for each in earlier))
        with suppress(CycleError):  # such a workflow is refused when it runs
            return self._among(tuple(sorter.static_order()))
        return list(self._nodes.values())

    def _among(self, node_ids: tuple[str, ...]) -> list[WorkflowNode]:
        return [self._nodes[each] for each in node_ids if each in self._nodes]

    def _is_dataset(self, node: WorkflowNode) -> bool:
        return isinstance(self._project.tasks[node.task_id], DatasetTask)
