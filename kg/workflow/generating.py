"""Makes a workflow that joins the entities of several tasks by the linking tasks between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from sericin.kg.model.errors import ConflictError, InvalidInputError, SericinError, did_you_mean
from sericin.kg.model.inputs import PathInput
from sericin.kg.model.mapping import MappingTarget, ObjectRule, Rule, ValueRule
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import RDF_TYPE, check_identifier, unused_identifier
from sericin.kg.model.paths import Backward, Forward, LanguageFilter, Path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Selection, Task, TransformTask, input_ids
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.sources import open_source

GENERATOR = "urn:sericin:workflowGenerator"  # as their creator, it marks the tasks that go with the workflow
_COLUMN_WIDTH, _ROW_HEIGHT = 280, 120


class NoSuchPropertyError(SericinError):
    title = "No such property"


@dataclass(frozen=True, slots=True, kw_only=True)
class MergeRequest:
    workflow_id: str
    start: str
    selected: Mapping[str, Mapping[str, str] | None]  # by task, its properties with their new names; None for all
    joins: Sequence[tuple[str, str]]
    output_id: str


def generated_tasks(context: PluginContext, request: MergeRequest) -> list[Task]:
    """The workflow comes last."""
    project, workflow_id = context.project, check_identifier(request.workflow_id, "workflow")
    if workflow_id in project.tasks:
        raise ConflictError(f"A task with the id '{workflow_id}' already exists.")
    output = project.task_of(DatasetTask, request.output_id)
    if output.read_only:
        raise InvalidInputError(f"The dataset '{output.id}' is read-only.")
    selected = {request.start: None, **request.selected}
    linkings = _linkings(project, request, list(selected))
    selections = {side.input_id: side for each in linkings for side in (each.source, each.target)}
    made: dict[str, Task] = {}

    def add(task: TransformTask | CustomTask, label: str) -> str:
        task_id = unused_identifier(f"{workflow_id[:50]}_{task.id}", {*project.tasks, *made, workflow_id}, "task")
        made[task_id] = replace(task, id=task_id, metadata=Metadata(label=label, created_by=GENERATOR))
        return task_id

    tables = []
    for task_id, properties in selected.items():
        selection = selections.get(task_id, Selection(input_id=task_id))
        if properties is None and isinstance(project.task(task_id), TransformTask):
            tables.append(task_id)
        else:
            tables.append(add(_projection(context, selection, properties), f"Properties of {task_id}"))
    merge = add(CustomTask(id="merge", type="Merge"), f"Merge into {request.start}")
    canvas = _Canvas(replace(project, tasks={**project.tasks, **made}))
    canvas.place(
        output.id, [canvas.place(merge, [canvas.reading(each) for each in (*tables, *(x.id for x in linkings))])]
    )
    return [*made.values(), canvas.workflow(workflow_id)]


def _linkings(project: Project, request: MergeRequest, selected: Sequence[str]) -> list[LinkingTask]:
    for task_id in selected:
        if not isinstance(project.task(task_id), TransformTask | DatasetTask):
            raise InvalidInputError(f"Task '{task_id}' cannot be merged. Select transforms or datasets.")
    linkings = [each for each in project.tasks.values() if isinstance(each, LinkingTask)]
    found: dict[str, LinkingTask] = {}
    for pair in request.joins:
        if request.start not in pair or not set(pair) <= set(selected) or pair[0] == pair[1]:
            raise InvalidInputError(
                f"The join of '{pair[0]}' and '{pair[1]}' must be of the start task and another selected task."
            )
        fitting = (each for wanted in (pair, pair[::-1]) for each in linkings if input_ids(each) == wanted)
        if (linking := next(fitting, None)) is None:
            raise InvalidInputError(f"No linking task has '{pair[0]}' and '{pair[1]}' as its inputs. Create one first.")
        found[linking.id] = linking
    for task_id in selected[1:]:
        if not any(task_id in pair for pair in request.joins):
            raise InvalidInputError(f"No entry of joinTasks joins '{task_id}' to the start task '{request.start}'.")
    return list(found.values())


def _projection(context: PluginContext, selection: Selection, properties: Mapping[str, str] | None) -> TransformTask:
    """A transform that passes on the entities' URIs and types, and the chosen properties."""
    task = context.project.task(selection.input_id)
    ids = (f"rule{number}" for number in count(1))
    rules: list[Rule]
    if isinstance(task, TransformTask):
        selection, rules = Selection(input_id=task.id), list(_passing_on([task.root], ids))
    else:
        paths = (each.path for each in open_source(task.id, context).paths(selection) if each.has_values)
        names = (step.name for (step,) in paths if isinstance(step, Forward))
        rules = [_copy(next(ids), MappingTarget(property=name)) for name in names]
    if properties is not None:
        offered = [each.target.property for each in rules if each.target]
        for name in (each for each in properties if each not in offered):
            raise NoSuchPropertyError(
                f"The selected task '{task.id}' has no output property '{name}'." + did_you_mean(name, offered)
            )
        names_now = {RDF_TYPE: RDF_TYPE, **properties}
        rules = [
            replace(rule, target=replace(rule.target, property=new))
            for old, new in names_now.items()
            for rule in rules
            if rule.target and rule.target.property == old
        ]
    return TransformTask(id=task.id, selection=selection, root=ObjectRule(property_rules=tuple(rules)))


def _passing_on(mappings: Iterable[ObjectRule], ids: Iterator[str]) -> Iterator[Rule]:
    """Rules that read what the mappings write, and write the same."""
    by_path: dict[Path, list[tuple[MappingTarget, Rule]]] = {}
    for rule in (each for mapping in mappings for each in _own_rules(mapping)):
        if rule.target:
            by_path.setdefault(_path_to(rule.target), []).append((rule.target, rule))
    for path, writers in by_path.items():
        target = writers[0][0] if len(writers) == 1 else replace(writers[0][0], single=False)
        if any(each.value_type != target.value_type for each, _ in writers):
            raise InvalidInputError(f"The property '{target.property}' has values of several types. Give it one.")
        if objects := [rule for _, rule in writers if isinstance(rule, ObjectRule)]:
            own_uri = ValueRule(id=next(ids), operator=PathInput(id="uri", path=()))
            children = tuple(_passing_on(objects, ids))
            yield ObjectRule(id=next(ids), source_path=path, target=target, uri_rule=own_uri, property_rules=children)
        else:
            yield _copy(next(ids), target)


def _own_rules(mapping: ObjectRule) -> Iterator[Rule]:
    for rule in (*mapping.type_rules, *mapping.property_rules):
        if isinstance(rule, ObjectRule) and not rule.target.property:
            yield from _own_rules(rule)
        else:
            yield rule


def _path_to(target: MappingTarget) -> Path:
    step, language = (Backward if target.backward else Forward)(target.property), target.value_type.language
    return (step, LanguageFilter("=", language)) if language else (step,)


def _copy(rule_id: str, target: MappingTarget) -> ValueRule:
    return ValueRule(id=rule_id, operator=PathInput(id=rule_id, path=_path_to(target)), target=target)


class _Canvas:
    """Each node stands one column to the right of its inputs."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._nodes: dict[str, WorkflowNode] = {}
        self._reading: dict[str, str] = {}

    def reading(self, task_id: str, readers: tuple[str, ...] = ()) -> str:
        """The node that gives a task's entities, behind the nodes of its own inputs."""
        if task_id in readers:
            raise InvalidInputError(f"The tasks {' -> '.join((*readers, task_id))} read each other in a circle.")
        if task_id not in self._reading:
            inputs = [self.reading(each, (*readers, task_id)) for each in input_ids(self._project.task(task_id))]
            self._reading[task_id] = self.place(task_id, inputs)
        return self._reading[task_id]

    def place(self, task_id: str, inputs: Sequence[str]) -> str:
        node_id = unused_identifier(task_id, self._nodes, "node")
        x = max((self._nodes[each].x + _COLUMN_WIDTH for each in inputs), default=0.0)
        y = float(_ROW_HEIGHT * sum(each.x == x for each in self._nodes.values()))
        for each in inputs:
            self._nodes[each] = replace(self._nodes[each], outputs=(*self._nodes[each].outputs, node_id))
        self._nodes[node_id] = WorkflowNode(id=node_id, task_id=task_id, x=x, y=y, inputs=tuple(inputs))
        return node_id

    def workflow(self, workflow_id: str) -> WorkflowTask:
        nodes = self._nodes.values()
        datasets = tuple(each for each in nodes if isinstance(self._project.tasks[each.task_id], DatasetTask))
        operators = tuple(each for each in nodes if each not in datasets)
        metadata = Metadata(label=workflow_id, created_by=GENERATOR)
        return WorkflowTask(id=workflow_id, operators=operators, datasets=datasets, metadata=metadata)
