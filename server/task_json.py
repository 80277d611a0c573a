"""What the task routes tell about a task, beyond the task itself."""

from collections.abc import Iterable, Iterator
from typing import Any, NotRequired, TypedDict, cast

from sericin.kg.formats import json
from sericin.kg.formats.json import written
from sericin.kg.formats.json.tasks import TASK_TYPES
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.linkage import Comparison, walk_similarities
from sericin.kg.model.mapping import ObjectRule, Rule
from sericin.kg.model.paths import Backward, Forward, Path, format_path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import (
    CustomTask,
    DatasetTask,
    LinkingTask,
    Task,
    TransformTask,
    input_ids,
    kind_of,
    output_ids,
)
from sericin.kg.workspace.relations import references, relations_of

_SELECTIONS = ("selection", "source", "target")
_REFERENCES = ("inputId", "output", "errorOutput")


class TaskRelations(TypedDict):
    inputTasks: list[str]
    outputTasks: list[str]
    referencedTasks: list[str]
    dependentTasksDirect: list[str]
    dependentTasksAll: list[str]


class PathSchema(TypedDict):
    paths: list[str]


class TaskSchemata(TypedDict):
    input: list[PathSchema] | None
    output: PathSchema | None


class TaskMetadata(written.Metadata):
    project: str
    id: str
    taskType: written.TaskType  # noqa: N815 (a key of the JSON)
    schemata: TaskSchemata
    relations: TaskRelations


class LabelledValue(TypedDict):
    """The value of a selection is an object of these."""

    value: Any
    label: NotRequired[str]


class LabelledData(TypedDict):
    """Its other fields are those of the task without labels."""

    taskType: written.TaskType
    parameters: dict[str, LabelledValue]


class LabelledTask(TypedDict):
    id: str
    project: str
    taskType: written.TaskType
    metadata: written.Metadata
    data: LabelledData


def relations(project: Project, task: Task) -> TaskRelations:
    known = relations_of(project)
    return TaskRelations(
        inputTasks=list(input_ids(task)),
        outputTasks=list(output_ids(task)),
        referencedTasks=references(task),
        dependentTasksDirect=known.direct_dependants(task.id),
        dependentTasksAll=known.dependants(task.id),
    )


def metadata(project: Project, task: Task) -> TaskMetadata:
    return {
        **json.write_metadata(task.metadata),
        "project": project.id,
        "id": task.id,
        "taskType": TASK_TYPES[kind_of(task)],
        "schemata": schemata(project, task),
        "relations": relations(project, task),
    }


def with_labels(project: Project, task: Task) -> LabelledTask:
    """Each parameter as an object with its `value`, and with a `label` if it refers to a task."""

    def reified(name: str, value: Any) -> object:
        if isinstance(task, DatasetTask | CustomTask):
            return {"value": value}
        if name in _SELECTIONS:
            return {"value": {part: reified(part, each) for part, each in value.items()}}
        referred = project.tasks.get(value) if name in _REFERENCES else None
        return {"value": value} | ({"label": referred.metadata.label or referred.id} if referred else {})

    document = json.write_task(task, project.id, project.prefixes)
    parameters = {name: reified(name, value) for name, value in document["data"]["parameters"].items()}
    return cast("LabelledTask", document | {"data": document["data"] | {"parameters": parameters}})


def schemata(project: Project, task: Task) -> TaskSchemata:
    """The paths that a task reads from each input, and those that it writes. A dataset fixes neither."""

    def schema(paths: Iterable[Path]) -> PathSchema:
        return {"paths": [format_path(path, project.prefixes) for path in dict.fromkeys(paths) if path]}

    match task:
        case TransformTask():
            return {"input": [schema(_read_paths(task.root))], "output": schema(_written_paths(task.root))}
        case LinkingTask():
            operators = walk_similarities(task.rule.operator) if task.rule.operator else ()
            sides = [(each.source, each.target) for each in operators if isinstance(each, Comparison)]
            inputs = [schema(input_paths(*(pair[side] for pair in sides))) for side in (0, 1)]
            return {"input": inputs, "output": schema([(Forward(task.rule.link_type),)])}
        case _:
            return {"input": None, "output": None}


def _read_paths(rule: Rule) -> Iterable[Path]:
    if isinstance(rule, ObjectRule):
        return (rule.source_path + path for child in rule.children for path in _read_paths(child))
    return input_paths(rule.operator)


def _written_paths(rule: Rule) -> Iterator[Path]:
    target = rule.target
    own: Path = ((Backward if target.backward else Forward)(target.property),) if target and target.property else ()
    yield own
    if isinstance(rule, ObjectRule):
        yield from (own + path for child in rule.children for path in _written_paths(child))
