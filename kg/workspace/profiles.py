"""The stored profiles of a workspace's datasets. Each is a named graph."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pyoxigraph import NamedNode, Triple

from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.semantics.profiling import questions
from sericin.kg.semantics.profiling.graphs import profile_triples, read_profile, relation_triples
from sericin.kg.semantics.profiling.model import UNLIMITED, DatasetProfile, Limits, Relation, TypeProfile
from sericin.kg.store.graphs import GraphEdit, GraphStore
from sericin.kg.workspace.projects import Projects, profile_graph
from sericin.kg.workspace.runner import Runner


class Profiles:
    def __init__(self, store: GraphStore, projects: Projects, runner: Runner) -> None:
        self._store, self._projects, self._runner = store, projects, runner

    def of_type(self, project_id: str, dataset_id: str, type_uri: str) -> tuple[DatasetProfile, TypeProfile]:
        """The stored profile, or a new one if there is none of the present file."""
        type_uri = self._runner.ask(project_id, questions.normal_type, dataset_id, type_uri)
        if stored := self._stored(project_id, self.blank(project_id, dataset_id)):
            for each in stored.types:
                if each.type_uri == type_uri:
                    return stored, each
        return self.profile_type(project_id, self.blank(project_id, dataset_id), type_uri, UNLIMITED)

    def profile_type(
        self, project_id: str, blank: DatasetProfile, type_uri: str, limits: Limits
    ) -> tuple[DatasetProfile, TypeProfile]:
        """The profiles of the dataset's other types stay."""
        found = self._runner.ask(project_id, questions.profile_one_type, blank.dataset, type_uri, limits)
        with self._projects.locked(project_id):
            stored = self._stored(project_id, blank)
            types = {each.type_uri: each for each in (*(stored.types if stored else ()), found)}
            return self.save(project_id, blank, list(types.values())), found

    def blank(self, project_id: str, dataset_id: str, uri: str = "", uri_prefix: str = "") -> DatasetProfile:
        """A profile with no types. Make it before the data is read, so that a change meanwhile is noticed."""
        task = self._projects.get(project_id).task_of(DatasetTask, dataset_id)
        uri = uri.strip() or profile_graph(project_id, dataset_id)
        uri_prefix = uri_prefix.strip() or f"{uri.rstrip('/')}/"
        for name, iri in (("datasetUri", uri), ("uriPrefix", uri_prefix + "_")):
            try:
                NamedNode(iri)
            except ValueError:
                raise InvalidInputError(f"The parameter '{name}' must be an absolute IRI.") from None
        now = datetime.now(UTC).replace(microsecond=0)
        version = self._version(project_id, task)
        return DatasetProfile(dataset=dataset_id, uri=uri, uri_prefix=uri_prefix, created=now, version=version)

    def save(self, project_id: str, blank: DatasetProfile, types: Sequence[TypeProfile]) -> DatasetProfile:
        profile = replace(blank, types=tuple(types))
        triples = profile_triples(project_id, profile)
        with self._projects.locked(project_id):
            self._projects.get(project_id).task_of(DatasetTask, profile.dataset)  # it may have been deleted meanwhile
            self._replace(profile_graph(project_id, profile.dataset), triples)
        return profile

    def dataset_named(self, project_id: str, name: str) -> str:
        """The id of the dataset that has this id, or this IRI in its profile."""
        project = self._projects.get(project_id)
        for task_id in project.tasks if ":" in name else ():
            graph = profile_graph(project_id, task_id)
            if name == graph or ((stored := read_profile(self._store.triples(graph))) and stored.uri == name):
                return task_id
        return project.task_of(DatasetTask, name).id

    def save_relations(self, project_id: str, relations: Iterable[Relation]) -> None:
        with self._projects.locked(project_id):
            self._projects.get(project_id)
            self._replace(profile_graph(project_id, ""), relation_triples(project_id, relations))

    def _replace(self, graph: str, triples: set[Triple]) -> None:
        self._store.configure([GraphEdit(graph, drop=True, add=triples)])

    def _stored(self, project_id: str, blank: DatasetProfile) -> DatasetProfile | None:
        stored = read_profile(self._store.triples(profile_graph(project_id, blank.dataset)))
        return stored if stored and stored.version == blank.version else None

    def _version(self, project_id: str, task: DatasetTask) -> str:
        """Only a file tells cheaply whether it has changed."""
        try:
            status = self._projects.public_context(project_id).files.existing(task.parameters.get("file", "")).stat()
        except SericinError, OSError:
            return str(task.metadata.modified)
        return f"{task.metadata.modified} {status.st_size} {status.st_mtime_ns}"
