"""Whole documents as clients send them, put together from the parts that `read_task` and `merge_rule` check in turn."""

from typing import Literal

from sericin.kg.formats.json.annotations import WireCanvas, WireMetadata
from sericin.kg.formats.json.documents import Wire
from sericin.kg.formats.json.inputs import WireInput
from sericin.kg.formats.json.mapping import WireChildRules, WireValueType
from sericin.kg.formats.json.tasks import WireData, WireDataset, WireLinking, WirePlugin, WireTask, WireTransform
from sericin.kg.formats.json.workflows import WireWorkflow


class WireDatasetData(WireDataset, WireData):
    task_type: Literal["Dataset"] = "Dataset"
    type: str


class WireCustomTaskData(WirePlugin, WireData):
    task_type: Literal["CustomTask"]
    type: str


class WireTransformData(WireData):
    task_type: Literal["Transform"]
    parameters: WireTransform


class WireLinkingData(WireData):
    task_type: Literal["Linking"]
    parameters: WireLinking


class WireWorkflowData(WireData):
    task_type: Literal["Workflow"]
    parameters: WireWorkflow


class _Posted(Wire):
    id: str = ""
    metadata: WireMetadata | None = None


class PostedTask(_Posted):
    """The older shape is read too, which has the `parameters` of a transform or linking task directly in `data`."""

    data: WireDatasetData | WireTransformData | WireLinkingData | WireWorkflowData | WireCustomTaskData


class PostedDataset(_Posted):
    data: WireDatasetData


class PostedTransform(_Posted):
    data: WireTransformData


class PostedLinking(_Posted):
    data: WireLinkingData


class PostedWorkflow(_Posted):
    data: WireWorkflowData


class TaskPatch(WireTask):
    """Any part of a task. Objects are merged field by field, an array replaces the old one, and null removes."""


class TargetPatch(Wire):
    uri: str | None = None
    value_type: WireValueType | None = None
    is_backward_property: bool | None = None
    is_attribute: bool | None = None


class RulePatch(WireCanvas):
    """Any part of a mapping rule. Objects are merged field by field, and an array replaces the old one."""

    type: Literal["root", "object", "direct", "complex", "type", "uri", "complexUri"] | None = None
    id: str | None = None
    metadata: WireMetadata | None = None
    source_path: str | None = None
    mapping_target: TargetPatch | None = None
    operator: WireInput | None = None
    pattern: str | None = None
    type_uri: str | None = None
    rules: WireChildRules | None = None
