"""A project's files."""

from contextlib import suppress
from typing import Annotated, TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workspace.files import FileInfo, ProjectFiles
from sericin.server.calls import Call, Routes, matches_words
from sericin.server.downloads import download
from sericin.server.operations import Count
from sericin.server.routes.projects import PROJECT
from sericin.server.uploads import UPLOAD, received_file

routes = Routes()
RESOURCE = f"{PROJECT}/resources/{{name:path}}"
FILE = {"*/*": bytes}
_BYTES = "application/octet-stream"  # of a file that is itself called `metadata` or `usage`


class ListedFile(TypedDict):
    name: str
    fullPath: str
    size: int
    lastModified: str
    modified: str


class FileMetadata(TypedDict):
    name: str
    relativePath: str
    absolutePath: str
    size: int
    modified: str


def project_files(call: Call) -> ProjectFiles:
    return call.workspace.projects.files(call["project"])


def _modified(info: FileInfo) -> str:
    return info.modified.strftime("%Y-%m-%dT%H:%M:%SZ")


def _listed(info: FileInfo) -> ListedFile:
    modified = _modified(info)
    return ListedFile(name=info.name, fullPath=info.name, size=info.size, lastModified=modified, modified=modified)


def file_metadata(info: FileInfo) -> FileMetadata:
    return FileMetadata(
        name=info.path.name,
        relativePath=info.name,
        absolutePath=str(info.path),
        size=info.size,
        modified=_modified(info),
    )


async def store_file(call: Call, name: str) -> None:
    (await run_in_threadpool(project_files, call)).check_place(name)
    async with received_file(call) as path:
        await run_in_threadpool(lambda: project_files(call).put(name, path))


@routes.on("GET", f"{PROJECT}/resources")
def list_resources(
    call: Call,
    *,
    search_text: Annotated[str, "Words that a file's path must hold."] = "",
    offset: Annotated[Count, "How many files to skip."] = 0,
    limit: Annotated[Count | None, "At most this many files."] = None,
) -> list[ListedFile]:
    """Lists a project's files."""
    return [_listed(info) for info in project_files(call) if matches_words(info.name, search_text)][offset:][:limit]


def _file_at_address(call: Call, last_part: str) -> Response | None:
    """A file in a folder may itself be called `metadata` or `usage`."""
    name = f"{call['name']}/{last_part}"
    with suppress(NotFoundError):
        return download(project_files(call).info(name).path, name)
    return None


@routes.on("GET", f"{RESOURCE}/metadata", gives={_BYTES: bytes})
def get_resource_metadata(call: Call) -> FileMetadata | Response:
    """Gives a file's size, paths and time of change."""
    if file := _file_at_address(call, "metadata"):
        return file
    return file_metadata(project_files(call).info(call["name"]))


@routes.on("GET", f"{RESOURCE}/usage", gives={_BYTES: bytes})
def get_resource_usage(call: Call) -> list[str] | Response:
    """Lists the datasets that use a file."""
    if file := _file_at_address(call, "usage"):
        return file
    datasets = (task for task in call.project.tasks.values() if isinstance(task, DatasetTask))
    return sorted(task.id for task in datasets if task.parameters.get("file") == call["name"])


@routes.on("GET", RESOURCE, gives=FILE)
def get_resource(call: Call) -> Response:
    """Downloads a file."""
    return download(project_files(call).info(call["name"]).path, call["name"])


@routes.on("PUT", RESOURCE, status=204, takes=UPLOAD, streams=True)
async def put_resource(call: Call) -> None:
    """Stores a file from the body, a form upload or an address."""
    await store_file(call, call["name"])


@routes.on("DELETE", RESOURCE, status=204)
def delete_resource(call: Call) -> None:
    """Removes a file. A missing file is no error."""
    project_files(call).delete(call["name"])
