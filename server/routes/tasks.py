"""Tasks of any kind."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, TypedDict, cast

from starlette.responses import JSONResponse, Response

from sericin.kg.formats import json, xml
from sericin.kg.formats.json import written
from sericin.kg.formats.json.annotations import WireMetadata
from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.json.posted import PostedTask, TaskPatch
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import LinkingTask, Task, TransformTask, kind_of
from sericin.server import task_json
from sericin.server.calls import JSON, SILK_XML, Call, Routes, xml_response
from sericin.server.etags import whole_task
from sericin.server.routes.projects import PROJECT

routes = Routes()
TASK = f"{PROJECT}/tasks/{{task}}"
_POSTED = {JSON: PostedTask, **SILK_XML}

InputId = Annotated[str | None, "The id of the task to read."]
InputType = Annotated[str | None, "The type of the entities to read."]
InputRestriction = Annotated[str | None, "A SPARQL pattern that the entities must match."]
OutputId = Annotated[str | None, "The id of the dataset to write."]


class TaskCopy(Wire):
    target_project: str
    dry_run: bool = False


class CopiedTasks(TypedDict):
    copiedTasks: list[str]
    overwrittenTasks: list[str]


def posted_task(call: Call, task_id: str | None, kind: type[Task] | None = None) -> Task:
    prefixes = call.project.prefixes
    if call.sends_xml:
        task = xml.read_task(call.body, prefixes, task_id)
    else:
        task = json.read_task(call.json(), prefixes, task_id)
    if kind and not isinstance(task, kind):
        raise InvalidInputError(f"The body describes a {kind_of(task)} task, which does not belong at this address.")
    return task


def selection(input_id: str | None, type_uri: str | None, restriction: str | None) -> dict[str, str]:
    given = {"inputId": input_id, "typeUri": type_uri, "restriction": restriction}
    return {name: value for name, value in given.items() if value is not None}


def put_task_or_selections(
    call: Call, kind: type[TransformTask | LinkingTask], selections: Mapping[str, object], output: str | None
) -> None:
    """From a whole task in the body, or else from the parameters, which leave the rule as it is."""
    if call.sends_document:
        call.workspace.tasks.save(call["project"], posted_task(call, call["task"], kind))
        return
    if not any(selections.values()) and output is None:
        raise InvalidInputError("Send a task as JSON or XML, or parameters such as source and output.")
    parameters = {**selections} if output is None else {**selections, "output": output}
    document = {"taskType": kind.__name__.removesuffix("Task"), "parameters": parameters}
    prefixes = call.project.prefixes
    if call["task"] in call.project.tasks:
        call.edit_task_of(kind, lambda old: json.merge_task(old, document, prefixes))
    else:
        call.workspace.tasks.create(call["project"], json.read_task(document, prefixes, call["task"]))


def task_response(call: Call, task: Task, *, xml_by_default: bool = False) -> Response:
    if call.wants_xml(by_default=xml_by_default):
        return xml_response(xml.write_task(task, call.project.prefixes))
    return JSONResponse(_json(call, task))


def _json(call: Call, task: Task) -> written.Task:
    return cast("written.Task", json.write_task(task, call["project"], call.project.prefixes))


@routes.on("POST", f"{PROJECT}/tasks", status=201, takes=_POSTED, gives={JSON: written.Task})
def create_task(call: Call) -> Response:
    """Creates a task. Without an id, one is made from the label. An id that is taken gets 409."""
    task = call.workspace.tasks.create(call["project"], posted_task(call, None))
    return call.created(f"/workspace/projects/{call['project']}/tasks/{task.id}", _json(call, task))


@routes.on("GET", TASK, gives=SILK_XML, etag=whole_task)
def get_task(
    call: Call, *, with_labels: Annotated[bool, "Give each parameter as an object with value and label."] = False
) -> written.Task | task_json.LabelledTask | Response:
    """Gives a task, with its credentials masked."""
    if with_labels and not call.wants_xml():
        return task_json.with_labels(call.project, call.task)
    return task_response(call, call.task)


@routes.on("PUT", TASK, takes=_POSTED, etag=whole_task)
def put_task(call: Call) -> written.Task:
    """Creates or replaces a task."""
    return _json(call, call.workspace.tasks.save(call["project"], posted_task(call, call["task"])))


@routes.on("PATCH", TASK, takes={JSON: TaskPatch}, etag=whole_task)
def patch_task(call: Call) -> written.Task:
    """Changes only those parts of a task that are sent."""
    patch = call.json()
    return _json(call, call.edit_task(lambda old: json.merge_task(old, patch, call.project.prefixes)))


@routes.on("DELETE", TASK, etag=whole_task)
def delete_task(
    call: Call, *, remove_dependent_tasks: Annotated[bool, "Also remove what uses it, directly or not."] = False
) -> None:
    """Removes a task. One that others use gets 409, and a missing one is no error."""
    call.workspace.tasks.delete(call["project"], call["task"], "remove" if remove_dependent_tasks else "refuse")


@routes.on("GET", f"{TASK}/metadata", etag=whole_task)
def get_task_metadata(call: Call) -> task_json.TaskMetadata:
    """Gives a task's label, the paths that it reads and writes, and its relations to other tasks."""
    return task_json.metadata(call.project, call.task)


@routes.on("PUT", f"{TASK}/metadata", takes={JSON: WireMetadata}, etag=whole_task)
def put_task_metadata(call: Call) -> task_json.TaskMetadata:
    """Sets a task's label, description and tags."""
    metadata = json.read_metadata(call.json())
    task = call.edit_task(lambda old: replace(old, metadata=metadata))
    return task_json.metadata(call.project, task)


@routes.on("POST", f"{TASK}/clone")
def clone_task(call: Call, *, new_task: Annotated[str, "The id of the copy."]) -> written.Task:
    """Copies a task within its project."""
    return _json(call, call.workspace.tasks.clone(call["project"], call["task"], new_task))


@routes.on("POST", f"{TASK}/copy")
def copy_task(call: Call, body: TaskCopy) -> CopiedTasks:
    """Copies a task to another project, with the tasks and files that it needs."""
    transfers = call.workspace.transfers
    copied, overwritten = transfers.copy_task(call["project"], call["task"], body.target_project, dry_run=body.dry_run)
    return CopiedTasks(copiedTasks=copied, overwrittenTasks=overwritten)
