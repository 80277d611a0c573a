"""Previews of files and datasets."""

from dataclasses import replace
from typing import Literal, NotRequired, TypedDict

from pydantic import Field

from sericin.kg.formats.json.documents import Wire, WireParameters
from sericin.kg.formats.spellings import read_loose_name
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.model.paths import format_path
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.workflow import glances
from sericin.kg.workspace.credentials import split_task_credentials, with_credentials
from sericin.server.calls import Call, Routes

routes = Routes()
MAX_ROWS = 10_000


class DatasetToTry(Wire):
    id: str = "preview"
    type: str
    parameters: WireParameters = Field(default_factory=dict)


class ResourceToPreview(Wire):
    project: str
    resource: str = ""
    dataset_info: DatasetToTry | None = None
    limit: int = Field(50, gt=0, le=MAX_ROWS)


class DatasetToPreview(Wire):
    project: str
    dataset: str
    type_uri: str = ""
    limit: int = Field(50, gt=0, le=MAX_ROWS)


class PreviewedDataset(TypedDict):
    id: str
    type: str
    parameters: dict[str, str]


class PreviewRows(TypedDict):
    attributes: list[str]
    values: list[list[str]]


class PreviewText(TypedDict):
    size: int
    text: str


class ContentPreview(TypedDict):
    datasetInfo: PreviewedDataset
    previewType: Literal["structured", "unstructured"]
    previewContent: PreviewRows | PreviewText
    message: NotRequired[str]


@routes.on("POST", "/resources/preview")
def preview_resource(call: Call, body: ResourceToPreview) -> ContentPreview:
    """Shows the start of a file, or of a dataset that is not saved."""
    projects, runner = call.workspace.projects, call.workspace.runner
    project = projects.get(body.project)
    if info := body.dataset_info:
        task = DatasetTask(id=info.id, type=info.type, parameters=info.parameters)
    elif body.resource:
        task = runner.ask(project.id, glances.guessed_dataset, projects.files(project.id).info(body.resource).name)
    else:
        raise InvalidInputError("The body needs 'resource' or 'datasetInfo'.")
    masked, secrets = split_task_credentials(task, project, projects.secrets(project.id))
    task = with_credentials(replace(project, tasks={task.id: masked}), secrets).task_of(DatasetTask, task.id)
    return _preview(masked, runner.ask_with([task], project.id, glances.glance, task, body.limit))


@routes.on("POST", "/datasets/preview")
def preview_dataset(call: Call, body: DatasetToPreview) -> ContentPreview:
    """Shows the first rows of a dataset. One that cannot be read has none, and a message."""
    project = call.workspace.projects.get(body.project)
    task = project.task_of(DatasetTask, body.dataset)
    arguments = task.id, read_loose_name(body.type_uri, project.prefixes), body.limit
    try:
        return _preview(task, call.workspace.runner.ask(project.id, glances.stored_rows, *arguments))
    except SericinError as error:
        return {**_preview(task, glances.Rows([], [])), "message": str(error)}


def _preview(task: DatasetTask, found: glances.Rows | glances.Text) -> ContentPreview:
    info = PreviewedDataset(id=task.id, type=task.type, parameters=dict(task.parameters))
    if isinstance(found, glances.Text):
        text = PreviewText(size=found.size, text=found.text)
        return ContentPreview(datasetInfo=info, previewType="unstructured", previewContent=text)
    rows = PreviewRows(attributes=[format_path(each) for each in found.paths], values=found.cells)
    return ContentPreview(datasetInfo=info, previewType="structured", previewContent=rows)
