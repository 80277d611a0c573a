"""The kinds of task that a project holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sericin.kg.model.inputs import Parameters
from sericin.kg.model.linkage import LinkageRule, ReferenceLinks
from sericin.kg.model.mapping import ObjectRule
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.workflows import WorkflowTask

type TaskKind = Literal["dataset", "transform", "linking", "workflow", "custom"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which entities of which dataset or transform a task reads."""

    input_id: str = ""
    type_uri: str = ""  # a class IRI, a sheet, a table or a path, as the dataset has it
    restriction: str = ""  # a SPARQL pattern on ?a


@dataclass(frozen=True, slots=True, kw_only=True)
class DatasetTask:
    id: str
    type: str
    parameters: Parameters = field(default_factory=dict)  # only those that the user has set
    templates: Parameters = field(default_factory=dict)
    uri_property: str | None = None
    read_only: bool = False
    metadata: Metadata = Metadata()


@dataclass(frozen=True, slots=True, kw_only=True)
class TransformTask:
    id: str
    selection: Selection = Selection()
    root: ObjectRule = ObjectRule()
    output: str | None = None
    error_output: str | None = None
    abort_on_errors: bool = False
    target_vocabularies: str = "all installed vocabularies"
    templates: Parameters = field(default_factory=dict)
    metadata: Metadata = Metadata()


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkingTask:
    id: str
    source: Selection = Selection()
    target: Selection = Selection()
    rule: LinkageRule = LinkageRule()
    output: str | None = None
    reference_links: ReferenceLinks = ReferenceLinks()
    link_limit: int | None = None  # a run that finds more fails; it is never cut short
    timeout_seconds: int | None = None
    templates: Parameters = field(default_factory=dict)
    metadata: Metadata = Metadata()


@dataclass(frozen=True, slots=True, kw_only=True)
class CustomTask:
    """An operator of workflows, or a scheduler: a plugin with its parameters."""

    id: str
    type: str
    parameters: Parameters = field(default_factory=dict)  # only those that the user has set
    templates: Parameters = field(default_factory=dict)
    metadata: Metadata = Metadata()


@dataclass(frozen=True, slots=True, kw_only=True)
class UnloadedTask:
    """An imported task that Sericin cannot run. It is kept as it came, so that an export loses nothing."""

    id: str
    kind: TaskKind
    reason: str
    documents: Mapping[str, str]  # by path within the project's folder in an archive
    metadata: Metadata = Metadata()


type Task = DatasetTask | TransformTask | LinkingTask | WorkflowTask | CustomTask | UnloadedTask


def kind_of(task: Task) -> TaskKind:
    match task:
        case DatasetTask():
            return "dataset"
        case TransformTask():
            return "transform"
        case LinkingTask():
            return "linking"
        case WorkflowTask():
            return "workflow"
        case CustomTask():
            return "custom"
        case UnloadedTask():
            return task.kind


def input_ids(task: Task) -> tuple[str, ...]:
    match task:
        case TransformTask():
            return _named(task.selection.input_id)
        case LinkingTask():
            return _named(task.source.input_id, task.target.input_id)
        case _:
            return ()


def output_ids(task: Task) -> tuple[str, ...]:
    match task:
        case TransformTask():
            return _named(task.output, task.error_output)
        case LinkingTask():
            return _named(task.output)
        case _:
            return ()


def referenced_ids(task: Task) -> tuple[str, ...]:
    if isinstance(task, WorkflowTask):
        return _named(*(node.task_id for node in task.nodes))
    return _named(*input_ids(task), *output_ids(task))


def _named(*ids: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, ids)))
