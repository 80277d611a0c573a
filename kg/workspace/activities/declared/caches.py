"""The caches of tasks. Each runs again when it is asked for and something that it read has changed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from sericin.kg.formats.reports import xml_of
from sericin.kg.formats.spellings import write_loose_name
from sericin.kg.model.tasks import LinkingTask, Task, TransformTask
from sericin.kg.workflow import caching
from sericin.kg.workflow.inspection import dataset_types
from sericin.kg.workspace.activities import Run, activity
from sericin.kg.workspace.activities.declaration import Basis

if TYPE_CHECKING:
    from sericin.kg.workspace.workspace import Workspace

TYPES_CACHE = "TypesCache"
REMOTE_SECONDS = 60  # nothing tells when a database or an endpoint changes


def _basis(part_of: Callable[[Any], object], workspace: Workspace, project_id: str, task_id: str) -> Basis:
    context = workspace.projects.public_context(project_id)
    project = context.project
    own, inputs = project.task(task_id), [project.tasks[each] for each in project.upstream(task_id)]
    versions = [version for task in (own, *inputs) for version in workspace.versions.of_data(task, context)]
    seen = part_of(own), inputs, versions, project.prefixes, project.variables
    return Basis(seen, REMOTE_SECONDS) if any(each.medium == "remote" for each in versions) else Basis(seen)


def _cache(xml_root: str, part_of: Callable[[Any], object]) -> dict[str, Any]:
    """`part_of` gives what the cache reads of its own task."""
    return {"basis": partial(_basis, part_of), "to_xml": partial(xml_of, xml_root), "queued": False}


def _read(run: Run, function: Callable[..., Any], argument: object) -> Any:
    return run.workspace.runner.work(run.project_id, run.progress, run.cancellation, function, argument)


def _task[T: Task](run: Run, kind: type[T]) -> T:
    return run.workspace.projects.get(run.project_id).task_of(kind, run.task_id)


@activity(TYPES_CACHE, "Types cache", "dataset", **_cache("Types", lambda task: task))
def cache_types(run: Run) -> object:
    """Holds the types of a dataset's entities."""
    prefixes = run.workspace.projects.get(run.project_id).prefixes
    return {"types": [write_loose_name(each, prefixes) for each in _read(run, dataset_types, run.task_id)]}


@activity("TransformPathsCache", "Transform paths cache", "transform", **_cache("Paths", lambda task: task.selection))
def cache_transform_paths(run: Run) -> object:
    """Holds the paths of the entities that the transform reads."""
    return _read(run, caching.selection_paths, _task(run, TransformTask).selection)


@activity(
    "LinkingPathsCache", "Linking paths cache", "linking", **_cache("Paths", lambda task: (task.source, task.target))
)
def cache_linking_paths(run: Run) -> object:
    """Holds the paths of the source's entities and of the target's."""
    task = _task(run, LinkingTask)
    return {side: _read(run, caching.selection_paths, getattr(task, side)) for side in ("source", "target")}


@activity("ReferenceEntitiesCache", "Reference entities cache", "linking", **_cache("Entities", lambda task: task))
def cache_reference_entities(run: Run) -> object:
    """Holds the values of the entities that the reference links name."""
    return _read(run, caching.reference_entities, run.task_id)
