"""Running a workflow on the data of a request."""

import asyncio
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict, QueryParams, UploadFile
from starlette.responses import Response

from sericin.kg.formats import xml
from sericin.kg.formats.json.payloads import WirePayload, read_payload
from sericin.kg.formats.xml.standalone import write_results
from sericin.kg.model.errors import InvalidInputError, NotFoundError, SericinError, UnsupportedFormatError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.workflow.payloads import Replacements, with_replacements
from sericin.kg.workflow.wiring import replaceable
from sericin.kg.workspace.activities import Activity, Request, Run
from sericin.kg.workspace.activities.declared.workflows import (
    WITH_PAYLOAD,
    Exchange,
    SinkResult,
    SinkTexts,
    sink_results,
)
from sericin.server.bodies import FORM, MULTIPART, multipart_form, pieces_of, request_body, save, whole_body
from sericin.server.calls import JSON, MAX_BODY_BYTES, XML, Call, Routes, xml_response
from sericin.server.downloads import download
from sericin.server.negotiation import negotiate
from sericin.server.routes.workflows import WORKFLOW
from sericin.server.uploads import MAX_UPLOAD_BYTES

routes = Routes()
RESULT = "/api/workflow/result/{project}/{task}"
_SOURCE_SETTING, _SINK_SETTING = "config-dataSourceConfig-", "config-dataSinkConfig-"
_PLUGIN, _BYTES = "application/x-plugin-", "application/octet-stream"

type _Format = tuple[str, str]  # a type of dataset, and its file's extension

# By media type. The first is the default answer.
_DATASETS: Mapping[str, _Format] = {
    "application/xml": ("xml", "xml"),
    JSON: ("json", "json"),
    "text/csv": ("csv", "csv"),
    "application/n-triples": ("file", "nt"),
    "text/turtle": ("file", "ttl"),
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ("excel", "xlsx"),
    "text/xml": ("xml", "xml"),
    "text/comma-separated-values": ("csv", "csv"),
    _BYTES: ("binaryFile", "bin"),
    f"{_PLUGIN}xml": ("xml", "xml"),
    f"{_PLUGIN}json": ("json", "json"),
    f"{_PLUGIN}csv": ("csv", "csv"),
    f"{_PLUGIN}file": ("file", "nt"),
    f"{_PLUGIN}excel": ("excel", "xlsx"),
    f"{_PLUGIN}text": ("text", "txt"),
    f"{_PLUGIN}multicsv": ("multiCsv", "zip"),
    f"{_PLUGIN}binaryfile": ("binaryFile", "bin"),
}
_FILES = dict.fromkeys(_DATASETS, bytes)
_PAYLOAD = {JSON: WirePayload, XML: str}


class Execution(TypedDict):
    activityId: str
    instanceId: str
    runId: str


def _start(call: Call, payload: object, datasets: Replacements) -> tuple[Activity, Run]:
    """What is wrong with the request's datasets is refused here, as the client's mistake."""
    with_replacements(call.workspace.projects.context(call["project"]), call["task"], datasets)
    return call.workspace.activities.start(call["project"], call["task"], WITH_PAYLOAD, {}, Request(payload=payload))


def _start_posted(call: Call) -> tuple[Activity, Run]:
    call.task_of(WorkflowTask)
    if call.sends_xml:
        payload = xml.read_payload(call.body, call.project.prefixes)
    elif call.media_type == JSON:
        payload = read_payload(call.json(), call.project.prefixes)
    else:
        raise UnsupportedFormatError(f"The body must be application/xml or {JSON}.")
    return _start(call, payload, Replacements(payload.sources, payload.sinks, {}))


async def _value(call: Call, instance: Activity, run: Run) -> object:
    try:
        status = await asyncio.wrap_future(run.finished)
    finally:
        call.workspace.activities.remove(instance)
    if status.error:
        # The request was understood, so this is a failure of the server's, whatever its cause.
        raise SericinError(str(status.error))
    return status.value


@routes.on("POST", f"{WORKFLOW}/executeOnPayload", takes=_PAYLOAD, gives={XML: str})
async def execute_on_payload(call: Call) -> list[SinkResult] | Response:
    """Runs a workflow on the posted datasets, and gives what its sinks got."""
    wants_xml = call.wants_xml(by_default=call.sends_xml)
    instance, run = await run_in_threadpool(_start_posted, call)
    value = await _value(call, instance, run)
    assert isinstance(value, SinkTexts)
    return xml_response(write_results(value.texts)) if wants_xml else sink_results(value)


@routes.on("POST", f"{WORKFLOW}/executeOnPayloadAsynchronous", status=201, takes=_PAYLOAD, gives={JSON: Execution})
def start_on_payload(call: Call) -> Response:
    """Starts a workflow on the posted datasets. The activity's value is what its sinks got."""
    instance, run = _start_posted(call)
    name = instance.address.instance_id
    path = f"/workflow/workflows/{call['project']}/{call['task']}/execution/{name}"
    return call.created(path, Execution(activityId=name, instanceId=name, runId=run.id))


@routes.on("DELETE", f"{WORKFLOW}/execution/{{execution}}")
def discard_execution(call: Call) -> None:
    """Cancels an execution in the background, and drops its result."""
    instance = call.workspace.activities.get(call["project"], call["task"], call["execution"])
    if call["execution"] in instance.type.names:
        raise NotFoundError(f"The workflow has no execution '{call['execution']}'.")
    call.workspace.activities.remove(instance)


@routes.on("GET", RESULT, gives=_FILES, also={204: {}}, streams=True)
async def get_workflow_result(call: Call) -> Response:
    """Runs a workflow with the query's parameters as its one input entity, and gives its one output."""
    return await post_workflow_result(call)


@routes.on("POST", RESULT, takes={**_FILES, FORM: str, MULTIPART: bytes}, gives=_FILES, also={204: {}}, streams=True)
async def post_workflow_result(call: Call) -> Response:
    """Runs a workflow with the body as its one input, and gives its one output."""
    inputs, outputs = replaceable(call.task_of(WorkflowTask), call.project)
    if len(inputs) > 1 or len(outputs) > 1:
        raise InvalidInputError(
            f"The workflow has {len(inputs)} replaceable inputs and {len(outputs)} outputs, and this address takes at "
            "most one of each. Use executeOnPayload."
        )
    answer = negotiate(call.request, tuple(_DATASETS)) if outputs else ""
    sinks = [_dataset(call, each, _DATASETS[answer], _SINK_SETTING) for each in outputs]
    with call.workspace.folder.scratch() as folder:
        received = folder / "received.data"
        sources = [_dataset(call, each, await _receive(call, each, received), _SOURCE_SETTING) for each in inputs]
        replacements = Replacements(sources, sinks, {each.parameters["file"]: received for each in sources})
        await _value(call, *await run_in_threadpool(_start, call, Exchange(replacements, folder), replacements))
        if not (sinks and (result := folder / sinks[0].id).exists()):
            return Response(status_code=204)
        return download(result, sinks[0].parameters["file"], answer)


def _dataset(call: Call, dataset_id: str, format_: _Format, prefix: str) -> DatasetTask:
    type_, extension = format_
    query = call.request.query_params
    parameters = {"format": ""} if type_ == "file" else {}  # or it would be inherited
    parameters |= {name.removeprefix(prefix): value for name, value in query.items() if name.startswith(prefix)}
    return DatasetTask(id=dataset_id, type=type_, parameters=parameters | {"file": f"data.{extension}"})


async def _receive(call: Call, dataset_id: str, path: Path) -> _Format:
    """Saves the input."""
    request = call.request
    if call.media_type == MULTIPART:
        async with multipart_form(request, MAX_UPLOAD_BYTES) as form:
            files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
            if len(files) > 1:
                raise InvalidInputError("The form has several files, and the workflow has one input.")
            if not files:
                return _save_fields(path, request.query_params, form)
            await save(pieces_of(files[0]), path)
            return _format_of(call, dataset_id, files[0].content_type or "", files[0].filename or "")
    if call.media_type not in _DATASETS:
        body = await whole_body(request, MAX_BODY_BYTES)
        if body and call.media_type != FORM:
            raise UnsupportedFormatError(f"The body must be a form, or one of {', '.join(_DATASETS)}.")
        return _save_fields(path, request.query_params, QueryParams(body.decode(errors="replace")))
    await save(request_body(request, MAX_UPLOAD_BYTES), path)
    if not path.stat().st_size:
        return _save_fields(path, request.query_params)
    return _format_of(call, dataset_id, call.media_type, "")


def _format_of(call: Call, dataset_id: str, declared: str, file_name: str) -> _Format:
    """Browsers and curl often give a file no useful type, so its name comes first, unless a plugin is named."""
    extension = Path(file_name).suffix.lower().removeprefix(".")
    declared = declared.partition(";")[0].strip().lower()
    if declared.startswith(_PLUGIN) and declared in _DATASETS:
        type_, usual = _DATASETS[declared]
        if re.fullmatch("[a-z0-9]{1,9}", extension):
            return type_, extension
        return type_, "ttl" if type_ == "file" else usual  # Turtle includes N-Triples
    named = (own for each, own in _DATASETS.items() if own[1] == extension and not each.startswith(_PLUGIN))
    found = next(named, _DATASETS.get(declared))
    # Bytes of no known type would pass for a file, and a workflow that expects a table would find no rows.
    expects_files = call.project.task_of(DatasetTask, dataset_id).type in ("binaryFile", "variableDataset")
    if found is None or (found == _DATASETS[_BYTES] and not expects_files):
        name = f"The file '{file_name}'" if file_name else "The body"
        raise UnsupportedFormatError(
            f"{name} must be one of {', '.join(each for each in _DATASETS if each != _BYTES)}."
        )
    return found


def _save_fields(
    path: Path, *forms: ImmutableMultiDict[str, str] | ImmutableMultiDict[str, UploadFile | str]
) -> _Format:
    entity: dict[str, list[str]] = {}
    for name, value in (field for form in forms for field in form.multi_items()):
        if not name.startswith("config-") and name != "apiKey":
            entity.setdefault(name, []).append(str(value))
    if not entity:
        raise InvalidInputError("The workflow needs an input. Send a body, or query or form parameters.")
    path.write_text(json.dumps(entity))
    return _DATASETS[JSON]
