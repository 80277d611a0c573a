"""The projects of a workspace. Their graphs are the truth; the objects held here are a cache of them."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4
from weakref import WeakValueDictionary

from pyoxigraph import Literal, NamedNode, Triple

from sericin.kg.formats import rdf
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import ConflictError, NotFoundError, did_you_mean
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import SYSTEM_GRAPHS, check_identifier, unused_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.database import sync
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.store.outputs import absorber_name, writer_name
from sericin.kg.workspace.credentials import missing_credentials, with_credentials
from sericin.kg.workspace.files import ProjectFiles
from sericin.kg.workspace.folder import WorkspaceFolder
from sericin.kg.workspace.secrets import Secrets, SecretStore
from sericin.kg.workspace.settings import Settings

# Names each project's folder, under which its secrets are kept too. So one commit can replace all three.
_INDEX = SYSTEM_GRAPHS + "projects"
_FOLDER = NamedNode("urn:sericin:vocab:folder")


def profile_graph(project_id: str, dataset_id: str) -> str:
    """With no dataset, the graph of the relations between the project's datasets."""
    return f"{SYSTEM_GRAPHS}profile:{project_id}/{dataset_id}"


def stamped(metadata: Metadata, before: Metadata | None) -> Metadata:
    now = datetime.now(UTC).replace(microsecond=0)
    return replace(metadata, created=before.created if before else now, modified=now)


@dataclass(frozen=True, slots=True)
class Arrival:
    """A whole project that is about to be added, with its credentials split off."""

    project: Project
    secrets: Secrets
    files: Path | None = None  # a folder that is moved into place; without one, a replaced project's files stay


class Projects:
    def __init__(self, folder: WorkspaceFolder, store: GraphStore, settings: Settings) -> None:
        self._root, self._store, self._settings = folder.projects, store, settings
        self._indexes = folder.indexes
        self._root.mkdir(exist_ok=True)
        self._collected = folder.collected
        self._secrets = SecretStore(folder.secrets)
        # Taken in this order: naming, projects by id, index.
        self._naming_lock, self._index_lock = threading.Lock(), threading.Lock()
        self._locks, self._locks_lock = WeakValueDictionary[str, threading.RLock](), threading.Lock()
        self._loaded: dict[str, Project] = {}
        self._watchers: list[Callable[[str, Project | None], None]] = []
        self._folders = {
            str(triple.subject)[1:-1].removeprefix(rdf.project_graph("")): str(triple.object)[1:-1]
            for triple in store.triples(_INDEX)
        }

    def watch(self, watcher: Callable[[str, Project | None], None]) -> None:
        """`watcher` gets the id and the new state of each project that changes, while that is still locked."""
        self._watchers.append(watcher)

    def ids(self) -> list[str]:
        return sorted(self._folders)

    def all(self) -> list[Project]:
        projects = []
        for project_id in self.ids():
            with suppress(NotFoundError):  # deleted meanwhile
                projects.append(self.get(project_id))
        return projects

    def get(self, project_id: str) -> Project:
        """Without its credentials."""
        if (project := self._loaded.get(project_id)) is None:
            with self.locked(project_id):
                self._folder(project_id)
                graph = rdf.project_graph(project_id)
                project = self._loaded.get(project_id) or rdf.read_project(self._store.triples(graph))
                self._loaded[project_id] = project
        return project

    def reload(self, project_id: str) -> Project:
        with self.locked(project_id):
            self._loaded.pop(project_id, None)
            self._announce(project_id, project := self.get(project_id))
            return project

    def files(self, project_id: str) -> ProjectFiles:
        return ProjectFiles(self._root / self._folder(project_id), self._lock_of(project_id))

    def secrets(self, project_id: str) -> Secrets:
        return self._secrets.get(self._folders.get(project_id, ""))

    def missing_credentials(self, project_id: str) -> list[str]:
        return missing_credentials(self.get(project_id), self.secrets(project_id))

    def context(self, project_id: str) -> PluginContext:
        """What the project's plugins run in. Its project has the credentials, and must not be shown."""
        with self.locked(project_id):
            context, secrets = self.public_context(project_id), self.secrets(project_id)
        return replace(context, project=with_credentials(context.project, secrets), masked_project=context.project)

    def public_context(self, project_id: str) -> PluginContext:
        """The same without the credentials."""
        files = FileGuard(self.files(project_id).folder, self._settings.allowed_folders)
        collected = self._collected / self._folder(project_id)
        return PluginContext(
            project=self.get(project_id),
            files=files,
            network=self._settings.network,
            collected=collected,
            indexes=self._indexes,
        )

    @contextmanager
    def locked(self, *project_ids: str) -> Iterator[None]:
        """No other edit of these projects comes between the steps inside. Name all that the steps need at once."""
        with ExitStack() as held:
            for project_id in sorted(project_ids):
                held.enter_context(self._lock_of(project_id))
            yield

    def create(self, project: Project) -> Project:
        """Without an id, it gets one from its label."""
        with self._naming_lock:
            project_id = project.id or unused_identifier(project.metadata.label or "", self._folders, "project")
            project = replace(project, id=project_id, metadata=stamped(project.metadata, None))
            self.check_unused(project_id)  # without waiting for the edits of a project that has this id
            with self.locked(project_id):
                self.check_unused(project_id)
                self.install([Arrival(project, {})])
            return project

    def check_unused(self, project_id: str) -> None:
        if check_identifier(project_id, "project") in self._folders:
            raise ConflictError(f"A project with the id '{project_id}' already exists.")

    def describe(self, project_id: str, metadata: Metadata) -> Project:
        return self.edit(project_id, lambda old: replace(old, metadata=stamped(metadata, old.metadata)))

    def edit(self, project_id: str, change: Callable[[Project], Project]) -> Project:
        """For changes that involve no credential."""
        with self.locked(project_id):
            return self.save(change(self.get(project_id)), self.secrets(project_id))

    def save(self, project: Project, secrets: Secrets) -> Project:
        """Store what differs from the project of this id. Call it with `locked`."""
        old, folder = self.get(project.id), self._folder(project.id)
        task_ids = old.tasks.keys() | project.tasks.keys()
        changed = [each for each in task_ids if old.tasks.get(each) is not project.tasks.get(each)]
        before, after = _triples(old, changed), _triples(project, changed)
        # Until the graph has changed, a crash must leave the secrets of either version.
        self._secrets.put(folder, {**self._secrets.get(folder), **secrets})
        edits = [GraphEdit(rdf.project_graph(project.id), remove=before - after, add=after - before)]
        if outdated := [each for each in changed if isinstance(old.tasks.get(each), DatasetTask)]:
            edits += [GraphEdit(profile_graph(project.id, each), drop=True) for each in ("", *outdated)]
        self._store.configure(edits)
        self._loaded[project.id] = project
        self._secrets.put(folder, secrets)
        self._announce(project.id, project)
        for task_id in old.tasks.keys() - project.tasks.keys():
            shutil.rmtree(self._collected / folder / task_id, ignore_errors=True)
        gone = [each for each in changed if each not in project.tasks]
        if removed := {name(project.id, each) for each in gone for name in (writer_name, absorber_name)}:
            self._store.forget_writers(removed.__contains__)
        return project

    def install(self, arrivals: Sequence[Arrival], removed: Sequence[str] = ()) -> None:
        """Add or replace some projects and remove others, in one commit."""
        touched = {*removed, *(each.project.id for each in arrivals)}
        with self.locked(*touched), self._index_lock:
            gone = touched & self._folders.keys()
            folders = {each: name for each, name in self._folders.items() if each not in gone}
            edits = [GraphEdit(rdf.project_graph(each), drop=True) for each in gone]
            profiles = (graph for each in gone for graph in self._store.graph_names(profile_graph(each, "")))
            edits += [GraphEdit(graph, drop=True) for graph in profiles]
            for arrival in arrivals:
                project = arrival.project
                folders[project.id] = self._folder_for(arrival)
                self._secrets.put(folders[project.id], arrival.secrets)
                edits.append(GraphEdit(rdf.project_graph(project.id), add=_triples(project, project.tasks)))
            before, after = _index(self._folders), _index(folders)
            self._store.configure([*edits, GraphEdit(_INDEX, remove=before - after, add=after - before)])
            unused = set(self._folders.values()) - set(folders.values())
            self._folders = folders
            for each in gone:
                self._loaded.pop(each, None)
            arrived = {each.project.id: each.project for each in arrivals}
            for each in touched:
                self._announce(each, arrived.get(each))
        for name in unused:
            self._secrets.delete(name)
            shutil.rmtree(self._root / name, ignore_errors=True)
            shutil.rmtree(self._collected / name, ignore_errors=True)
        if gone:
            self._store.forget_writers(lambda writer: writer.partition("/")[0] in gone)

    def _announce(self, project_id: str, project: Project | None) -> None:
        for watcher in self._watchers:
            watcher(project_id, project)

    def _lock_of(self, project_id: str) -> threading.RLock:
        with self._locks_lock:
            return self._locks.setdefault(project_id, threading.RLock())

    def _folder(self, project_id: str) -> str:
        if (name := self._folders.get(project_id)) is None:
            raise NotFoundError(f"There is no project '{project_id}'." + did_you_mean(project_id, self._folders))
        return name

    def _folder_for(self, arrival: Arrival) -> str:
        if arrival.files is None and arrival.project.id in self._folders:
            return self._folders[arrival.project.id]
        folder = self._root / f"{arrival.project.id}-{uuid4().hex[:8]}"
        if arrival.files:
            sync(*arrival.files.rglob("*"))
            arrival.files.rename(folder)
        else:
            folder.mkdir()
        sync(folder, self._root)
        return folder.name


def _triples(project: Project, task_ids: Iterable[str]) -> set[Triple]:
    tasks = (project.tasks[each] for each in task_ids if each in project.tasks)
    return rdf.project_triples(project).union(*(rdf.task_triples(project.id, task) for task in tasks))


def _index(folders: dict[str, str]) -> set[Triple]:
    return {Triple(NamedNode(rdf.project_graph(each)), _FOLDER, Literal(name)) for each, name in folders.items()}
