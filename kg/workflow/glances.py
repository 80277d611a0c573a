"""The first rows or the first text of a file or a dataset."""

from dataclasses import dataclass, replace

from sericin.kg.datasets.charsets import Utf8Reader
from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.datasets.files import members
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.paths import Path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.file_sources import file_source

TEXT_BYTES = 10_000
_CELL_LENGTH = 1000
_DOCUMENTS = ("json", "xml", "text", "binaryFile")


@dataclass(frozen=True, slots=True)
class Rows:
    paths: list[Path]
    cells: list[list[str]]


@dataclass(frozen=True, slots=True)
class Text:
    size: int  # of the file, in bytes
    text: str


def first_rows(context: PluginContext, task: DatasetTask, type_uri: str, limit: int) -> Rows:
    """The values of a cell are joined by commas."""
    dataset, selection = open_dataset(task, context), Selection(type_uri=type_uri)
    cells: list[list[str]] = []
    with located(f"Dataset '{task.id}'"):
        paths = [each.path for each in dataset.paths(selection, sample=limit) if each.has_values]
        for batch in dataset.read(selection, Shape(paths=tuple(paths), with_uris=False), limit) if paths else ():
            rows = zip(*map(to_lists, batch.columns), strict=True)
            cells += ([", ".join(values)[:_CELL_LENGTH] for values in row] for row in rows)
    return Rows(paths, cells)


def stored_rows(context: PluginContext, dataset_id: str, type_uri: str, limit: int) -> Rows:
    return first_rows(context, context.project.task_of(DatasetTask, dataset_id), type_uri, limit)


def glance(context: PluginContext, task: DatasetTask, limit: int) -> Rows | Text:
    """Documents show their text, and everything else its rows."""
    if task.type in _DOCUMENTS:
        return _first_text(context, task.parameters.get("file", ""))
    return first_rows(context, task, "", limit)


def guessed_dataset(context: PluginContext, name: str) -> DatasetTask:
    """With the settings that the data shows."""
    try:
        task = file_source(name, context)
    except InvalidInputError:
        task = DatasetTask(id="source", type="file" if _is_rdf(name) else "text", parameters={"file": name})
    return replace(task, parameters={**task.parameters, **open_dataset(task, context).detected_parameters()})


def _is_rdf(name: str) -> bool:
    try:
        syntax_of_file(name)
    except InvalidInputError:
        return False
    return True


def _first_text(context: PluginContext, name: str) -> Text:
    start = b""
    for member in members(context, name):
        with located(member.place), member.open() as stream:
            start = next(Utf8Reader(stream, None).blocks(TEXT_BYTES), b"")
        break
    return Text(context.files.existing(name).stat().st_size, start[:TEXT_BYTES].decode(errors="replace"))
