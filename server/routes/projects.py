"""Projects, their metadata and their prefixes."""

from dataclasses import replace
from typing import Annotated, TypedDict

from pydantic import Field, RootModel
from starlette.responses import Response

from sericin.kg.formats import json
from sericin.kg.formats.json import written
from sericin.kg.formats.json.annotations import WireMetadata
from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.normal_form import normal_metadata
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import check_namespace
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import kind_of
from sericin.server.calls import JSON, Call, Routes

routes = Routes()
PROJECT = "/workspace/projects/{project}"
PROJECT_API = "/api/workspace/projects/{project}"


class NewProject(Wire):
    id: str = ""
    meta_data: WireMetadata = Field(default_factory=WireMetadata)


class Namespace(RootModel[str]):
    """Such as "https://schema.org/"."""


class TaskIds(TypedDict):
    dataset: list[str]
    transform: list[str]
    linking: list[str]
    workflow: list[str]
    custom: list[str]


class ProjectOverview(TypedDict):
    name: str
    metaData: written.Metadata
    tasks: TaskIds


def _overview(project: Project) -> ProjectOverview:
    tasks = TaskIds(dataset=[], transform=[], linking=[], workflow=[], custom=[])
    for task_id, task in sorted(project.tasks.items()):
        tasks[kind_of(task)].append(task_id)
    return ProjectOverview(name=project.id, metaData=_metadata(project), tasks=tasks)


def _metadata(project: Project) -> written.Metadata:
    return json.write_metadata(project.metadata) | {"label": project.metadata.label or project.id}


def _create(call: Call, project: Project, location: str) -> Response:
    created = call.workspace.projects.create(call.workspace.vocabularies.with_prefixes(project))
    return call.created(location.format(project=created.id), _overview(created))


@routes.on("GET", "/workspace/projects")
def list_projects(call: Call) -> list[ProjectOverview]:
    """Lists the projects, each with the ids of its tasks by kind."""
    return [_overview(project) for project in call.workspace.projects.all()]


@routes.on("GET", PROJECT)
def get_project(call: Call) -> ProjectOverview:
    """Gives a project's label, and the ids of its tasks by kind."""
    return _overview(call.project)


@routes.on("PUT", PROJECT, status=201, gives={JSON: ProjectOverview})
def create_project(call: Call) -> Response:
    """Creates an empty project. An id that is taken gets 409."""
    return _create(call, Project(id=call["project"]), PROJECT)


@routes.on("POST", "/api/workspace/projects", "/api/workspace/projects/", status=201, gives={JSON: ProjectOverview})
def create_labelled_project(call: Call, body: NewProject) -> Response:
    """Creates an empty project. Without an id, one is made from the label."""
    metadata = normal_metadata(body.meta_data.read())
    if not (body.id or metadata.label):
        raise InvalidInputError("A project needs an 'id', or a 'label' in its 'metaData'.")
    return _create(call, Project(id=body.id, metadata=metadata), PROJECT_API)


@routes.on("DELETE", PROJECT)
def delete_project(call: Call) -> None:
    """Removes a project with its files. The graphs that its tasks wrote stay."""
    call.workspace.transfers.delete(call["project"])


@routes.on("POST", f"{PROJECT}/clone")
def clone_project(call: Call, *, new_project: Annotated[str, "The id of the copy."]) -> ProjectOverview:
    """Copies a project with its files."""
    return _overview(call.workspace.transfers.clone(call["project"], new_project))


@routes.on("GET", f"{PROJECT_API}/metaData")
def get_project_metadata(call: Call) -> written.Metadata:
    """Gives a project's label and description."""
    return _metadata(call.project)


@routes.on("PUT", f"{PROJECT_API}/metaData", takes={JSON: WireMetadata})
def put_project_metadata(call: Call) -> written.Metadata:
    """Sets a project's label, description and tags."""
    return _metadata(call.workspace.projects.describe(call["project"], json.read_metadata(call.json())))


@routes.on("GET", f"{PROJECT_API}/prefixes")
def get_prefixes(call: Call) -> dict[str, str]:
    """Gives a project's namespaces by their prefixes."""
    return dict(call.project.prefixes)


@routes.on("PUT", f"{PROJECT_API}/prefixes/{{prefix}}")
def put_prefix(call: Call, body: Namespace) -> dict[str, str]:
    """Sets a prefix, and gives all. Prefixes are resolved when a task is saved, so this changes no rule."""
    added = {call["prefix"]: check_namespace(call["prefix"], body.root)}
    edited = call.workspace.projects.edit(call["project"], lambda old: replace(old, prefixes={**old.prefixes, **added}))
    return dict(edited.prefixes)


@routes.on("DELETE", f"{PROJECT_API}/prefixes/{{prefix}}")
def delete_prefix(call: Call) -> dict[str, str]:
    """Removes a prefix, and gives those that are left."""

    def without(project: Project) -> Project:
        return replace(
            project, prefixes={name: iri for name, iri in project.prefixes.items() if name != call["prefix"]}
        )

    return dict(call.workspace.projects.edit(call["project"], without).prefixes)
