import json as json_text
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from sericin.kg.formats import json
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.linkage import Pair
from sericin.kg.model.mapping import walk_rules
from sericin.kg.model.metadata import Metadata, NodePosition, StickyNote
from sericin.kg.model.names import RDFS, SAME_AS
from sericin.kg.model.tasks import DatasetTask, Selection, TransformTask
from tests.formats.models import BOOKS, EX, LIBRARY, LINKING, MAPPING, PREFIXES
from tests.reference import SHARED, needs_shared


def path(text):
    return {"type": "pathInput", "path": text}


def call(function, *inputs, **parameters):
    return {"type": "transformInput", "function": function, "inputs": list(inputs), "parameters": parameters}


def target(uri, node_type="StringValueType", /, **value_type):
    return {"uri": uri, "valueType": {"nodeType": node_type, **value_type}}


def complex_rule(operator, mapping_target=None, **fields):
    return {"type": "complex", "operator": operator, "mappingTarget": mapping_target, **fields}


def direct(**fields):
    return {"type": "direct", "sourcePath": "name", "mappingTarget": target("ex:name"), **fields}


def root(*rules):
    return {"type": "root", "rules": {"propertyRules": list(rules)}}


def rewritten(document):
    return json.write_rule(json.read_rule(document, PREFIXES), PREFIXES)


@needs_shared
def test_the_reference_examples():
    block = (SHARED / "silk/semantics.md").read_text().split("```json\n")[1].split("```")[0]
    dataset, custom, transform, linking, workflow = map(json_text.loads, re.split(r"\n(?=\{)", block))
    assert json.read_task(dataset, {}, "d") == DatasetTask(
        id="d", type="csv", parameters={"file": "people.csv"}, templates={"file": "{{project.f}}"}
    )
    mapping = json.read_task({"id": "m", "data": transform}, {})
    assert [rule.id for rule in walk_rules(mapping.root)] == ["root", "uri", "t", "name"]
    assert (mapping.output, mapping.root.property_rules[0].target.property) == ("graph", RDFS + "label")
    links = json.read_task({"id": "l", "data": linking}, {})
    assert (links.rule.link_type, links.link_limit, links.timeout_seconds) == (SAME_AS, 1_000_000, 3600)
    assert links.reference_links.positive == (Pair("urn:p:1", "urn:s:7"),)
    written = json.write_task(links, "p", {"rdfs": RDFS})["data"]["parameters"]
    assert written["rule"]["operator"] == linking["parameters"]["rule"]["operator"]
    assert json.read_task(custom, {}).parameters == custom["parameters"]
    assert (
        json.write_task(json.read_task(workflow, {}), "p", {})["data"]["parameters"]["operators"]
        == workflow["parameters"]["operators"]
    )


def test_the_flat_shape_of_2020():
    data = {
        "taskType": "Transform",
        "selection": {"inputId": "books", "typeUri": "ex:Book", "restriction": ""},
        "root": root(direct(id="name", sourcePath="/ex:title")),
        "outputs": ["graph"],
        "targetVocabularies": [EX, "urn:v:"],
    }
    task = json.read_task({"id": "m", "data": data}, PREFIXES)
    assert (task.selection.type_uri, task.output, task.target_vocabularies) == (EX + "Book", "graph", f"{EX},urn:v:")
    written = json.write_task(task, "p", PREFIXES)["data"]
    assert written["outputs"] == written["parameters"]["outputs"] == [written["parameters"]["output"]] == ["graph"]
    assert written["targetVocabularies"] == [EX, "urn:v:"]
    assert written["root"] == written["parameters"]["mappingRule"]
    assert written["root"]["rules"]["propertyRules"][0]["sourcePath"] == "ex:title"


def test_a_dataset_needs_no_task_type_and_takes_any_scalar():
    parameters = {"limit": 10, "streaming": False, "gone": None, "connection": {"port": 5432}, "names": ["a", "b"]}
    assert json.read_task({"data": {"type": "x", "parameters": parameters}, "surplus": 1}, {}) == DatasetTask(
        id="", type="x", parameters={"limit": "10", "streaming": "false", "connection.port": "5432", "names": "a,b"}
    )


def _edit(document, pointer, value):
    *steps, last = (int(step) if step.isdigit() else step for step in pointer.split("/"))
    for step in steps:
        document = document[step]
    document[last] = value


EDITS = [
    (MAPPING, ["selection/inputId", "parameters/selection/inputId"], "other", lambda task: task.selection.input_id),
    (MAPPING, ["outputs/0", "parameters/outputs/0", "parameters/output"], "other", lambda task: task.output),
    (MAPPING, ["root/rules/uriRule/id", "parameters/mappingRule/rules/uriRule/id"], "x", lambda t: t.root.uri_rule.id),
    (MAPPING, ["targetVocabularies/0", "parameters/targetVocabularies"], "urn:v:", lambda t: t.target_vocabularies),
    (MAPPING, ["parameters/targetVocabularies"], "no vocabularies", lambda task: task.target_vocabularies),
    (LINKING, ["rule/filter/limit", "parameters/rule/filter/limit"], 7, lambda task: task.rule.limit),
    (LINKING, ["linkLimit", "parameters/linkLimit"], 5, lambda task: task.link_limit),
]


@pytest.mark.parametrize(
    ("task", "pointer", "value", "field"),
    [(task, pointer, value, field) for task, pointers, value, field in EDITS for pointer in pointers],
)
def test_an_edit_counts_in_whichever_shape_it_is_made(task, pointer, value, field):
    document = json_text.loads(json_text.dumps(json.write_task(task, "p", PREFIXES), sort_keys=True))
    _edit(document["data"], pointer, value)
    edited = json.read_task(document, PREFIXES)
    assert field(edited) == value
    assert field(json.merge_task(task, document, PREFIXES)) == value
    assert field(json.merge_task(edited, document, PREFIXES)) == value


def test_an_output_can_be_removed_in_the_old_shape():
    document = json.write_task(MAPPING, "p", PREFIXES)
    document["data"]["outputs"] = []
    assert json.read_task(document, PREFIXES) == replace(MAPPING, output=None)


def test_contradicting_edits_are_refused():
    document = json.write_task(MAPPING, "p", PREFIXES)
    document["data"]["outputs"] = ["one"]
    document["data"]["parameters"]["output"] = "another"
    with pytest.raises(InvalidInputError, match="/data/parameters/output and /data/outputs are the same setting"):
        json.read_task(document, PREFIXES)


@pytest.mark.parametrize(
    ("task", "patch", "changes"),
    [
        (BOOKS, {"metadata": {"description": "New"}}, {"metadata": replace(BOOKS.metadata, description="New")}),
        (
            BOOKS,
            {"data": {"parameters": {"linesToSkip": None, "quote": "'"}}},
            {"parameters": {"file": "books.csv", "quote": "'"}},
        ),
        (MAPPING, {"data": {"outputs": ["other"]}}, {"output": "other"}),
        (MAPPING, {"data": {"parameters": {"output": ""}}}, {"output": None}),
        (MAPPING, {"selection": {"inputId": "x"}}, {"selection": replace(MAPPING.selection, input_id="x")}),
        (MAPPING, {"data": {"root": {"rules": {"typeRules": []}}}}, {"root": replace(MAPPING.root, type_rules=())}),
        (LINKING, {"data": {"rule": {"filter": {"limit": None}}}}, {"rule": replace(LINKING.rule, limit=None)}),
        (LIBRARY.tasks["nightly"], {"metadata": {"label": "Nightly"}}, {"metadata": Metadata(label="Nightly")}),
    ],
)
def test_a_patch_changes_only_what_it_names(task, patch, changes):
    assert json.merge_task(task, patch, PREFIXES) == replace(task, **changes)


def test_a_patch_can_remove_a_nested_parameter():
    task = DatasetTask(id="d", type="x", parameters={"connection.host": "a", "connection.port": "1"})
    patch = {"data": {"parameters": {"connection": {"port": None}}}}
    assert json.merge_task(task, patch, {}).parameters == {"connection.host": "a"}


def test_a_rule_patch_may_change_the_kind_without_naming_it():
    rule = json.read_rule(direct(id="name"), PREFIXES)
    merged = json.merge_rule(rule, {"operator": call("trim", path("name"))}, PREFIXES)
    assert (merged.id, merged.operator.function, merged.target) == ("name", "trim", rule.target)
    assert json.merge_rule(merged, {"sourcePath": "name"}, PREFIXES) == rule

    patched = json.merge_rule(MAPPING.root, {"rules": {"uriRule": {"operator": path("iri")}}}, PREFIXES)
    assert json.write_rule(patched.uri_rule, PREFIXES)["type"] == "complexUri"
    assert replace(patched, uri_rule=MAPPING.root.uri_rule) == MAPPING.root


PATTERN = call("concat", call("constant", value="urn:p:"), path("id"), call("urlEncode", path("ex:n")))
POSITIONED = {"nodePositions": {"concat": [1, 2]}}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (complex_rule(path("a"), target("ex:p")), {"type": "direct", "sourcePath": "a", "id": "p"}),
        (complex_rule(PATTERN), {"type": "uri", "pattern": "urn:p:{id}{ex:n}"}),
        (complex_rule(PATTERN, layout=POSITIONED), {"type": "complexUri"}),
        (complex_rule(PATTERN | {"parameters": {"glue": "/"}}), {"type": "complexUri"}),
        (complex_rule(call("concat", call("constant", value="urn:{x}"))), {"type": "complexUri"}),
        (complex_rule(PATTERN, target("ex:p", "UriValueType$")), {"type": "object", "sourcePath": ""}),
        (complex_rule(PATTERN, target("ex:p")), {"type": "complex", "sourcePaths": ["id", "ex:n"]}),
        (complex_rule(call("constant", value=EX + "T"), target("rdf:type")), {"type": "type", "typeUri": "ex:T"}),
        (complex_rule(call("constantUri", value="ex:T"), target("rdf:type")), {"type": "type", "typeUri": "ex:T"}),
        (complex_rule(path("kind"), target("rdf:type", "UriValueType")), {"type": "direct"}),
    ],
)
def test_the_kind_of_a_rule_is_inferred(document, expected):
    assert expected.items() <= rewritten(document).items()


def test_a_constant_iri_keeps_its_meaning_when_prefixes_change():
    rule = json.read_rule(complex_rule(call("constantUri", value="ex:Thing"), target("ex:p")), PREFIXES)
    assert json.read_rule(json.write_rule(rule, {}), {"ex": "urn:other:"}).operator.parameters == {
        "value": f"<{EX}Thing>"
    }


@pytest.mark.parametrize(
    ("given", "kept"),
    [("ex:Book", EX + "Book"), ("<urn:Book>", "urn:Book"), ("Q1: sales", "Q1: sales"), ("<a>/<b>", "<a>/<b>")],
)
def test_only_what_is_plainly_an_iri_is_resolved_in_a_type(given, kept):
    selection = {"inputId": "a", "typeUri": given, "restriction": " ?b ex:p '?b' "}
    assert json.read_task({"selection": selection}, PREFIXES) == TransformTask(
        id="", selection=Selection(input_id="a", type_uri=kept, restriction="?a ex:p '?b'")
    )


def test_missing_ids_avoid_given_and_taken_ones():
    rule = json.read_rule(root(direct(), direct(), direct(id="name2")), PREFIXES, taken_ids={"name"})
    assert [each.id for each in rule.property_rules] == ["name3", "name4", "name2"]


def test_older_editors_send_coordinates_as_arrays():
    note = {"id": "n", "content": "Hi", "color": "red", "position": [3, 4], "dimension": [50, 60]}
    rule = json.read_linkage_rule({"layout": POSITIONED, "uiAnnotations": {"stickyNotes": [note]}}, {})
    assert rule.layout.positions == (NodePosition(node="concat", x=1, y=2),)
    assert rule.layout.notes == (StickyNote(id="n", content="Hi", color="red", x=3, y=4, width=50, height=60),)


def test_metadata():
    document = {"label": " ", "modified": "2024-05-31T14:00:00.123456789+02:00", "tags": [{"uri": "urn:b"}, "urn:a"]}
    metadata = json.read_metadata(document | {"description": None})
    assert metadata == Metadata(modified=datetime(2024, 5, 31, 12, 0, 0, 123456, UTC), tags=("urn:a", "urn:b"))
    assert json.write_metadata(Metadata()) == {"label": ""}


def comparison(**fields):
    return {"type": "Comparison", "metric": "equality", "sourceInput": path("a"), "targetInput": path("b"), **fields}


def linking(**rule):
    return {"data": {"taskType": "Linking", "source": {"inputId": "a"}, "target": {"inputId": "b"}, "rule": rule}}


def transform(*rules):
    return {
        "data": {"taskType": "Transform", "parameters": {"selection": {"inputId": "a"}, "mappingRule": root(*rules)}}
    }


def deeply_nested(levels):
    operator = path("a")
    for _ in range(levels):
        operator = call("trim", operator)
    return operator


FIRST_RULE = "/data/parameters/mappingRule/rules/propertyRules/0"


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "must be a JSON object"),
        ({"id": "a b", "type": "csv"}, "'a b' is not a valid task id"),
        ({"data": {"parameters": {}}}, "At /data: the field 'type' is missing"),
        ({"data": {"taskType": "Transfrom"}}, "At /data/taskType"),
        ({"data": {"taskType": "Transform", "parameters": []}}, "At /data/parameters: an object is expected"),
        ({"data": {"taskType": "Transform", "selecton": {}}}, "the field 'selection' is missing"),
        ({"type": "csv", "parameters": {"file": [{}]}}, "At /parameters/file: a parameter is a string"),
        ({"type": "csv", "parameters": {"file": "\ud800"}}, "surrogate"),
        ({"type": "csv", "metadata": {"modified": "yesterday"}}, "At /metadata/modified"),
        ({"selection": {"inputId": "a", "restriction": "?s ?p ?o"}}, "does not mention the entity, ?a"),
        (transform({"type": "drect"}), f"At {FIRST_RULE}: there is no type 'drect'"),
        (transform(direct(sourcePath=None, sourcepath="a")), "'sourcePath' is missing. Is 'sourcepath' misspelt?"),
        (transform(direct(sourcePath="a b")), f"At {FIRST_RULE}/sourcePath: Path 'a b'"),
        (transform(direct(mappingTarget=target("xe:p"))), f"At {FIRST_RULE}/mappingTarget: Unknown prefix 'xe'"),
        (transform(direct(mappingTarget=target("p", "IntegrValueType"))), "Did you mean 'IntegerValueType'?"),
        (transform(direct(id="n", mappingTarget=target("p", "LanguageValueType"))), "Rule 'n': 'lang' must be"),
        (transform(direct(mappingTarget=target("p", "CustomValueType", uri="a b"))), "must be an absolute IRI"),
        (transform(direct(id="n"), direct(id="n")), "The rule id 'n' is used twice"),
        (transform(complex_rule(path("a"))), f"At {FIRST_RULE}: the rule has no 'mappingTarget'"),
        (
            transform(complex_rule(call("concat", *[path("a") | {"id": "x"}] * 2), target("p"))),
            "operator id 'x' is used twice",
        ),
        (transform(complex_rule(deeply_nested(5000), target("p"))), "nested more than 64 levels"),
        (transform({"type": "uri", "pattern": "urn:{a"}), "do not pair up"),
        (linking(operator=comparison(threshold="near")), "At /data/rule/operator/threshold"),
        (linking(operator=comparison(threshold=-1)), "the threshold is a distance of 0 or more"),
        (linking(operator=comparison(weight=0)), "the weight must be at least 1"),
        (linking(operator=comparison(targetInput=None)), "At /data/rule/operator: the field 'targetInput' is missing"),
        (linking(operater=comparison()), "Is 'operater' misspelt?"),
        (linking(filter={"limit": 0}), "must be at least 1"),
        (linking(linkType="same as"), "The link type must be an absolute IRI"),
    ],
)
def test_bad_input_is_refused_with_place_and_cause(document, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)):
        json.read_task(document, PREFIXES)


@pytest.mark.parametrize(
    "patch", [{"metadata": []}, {"data": 1}, {"taskType": "Dataset"}, {"root": {"rules": {"uriRule": 1}}}]
)
def test_a_bad_patch_is_refused(patch):
    with pytest.raises(InvalidInputError, match="At /"):
        json.merge_task(MAPPING, patch, PREFIXES)
