"""The values that an editor can offer for a plugin's parameter."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from sericin.kg.datasets.collectors.protocol import PROTOCOLS
from sericin.kg.formats.spellings import VOCABULARY_CATEGORIES, write_loose_name
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.mapping import walk_rules
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.model.schedulers import SCHEDULER
from sericin.kg.model.shorthands import rule_type
from sericin.kg.model.tasks import TaskKind, TransformTask, UnloadedTask, kind_of
from sericin.kg.plugins.parameters import FileName, Iri, Parameter, TaskId
from sericin.kg.plugins.registry import Plugin
from sericin.kg.workspace.activities.declared.caches import TYPES_CACHE
from sericin.kg.workspace.workspace import Workspace

SELECTION = "datasetSelectionParameter"
_CHARSETS = ("UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE", "ISO-8859-1", "ISO-8859-15", "windows-1250", "windows-1252")


class Option(NamedTuple):
    value: str
    label: str | None = None


# From the workspace, the project's id, and the values of the parameters that the options depend on.
type Options = Callable[[Workspace, str, Sequence[str]], Iterable[Option]]


@dataclass(frozen=True, slots=True)
class Completer:
    options: Options
    only_these: bool = False
    has_labels: bool = False
    depends_on: tuple[str, ...] = ()


def _fixed(values: Iterable[str]) -> Options:
    return lambda *_: map(Option, values)


def _given(project_id: str) -> str:
    if not project_id:
        raise InvalidInputError("The values of this parameter depend on the project. Send its 'projectId'.")
    return project_id


def _tasks(kinds: Sequence[TaskKind], workspace: Workspace, project_id: str, _: Sequence[str]) -> list[Option]:
    tasks = workspace.projects.get(_given(project_id)).tasks.values()
    usable = (each for each in tasks if kind_of(each) in kinds and not isinstance(each, UnloadedTask))
    options = (Option(each.id, each.metadata.label or each.id) for each in usable)
    return sorted(options, key=lambda each: (each.label or "").casefold())


def _task_completer(*kinds: TaskKind) -> Completer:
    return Completer(partial(_tasks, kinds), only_these=True, has_labels=True)


def _files(workspace: Workspace, project_id: str, _: Sequence[str]) -> Iterable[Option]:
    return (Option(each.name) for each in workspace.projects.files(_given(project_id)))


def _graphs(workspace: Workspace, *_: object) -> Iterable[Option]:
    return (Option(each) for each in workspace.store.graph_names("") if not each.startswith(SYSTEM_GRAPHS))


def _vocabularies(workspace: Workspace, *_: object) -> Iterable[Option]:
    return (Option(each.vocabulary.iri) for each in workspace.vocabularies.indexes())


def _target_vocabularies(workspace: Workspace, *_: object) -> Iterable[Option]:
    return (*map(Option, VOCABULARY_CATEGORIES), *_vocabularies(workspace))


def _protocols(*_: object) -> Iterable[Option]:
    return (Option(each.id, each.label) for each in PROTOCOLS)


def _types(workspace: Workspace, project_id: str, given: Sequence[str]) -> Iterable[Option]:
    project = workspace.projects.get(_given(project_id))
    if not (given and given[0]):
        return ()
    if isinstance(task := project.task(given[0]), TransformTask):
        types = filter(None, map(rule_type, walk_rules(task.root)))
        return (Option(write_loose_name(each, project.prefixes)) for each in dict.fromkeys(types))
    cached: Any = workspace.activities.value_of(workspace.activities.get(project_id, task.id, TYPES_CACHE))
    return map(Option, cached["types"])


_BY_PLUGIN: Mapping[tuple[str, str], Completer] = {
    (SELECTION, "inputId"): _task_completer("dataset", "transform"),
    (SELECTION, "typeUri"): Completer(_types, depends_on=("inputId",)),
    (SCHEDULER, "task"): _task_completer("workflow", "transform", "linking"),
    ("transform", "targetVocabularies"): Completer(_target_vocabularies),
    ("collector", "protocol"): Completer(_protocols, only_these=True, has_labels=True),
    ("reconcile", "vocabulary"): Completer(_vocabularies),
    ("setParameters", "output"): _task_completer("dataset", "transform", "linking", "custom"),
}


def completer_of(plugin: Plugin[Any], parameter: Parameter) -> Completer | None:
    if special := _BY_PLUGIN.get((plugin.id, parameter.id)):
        return special
    if parameter.choices:
        return Completer(_fixed(parameter.choices), only_these=True)
    if parameter.annotation is FileName:
        return Completer(_files)
    if parameter.annotation is TaskId:
        return _task_completer("dataset")
    # The graphs of a file or an endpoint are not the workspace's.
    if parameter.annotation is Iri and "graph" in parameter.id.lower() and plugin.category not in ("File", "Remote"):
        return Completer(_graphs)
    return Completer(_fixed(_CHARSETS)) if parameter.id == "charset" else None
