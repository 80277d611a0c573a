"""Importing a project in steps: upload, look, start, wait."""

import asyncio
from typing import Annotated, NotRequired, TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sericin.kg.workspace.imports import Execution
from sericin.server.calls import JSON, Call, Routes
from sericin.server.operations import Count
from sericin.server.uploads import UPLOAD, received_file

routes = Routes()
IMPORTS = "/api/workspace/projectImport"
IMPORT = f"{IMPORTS}/{{projectImportId}}"


class StagedImport(TypedDict):
    projectImportId: str


class ImportDetails(TypedDict):
    projectId: str
    label: str
    description: str
    marshallerId: str
    projectAlreadyExists: bool
    errorMessage: NotRequired[str]


class ImportStatus(TypedDict):
    projectId: str
    importStarted: int
    importEnded: NotRequired[int]
    success: NotRequired[bool]
    failureMessage: NotRequired[str]


def _status(execution: Execution) -> ImportStatus:
    status = ImportStatus(projectId=execution.project_id, importStarted=round(execution.started * 1000))
    if execution.ended:
        status["importEnded"], status["success"] = round(execution.ended * 1000), execution.failure is None
    if execution.failure:
        status["failureMessage"] = execution.failure
    return status


@routes.on("POST", IMPORTS, status=201, takes=UPLOAD, gives={JSON: StagedImport}, streams=True)
async def upload_import(call: Call) -> Response:
    """Takes a project's export, and keeps it for an hour."""
    async with received_file(call) as path:
        import_id = await run_in_threadpool(call.workspace.imports.add, path)
    return call.created(f"{IMPORTS}/{import_id}", StagedImport(projectImportId=import_id))


@routes.on("GET", IMPORT)
def get_import(call: Call) -> ImportDetails:
    """Tells which project an upload holds, or in errorMessage why it cannot be imported."""
    contents = call.workspace.imports.contents(call["projectImportId"])
    details = ImportDetails(
        projectId=contents.project_id,
        label=contents.metadata.label or contents.project_id,
        description=contents.metadata.description or "",
        marshallerId=contents.format_id,
        projectAlreadyExists=contents.project_id in call.workspace.projects.ids(),
    )
    if contents.problem:
        details["errorMessage"] = contents.problem
    return details


@routes.on("DELETE", IMPORT, status=201)
def discard_import(call: Call) -> None:
    """Discards an upload. An unknown one is no error."""
    call.workspace.imports.discard(call["projectImportId"])


@routes.on("POST", IMPORT, status=201)
def start_import(
    call: Call,
    *,
    new_project_id: Annotated[str, "The id that the project gets."] = "",
    generate_new_id: Annotated[bool, "Without newProjectId, make an unused id from the label."] = False,
    overwrite_existing: Annotated[bool, "Replace a project that has the id."] = False,
) -> ImportStatus:
    """Starts importing an upload."""
    imports, import_id = call.workspace.imports, call["projectImportId"]
    return _status(
        imports.start(import_id, project_id=new_project_id, generate_id=generate_new_id, overwrite=overwrite_existing)
    )


@routes.on("GET", f"{IMPORT}/status")
async def get_import_status(
    call: Call, *, timeout: Annotated[Count, "How many milliseconds to wait for the end."] = 20_000
) -> ImportStatus:
    """Waits for an import to end. While it runs, the answer has no `success`."""
    execution, outcome = await run_in_threadpool(call.workspace.imports.execution, call["projectImportId"])
    ending = asyncio.wrap_future(outcome)
    await asyncio.wait([ending], timeout=timeout / 1000)
    return _status(ending.result() if ending.done() else execution)
