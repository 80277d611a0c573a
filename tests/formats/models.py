"""Random models in normal form, and one project that uses every part of the model."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from sericin.kg.formats.normal_form import normal_project, normal_task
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
from sericin.kg.model.mapping import URI, MappingTarget, ObjectRule, ValueKind, ValueRule, ValueType
from sericin.kg.model.metadata import Layout, Metadata, NodePosition, StickyNote
from sericin.kg.model.names import RDF_TYPE, XSD
from sericin.kg.model.paths import Backward, Forward, LanguageFilter, PropertyFilter, parse_path
from sericin.kg.model.project import Project, Tag, Variable
from sericin.kg.model.shorthands import direct_rule, parse_pattern, pattern_operator, type_rule
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Selection, TransformTask, UnloadedTask
from sericin.kg.model.workflows import WorkflowNode, WorkflowTask

EX = "https://example.org/terms/"
PREFIXES = {"ex": EX}

key_parts = st.builds(KeyPart, st.sampled_from(["a", "b"]), st.sampled_from(get_args(Take.__value__)))
candidate_keys = st.builds(CandidateKey, st.lists(key_parts, min_size=1, max_size=2).map(tuple))
candidate_selections = st.builds(
    CandidateSelection, keys=st.lists(candidate_keys, max_size=2).map(tuple), nearest=st.integers(0, 9)
)


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def optional(strategy):
    return st.none() | strategy


def tuples_of(strategy, most=3, **options):
    return st.lists(strategy, max_size=most, **options).map(tuple)


AWKWARD = ["", " ", "\r\n", "\t", "]]>", "<&\"'>", "\x00", "\x01", "\ufdd00001", "\uffff", "007", "{x}", "é😀", "\x85"]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=3).map("".join)
names = st.sampled_from(
    [
        EX + "name",
        EX + "a/b",
        "urn:v:x",
        "mailto:a@example.org",
        "ex:literal",
        "First+name",
        "a b",
        "#text",
        "?q",
        "@id",
    ]
)
iris = st.sampled_from([EX + "same", "urn:v:same", "tag:example.org,2020:same", XSD + "token"])
task_ids = st.sampled_from(["a", "people", "B-2_x", "data_cache"])
parameters = st.dictionaries(st.sampled_from(["file", "a", "a.b", "a.b.c", "type", "value"]) | texts, texts, max_size=3)
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-500, 500).map(float)
comparators = st.sampled_from(["=", "!=", "<", ">", "<=", ">="])
paths = tuples_of(
    st.builds(Forward, names)
    | st.builds(Backward, names)
    | st.builds(LanguageFilter, comparators, st.sampled_from(["en", "de-AT"]))
    | st.builds(PropertyFilter, names, comparators, texts.map(lambda text: text.replace('"', "")))
    | st.builds(PropertyFilter, names, comparators, names, st.just(True))
)
times = optional(st.datetimes(timezones=st.just(UTC)))
metadata = st.just(Metadata()) | st.builds(
    Metadata,
    label=optional(texts),
    description=optional(texts),
    created=times,
    modified=times,
    created_by=optional(names),
    modified_by=optional(texts),
    tags=tuples_of(names),
)
box = {"x": numbers, "y": numbers, "width": optional(numbers), "height": optional(numbers)}
notes = tuples_of(st.builds(StickyNote, id=texts, content=texts, color=texts, **box), 2)
layouts = st.just(Layout()) | st.builds(
    Layout,
    positions=tuples_of(st.builds(NodePosition, node=texts, **box), unique_by=lambda position: position.node),
    notes=notes,
)
no_id = st.just("")  # normalising makes them up
constants = st.builds(
    TransformInput, id=no_id, function=st.just("constant"), parameters=st.fixed_dictionaries({"value": texts})
)
uri_constants = iris.map(lambda iri: TransformInput(id="", function="constantUri", parameters={"value": f"<{iri}>"}))
inputs = st.recursive(
    st.builds(PathInput, id=no_id, path=paths) | constants | uri_constants,
    lambda below: st.builds(
        TransformInput,
        id=no_id,
        function=st.sampled_from(["concat", "urlEncode", "lowerCase"]),
        parameters=parameters,
        inputs=tuples_of(below),
    ),
    max_leaves=4,
)
value_types = (
    st.just(URI)
    | st.sampled_from([kind for kind in get_args(ValueKind.__value__) if kind not in ("Language", "Custom")]).map(
        ValueType
    )
    | st.sampled_from([ValueType("Language", language="en-US"), ValueType("Custom", datatype="tag:example.org,2020:t")])
)
targets = st.builds(
    MappingTarget,
    property=names | st.sampled_from([RDF_TYPE, ""]),
    value_type=value_types,
    backward=st.booleans(),
    single=st.booleans(),
)


def value_rules(target):
    return st.builds(ValueRule, id=no_id, operator=inputs, target=target, metadata=metadata, layout=layouts)


def object_rules(below, source_paths=paths):
    return st.builds(
        ObjectRule,
        id=no_id,
        source_path=source_paths,
        target=targets,
        uri_rule=optional(value_rules(st.none())),
        type_rules=tuples_of(iris.map(lambda iri: type_rule("", iri)), 2),
        property_rules=tuples_of(below),
        metadata=metadata,
    )


similarities = st.recursive(
    st.builds(
        Comparison,
        id=no_id,
        metric=st.just("equality"),
        source=inputs,
        target=inputs,
        threshold=numbers.map(abs),
        weight=st.integers(1, 9),
        indexing=st.booleans(),
        parameters=parameters,
    ),
    lambda below: st.builds(
        Aggregation,
        id=no_id,
        aggregator=st.just("min"),
        inputs=tuples_of(below),
        weight=st.integers(1, 9),
        parameters=parameters,
    ),
    max_leaves=3,
)
selections = st.builds(
    Selection,
    input_id=task_ids | st.just(""),
    type_uri=names | st.sampled_from(["", "Sheet: 1", "<urn:a>/<urn:b>", "owl:sheet"]),
    restriction=st.sampled_from(["", "?a ex:p ?b .\r\n FILTER(?b > '?a')", '$a <urn:p> "x"']),
)
pairs = tuples_of(st.builds(Pair, names | texts, names))
common = {"id": task_ids, "templates": parameters, "metadata": metadata}
edges = tuples_of(st.sampled_from(["", "n1", "node", "inputEdge", "people"]))


def workflow_nodes(*ids):
    ports = dict.fromkeys(("inputs", "outputs", "error_outputs", "config_inputs", "dependency_inputs"), edges)
    node = st.builds(
        WorkflowNode,
        id=st.sampled_from(ids),
        task_id=task_ids,
        x=numbers,
        y=numbers,
        priority=optional(numbers),
        **ports,
    )
    return tuples_of(node, unique_by=lambda each: each.id)


tasks = st.one_of(
    st.builds(CustomTask, **common, type=st.just("RestOperator"), parameters=parameters),
    st.builds(
        WorkflowTask,
        **common,
        operators=workflow_nodes("n1", "node", ""),
        datasets=workflow_nodes("inputEdge", "n2"),
        replaceable_inputs=tuples_of(task_ids),
        replaceable_outputs=tuples_of(task_ids),
        notes=notes,
    ),
    st.builds(
        DatasetTask,
        **common,
        type=st.just("csv"),
        parameters=parameters,
        uri_property=optional(names),
        read_only=st.booleans(),
    ),
    st.builds(
        TransformTask,
        **common,
        selection=selections,
        root=object_rules(st.recursive(value_rules(targets), object_rules, max_leaves=3), st.just(())),
        output=optional(task_ids),
        error_output=optional(task_ids),
        abort_on_errors=st.booleans(),
        target_vocabularies=st.sampled_from(["all installed vocabularies", "no vocabularies", "", f"{EX}, urn:v:"]),
    ),
    st.builds(
        LinkingTask,
        **common,
        source=selections,
        target=selections,
        rule=st.builds(
            LinkageRule,
            operator=optional(similarities),
            link_type=iris,
            inverse_link_type=optional(iris),
            exclude_self_references=st.booleans(),
            limit=optional(st.integers(1, 9)),
            unambiguous=optional(st.booleans()),
            candidates=optional(candidate_selections),
            cardinality=optional(st.sampled_from(get_args(Cardinality.__value__))),
            apply_reference_links=st.booleans(),
            layout=layouts,
        ),
        output=optional(task_ids),
        reference_links=st.builds(ReferenceLinks, positive=pairs, negative=pairs, unlabeled=pairs),
        link_limit=optional(st.integers(0, 10**7)),
        timeout_seconds=optional(st.integers(0, 3600)),
    ),
).map(lambda task: normal_task(task, PREFIXES))
variables = st.builds(
    Variable,
    name=st.sampled_from(["x", "_y", "Z9"]),
    value=texts,
    template=optional(texts.filter(bool)),
    description=optional(texts.filter(bool)),
    sensitive=st.booleans(),
)
projects = st.builds(
    Project,
    id=task_ids,
    metadata=metadata,
    prefixes=st.sampled_from([PREFIXES, PREFIXES | {"": "urn:v:", "é": "urn:e:"}]),
    variables=tuples_of(variables, unique_by=lambda variable: variable.name),
    tags=tuples_of(st.builds(Tag, uri=names, label=texts)),
    tasks=st.lists(tasks, max_size=3).map(lambda found: {task.id: task for task in found}),
).map(normal_project)


def _path(text):
    return parse_path(text, PREFIXES)


_NOTED = Metadata(
    label="Books",
    description="Two\nlines",
    created=datetime(2024, 5, 31, 12, tzinfo=UTC),
    modified=datetime(2024, 6, 1, 8, 30, 15, 250000, tzinfo=UTC),
    created_by="urn:user:admin",
    modified_by="admin",
    tags=("urn:tag:draft",),
)
_CANVAS = Layout(
    positions=(
        NodePosition(node="lower", x=10.0, y=-20.5, width=200.0, height=80.0),
        NodePosition(node="title", x=0.0, y=0.0),
    ),
    notes=(StickyNote(id="note", content="Check the case", color="#ffd54f", x=1.0, y=2.0, width=240.0),),
)
_LOWER = TransformInput(id="lower", function="lowerCase", inputs=(PathInput(id="title", path=_path("title")),))

BOOKS = DatasetTask(
    id="books",
    type="csv",
    parameters={"file": "books.csv", "linesToSkip": "007"},
    templates={"file": "{{project.file}}"},
    uri_property=EX + "id",
    read_only=True,
    metadata=_NOTED,
)
MAPPING = TransformTask(
    id="mapping",
    selection=Selection(input_id="books", type_uri="Sheet 1", restriction="?a ex:year ?year"),
    root=ObjectRule(
        uri_rule=ValueRule(id="uri", operator=pattern_operator(parse_pattern("urn:book:{isbn}", PREFIXES))),
        type_rules=(type_rule("book", EX + "Book"), type_rule("work", EX + "Work")),
        property_rules=(
            ValueRule(
                id="name",
                operator=_LOWER,
                target=MappingTarget(property=EX + "name", value_type=ValueType("Language", language="en-GB")),
                layout=_CANVAS,
            ),
            ObjectRule(
                id="author",
                source_path=_path('people[role = "author"]'),
                target=MappingTarget(property=EX + "wrote", value_type=URI, backward=True),
                property_rules=(
                    direct_rule("authorName", _path("name"), MappingTarget(property=EX + "name", single=True)),
                ),
            ),
            direct_rule(
                "year",
                _path("ex:year"),
                MappingTarget(property="year", value_type=ValueType("Custom", datatype=XSD + "gYear")),
            ),
        ),
    ),
    output="graph",
    error_output="rejects",
    abort_on_errors=True,
    target_vocabularies=EX,
    templates={"selection.typeUri": "Sheet {{project.sheet}}"},
)
LINKING = LinkingTask(
    id="linking",
    source=Selection(input_id="mapping", type_uri=EX + "Book"),
    target=Selection(input_id="catalogue", type_uri=EX + "Work", restriction="?a ex:inPrint true"),
    rule=LinkageRule(
        operator=Aggregation(
            id="all",
            aggregator="scale",
            parameters={"factor": "0.5"},
            inputs=(
                Comparison(
                    id="titles",
                    metric="levenshtein",
                    source=_LOWER,
                    target=PathInput(id="label", path=_path("rdfs:label[@lang = 'en']")),
                    threshold=0.2,
                    weight=3,
                    indexing=False,
                ),
            ),
        ),
        inverse_link_type=EX + "matchedBy",
        exclude_self_references=True,
        limit=1,
        unambiguous=False,
        layout=_CANVAS,
    ),
    output="links",
    reference_links=ReferenceLinks(
        positive=(Pair("urn:book:2", "urn:work:2"), Pair("urn:book:1", "urn:work:1")),
        negative=(Pair("urn:book:1", "urn:work:2"),),
        unlabeled=(Pair("row 3", "urn:work:3"),),
    ),
    link_limit=1000,
    timeout_seconds=60,
)
_WORKFLOW = UnloadedTask(
    id="nightly",
    kind="workflow",
    reason="Sericin does not run workflows.",
    documents={"workflow/nightly.xml": '<Workflow id="nightly"/>'},
)
LIBRARY = Project(
    id="library",
    metadata=replace(_NOTED, label="Library"),
    prefixes=PREFIXES,
    variables=(
        Variable(name="sheet", value="1", description="Which sheet"),
        Variable(name="file", value="books.csv", template="{{'books.csv'}}"),
        Variable(name="accessCode", value="********", sensitive=True),
    ),
    tags=(Tag(uri="urn:tag:draft", label="Draft"),),
    tasks={task.id: task for task in (BOOKS, MAPPING, LINKING, _WORKFLOW)},
)
WORKFLOW = WorkflowTask(
    id="weekly",
    operators=(
        WorkflowNode(id="ask", task_id="ask"),
        WorkflowNode(id="map", task_id="mapping", inputs=("", "in"), error_outputs=("in",), config_inputs=("ask",)),
    ),
    datasets=(WorkflowNode(id="in", task_id="books", outputs=("map",), dependency_inputs=("ask",), priority=1.0),),
    replaceable_inputs=("books",),
    replaceable_outputs=("graph",),
)
_REQUEST = CustomTask(id="ask", type="RestOperator", parameters={"url": "https://example.org/"})
_CANDIDATES = CandidateSelection(keys=(CandidateKey((KeyPart("titles", "start"),)),), nearest=5)
_LEARNED = LinkingTask(
    id="learned", rule=LinkageRule(candidates=_CANDIDATES, cardinality="oneToOne", apply_reference_links=True)
)
AUTOMATED_LIBRARY = LIBRARY.with_task(WORKFLOW).with_task(_REQUEST).with_task(_LEARNED)
