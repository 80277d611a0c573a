"""A project's files by a path in the query, by a search, or by the dataset that holds them."""

from contextlib import suppress
from typing import Annotated, TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.json.tasks import TASK_TYPES
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import DatasetTask, kind_of
from sericin.kg.workspace.runs.versions import file_names
from sericin.server.calls import Call, Routes
from sericin.server.downloads import download
from sericin.server.operations import Count
from sericin.server.routes.datasets import DATASET
from sericin.server.routes.projects import PROJECT, PROJECT_API
from sericin.server.routes.resources import (
    FILE,
    FileMetadata,
    ListedFile,
    file_metadata,
    list_resources,
    project_files,
    store_file,
)
from sericin.server.uploads import UPLOAD

routes = Routes()
FILES = f"{PROJECT}/files"
FilePath = Annotated[str, "The file's name, with its folders."]


class FileSearch(Wire):
    search_text: str = ""
    offset: Count = 0
    limit: Count | None = None


class FileUser(TypedDict):
    id: str
    label: str
    taskType: str


@routes.on("POST", f"{PROJECT_API}/resourceSearch")
def search_files(call: Call, body: FileSearch) -> list[ListedFile]:
    """Finds files by the words of their names."""
    return list_resources(call, search_text=body.search_text, offset=body.offset, limit=body.limit)


@routes.on("GET", FILES, gives=FILE)
def get_file(call: Call, *, path: FilePath) -> Response:
    """Downloads a file."""
    return download(project_files(call).info(path).path, path)


@routes.on("PUT", FILES, status=204, takes=UPLOAD, streams=True)
async def put_file(call: Call, *, path: FilePath) -> None:
    """Stores a file from the body, a form upload or an address."""
    await store_file(call, path)


@routes.on("DELETE", FILES, status=204)
def delete_file(call: Call, *, path: FilePath) -> None:
    """Removes a file. A missing file is no error."""
    project_files(call).delete(path)


@routes.on("GET", f"{FILES}/metadata")
def get_file_metadata(call: Call, *, path: FilePath) -> FileMetadata:
    """Gives a file's size, paths and time of change."""
    return file_metadata(project_files(call).info(path))


@routes.on("GET", f"{FILES}/usage")
def get_file_usage(call: Call, *, path: FilePath) -> list[FileUser]:
    """Lists the tasks that name a file, in a parameter of their own or of an operator."""
    users = []
    for task in call.project.tasks.values():
        with suppress(InvalidInputError):  # its plugin is no longer installed
            if path in file_names(task):
                label = task.metadata.label or task.id
                users.append(FileUser(id=task.id, label=label, taskType=TASK_TYPES[kind_of(task)]))
    return users


def _file_of(dataset: DatasetTask) -> str:
    if not (name := dataset.parameters.get("file")):
        raise InvalidInputError(f"The dataset '{dataset.id}' has no file, since its type is '{dataset.type}'.")
    return name


@routes.on("GET", f"{DATASET}/file", gives=FILE)
def get_dataset_file(call: Call) -> Response:
    """Downloads a dataset's file."""
    return get_file(call, path=_file_of(call.task_of(DatasetTask)))


@routes.on("PUT", f"{DATASET}/file", status=204, takes=UPLOAD, streams=True)
async def put_dataset_file(call: Call) -> None:
    """Replaces a dataset's file, unless the dataset is read-only."""
    dataset = await run_in_threadpool(call.task_of, DatasetTask)
    if dataset.read_only:
        raise InvalidInputError(f"The dataset '{dataset.id}' is read-only.")
    await store_file(call, _file_of(dataset))
