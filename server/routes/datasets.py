"""Datasets."""

from dataclasses import replace
from typing import Annotated

from starlette.exceptions import HTTPException
from starlette.responses import Response

from sericin.kg.formats.json import written
from sericin.kg.formats.json.posted import PostedDataset
from sericin.kg.formats.json.tasks import merge_task
from sericin.kg.model.names import shorten
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workflow.inspection import dataset_types, detected_parameters, detects_parameters
from sericin.server.calls import JSON, SILK_XML, Call, Routes, matches_words
from sericin.server.etags import whole_task
from sericin.server.operations import Count
from sericin.server.routes.projects import PROJECT
from sericin.server.routes.tasks import posted_task, task_response

routes = Routes()
DATASET = f"{PROJECT}/datasets/{{task}}"
_DATASET = {JSON: written.DatasetTask, **SILK_XML}


def _configured(call: Call, task: DatasetTask) -> DatasetTask:
    detected = call.workspace.runner.ask(call["project"], detected_parameters, task)
    return replace(task, parameters={**task.parameters, **detected})


@routes.on("GET", DATASET, gives=_DATASET, etag=whole_task)
def get_dataset(call: Call) -> Response:
    """Gives a dataset's type and parameters."""
    return task_response(call, call.task_of(DatasetTask))


@routes.on("PUT", DATASET, status=204, takes={JSON: PostedDataset, **SILK_XML}, etag=whole_task)
def put_dataset(
    call: Call, *, auto_configure: Annotated[bool, "Store the parameters that are detected in the data."] = False
) -> None:
    """Creates or replaces a dataset. Metadata that a JSON body leaves out stays, as cmemc expects."""
    task = posted_task(call, call["task"], DatasetTask)
    assert isinstance(task, DatasetTask)
    if auto_configure and detects_parameters(call.workspace.projects.context(call["project"]), task):
        task = _configured(call, task)
    if not call.sends_xml and (old := call.project.tasks.get(task.id)):
        given = {"metadata": call.json().get("metadata")}
        task = replace(task, metadata=merge_task(old, given, call.project.prefixes).metadata)
    call.workspace.tasks.save(call["project"], task)


@routes.on("DELETE", DATASET, status=204, etag=whole_task)
def delete_dataset(call: Call) -> None:
    """Removes a dataset. Its data and the tasks that use it stay. A missing one is no error."""
    call.workspace.tasks.delete(call["project"], call["task"], "keep", "dataset")


@routes.on("GET", f"{DATASET}/autoConfigured", gives=_DATASET)
def get_auto_configured(call: Call) -> Response:
    """Gives a dataset with the parameters that are detected in its data. A type that detects none gets 501."""
    task = call.task_of(DatasetTask)
    if not detects_parameters(call.workspace.projects.context(call["project"]), task):
        raise HTTPException(501, f"A dataset of the type '{task.type}' has no settings to detect.")
    return task_response(call, _configured(call, task))


@routes.on("GET", f"{DATASET}/types")
def get_dataset_types(
    call: Call,
    *,
    text_query: Annotated[str, "Words that a type must hold."] = "",
    limit: Annotated[Count | None, "At most this many types."] = None,
) -> list[str]:
    """Lists the types of a dataset's entities: its classes, tables, sheets or paths."""
    task = call.task_of(DatasetTask)
    types = call.workspace.runner.ask(call["project"], dataset_types, task.id)
    names = [shorten(each, {}) if ":" in each else each for each in types]
    return [each for each in names if matches_words(each, text_query)][:limit]
