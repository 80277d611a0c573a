"""Import and export, and what an import left to do."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sericin.kg.model.project import Project
from sericin.kg.workspace.transfers import EXPORT_FORMATS, export_format
from sericin.server.calls import Call, Routes
from sericin.server.downloads import download
from sericin.server.routes.failures import FailedTask, failed_tasks
from sericin.server.routes.projects import PROJECT, PROJECT_API
from sericin.server.uploads import UPLOAD, received_file

routes = Routes()
_ARCHIVES = {each.media_type: bytes for each in EXPORT_FORMATS.values()}


class ExportFormat(TypedDict):
    id: str
    label: str
    description: str
    fileExtension: str
    mediaType: str


class ImportedProject(TypedDict):
    projectId: str
    failedTasks: list[FailedTask]
    missingCredentials: list[str]


@routes.on("GET", "/workspace/marshallingPlugins")
def list_formats(_: Call) -> list[ExportFormat]:
    """Lists the formats of imports and exports."""
    return [
        ExportFormat(
            id=format_id,
            label=each.label,
            description=each.description,
            fileExtension=each.extension,
            mediaType=each.media_type,
        )
        for format_id, each in EXPORT_FORMATS.items()
    ]


def _outcome(call: Call, project: Project) -> ImportedProject:
    missing = call.workspace.projects.missing_credentials(project.id)
    return {"projectId": project.id, "failedTasks": failed_tasks(project), "missingCredentials": missing}


@routes.on("POST", f"{PROJECT}/import", f"{PROJECT}/import/{{format}}", takes=UPLOAD, streams=True)
async def import_project(
    call: Call, *, overwrite_existing: Annotated[bool, "Replace a project that has this id."] = False
) -> ImportedProject:
    """Makes a project of an export, and tells what is left to do."""
    export_format(call.request.path_params.get("format", "xmlZip"))  # the content decides how it is read
    async with received_file(call) as path:
        transfers = call.workspace.transfers
        project = await run_in_threadpool(transfers.import_project, path, call["project"], overwrite=overwrite_existing)
    return await run_in_threadpool(_outcome, call, project)


@routes.on("POST", "/workspace/import/{format}", takes=UPLOAD, streams=True)
async def import_workspace(call: Call) -> list[ImportedProject]:
    """Replaces all projects by those of an export."""
    export_format(call["format"])
    async with received_file(call) as path:
        projects = await run_in_threadpool(call.workspace.transfers.import_workspace, path)
    return await run_in_threadpool(lambda: [_outcome(call, project) for project in projects])


def _export(call: Call, project_ids: Sequence[str], name: str) -> Response:
    format_ = export_format(call["format"])
    with call.workspace.folder.scratch() as scratch:
        call.workspace.transfers.export(project_ids, format_, scratch / "export")
        return download(scratch / "export", f"{name}.{format_.extension}", format_.media_type)


@routes.on("GET", f"{PROJECT}/export/{{format}}", gives=_ARCHIVES)
def export_project(call: Call) -> Response:
    """Downloads a project, without its credentials."""
    return _export(call, [call["project"]], call["project"])


@routes.on("GET", "/workspace/export/{format}", gives=_ARCHIVES)
def export_workspace(call: Call) -> Response:
    """Downloads all projects, without their credentials."""
    return _export(call, call.workspace.projects.ids(), "workspace")


@routes.on("GET", f"{PROJECT_API}/missingCredentials")
def list_missing_credentials(call: Call) -> list[str]:
    """Lists the credentials that must be entered again after an import."""
    return call.workspace.projects.missing_credentials(call["project"])
