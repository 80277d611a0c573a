"""The transforms that take pushed records, and the names by which a client can ask for one."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeGuard
from uuid import NAMESPACE_URL, uuid5

from sericin.kg.datasets.absorb import ABSORB, AbsorbDataset
from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.datasets.rdf.graphs import graph_of
from sericin.kg.model.errors import ConflictError, InvalidInputError, NotFoundError, did_you_mean
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, Task, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.reconciliation.transformer import reconciles
from sericin.kg.workspace.projects import Projects


@dataclass(frozen=True, slots=True, eq=False)
class Mapping:
    space: str
    task: TransformTask
    source: AbsorbDataset
    graph: str
    reads_store: bool
    context: bytes = field(repr=False)  # pickled once, since every batch takes it to a worker

    @property
    def uuid(self) -> str:
        return _uuid(self.space, self.task.id)


class Mappings:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._found: dict[tuple[str, str], tuple[Project, Mapping]] = {}

    def named(self, space: str, name: str) -> Mapping:
        """Each by its id or label, and the mapping also by its UUID."""
        project = self._space(space)
        known, mapping = self._found.get((project.id, name), (None, None))
        if mapping is None or known is not project:
            mapping = self._open(project, _transform_named(project, name))
            self._found[project.id, name] = project, mapping
        return mapping

    def with_uuid(self, uuid: str) -> Mapping:
        wanted = uuid.strip().lower()
        found = [
            (project.id, task.id)
            for project in self._projects.all()
            for task in _absorbing(project)
            if wanted in (task.id.lower(), _uuid(project.id, task.id))
        ]
        if not found:
            raise NotFoundError(f"No mapping has the UUID '{uuid[:200]}'. GET /ws/absorb lists them.")
        if len(found) > 1:
            raise ConflictError(f"Several spaces have a mapping '{uuid}'. Name it with its space.")
        return self.named(*found[0])

    def all(self) -> list[Mapping]:
        return [
            self.named(project.id, task.id)
            for project in self._projects.all()
            for task in _absorbing(project)
            if _graph(project, task)
        ]

    def _space(self, name: str) -> Project:
        try:
            return self._projects.get(name)
        except NotFoundError:
            labelled = [project for project in self._projects.all() if project.metadata.label == name]
            if len(labelled) != 1:
                raise
            return labelled[0]

    def _open(self, project: Project, task: TransformTask) -> Mapping:
        if task not in _absorbing(project):
            raise InvalidInputError(f"Transform '{task.id}' is no mapping: its input must be of the type '{ABSORB}'.")
        if (graph := _graph(project, task)) is None:
            raise InvalidInputError(f"Transform '{task.id}' is no mapping: its output must be a graph to write to.")
        source = open_dataset(project.task_of(DatasetTask, task.selection.input_id), PluginContext(project=project))
        assert isinstance(source, AbsorbDataset)
        context = pickle.dumps(self._projects.context(project.id))
        return Mapping(project.id, task, source, graph, reconciles(task), context)


def _uuid(project_id: str, task_id: str) -> str:
    return str(uuid5(NAMESPACE_URL, f"urn:sericin:mapping:{project_id}:{task_id}"))


def is_mapping(task: Task, project: Project) -> TypeGuard[TransformTask]:
    source = project.tasks.get(task.selection.input_id) if isinstance(task, TransformTask) else None
    return isinstance(source, DatasetTask) and source.type == ABSORB


def _absorbing(project: Project) -> Iterator[TransformTask]:
    return (task for task in project.tasks.values() if is_mapping(task, project))


def mappings_into(graph: str, project: Project) -> list[TransformTask]:
    return [task for task in _absorbing(project) if _graph(project, task) == graph]


def _graph(project: Project, task: TransformTask) -> str | None:
    output = project.tasks.get(task.output or "")
    return graph_of(output, project) if isinstance(output, DatasetTask) and not output.read_only else None


def _transform_named(project: Project, name: str) -> TransformTask:
    if name in project.tasks and isinstance(task := project.tasks[name], TransformTask):
        return task
    mappings = list(_absorbing(project))
    found = [each for each in mappings if name == each.metadata.label or name.lower() == _uuid(project.id, each.id)]
    if not found:
        hint = did_you_mean(name, (each.id for each in mappings))
        raise NotFoundError(f"The space '{project.id}' has no mapping '{name[:200]}'.{hint}")
    if len(found) > 1:
        raise ConflictError(f"Several mappings are called '{name}'. Use an id: {', '.join(e.id for e in found)}.")
    return found[0]
