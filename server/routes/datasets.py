"""Datasets."""

from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response

from sericin.kg.model.names import shorten
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workflow.inspection import dataset_types, detected_parameters, detects_parameters
from sericin.server.calls import Call, Routes, matches_words
from sericin.server.routes.projects import PROJECT
from sericin.server.routes.tasks import posted_task, task_response

routes = Routes()
DATASET = f"{PROJECT}/datasets/{{task}}"


def _configured(call: Call, task: DatasetTask) -> DatasetTask:
    detected = call.workspace.runner.ask(call["project"], detected_parameters, task)
    return replace(task, parameters={**task.parameters, **detected})


@routes.on("GET", DATASET)
def get_dataset(call: Call) -> object:
    return task_response(call, call.task_of(DatasetTask))


@routes.on("PUT", DATASET)
def put_dataset(call: Call) -> object:
    task = posted_task(call, call["task"], DatasetTask)
    assert isinstance(task, DatasetTask)
    if call.flag("autoConfigure") and detects_parameters(call.workspace.projects.context(call["project"]), task):
        task = _configured(call, task)
    call.workspace.tasks.save(call["project"], task)
    return Response(status_code=204)


@routes.on("DELETE", DATASET)
def delete_dataset(call: Call) -> Response:
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "dataset")
    return Response(status_code=204)


@routes.on("GET", f"{DATASET}/autoConfigured")
def get_auto_configured(call: Call) -> object:
    task = call.task_of(DatasetTask)
    if not detects_parameters(call.workspace.projects.context(call["project"]), task):
        raise HTTPException(501, f"A dataset of the type '{task.type}' has no settings to detect.")
    return task_response(call, _configured(call, task))


@routes.on("GET", f"{DATASET}/types")
def get_types(call: Call) -> object:
    task = call.task_of(DatasetTask)
    types = call.workspace.runner.ask(call["project"], dataset_types, task.id)
    names = [shorten(each, {}) if ":" in each else each for each in types]
    return [each for each in names if matches_words(each, call.text("textQuery", ""))][
        : call.number("limit", len(names))
    ]
