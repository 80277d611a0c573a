"""Tells which version of a task's settings, a file or a graph is there now."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.datasets.rdf.graphs import GraphDataset, is_graph
from sericin.kg.formats import rdf
from sericin.kg.formats.rdf.nodes import VOCABULARY
from sericin.kg.guards.files import file_revision
from sericin.kg.model.errors import SericinError
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.plugin_uses import plugin_uses
from sericin.kg.model.project import Project
from sericin.kg.model.runs import Version
from sericin.kg.model.tasks import CustomTask, DatasetTask, Task
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.plugins.templates import global_variables
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.patches import graph_iri
from sericin.kg.tasks.task import TASKS
from sericin.kg.workers.cancellation import Cancellation
from sericin.kg.workspace.plugin_registries import parameters_of

_PIECE_BYTES = 8 << 20
_REMEMBERED = 4096
# What editors and people note beside a task has no effect on its output.
_NOTES = frozenset(VOCABULARY + name for name in ("x", "y", "nodePosition", "stickyNote", "tag"))
_NOTE_NAMESPACES = ("http://purl.org/dc/terms/", "http://www.w3.org/2000/01/rdf-schema#")
_NOTE_SEGMENTS = ("position", "note")


class Versions:
    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self._hashes: dict[tuple[Path, str], str] = {}

    def of_task(self, task: Task, project: Project) -> Version:
        digest, text = _settings(_Same(task))
        values = (*((each.name, each.value) for each in project.variables), *global_variables().items())
        variables = sorted((name, value) for name, value in values if name in text)
        sha256 = hashlib.sha256(f"{digest}{variables}".encode()).hexdigest()
        return Version(medium="task", task_id=task.id, sha256=sha256)

    def of_data(self, task: Task, context: PluginContext) -> list[Version]:
        """The files and the graph that a task names, without hashes. A dataset that names neither is remote."""
        places: list[Version] = []
        with suppress(SericinError):  # a parameter may get its value only in the run
            places += (Version(medium="file", task_id=task.id, name=name) for name in file_names(task))
            if is_graph(task) and isinstance(opened := open_dataset(task, context), GraphDataset):
                places.append(Version(medium="graph", task_id=task.id, name=opened.graph or "", cleared=opened.clears))
        if isinstance(task, DatasetTask) and not places:
            places.append(Version(medium="remote", task_id=task.id, name=task.parameters.get("table", "")))
        return [self.now(each, context) for each in (*places, *other_inputs(task, context))]

    def now(self, version: Version, context: PluginContext) -> Version:
        """What is absent or empty has no revision."""
        revision = ""
        if version.medium == "graph" and version.name:
            revision = self._store.revision(version.name)
        elif version.medium == "graph":
            revision = str(self._store.data_revision())
        elif version.medium == "file":
            with suppress(OSError, SericinError):
                revision = file_revision(context.files.locate(version.name).stat())
        return replace(version, revision=revision, sha256="")

    def hashed(self, version: Version, context: PluginContext, stop: Cancellation) -> Version:
        """A file that has been replaced since `version` was taken, or whose reading is stopped, gets no hash."""
        if version.medium != "file" or not version.revision:
            return version
        with suppress(OSError, SericinError):
            key = (context.files.existing(version.name), version.revision)
            sha256 = self._hashes.get(key) or _sha256(*key, stop)
            if len(self._hashes) >= _REMEMBERED:
                self._hashes.clear()
            self._hashes[key] = sha256
            return replace(version, sha256=sha256)
        return version


def _sha256(path: Path, revision: str, stop: Cancellation) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while piece := file.read(_PIECE_BYTES):
            stop.check()
            digest.update(piece)
        return digest.hexdigest() if file_revision(os.fstat(file.fileno())) == revision else ""


def other_inputs(task: Task, context: PluginContext) -> list[Version]:
    """Of a custom task, as it would find them now, and without revisions."""
    if isinstance(task, CustomTask):
        with suppress(SericinError):  # a parameter may get its value only in the run
            found = dict.fromkeys(TASKS[task.type].build(task.parameters, context).other_inputs())
            return [
                Version(
                    medium=medium, task_id=task.id, name=graph_iri(name).value if medium == "graph" and name else name
                )
                for medium, name in found
            ]
    return []


def file_names(task: Task) -> Iterator[str]:
    for use in plugin_uses(task):
        if use.parameters:
            parameters = (each for each in parameters_of(use) if each.annotation is FileName)
            yield from filter(None, (use.parameters.get(each.id) for each in parameters))


class _Same:
    """A task as the key of a cache. An edit makes a new object."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def __hash__(self) -> int:
        return id(self.task)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.task is self.task


@lru_cache(_REMEMBERED)
def _settings(key: _Same) -> tuple[str, str]:
    """A hash of the task's triples, and those of them that may hold a template."""
    lines = sorted(
        str(triple)
        for triple in rdf.task_triples("", replace(key.task, metadata=Metadata()))
        if triple.predicate.value not in _NOTES
        and not triple.predicate.value.startswith(_NOTE_NAMESPACES)
        and str(triple.subject).rsplit("/", 2)[1] not in _NOTE_SEGMENTS
    )
    templates = " ".join(line for line in lines if "{{" in line or "{%" in line)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest(), templates
