"""Transformers that give facts about the project's tasks and files."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Literal

from sericin.kg.frames.columns import Column, from_lists, row_numbers
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, Task, TransformTask, kind_of
from sericin.kg.operators.text_files import read_text
from sericin.kg.operators.transformer import Outcome, Transformer, transformer
from sericin.kg.operators.transformers.hashes import Algorithm, hashlib_name
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.plugins.templates import public_variables, render


def _once(find: Callable[[], list[str]]) -> Transformer:
    """The same values for every entity, looked up when first needed."""
    found = cache(lambda: from_lists([find()]))

    def apply(_inputs: Sequence[Column], height: int) -> Outcome:
        return Outcome(found().gather(row_numbers(height) * 0))

    return apply


def _input_task(context: PluginContext) -> Task:
    if context.input_id not in context.project.tasks:
        raise InvalidInputError("The operator reads facts about the input task, and there is none.")
    return context.project.tasks[context.input_id]


def _input_file(context: PluginContext) -> str:
    task = _input_task(context)
    if not isinstance(task, DatasetTask) or not (name := _visible_parameters(task, context.project).get("file")):
        raise InvalidInputError(f"The operator reads facts about the input's file, and '{task.id}' has none.")
    return name


def _visible_parameters(task: DatasetTask, project: Project) -> dict[str, str]:
    """With templates evaluated, and without those that need a sensitive variable."""
    values = dict(task.parameters)
    for name, template in task.templates.items():
        try:
            values[name] = render(template, {"project": public_variables(project)})
        except InvalidInputError:
            values.pop(name, None)
    return values


def _public_parameters(task_id: str, context: PluginContext) -> dict[str, str]:
    """What these operators give ends up in outputs, so it comes from the project whose credentials are masked."""
    task = context.masked_project.tasks.get(task_id)
    return _visible_parameters(task, context.masked_project) if isinstance(task, DatasetTask) else {}


def _instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace(".000", "").replace("+00:00", "Z")


def _metadata(task: Task) -> dict[str, Any]:
    notes = task.metadata
    fields = {
        "label": notes.label,
        "description": notes.description,
        "created": notes.created and _instant(notes.created),
        "modified": notes.modified and _instant(notes.modified),
        "createdByUser": notes.created_by,
        "lastModifiedByUser": notes.modified_by,
        "tags": list(notes.tags),
    }
    return {name: value for name, value in fields.items() if value}


def _described(task: Task, context: PluginContext) -> dict[str, Any]:
    kind = kind_of(task).capitalize()
    data: dict[str, Any] = {"taskType": kind, "type": kind_of(task)}
    if isinstance(task, DatasetTask):
        data |= {"type": task.type, "parameters": _public_parameters(task.id, context), "readOnly": task.read_only}
    elif isinstance(task, TransformTask):
        selection = {"inputId": task.selection.input_id, "typeUri": task.selection.type_uri}
        data["parameters"] = {"selection": selection, "output": task.output or ""}
    return {"id": task.id, "project": context.project.id, "taskType": kind, "metadata": _metadata(task), "data": data}


def _texts(node: object) -> list[str]:
    if isinstance(node, list):
        return [text for item in node for text in _texts(item)]
    return [] if node is None else [node if isinstance(node, str) else json.dumps(node, ensure_ascii=False)]


@transformer("inputTaskAttributes", "Input task attributes", "Metadata")
def input_task_attributes(
    context: PluginContext,
    *,
    path: Annotated[str, "Such as `metadata/modified` or `data/parameters/file`. Empty gives the whole JSON."] = "",
) -> Transformer:
    """Gives a part of the input task's JSON, with credentials masked and without mapping rules."""

    def find() -> list[str]:
        node: Any = _described(_input_task(context), context)
        for step in filter(None, path.split("/")):
            node = node.get(step) if isinstance(node, Mapping) else None
        return _texts(node)

    return _once(find)


@transformer("datasetParameter", "Dataset parameter", "Value")
def dataset_parameter(
    context: PluginContext,
    *,
    project: Annotated[str, "The rule's own project, for which the default also stands."] = "cmem",
    dataset: Annotated[str, "The dataset's id."],
    key: Annotated[str, "A parameter that the dataset sets, or `label`, `description`, `created` or `modified`."],
    lang: Annotated[str, "Has no effect, since a dataset is described in one language."] = "",
) -> Transformer:
    """Gives a parameter of a dataset, or one of its metadata. A credential is masked as `********`."""

    def find() -> list[str]:
        if project not in ("", "cmem", context.project.id):
            raise InvalidInputError(f"A rule of '{context.project.id}' cannot read a dataset of project '{project}'.")
        task = context.project.task_of(DatasetTask, dataset)
        return _texts((_metadata(task) | _public_parameters(dataset, context)).get(key))

    return _once(find)


@transformer("inputFileAttributes", "Input file attributes", "Metadata")
def input_file_attributes(
    context: PluginContext,
    *,
    attribute: Annotated[
        Literal["name", "relativePath", "absolutePath", "size", "modified"],
        "`relativePath` is the path within the project, `size` is in bytes and `modified` in UTC.",
    ] = "name",
) -> Transformer:
    """Gives a fact about the file of the input dataset."""

    def find() -> list[str]:
        name = _input_file(context)
        path = context.files.existing(name)
        status = path.stat()
        facts = {
            "name": name.rpartition("/")[2],
            "relativePath": name,
            "absolutePath": str(path.absolute()),
            "size": str(status.st_size),
            "modified": _instant(datetime.fromtimestamp(status.st_mtime, UTC)),
        }
        return [facts[attribute]]

    return _once(find)


@transformer("fileHash", "File hash", "Metadata")
def file_hash(
    context: PluginContext,
    *,
    file: Annotated[FileName | None, "The file, or empty for that of the input dataset."] = None,
    algorithm: Algorithm = "SHA256",
) -> Transformer:
    """Gives the hash of a file, in hexadecimal."""
    name = hashlib_name(algorithm)

    def find() -> list[str]:
        with context.files.existing(file or _input_file(context)).open("rb") as content:
            return [hashlib.file_digest(content, name).hexdigest()]

    return _once(find)


@transformer("readParameter", "Read parameter", "Value")
def read_parameter(
    context: PluginContext,
    *,
    resource: Annotated[FileName, "A Java properties file in UTF-8, of up to 16 MB."],
    parameter: Annotated[str, "The key."],
) -> Transformer:
    """Gives the value of one key in a properties file."""

    def find() -> list[str]:
        import javaproperties

        try:
            properties = javaproperties.loads(read_text(context.files, resource))
            properties.get(parameter, "").encode()  # refuses the lone surrogates that an escape can make
        except ValueError as error:
            raise InvalidInputError(f"File '{resource}': {error}") from error
        if parameter not in properties:
            raise InvalidInputError(
                f"File '{resource}' has no key '{parameter}'." + did_you_mean(parameter, properties)
            )
        return [properties[parameter]]

    return _once(find)
