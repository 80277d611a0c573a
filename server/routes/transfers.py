"""Import and export, and what an import left to do."""

from collections.abc import Sequence

from starlette.concurrency import run_in_threadpool
from starlette.responses import PlainTextResponse, Response

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import UnloadedTask
from sericin.kg.workspace.transfers import EXPORT_FORMATS, export_format
from sericin.server.calls import JSON, Call, Routes
from sericin.server.downloads import download
from sericin.server.negotiation import negotiate
from sericin.server.routes.projects import PROJECT, PROJECT_API
from sericin.server.uploads import received_file

routes = Routes()


@routes.on("GET", "/workspace/marshallingPlugins")
def list_formats(_: Call) -> object:
    return [
        {"id": format_id, "label": each.label, "description": each.description}
        | {"fileExtension": each.extension, "mediaType": each.media_type}
        for format_id, each in EXPORT_FORMATS.items()
    ]


def _outcome(call: Call, project: Project) -> object:
    missing = call.workspace.projects.missing_credentials(project.id)
    return {"projectId": project.id, "failedTasks": _failures(project), "missingCredentials": missing}


@routes.on("POST", f"{PROJECT}/import", f"{PROJECT}/import/{{format}}", streams=True)
async def import_project(call: Call) -> object:
    export_format(call.request.path_params.get("format", "xmlZip"))  # the content decides how it is read
    overwrite = call.flag("overwriteExisting")
    async with received_file(call) as path:
        transfers = call.workspace.transfers
        project = await run_in_threadpool(transfers.import_project, path, call["project"], overwrite=overwrite)
    return await run_in_threadpool(_outcome, call, project)


@routes.on("POST", "/workspace/import/{format}", streams=True)
async def import_workspace(call: Call) -> object:
    export_format(call["format"])
    async with received_file(call) as path:
        projects = await run_in_threadpool(call.workspace.transfers.import_workspace, path)
    return await run_in_threadpool(lambda: [_outcome(call, project) for project in projects])


def _export(call: Call, project_ids: Sequence[str], name: str) -> Response:
    format_ = export_format(call["format"])
    with call.workspace.folder.scratch() as scratch:
        call.workspace.transfers.export(project_ids, format_, scratch / "export")
        return download(scratch / "export", f"{name}.{format_.extension}", format_.media_type)


@routes.on("GET", f"{PROJECT}/export/{{format}}")
def export_project(call: Call) -> Response:
    return _export(call, [call["project"]], call["project"])


@routes.on("GET", "/workspace/export/{format}")
def export_workspace(call: Call) -> Response:
    return _export(call, call.workspace.projects.ids(), "workspace")


def _failures(project: Project) -> list[dict[str, str]]:
    return [
        {
            "taskId": task.id,
            "taskLabel": task.metadata.label or task.id,
            "taskDescription": task.metadata.description or "",
            "errorSummary": f"Loading failed: {task.metadata.label or task.id}",
            "errorMessage": task.reason,
        }
        for task in project.tasks.values()
        if isinstance(task, UnloadedTask)
    ]


def _report(call: Call, failures: list[dict[str, str]], document: object) -> object:
    if negotiate(call.request, (JSON, "text/markdown")) == JSON:
        return document
    sections = (f"\n## `{each['taskId']}`\n\n    {' '.join(each['errorMessage'].split())}\n" for each in failures)
    return PlainTextResponse(f"# Tasks that could not be loaded\n{''.join(sections)}", media_type="text/markdown")


@routes.on("GET", f"{PROJECT_API}/failedTasksReport")
def report_failed_tasks(call: Call) -> object:
    failures = _failures(call.project)
    return _report(call, failures, failures)


@routes.on("GET", f"{PROJECT_API}/failedTasksReport/{{task}}")
def report_failed_task(call: Call) -> object:
    failures = [each for each in _failures(call.project) if each["taskId"] == call["task"]]
    if not failures:
        raise NotFoundError(f"No task '{call['task']}' failed to load.")
    return _report(call, failures, failures[0])


@routes.on("GET", f"{PROJECT_API}/missingCredentials")
def list_missing_credentials(call: Call) -> object:
    return call.workspace.projects.missing_credentials(call["project"])
