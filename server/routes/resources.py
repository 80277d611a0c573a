"""A project's files."""

from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workspace.files import FileInfo, ProjectFiles
from sericin.server.calls import Call, Routes, matches_words
from sericin.server.downloads import download
from sericin.server.routes.projects import PROJECT
from sericin.server.uploads import received_file

routes = Routes()
RESOURCE = f"{PROJECT}/resources/{{name:path}}"


def _files(call: Call) -> ProjectFiles:
    return call.workspace.projects.files(call["project"])


def _modified(info: FileInfo) -> str:
    return info.modified.strftime("%Y-%m-%dT%H:%M:%SZ")


@routes.on("GET", f"{PROJECT}/resources")
def list_resources(call: Call) -> object:
    found = [info for info in _files(call) if matches_words(info.name, call.text("searchText", ""))]
    return [
        {"name": each.name, "fullPath": each.name, "size": each.size}
        | dict.fromkeys(("lastModified", "modified"), _modified(each))
        for each in found[call.number("offset", 0) :][: call.number("limit", len(found))]
    ]


def _file_at_address(call: Call, last_part: str) -> Response | None:
    """A file in a folder may itself be called `metadata` or `usage`."""
    name = f"{call['name']}/{last_part}"
    with suppress(NotFoundError):
        return download(_files(call).info(name).path, name)
    return None


@routes.on("GET", f"{RESOURCE}/metadata")
def get_resource_metadata(call: Call) -> object:
    if file := _file_at_address(call, "metadata"):
        return file
    info = _files(call).info(call["name"])
    return {
        "name": info.path.name,
        "relativePath": info.name,
        "absolutePath": str(info.path),
        "size": info.size,
        "modified": _modified(info),
    }


@routes.on("GET", f"{RESOURCE}/usage")
def get_resource_usage(call: Call) -> object:
    if file := _file_at_address(call, "usage"):
        return file
    datasets = (task for task in call.project.tasks.values() if isinstance(task, DatasetTask))
    return sorted(task.id for task in datasets if task.parameters.get("file") == call["name"])


@routes.on("GET", RESOURCE)
def get_resource(call: Call) -> Response:
    return download(_files(call).info(call["name"]).path, call["name"])


@routes.on("PUT", RESOURCE, streams=True)
async def put_resource(call: Call) -> Response:
    (await run_in_threadpool(_files, call)).check_place(call["name"])
    async with received_file(call) as path:
        await run_in_threadpool(lambda: _files(call).put(call["name"], path))
    return Response(status_code=204)


@routes.on("DELETE", RESOURCE)
def delete_resource(call: Call) -> Response:
    _files(call).delete(call["name"])
    return Response(status_code=204)
