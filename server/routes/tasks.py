"""Tasks of any kind."""

from collections.abc import Mapping
from dataclasses import replace

from starlette.responses import Response

from sericin.kg.formats import json, xml
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import LinkingTask, Task, TransformTask, kind_of
from sericin.server import task_json
from sericin.server.calls import Call, Routes, xml_response
from sericin.server.routes.projects import PROJECT

routes = Routes()
TASK = f"{PROJECT}/tasks/{{task}}"
_SELECTION = {"": "inputId", "Type": "typeUri", "Restriction": "restriction"}


def posted_task(call: Call, task_id: str | None, kind: type[Task] | None = None) -> Task:
    prefixes = call.project.prefixes
    if call.sends_xml:
        task = xml.read_task(call.body, prefixes, task_id)
    else:
        task = json.read_task(call.json(), prefixes, task_id)
    if kind and not isinstance(task, kind):
        raise InvalidInputError(f"The body describes a {kind_of(task)} task, which does not belong at this address.")
    return task


def put_task_or_selections(call: Call, kind: type[TransformTask | LinkingTask], sides: Mapping[str, str]) -> None:
    """From a whole task in the body, or from parameters that leave the rule as it is.

    `sides` gives, for each selection of the task, the word that its parameters start with.
    """
    if call.sends_xml or call.body.lstrip().startswith(b"{"):
        call.workspace.tasks.save(call["project"], posted_task(call, call["task"], kind))
        return
    given, prefixes = call.settings(), call.project.prefixes
    parameters: dict[str, object] = {
        side: {field: given[word + suffix] for suffix, field in _SELECTION.items() if word + suffix in given}
        for side, word in sides.items()
    }
    parameters |= {"output": given["output"]} if "output" in given else {}
    if not (any(parameters.values()) or "output" in given):
        raise InvalidInputError(
            "Send a task as JSON or XML, or parameters such as {', '.join(sides.values())} and output."
        )
    document = {"taskType": kind.__name__.removesuffix("Task"), "parameters": parameters}
    if call["task"] in call.project.tasks:
        call.task_of(kind)
        call.edit_task(lambda old: json.merge_task(old, document, prefixes))
    else:
        call.workspace.tasks.create(call["project"], json.read_task(document, prefixes, call["task"]))


def task_response(call: Call, task: Task, *, xml_by_default: bool = False) -> object:
    if call.wants_xml(by_default=xml_by_default):
        return xml_response(xml.write_task(task, call.project.prefixes))
    return json.write_task(task, call["project"], call.project.prefixes)


def _stored(call: Call, task: Task) -> object:
    return json.write_task(task, call["project"], call.project.prefixes)


@routes.on("POST", f"{PROJECT}/tasks")
def create_task(call: Call) -> Response:
    task = call.workspace.tasks.create(call["project"], posted_task(call, None))
    return call.created(f"/workspace/projects/{call['project']}/tasks/{task.id}", _stored(call, task))


@routes.on("GET", TASK)
def get_task(call: Call) -> object:
    if call.flag("withLabels") and not call.wants_xml():
        return task_json.with_labels(call.project, call.task)
    return task_response(call, call.task)


@routes.on("PUT", TASK)
def put_task(call: Call) -> object:
    return _stored(call, call.workspace.tasks.save(call["project"], posted_task(call, call["task"])))


@routes.on("PATCH", TASK)
def patch_task(call: Call) -> object:
    patch = call.json_object()
    task = call.edit_task(lambda old: json.merge_task(old, patch, call.project.prefixes))
    return _stored(call, task)


@routes.on("DELETE", TASK, "/transform/tasks/{project}/{task}")
def delete_task(call: Call) -> None:
    with_dependants = call.flag("removeDependentTasks")
    call.workspace.tasks.delete(call["project"], call["task"], "remove" if with_dependants else "refuse")


@routes.on("GET", f"{TASK}/metadata")
def get_task_metadata(call: Call) -> object:
    return task_json.metadata(call.project, call.task)


@routes.on("PUT", f"{TASK}/metadata")
def put_task_metadata(call: Call) -> object:
    metadata = json.read_metadata(call.json())
    task = call.edit_task(lambda old: replace(old, metadata=metadata))
    return task_json.metadata(call.project, task)


@routes.on("POST", f"{TASK}/clone")
def clone_task(call: Call) -> object:
    return _stored(call, call.workspace.tasks.clone(call["project"], call["task"], call.text("newTask")))


@routes.on("POST", f"{TASK}/copy")
def copy_task(call: Call) -> object:
    document = call.json_object()
    target, dry_run = document.get("targetProject"), document.get("dryRun") or False
    if not isinstance(target, str) or not isinstance(dry_run, bool):
        raise InvalidInputError("The body needs a 'targetProject' and may have a boolean 'dryRun'.")
    copied, overwritten = call.workspace.transfers.copy_task(call["project"], call["task"], target, dry_run=dry_run)
    return {"copiedTasks": copied, "overwrittenTasks": overwritten}
