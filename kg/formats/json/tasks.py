"""Tasks in JSON."""

from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema
from pydantic.alias_generators import to_camel

from sericin.kg.formats.descriptors import is_descriptor, task_document
from sericin.kg.formats.json import written
from sericin.kg.formats.json.annotations import WireMetadata, write_metadata
from sericin.kg.formats.json.documents import (
    Json,
    Wire,
    WireParameters,
    check_document,
    deep_merge,
    flattened,
    validated,
)
from sericin.kg.formats.json.linkage import (
    WireLinkageRule,
    WireReferenceLinks,
    write_linkage_rule,
    write_reference_links,
)
from sericin.kg.formats.json.mapping import WireRootRule, merged_rule, write_rule
from sericin.kg.formats.json.shapes import both_shapes, one_shape
from sericin.kg.formats.json.workflows import WireWorkflow, write_workflow
from sericin.kg.formats.normal_form import normal_metadata, normal_task
from sericin.kg.formats.spellings import (
    VOCABULARY_CATEGORIES,
    read_loose_name,
    restriction_variables,
    swap_with_a,
    write_loose_name,
)
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import Parameters
from sericin.kg.model.linkage import LinkageRule, ReferenceLinks
from sericin.kg.model.mapping import ObjectRule
from sericin.kg.model.names import Prefixes
from sericin.kg.model.tasks import (
    CustomTask,
    DatasetTask,
    LinkingTask,
    Selection,
    Task,
    TaskKind,
    TransformTask,
    UnloadedTask,
    kind_of,
)
from sericin.kg.model.workflows import WorkflowTask

TASK_TYPES: dict[TaskKind, written.TaskType] = {
    "dataset": "Dataset",
    "transform": "Transform",
    "linking": "Linking",
    "workflow": "Workflow",
    "custom": "CustomTask",
}


class WireTask(Wire):
    """Without `data`, its fields are at the top level."""

    id: str = ""
    task_type: str | None = None
    metadata: WireMetadata = Field(default_factory=WireMetadata)
    data: Json | None = None


WireTemplates = Annotated[
    WireParameters, BeforeValidator(flattened, json_schema_input_type=dict[str, str | dict[str, str]])
]


class WireData(Wire):
    task_type: written.TaskType | None = None
    type: str | None = None
    templates: WireTemplates = Field(default_factory=dict)


class WirePlugin(Wire):
    type: str
    parameters: WireParameters = Field(default_factory=dict)


class WireDataset(WirePlugin):
    uri_property: str = ""
    read_only: bool = False


class WireSelection(Wire):
    input_id: str
    type_uri: str = ""
    restriction: str = ""

    def read(self, prefixes: Prefixes) -> Selection:
        restriction = self.restriction
        if "a" not in restriction_variables(restriction):
            restriction = swap_with_a(restriction, "b")  # as the target side is written in XML
        return Selection(
            input_id=self.input_id, type_uri=read_loose_name(self.type_uri, prefixes), restriction=restriction
        )


class WireTransform(Wire):
    selection: WireSelection
    mapping_rule: WireRootRule | None = None
    output: str = ""
    error_output: str = ""
    target_vocabularies: str = VOCABULARY_CATEGORIES[0]
    abort_if_errors_occur: Annotated[bool, WithJsonSchema({"enum": [True, False, "true", "false"]})] = False

    def read(self, prefixes: Prefixes, pointers: dict[str, str]) -> TransformTask:
        return TransformTask(
            id="",
            selection=self.selection.read(prefixes),
            root=self.mapping_rule.read(prefixes, pointers["mappingRule"]) if self.mapping_rule else ObjectRule(),
            output=self.output,
            error_output=self.error_output,
            abort_on_errors=self.abort_if_errors_occur,
            target_vocabularies=self.target_vocabularies,
        )


_OptionalCount = Annotated[
    int | None, BeforeValidator(lambda value: None if value == "" else value, json_schema_input_type=int | str | None)
]


class WireLinking(Wire):
    source: WireSelection
    target: WireSelection
    rule: WireLinkageRule | None = None
    output: str = ""
    reference_links: WireReferenceLinks | None = None
    link_limit: _OptionalCount = None
    matching_execution_timeout: _OptionalCount = None
    apply_reference_links: bool | None = None  # a short way to set that of the rule

    def read(self, prefixes: Prefixes, pointers: dict[str, str]) -> LinkingTask:
        rule = self.rule.read(prefixes, pointers["rule"]) if self.rule else LinkageRule()
        if self.apply_reference_links is not None:
            rule = replace(rule, apply_reference_links=self.apply_reference_links)
        return LinkingTask(
            id="",
            source=self.source.read(prefixes),
            target=self.target.read(prefixes),
            rule=rule,
            output=self.output,
            reference_links=self.reference_links.read() if self.reference_links else ReferenceLinks(),
            link_limit=self.link_limit,
            timeout_seconds=self.matching_execution_timeout,
        )


_SETTINGS: dict[str, type[WireTransform | WireLinking]] = {"Transform": WireTransform, "Linking": WireLinking}


def read_task(document: object, prefixes: Prefixes, task_id: str | None = None) -> Task:
    """`task_id` wins over the document's. An edited answer of `write_task` may have its edits in either shape."""
    if isinstance(document, dict) and is_descriptor(document):
        document = task_document(document)
    envelope, data, at = _opened(document)
    common = validated(WireData, data, at)
    task_type = common.task_type or envelope.task_type or _implied_type(data)
    task: DatasetTask | TransformTask | LinkingTask | WorkflowTask | CustomTask
    if task_type == "Dataset":
        dataset = validated(WireDataset, data, at)
        task = DatasetTask(
            id="",
            type=dataset.type,
            parameters=dataset.parameters,
            uri_property=read_loose_name(dataset.uri_property.strip(), prefixes),
            read_only=dataset.read_only,
        )
    elif task_type == "CustomTask":
        plugin = validated(WirePlugin, data, at)
        task = CustomTask(id="", type=plugin.type, parameters=plugin.parameters)
    elif task_type == "Workflow":
        task = validated(WireWorkflow, *_workflow_settings(data, at)).read()
    elif shape := _SETTINGS.get(task_type):
        settings, pointers = one_shape(data, map(to_camel, shape.model_fields), at)
        place = f"{at}/parameters" if "parameters" in data else at
        task = validated(shape, settings, place, pointers).read(prefixes, pointers)
    else:
        raise InvalidInputError(
            f"A task of the type '{task_type}' cannot be saved. Use one of {', '.join(TASK_TYPES.values())}."
        )
    task = replace(task, id=task_id or envelope.id, templates=common.templates, metadata=envelope.metadata.read())
    return normal_task(task, prefixes)


def _opened(document: object) -> tuple[WireTask, Json, str]:
    fields = check_document(document)
    envelope = validated(WireTask, fields)
    return (envelope, fields, "") if envelope.data is None else (envelope, envelope.data, "/data")


def _workflow_settings(data: Json, at: str) -> tuple[object, str]:
    """Older clients have them directly in `data`."""
    return (data["parameters"], f"{at}/parameters") if "parameters" in data else (data, at)


def _implied_type(data: Json) -> str:
    if "operators" in data or data.get("type") == "workflow":
        return "Workflow"
    if "selection" in data or data.get("type") == "transform":
        return "Transform"
    return "Linking" if "source" in data or data.get("type") == "linking" else "Dataset"


def merge_task(task: Task, patch: object, prefixes: Prefixes) -> Task:
    """Change only what `patch` names, in either shape. `null` removes a parameter. The id and the kind stay."""
    envelope, data, at = _opened(patch)
    task_type = TASK_TYPES[kind_of(task)]
    if (data.get("taskType") or envelope.task_type or task_type) != task_type:
        raise InvalidInputError(f"At {at}/taskType: '{task.id}' is a {task_type} task, and a patch cannot change that.")
    metadata = {**write_metadata(task.metadata), **(check_document(patch).get("metadata") or {})}
    base = _data(task, prefixes)
    if isinstance(task, UnloadedTask):
        if data.get("parameters"):
            raise InvalidInputError(f"Task '{task.id}' could not be loaded, so only its metadata can be changed.")
        return replace(task, metadata=normal_metadata(validated(WireMetadata, metadata).read()))
    if isinstance(task, DatasetTask | CustomTask):
        merged = deep_merge(base, data | {name: flattened(data.get(name, {})) for name in ("parameters", "templates")})
    elif isinstance(task, WorkflowTask):
        merged = deep_merge(
            base, {"parameters": _workflow_settings(data, at)[0], "templates": data.get("templates", {})}
        )
    else:
        settings, _ = one_shape(data, map(to_camel, _SETTINGS[task_type].model_fields), at)
        merged = deep_merge(base, {"parameters": settings, "templates": data.get("templates", {})})
        if isinstance(root := settings.get("mappingRule"), dict):
            merged["parameters"]["mappingRule"] = merged_rule(base["parameters"]["mappingRule"], root)
    return read_task({"metadata": metadata, "data": merged | {"taskType": task_type}}, prefixes, task.id)


def write_task(task: Task, project_id: str, prefixes: Prefixes) -> Json:
    data = _data(task, prefixes)
    if isinstance(task, TransformTask | LinkingTask):
        data |= both_shapes(data["parameters"])
    return {
        "id": task.id,
        "project": project_id,
        "taskType": data["taskType"],
        "metadata": write_metadata(task.metadata),
        "data": data,
    }


def _data(task: Task, prefixes: Prefixes) -> Json:
    data: Json = {"taskType": TASK_TYPES[kind_of(task)]}
    match task:
        case UnloadedTask():
            return data | {"parameters": {}, "loadError": task.reason}
        case DatasetTask() | CustomTask():
            data |= {"type": task.type, "parameters": dict(task.parameters), "templates": dict(task.templates)}
            if isinstance(task, DatasetTask):
                data |= {"uriProperty": write_loose_name(task.uri_property or "", prefixes), "readOnly": task.read_only}
            return data
        case WorkflowTask():
            parameters = write_workflow(task)
        case TransformTask():
            parameters = {
                "selection": _write_selection(task.selection, prefixes),
                "mappingRule": write_rule(task.root, prefixes, root=True),
                "output": task.output or "",
                "errorOutput": task.error_output or "",
                "targetVocabularies": task.target_vocabularies,
                "abortIfErrorsOccur": str(task.abort_on_errors).lower(),
            }
        case LinkingTask():
            limits = {"linkLimit": task.link_limit, "matchingExecutionTimeout": task.timeout_seconds}
            parameters = {
                "source": _write_selection(task.source, prefixes),
                "target": _write_selection(task.target, prefixes),
                "rule": write_linkage_rule(task.rule, prefixes),
                "output": task.output or "",
                "referenceLinks": write_reference_links(task.reference_links),
                **{name: "" if limit is None else str(limit) for name, limit in limits.items()},
            }
    return data | {"type": kind_of(task), "parameters": parameters, "templates": _nested_templates(task.templates)}


def _write_selection(selection: Selection, prefixes: Prefixes) -> Json:
    type_uri = write_loose_name(selection.type_uri, prefixes)
    return {"inputId": selection.input_id, "typeUri": type_uri, "restriction": selection.restriction}


def _nested_templates(templates: Parameters) -> Json:
    nested: Json = {}
    for name, template in templates.items():
        outer, dot, inner = name.partition(".")
        if dot and outer not in templates:
            nested.setdefault(outer, {})[inner] = template
        else:
            nested[name] = template
    return nested
