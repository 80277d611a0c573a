"""Which class and properties of the vocabulary stand for each part of the model.

Stored workspaces depend on this table: add to it, and change nothing that is there.
"""

from hashlib import blake2b

from sericin.kg.formats.rdf.nodes import (
    VOCABULARY,
    Child,
    Children,
    Edges,
    Entries,
    Field,
    Inline,
    NodeType,
    TaskReference,
    TaskReferences,
    Value,
    ValueSet,
)
from sericin.kg.formats.rdf.values import BOOLEAN, DOUBLE, INTEGER, NAME, PATH, TEXT, TIME, one_of
from sericin.kg.model.inputs import PathInput, TransformInput
from sericin.kg.model.linkage import (
    Aggregation,
    CandidateKey,
    CandidateSelection,
    Cardinality,
    Comparison,
    KeyPart,
    LinkageRule,
    Pair,
    ReferenceLinks,
    Take,
)
from sericin.kg.model.mapping import MappingTarget, ObjectRule, ValueKind, ValueRule, ValueType
from sericin.kg.model.metadata import Layout, Metadata, NodePosition, StickyNote
from sericin.kg.model.names import RDFS
from sericin.kg.model.project import Project, Tag, Variable
from sericin.kg.model.tasks import (
    CustomTask,
    DatasetTask,
    LinkingTask,
    Selection,
    TaskKind,
    TransformTask,
    UnloadedTask,
)
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask

DCTERMS = "http://purl.org/dc/terms/"
SN = VOCABULARY

TASKS = (DatasetTask, TransformTask, LinkingTask, WorkflowTask, CustomTask, UnloadedTask)
_INPUTS = (PathInput, TransformInput)
_SIMILARITIES = (Comparison, Aggregation)


def _flag(name: str) -> Value:
    return Value(SN + name, BOOLEAN, absent=False)


def _key_part_name(part: KeyPart) -> str:
    return f"{part.comparison}-{part.take}"


def _pair_key(pair: Pair) -> str:
    return blake2b(f"{pair.source} {pair.target}".encode(), digest_size=10).hexdigest()


_ID = Value(SN + "id", TEXT)
_PLUGIN = Value(SN + "plugin", TEXT)
_PARAMETERS = Entries(SN + "parameter")
_DESCRIPTION = Value(DCTERMS + "description", TEXT, None)
_METADATA = Inline(
    Metadata,
    Metadata(),
    label=Value(RDFS + "label", TEXT, None),
    description=_DESCRIPTION,
    created=Value(DCTERMS + "created", TIME, None),
    modified=Value(DCTERMS + "modified", TIME, None),
    created_by=Value(SN + "createdBy", NAME, None),
    modified_by=Value(SN + "modifiedBy", NAME, None),
    tags=ValueSet(SN + "tag", NAME),
)
_LAYOUT = Inline(
    Layout,
    Layout(),
    positions=Children(SN + "nodePosition", (NodePosition,)),
    notes=Children(SN + "stickyNote", (StickyNote,)),
)
_BOX: dict[str, Field] = {
    "x": Value(SN + "x", DOUBLE),
    "y": Value(SN + "y", DOUBLE),
    "width": Value(SN + "width", DOUBLE, None),
    "height": Value(SN + "height", DOUBLE, None),
}
_TASK: dict[str, Field] = {"id": _ID, "metadata": _METADATA, "templates": Entries(SN + "template")}
_SIMILARITY: dict[str, Field] = {"id": _ID, "weight": Value(SN + "weight", INTEGER), "parameters": _PARAMETERS}


def _target(absent: MappingTarget | None) -> Inline:
    value_type = Inline(
        ValueType,
        ValueType("String"),
        kind=Value(SN + "valueType", one_of(ValueKind)),
        language=Value(SN + "language", TEXT, None),
        datatype=Value(SN + "datatype", NAME, None),
    )
    return Inline(
        MappingTarget,
        absent,
        property=Value(SN + "targetProperty", NAME, ""),
        value_type=value_type,
        backward=_flag("backward"),
        single=_flag("singleValued"),
    )


def _selection(input_name: str, type_name: str, restriction_name: str) -> Inline:
    return Inline(
        Selection,
        Selection(),
        input_id=TaskReference(SN + input_name, ""),
        type_uri=Value(SN + type_name, NAME, ""),
        restriction=Value(SN + restriction_name, TEXT, ""),
    )


_SOURCE = _selection("sourceTask", "sourceType", "sourceRestriction")


NODE_TYPES = (
    NodeType(
        Project,
        SN + "Project",
        "project",
        {
            "id": _ID,
            "metadata": _METADATA,
            "prefixes": Entries(SN + "prefix"),
            "variables": Children(SN + "variable", (Variable,)),
            "tags": Children(SN + "tagDefinition", (Tag,)),
        },
    ),
    NodeType(
        Variable,
        SN + "Variable",
        "variable",
        {
            "name": Value(SN + "name", TEXT),
            "value": Value(SN + "value", TEXT),
            "template": Value(SN + "valueTemplate", TEXT, None),
            "description": _DESCRIPTION,
            "sensitive": _flag("sensitive"),
        },
        key=lambda variable: variable.name,
    ),
    NodeType(
        Tag,
        SN + "TagDefinition",
        "tag",
        {"uri": Value(SN + "definesTag", NAME), "label": Value(RDFS + "label", TEXT)},
        key=lambda tag: tag.uri,
    ),
    NodeType(
        DatasetTask,
        SN + "DatasetTask",
        "task",
        _TASK
        | {
            "type": _PLUGIN,
            "parameters": _PARAMETERS,
            "uri_property": Value(SN + "uriProperty", NAME, None),
            "read_only": _flag("readOnly"),
        },
    ),
    NodeType(
        TransformTask,
        SN + "TransformTask",
        "task",
        _TASK
        | {
            "selection": _SOURCE,
            "root": Child(SN + "rootRule", (ObjectRule,)),
            "output": TaskReference(SN + "output"),
            "error_output": TaskReference(SN + "errorOutput"),
            "abort_on_errors": _flag("abortOnErrors"),
            "target_vocabularies": Value(SN + "targetVocabularies", TEXT),
        },
    ),
    NodeType(
        LinkingTask,
        SN + "LinkingTask",
        "task",
        _TASK
        | {
            "source": _SOURCE,
            "target": _selection("targetTask", "targetType", "targetRestriction"),
            "rule": Child(SN + "linkageRule", (LinkageRule,)),
            "output": TaskReference(SN + "output"),
            "reference_links": Inline(
                ReferenceLinks,
                ReferenceLinks(),
                positive=Children(SN + "positiveLink", (Pair,)),
                negative=Children(SN + "negativeLink", (Pair,)),
                unlabeled=Children(SN + "unlabeledLink", (Pair,)),
            ),
            "link_limit": Value(SN + "linkLimit", INTEGER, None),
            "timeout_seconds": Value(SN + "timeoutSeconds", INTEGER, None),
        },
    ),
    NodeType(
        WorkflowTask,
        SN + "WorkflowTask",
        "task",
        _TASK
        | {
            "operators": Children(SN + "operatorNode", (WorkflowNode,)),
            "datasets": Children(SN + "datasetNode", (WorkflowNode,)),
            "replaceable_inputs": TaskReferences(SN + "replaceableInput"),
            "replaceable_outputs": TaskReferences(SN + "replaceableOutput"),
            "notes": Children(SN + "stickyNote", (StickyNote,)),
        },
    ),
    NodeType(
        WorkflowNode,
        SN + "WorkflowNode",
        "node",
        {
            "id": _ID,
            "task_id": TaskReference(SN + "nodeTask", ""),
            "x": _BOX["x"],
            "y": _BOX["y"],
            "inputs": Edges(SN + "inputEdge"),
            "outputs": Edges(SN + "outputEdge"),
            "error_outputs": Edges(SN + "errorEdge"),
            "config_inputs": Edges(SN + "configEdge"),
            "dependency_inputs": Edges(SN + "dependencyEdge"),
            "priority": Value(SN + "priority", DOUBLE, None),
        },
    ),
    NodeType(CustomTask, SN + "CustomTask", "task", _TASK | {"type": _PLUGIN, "parameters": _PARAMETERS}),
    NodeType(
        UnloadedTask,
        SN + "UnloadedTask",
        "task",
        {
            "id": _ID,
            "metadata": _METADATA,
            "kind": Value(SN + "taskKind", one_of(TaskKind)),
            "reason": Value(SN + "reason", TEXT),
            "documents": Entries(SN + "document"),
        },
    ),
    NodeType(
        ObjectRule,
        SN + "ObjectRule",
        "rule",
        {
            "id": _ID,
            "metadata": _METADATA,
            "source_path": Value(SN + "path", PATH),
            "target": _target(MappingTarget(property="", value_type=ValueType("Uri"))),
            "uri_rule": Child(SN + "uriRule", (ValueRule,), optional=True),
            "type_rules": Children(SN + "typeRule", (ValueRule,)),
            "property_rules": Children(SN + "propertyRule", (ValueRule, ObjectRule)),
        },
    ),
    NodeType(
        ValueRule,
        SN + "ValueRule",
        "rule",
        {
            "id": _ID,
            "metadata": _METADATA,
            "operator": Child(SN + "operator", _INPUTS),
            "target": _target(None),
            "layout": _LAYOUT,
        },
    ),
    NodeType(PathInput, SN + "PathInput", "operator", {"id": _ID, "path": Value(SN + "path", PATH)}),
    NodeType(
        TransformInput,
        SN + "TransformInput",
        "operator",
        {"id": _ID, "function": _PLUGIN, "parameters": _PARAMETERS, "inputs": Children(SN + "input", _INPUTS)},
    ),
    NodeType(
        LinkageRule,
        SN + "LinkageRule",
        "rule",
        {
            "operator": Child(SN + "operator", _SIMILARITIES, optional=True),
            "link_type": Value(SN + "targetProperty", NAME),
            "inverse_link_type": Value(SN + "inverseProperty", NAME, None),
            "exclude_self_references": _flag("excludeSelfReferences"),
            "limit": Value(SN + "linksPerSource", INTEGER, None),
            "unambiguous": Value(SN + "unambiguous", BOOLEAN, None),
            "candidates": Child(SN + "candidateSelection", (CandidateSelection,), optional=True),
            "cardinality": Value(SN + "cardinality", one_of(Cardinality), None),
            "apply_reference_links": _flag("applyReferenceLinks"),
            "layout": _LAYOUT,
        },
        key=lambda _: "linkage",
    ),
    NodeType(
        CandidateSelection,
        SN + "CandidateSelection",
        "candidates",
        {"keys": Children(SN + "candidateKey", (CandidateKey,)), "nearest": Value(SN + "nearest", INTEGER, 0)},
        key=lambda _: "selection",
    ),
    NodeType(
        CandidateKey,
        SN + "CandidateKey",
        "key",
        {"parts": Children(SN + "keyPart", (KeyPart,))},
        key=lambda key: ".".join(map(_key_part_name, key.parts)),
    ),
    NodeType(
        KeyPart,
        SN + "KeyPart",
        "part",
        {"comparison": Value(SN + "comparisonId", TEXT), "take": Value(SN + "take", one_of(Take))},
        key=_key_part_name,
    ),
    NodeType(
        Comparison,
        SN + "Comparison",
        "operator",
        _SIMILARITY
        | {
            "metric": _PLUGIN,
            "source": Child(SN + "sourceInput", _INPUTS),
            "target": Child(SN + "targetInput", _INPUTS),
            "threshold": Value(SN + "threshold", DOUBLE),
            "indexing": Value(SN + "indexing", BOOLEAN, True),
        },
    ),
    NodeType(
        Aggregation,
        SN + "Aggregation",
        "operator",
        _SIMILARITY | {"aggregator": _PLUGIN, "inputs": Children(SN + "input", _SIMILARITIES)},
    ),
    NodeType(
        Pair,
        SN + "ReferenceLink",
        "link",
        {"source": Value(SN + "sourceEntity", NAME), "target": Value(SN + "targetEntity", NAME)},
        key=_pair_key,
    ),
    NodeType(
        NodePosition,
        SN + "NodePosition",
        "position",
        _BOX | {"node": Value(SN + "operatorId", TEXT)},
        key=lambda position: position.node,
    ),
    NodeType(
        StickyNote,
        SN + "StickyNote",
        "note",
        _BOX | {"id": _ID, "content": Value(SN + "content", TEXT), "color": Value(SN + "color", TEXT)},
    ),
)
