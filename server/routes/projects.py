"""Projects, their metadata and their prefixes."""

from dataclasses import replace
from typing import get_args

from starlette.responses import Response

from sericin.kg.formats import json
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import check_namespace
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import TaskKind, kind_of
from sericin.server.calls import Call, Routes

routes = Routes()
PROJECT = "/workspace/projects/{project}"
PROJECT_API = "/api/workspace/projects/{project}"


def _overview(project: Project) -> dict[str, object]:
    tasks: dict[str, list[str]] = {kind: [] for kind in get_args(TaskKind.__value__)}
    for task_id, task in sorted(project.tasks.items()):
        tasks[kind_of(task)].append(task_id)
    return {"name": project.id, "metaData": _metadata(project), "tasks": tasks}


def _metadata(project: Project) -> dict[str, object]:
    return json.write_metadata(project.metadata) | {"label": project.metadata.label or project.id}


@routes.on("GET", "/workspace/projects")
def list_projects(call: Call) -> object:
    return [_overview(project) for project in call.workspace.projects.all()]


@routes.on("GET", PROJECT)
def get_project(call: Call) -> object:
    return _overview(call.project)


@routes.on("PUT", PROJECT)
def create_project(call: Call) -> Response:
    project = call.workspace.projects.create(call.workspace.vocabularies.with_prefixes(Project(id=call["project"])))
    return call.created(f"/workspace/projects/{project.id}", {"name": project.id})


@routes.on("POST", "/api/workspace/projects", "/api/workspace/projects/")
def create_labelled_project(call: Call) -> Response:
    document = call.json_object()
    metadata = json.read_metadata(document.get("metaData") or {})
    if not (document.get("id") or metadata.label):
        raise InvalidInputError("A project needs an 'id', or a 'label' in its 'metaData'.")
    project = Project(id=str(document.get("id") or ""), metadata=metadata)
    project = call.workspace.projects.create(call.workspace.vocabularies.with_prefixes(project))
    return call.created(f"/api/workspace/projects/{project.id}", _overview(project))


@routes.on("DELETE", PROJECT)
def delete_project(call: Call) -> None:
    call.workspace.transfers.delete(call["project"])


@routes.on("POST", f"{PROJECT}/clone")
def clone_project(call: Call) -> object:
    return _overview(call.workspace.transfers.clone(call["project"], call.text("newProject")))


@routes.on("GET", f"{PROJECT_API}/metaData")
def get_metadata(call: Call) -> object:
    return _metadata(call.project)


@routes.on("PUT", f"{PROJECT_API}/metaData")
def put_metadata(call: Call) -> object:
    metadata = json.read_metadata(call.json())
    return _metadata(call.workspace.projects.describe(call["project"], metadata))


@routes.on("GET", f"{PROJECT_API}/prefixes")
def get_prefixes(call: Call) -> object:
    return dict(call.project.prefixes)


@routes.on("PUT", f"{PROJECT_API}/prefixes/{{prefix}}")
def put_prefix(call: Call) -> object:
    namespace = call.json()
    if not isinstance(namespace, str):
        raise InvalidInputError('The body must be a JSON string, such as "https://schema.org/".')
    added = {call["prefix"]: check_namespace(call["prefix"], namespace)}
    edited = call.workspace.projects.edit(call["project"], lambda old: replace(old, prefixes={**old.prefixes, **added}))
    return dict(edited.prefixes)


@routes.on("DELETE", f"{PROJECT_API}/prefixes/{{prefix}}")
def delete_prefix(call: Call) -> object:
    def without(project: Project) -> Project:
        return replace(
            project, prefixes={name: iri for name, iri in project.prefixes.items() if name != call["prefix"]}
        )

    return dict(call.workspace.projects.edit(call["project"], without).prefixes)
