"""Each function with the inputs that the command line cannot give it."""

import json
import warnings
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import sericin
from tests.driver import Server
from tests.linking import shapes

PEOPLE = pl.DataFrame({"id": [1, 2], "name": ["Ada", "Bruno"], "age": ["36", "old"]})
NAME = {"type": "direct", "sourcePath": "name", "mappingTarget": {"uri": "<urn:name>"}}
AGE = {
    "type": "direct",
    "sourcePath": "age",
    "mappingTarget": {"uri": "<urn:age>", "valueType": {"nodeType": "IntegerValueType"}},
}
TRANSFORM_XML = """<RootMappingRule><MappingRules>
  <TransformRule name="uri"><TransformInput id="t" function="concat">
    <TransformInput id="c" function="constantUri"><Param name="value" value="urn:person:"/></TransformInput>
    <Input id="i" path="id"/></TransformInput></TransformRule>
  <TransformRule name="name"><Input id="n" path="name"/>
    <MappingTarget uri="urn:name"><ValueType nodeType="StringValueType"/></MappingTarget></TransformRule>
</MappingRules></RootMappingRule>"""
SILK = """<Silk><DataSources>
  <Dataset id="people" type="jdbc"><Param name="url" value="jdbc:sqlite:absent.db"/></Dataset></DataSources>
  <Transforms><TransformSpec id="names"><SourceDataset dataSource="people" typeUri="staff"/>{}
    <Outputs><Output id="people"/></Outputs></TransformSpec></Transforms></Silk>"""
NAMES = [("urn:person:1", "Ada"), ("urn:person:2", "Bruno")]


def root(*rules):
    return {"type": "root", "rules": {"uriRule": {"type": "uri", "pattern": "urn:person:{id}"}, "propertyRules": rules}}


def pairs(triples):
    return sorted(triples.select("subject", "object").rows())


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    "mapping",
    [
        lambda: root(NAME),
        lambda: json.dumps(root(NAME)),
        lambda: saved("rules.json", json.dumps(root(NAME))),
        lambda: {"data": {"taskType": "Transform", "selection": {"inputId": "people"}, "root": root(NAME)}},
        lambda: TRANSFORM_XML,
        lambda: saved("rules.xml", TRANSFORM_XML),
        lambda: saved("project.xml", SILK.format(TRANSFORM_XML)),
    ],
    ids=["dict", "JSON text", "JSON file", "task", "XML text", "XML file", "export"],
)
@pytest.mark.parametrize(
    "source",
    [
        lambda: PEOPLE,
        lambda: pd.DataFrame(PEOPLE.to_dict(as_series=False)).set_index("id"),
        lambda: saved("people.csv", PEOPLE.write_csv(separator=";")),
        lambda: saved("people.json", PEOPLE.write_json()),
    ],
    ids=["Polars", "pandas", "CSV", "JSON"],
)
def test_any_form_of_a_mapping_reads_any_table(mapping, source):
    assert pairs(sericin.map(mapping(), source())) == NAMES


def test_a_frame_or_another_format_stands_in_for_a_saved_file():
    lifted = sericin.lift(saved("people.csv", PEOPLE.write_csv()), id="id", save="project.zip")
    PEOPLE.write_parquet("people.parquet")
    for source in (None, PEOPLE, {"source": "people.parquet"}):
        assert sericin.map("project.zip", source).equals(lifted)
    report = sericin.run("project.zip", "lift", {"source": PEOPLE}, out="result")
    assert sericin.read(report.files).equals(lifted)


def test_triples_are_a_source_of_the_next_mapping():
    renaming = {
        "rules": {"propertyRules": [{**NAME, "sourcePath": "<urn:name>", "mappingTarget": {"uri": "rdfs:label"}}]}
    }
    first = sericin.map(root(NAME), PEOPLE)
    for source in (first, sericin.to_rdflib(first)):
        assert pairs(sericin.map(renaming, source)) == NAMES


def test_a_rule_follows_a_path_into_a_struct():
    nested = PEOPLE.select("id", person=pl.struct("name"))
    assert pairs(sericin.map(root({**NAME, "sourcePath": "person/name"}), nested)) == NAMES


def test_a_warning_points_at_the_call():
    with pytest.warns(sericin.SericinWarning, match="row 2, 'age'") as caught:
        report = sericin.map(root(AGE), PEOPLE, out="ages.ttl.gz")
    assert [each.filename for each in caught] == [__file__]
    assert (report.entities_with_errors, pairs(sericin.read("ages.ttl.gz"))) == (1, [("urn:person:1", "36")])


def test_a_warning_made_an_error_keeps_the_last_output():
    saved("ages.nt", "as it was")
    with warnings.catch_warnings(action="error"), pytest.raises(sericin.SericinWarning):
        sericin.map(root(AGE), PEOPLE, out="ages.nt")
    assert [each.read_text() for each in Path().iterdir()] == ["as it was"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sericin.lift("absent.csv"), "'absent.csv' does not exist"),
        (lambda: sericin.lift([{"a": 1}]), "not a value of the type list"),
        (lambda: sericin.lift(PEOPLE, id="Nam"), "Did you mean 'name'"),
        (lambda: sericin.lift(PEOPLE, out=saved("file", "") + "/out.nt"), "file: "),
        (lambda: sericin.map(root(NAME)), "Give a file or a frame"),
        (lambda: sericin.map("{", PEOPLE), "The mapping: it is not JSON"),
        (lambda: sericin.map(NAME, PEOPLE), "neither a transform nor"),
        (lambda: sericin.map("absent.json", PEOPLE), "no such file"),
        (lambda: sericin.map(root(NAME), {"sorce": PEOPLE}), "Did you mean 'source'"),
        (lambda: sericin.map(root(NAME), saved("in.xml", "<a/>"), out="in.xml"), "is the input"),
        (lambda: sericin.link(PEOPLE), "give the id"),
        (lambda: sericin.link(PEOPLE, id="id", ask=3), "give a function"),
        (lambda: sericin.query(PEOPLE, "ASK {}"), "Lift or map a table first"),
        (lambda: sericin.query("ASK {}", PEOPLE), "The data comes first"),
        (lambda: sericin.query([], "SELECT"), "Invalid SPARQL"),
        (lambda: sericin.query([], "CLEAR ALL"), "This is an update"),
        (lambda: sericin.validate("<urn:a> <urn:b>\n;"), "The text, line 2"),
        (lambda: sericin.align("absent.ttl", "absent.ttl"), "absent.ttl"),
    ],
)
def test_every_slip_is_an_error_of_one_family(call, message):
    with pytest.raises(sericin.SericinError, match=message):
        call()


def test_a_query_sees_named_graphs_by_name_and_merged():
    data = sericin.load("<urn:g> { <urn:a> <urn:p> 1 } <urn:h> { <urn:a> <urn:p> 1, 2.5 }\n")
    assert sericin.query(data, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").item() == 2
    assert sericin.query(data, "SELECT ?g { GRAPH ?g { ?s ?p 2.5 } }").item() == "urn:h"
    assert sericin.query(data, "SELECT ?o FROM <urn:g> { ?s ?p ?o }").item() == 1
    assert sericin.query(data, "ASK { ?s ?p 3 }").item() is False


@pytest.mark.parametrize(
    ("values", "expected"),
    [("1 UNDEF", [1, None]), ("1 2e0", [1.0, 2.0]), ("1 'a' <urn:b> ''", ["1", "a", "urn:b", ""]), ("UNDEF", [None])],
)
def test_a_column_of_an_answer_has_the_type_that_holds_all_its_values(values, expected):
    found = sericin.query([], f"SELECT ?v {{ VALUES ?v {{ {values} }} }}")["v"].to_list()
    assert list(map(repr, found)) == list(map(repr, expected))


def test_a_workspace_is_queried_with_and_without_its_server(tmp_path):
    text = "SELECT ?o { <urn:a> <urn:p> ?o }"
    with Server(tmp_path / "data") as server:
        server.http.post("/sparql", data={"update": "INSERT DATA { <urn:a> <urn:p> 7 }"}).raise_for_status()
        assert sericin.query("data", text).item() == 7
    assert sericin.query("data", text).item() == 7


@pytest.fixture(scope="module")
def case():
    return shapes.two_tables(shapes.people, shapes.as_is, shapes.retyped, 200, seed=1)


def test_links_name_the_subjects_that_lifting_gives(case):
    links = sericin.link(case.source, case.target, id="id")
    assert case.f1(set(links.select("source_id", "target_id").rows())) > 0.9
    for side, frame in (("source_iri", case.source), ("target_iri", case.target)):
        assert {*links[side]} <= {*sericin.lift(frame, id="id")["subject"]}


def test_triples_are_linked_by_their_subjects(case):
    sides = (
        sericin.lift(each, id="id").filter(pl.col("predicate") != "urn:sericin:data:id")
        for each in (case.source, case.target)
    )
    ids = sericin.link(*sides).select(pl.col("source_iri", "target_iri").str.extract("([^/]+)$"))
    assert case.f1(set(ids.rows())) > 0.9


def test_labels_and_answers_overrule_the_rule(case):
    wrong = sericin.link(case.source, case.target, id="id").head(1).with_columns(match=False)
    questions = []
    links = sericin.link(
        case.source, case.target, id="id", labels=wrong, ask=2, answer=lambda each: not questions.append(each)
    )
    found = set(links.select("source_id", "target_id").rows())
    assert wrong.row(0)[:2] not in found
    assert [(each.source_id, each.target_id) in found and bool(each.fields) for each in questions] == [True, True]


def test_a_profile_has_a_row_for_each_column():
    profile = sericin.profile(PEOPLE.with_columns(day=pl.Series(["31.12.2020", None])))
    rows = {row[0]: row[1:] for row in profile.select("column", "type", "gaps", "maximum").rows()}
    assert (rows["id"], rows["day"]) == (("Integer", 0, "2"), ("Date", 1, "2020-12-31"))


def test_a_harvest_keeps_nothing_unless_asked():
    saved("rows.csv", "id,name\n1,Ada\n")
    options = {"protocol": "fileCSV", "settings": {"identifier": "id"}}
    assert "Ada" in sericin.harvest("rows.csv", **options)["object"]
    assert [each.name for each in Path().iterdir()] == ["rows.csv"]
    sericin.harvest("rows.csv", keep="kept", **options)
    assert sericin.harvest("rows.csv", keep="kept", out="rows.ttl", **options).harvests[0].added == 0
