"""The types of the JSON that this package writes. A property test holds the writers to them."""

from typing import Literal, NotRequired, TypedDict

from sericin.kg.model.linkage import Cardinality, Take

type TaskType = Literal["Dataset", "Transform", "Linking", "Workflow", "CustomTask"]


class Metadata(TypedDict):
    label: str
    description: NotRequired[str]
    created: NotRequired[str]
    modified: NotRequired[str]
    createdByUser: NotRequired[str]
    lastModifiedByUser: NotRequired[str]
    tags: NotRequired[list[str]]


class Box(TypedDict):
    x: float
    y: float
    width: NotRequired[float]
    height: NotRequired[float]


class StickyNote(TypedDict):
    id: str
    content: str
    color: str
    position: Box


class Layout(TypedDict):
    nodePositions: dict[str, Box]


class UiAnnotations(TypedDict):
    stickyNotes: list[StickyNote]


class _Canvas(TypedDict):
    layout: Layout
    uiAnnotations: UiAnnotations


class PathInput(TypedDict):
    type: Literal["pathInput"]
    id: str
    path: str


class TransformInput(TypedDict):
    type: Literal["transformInput"]
    id: str
    function: str
    parameters: dict[str, str]
    inputs: list[Input]


type Input = PathInput | TransformInput


class ValueType(TypedDict):
    nodeType: str
    lang: NotRequired[str]
    uri: NotRequired[str]


class MappingTarget(TypedDict):
    uri: str
    valueType: ValueType
    isBackwardProperty: bool
    isAttribute: bool


class _Rule(TypedDict):
    id: str
    metadata: Metadata


class UriRule(_Rule):
    type: Literal["uri"]
    pattern: str


class ComplexUriRule(_Rule, _Canvas):
    type: Literal["complexUri"]
    operator: Input


class TypeRule(_Rule):
    type: Literal["type"]
    typeUri: str


class DirectRule(_Rule):
    type: Literal["direct"]
    sourcePath: str
    mappingTarget: MappingTarget
    inputId: NotRequired[str]
    layout: NotRequired[Layout]
    uiAnnotations: NotRequired[UiAnnotations]


class ComplexRule(_Rule, _Canvas):
    type: Literal["complex"]
    operator: Input
    sourcePaths: list[str]
    mappingTarget: MappingTarget


class ChildRules(TypedDict):
    uriRule: UriRule | ComplexUriRule | None
    typeRules: list[TypeRule | DirectRule | ComplexRule]
    propertyRules: list[TypeRule | DirectRule | ComplexRule | ObjectRule]


class ObjectRule(_Rule):
    type: Literal["object"]
    sourcePath: str
    mappingTarget: MappingTarget
    rules: ChildRules


class RootRule(_Rule):
    type: Literal["root"]
    mappingTarget: MappingTarget
    rules: ChildRules


type Rule = RootRule | ObjectRule | DirectRule | ComplexRule | TypeRule | UriRule | ComplexUriRule


class _Similarity(TypedDict):
    id: str
    weight: int
    parameters: dict[str, str]


class Comparison(_Similarity):
    type: Literal["Comparison"]
    metric: str
    threshold: float
    indexing: bool
    sourceInput: Input
    targetInput: Input


class Aggregation(_Similarity):
    type: Literal["Aggregation"]
    aggregator: str
    inputs: list[Similarity]


type Similarity = Comparison | Aggregation


class LinkFilter(TypedDict):
    limit: int | None
    unambiguous: bool | None


class KeyPart(TypedDict):
    comparison: str
    take: Take


class CandidateSelection(TypedDict):
    keys: list[list[KeyPart]]
    nearest: int


class LinkageRule(_Canvas):
    operator: Similarity | None
    filter: LinkFilter
    linkType: str
    inverseLinkType: str | None
    excludeSelfReferences: bool
    cardinality: NotRequired[Cardinality]
    applyReferenceLinks: NotRequired[bool]
    candidates: NotRequired[CandidateSelection]


class ReferenceLink(TypedDict):
    source: str
    target: str


class ReferenceLinks(TypedDict):
    positive: list[ReferenceLink]
    negative: list[ReferenceLink]
    unlabeled: list[ReferenceLink]


class Selection(TypedDict):
    inputId: str
    typeUri: str
    restriction: str


class _Plugin(TypedDict):
    type: str
    parameters: dict[str, str]
    templates: dict[str, str]


class DatasetData(_Plugin):
    taskType: Literal["Dataset"]
    uriProperty: str
    readOnly: bool


class CustomTaskData(_Plugin):
    taskType: Literal["CustomTask"]


class _Templated(TypedDict):
    templates: dict[str, str | dict[str, str]]


class _TransformSettings(TypedDict):
    selection: Selection
    outputs: list[str]
    errorOutput: str
    abortIfErrorsOccur: Literal["true", "false"]


class TransformParameters(_TransformSettings):
    mappingRule: RootRule
    output: str
    targetVocabularies: str


class TransformData(_TransformSettings, _Templated):
    """Has each setting under `parameters`, and again at its top for older clients. Edit either copy."""

    taskType: Literal["Transform"]
    type: Literal["transform"]
    parameters: TransformParameters
    root: RootRule
    targetVocabularies: list[str]
    checksums: dict[str, str]


class _LinkingSettings(TypedDict):
    source: Selection
    target: Selection
    rule: LinkageRule
    outputs: list[str]
    referenceLinks: ReferenceLinks
    linkLimit: str
    matchingExecutionTimeout: str


class LinkingParameters(_LinkingSettings):
    output: str


class LinkingData(_LinkingSettings, _Templated):
    """Has each setting under `parameters`, and again at its top for older clients. Edit either copy."""

    taskType: Literal["Linking"]
    type: Literal["linking"]
    parameters: LinkingParameters
    checksums: dict[str, str]


class WorkflowNode(TypedDict):
    id: str
    task: str
    posX: float
    posY: float
    inputs: list[str]
    outputs: list[str]
    errorOutputs: list[str]
    configInputs: list[str]
    dependencyInputs: list[str]
    outputPriority: float | None


class WorkflowParameters(TypedDict):
    operators: list[WorkflowNode]
    datasets: list[WorkflowNode]
    uiAnnotations: UiAnnotations
    replaceableInputs: list[str]
    replaceableOutputs: list[str]


class WorkflowData(_Templated):
    taskType: Literal["Workflow"]
    type: Literal["workflow"]
    parameters: WorkflowParameters


class UnloadedData(TypedDict):
    """Of a task that could not be loaded."""

    taskType: TaskType
    parameters: dict[str, str]
    loadError: str


type TaskData = DatasetData | TransformData | LinkingData | WorkflowData | CustomTaskData | UnloadedData


class _Task(TypedDict):
    id: str
    project: str
    taskType: TaskType
    metadata: Metadata


class Task(_Task):
    data: TaskData


class DatasetTask(_Task):
    data: DatasetData


class TransformTask(_Task):
    data: TransformData


class LinkingTask(_Task):
    data: LinkingData


class WorkflowTask(_Task):
    data: WorkflowData
