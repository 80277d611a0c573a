"""Profiles, key checks, mapping coverage and previews of datasets."""

from dataclasses import replace
from typing import Any, get_args

from pydantic import Field, NonNegativeInt, PositiveInt

from sericin.kg.formats import json
from sericin.kg.formats.json.documents import Wire, validated
from sericin.kg.formats.spellings import read_loose_name
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.semantics.profiling import coverage, questions, spelling
from sericin.kg.semantics.profiling.model import Column, DatasetProfile, Limits, TypeProfile
from sericin.kg.workflow import glances
from sericin.kg.workspace.credentials import split_task_credentials, with_credentials
from sericin.server.calls import Call, Routes
from sericin.server.routes.datasets import DATASET

routes = Routes()
SCHEMA_CLASS = "/profiling/schemaClass/{project}/{task}"
MAX_ROWS = 10_000


class _Key(Wire):
    dataset: str
    type_uri: str = ""
    path: str
    separator: str = ""

    def column(self, prefixes: Prefixes) -> Column:
        return Column(self.dataset, _type(self.type_uri, prefixes), parse_path(self.path, prefixes))


class _PrimaryKeyCheck(Wire):
    project: str
    primary_key: _Key


class _ForeignKeyCheck(_PrimaryKeyCheck):
    foreign_key: _Key


class _SampleLimits(Wire):
    data_type_detection: PositiveInt = Field(200, le=100_000)
    profiling: PositiveInt | None = Field(None, le=10**15)


class _TypeRequest(Wire):
    source_type: str = ""
    dataset_uri: str = ""
    uri_prefix: str = ""
    entity_sample_limits: _SampleLimits = _SampleLimits()


class _ValuesRequest(Wire):
    data_source_path: str
    type_uri: str = ""
    limit: NonNegativeInt = Field(1000, le=10**9)


class _Preview(Wire):
    project: str
    limit: PositiveInt = Field(50, le=MAX_ROWS)


class _ResourcePreview(_Preview):
    resource: str = ""
    dataset_info: dict[str, Any] | None = None


class _DatasetPreview(_Preview):
    dataset: str
    type_uri: str = ""


def _type(text: str, prefixes: Prefixes) -> str:
    return read_loose_name(text.strip(), prefixes) or ""


@routes.on("POST", "/profiling/validatePrimaryKey")
def validate_primary_key(call: Call) -> object:
    asked = validated(_PrimaryKeyCheck, call.json_object())
    key = asked.primary_key.column(call.workspace.projects.get(asked.project).prefixes)
    check = call.workspace.runner.ask(asked.project, questions.check_primary_key, key)
    return {
        "isValid": not check.faulty,
        "message": check.message,
        "duplicateKeyCount": check.faulty,
        "duplicateKeyExamples": [each.value for each in check.examples],
    }


@routes.on("POST", "/profiling/validateForeignKey")
def validate_foreign_key(call: Call) -> object:
    asked = validated(_ForeignKeyCheck, call.json_object())
    prefixes = call.workspace.projects.get(asked.project).prefixes
    arguments = asked.foreign_key.column(prefixes), asked.primary_key.column(prefixes), asked.foreign_key.separator
    check = call.workspace.runner.ask(asked.project, questions.check_foreign_key, *arguments)
    return {
        "isValid": not check.faulty,
        "message": check.message,
        "totalForeignKeyCount": check.total,
        "invalidForeignKeyCount": check.faulty,
        "invalidKeyExamples": [each.value for each in check.examples],
    }


@routes.on("POST", "/profiling/profileType/{project}/{task}")
def profile_type(call: Call) -> object:
    asked, profiles = validated(_TypeRequest, call.json_object() if call.body else {}), call.workspace.profiles
    blank = profiles.blank(call["project"], call["task"], asked.dataset_uri, asked.uri_prefix)
    limits = Limits(
        entities=asked.entity_sample_limits.profiling, sample=asked.entity_sample_limits.data_type_detection
    )
    found = profiles.profile_type(call["project"], blank, _type(asked.source_type, call.project.prefixes), limits)
    return spelling.schema_class(*found, call.project.prefixes)


def _profile(call: Call) -> tuple[DatasetProfile, TypeProfile]:
    type_uri = _type(call.text("typePath", ""), call.project.prefixes)
    return call.workspace.profiles.of_type(call["project"], call["task"], type_uri)


@routes.on("GET", SCHEMA_CLASS)
def get_schema_class(call: Call) -> object:
    return spelling.schema_class(*_profile(call), call.project.prefixes)


@routes.on("GET", f"{SCHEMA_CLASS}/exampleValues")
def get_example_values(call: Call) -> object:
    return {format_path(each.path, call.project.prefixes): each.examples for each in _profile(call)[1].paths}


@routes.on("GET", f"{DATASET}/mappingCoverage")
def get_mapping_coverage(call: Call) -> object:
    known = get_args(coverage.Coverage.__value__)
    wanted = [each.strip() for each in call.text("type", "").split(",") if each.strip()] or known
    if not set(wanted) <= set(known):
        raise InvalidInputError(f"The query parameter 'type' takes these, separated by commas: {', '.join(known)}.")
    paths = call.workspace.runner.ask(call["project"], coverage.path_coverage, call.task_of(DatasetTask).id)
    return [
        {
            "covered": extent != "unmapped",
            "fully": extent == "fullyMapped",
            "path": format_path(path, call.project.prefixes),
            "typeUri": type_uri,
        }
        for type_uri, path, extent in paths
        if extent in wanted
    ]


@routes.on("POST", f"{DATASET}/mappingCoverage/values")
def get_value_coverage(call: Call) -> object:
    asked, prefixes = validated(_ValuesRequest, call.json_object()), call.project.prefixes
    arguments = call["task"], _type(asked.type_uri, prefixes), parse_path(asked.data_source_path, prefixes), asked.limit
    found = call.workspace.runner.ask(call["project"], coverage.value_coverage, *arguments)
    missed = [{"nodeId": node, "value": value} for node, value in found.missed]
    return {"overallValues": found.overall, "coveredValues": found.covered, "missedValues": missed}


@routes.on("POST", "/resources/preview")
def preview_resource(call: Call) -> object:
    asked, runner = validated(_ResourcePreview, call.json_object()), call.workspace.runner
    project = call.workspace.projects.get(asked.project)
    if asked.dataset_info:
        document = {"data": {**asked.dataset_info, "taskType": "Dataset"}}
        task = json.read_task(document, project.prefixes, str(asked.dataset_info.get("id") or "preview"))
        assert isinstance(task, DatasetTask)
    elif asked.resource:
        call.workspace.projects.files(project.id).info(asked.resource)
        task = runner.ask(project.id, glances.guessed_dataset, asked.resource)
    else:
        raise InvalidInputError("The body needs 'resource' or 'datasetInfo'.")
    masked, secrets = split_task_credentials(task, project, call.workspace.projects.secrets(project.id))
    task = with_credentials(replace(project, tasks={task.id: masked}), secrets).task_of(DatasetTask, task.id)
    return _preview(project, masked, runner.ask_with([task], project.id, glances.glance, task, asked.limit))


@routes.on("POST", "/datasets/preview")
def preview_dataset(call: Call) -> object:
    asked = validated(_DatasetPreview, call.json_object())
    project = call.workspace.projects.get(asked.project)
    task = project.task_of(DatasetTask, asked.dataset)
    arguments = task.id, _type(asked.type_uri, project.prefixes), asked.limit
    try:
        return _preview(project, task, call.workspace.runner.ask(project.id, glances.stored_rows, *arguments))
    except SericinError as error:
        return _preview(project, task, glances.Rows([], [])) | {"message": str(error)}


def _preview(project: Project, task: DatasetTask, found: glances.Rows | glances.Text) -> dict[str, object]:
    info = {"id": task.id, "type": task.type, "parameters": dict(task.parameters)}
    if isinstance(found, glances.Text):
        text = {"size": found.size, "text": found.text}
        return {"datasetInfo": info, "previewType": "unstructured", "previewContent": text}
    table = {"attributes": [format_path(each) for each in found.paths], "values": found.cells}
    return {"datasetInfo": info, "previewType": "structured", "previewContent": table}
