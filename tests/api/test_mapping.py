"""What rules make of a source."""

import csv
import io
import json

import pytest
from pyoxigraph import RdfFormat, parse

from tests.driver import apply, compare, complex_rule, direct, nested, ok, rules, transform, triples

V = "https://example.org/vocab/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
XSD = "http://www.w3.org/2001/XMLSchema#"
TEAMS = json.dumps(
    [
        {"id": "a", "members": [{"first": "Ann", "last": "Lee"}, {"first": "Bo", "last": "Ng", "tags": ["x", "y"]}]},
        {"id": "b", "members": []},
        {"members": [{"first": "Cy", "last": "Oz"}]},
    ]
)


def table(document):
    return list(csv.DictReader(io.StringIO(document.decode())))


def test_default_uris_come_from_the_source(project):
    source = project.source("towns.csv", "name,river\nUlm,Danube\n")
    river = nested("", V + "river", rules(None, direct("river", V + "name"))) | {"id": "river"}
    assert project.mapped(source, rules(None, river, types=[V + "Town"])) == {
        ("urn:instance:townscsv#1", TYPE, V + "Town"),
        ("urn:instance:townscsv#1", V + "river", "urn:instance:townscsv#1/river"),
        ("urn:instance:townscsv#1/river", V + "name", "Danube"),
    }


@pytest.mark.parametrize(
    ("kind", "datatype", "valid", "invalid"),
    [
        ("Integer", "integer", ["0", "-12", "+7", "9" * 30], ["007", "1.0", " 1", "1e3"]),
        ("Int", "int", ["007", "+1", "-2147483648"], ["2147483648", " 1", "1.0"]),
        ("Long", "long", ["9223372036854775807"], ["9223372036854775808", "x"]),
        ("Double", "double", [" 1.5 ", "1d", "NaN", "Infinity", "1e-3"], ["INF", "inf", "1_0", "1,5"]),
        ("Float", "float", ["1.5"], ["nan"]),
        ("Decimal", "decimal", ["1.50", ".5", "5.", "-0"], ["1e3", "1.4.2", "."]),
        ("Boolean", "boolean", ["true", "false"], ["TRUE", "1"]),
        ("Date", "date", ["2024-02-29", "2024-01-01+02:00"], ["2023-02-29", "2024-1-1", "2024-01-01T00:00:00"]),
        ("DateTime", "dateTime", ["2024-01-01T10:00:00Z"], ["2024-01-01", "2024-01-01 10:00:00"]),
        ("Time", "time", ["23:59:59"], ["25:00:00"]),
        ("Duration", "duration", ["PT90M"], ["P", "90"]),
        ("Year", "gYear", ["1999"], ["99"]),
        ("YeahMonth", "gYearMonth", ["1999-12"], ["1999-13"]),
        ("MonthDay", "gMonthDay", ["--02-29"], ["--02-30"]),
        ("Day", "gDay", ["---31"], ["31"]),
        ("Month", "gMonth", ["--12"], ["12"]),
        ("AnyDate", "gYear", ["1999"], ["10:00:00"]),
        ("AnyDateTime", "time", ["10:00:00"], ["noon"]),
        ("UriLiteral", "anyURI", ["a:b", "http://x/ü"], ["a b", "http://x/%zz", "http://x/#a#b", "relative"]),
    ],
)
def test_values_are_validated_and_keep_their_spelling(project, kind, datatype, valid, invalid):
    source = project.source("values.json", json.dumps([{"value": each} for each in valid + invalid]))
    project.mapped(source, rules("urn:row:{value}", direct("value", V + "value", kind)))
    written = [each.object for each in parse(project.file("mapped.nt"), RdfFormat.N_TRIPLES)]
    assert [(each.value, each.datatype.value) for each in written] == [(each, XSD + datatype) for each in valid]
    assert project.report["entityErrorCounter"] == len(invalid)


def test_one_invalid_value_empties_the_rule_and_is_reported_with_its_place(project):
    source = project.source("sizes.csv", "id,sizes\na,1 2\nb,3 big\n")
    rule = complex_rule(apply("tokenize", "sizes"), V + "size", "Int") | {"id": "size"}
    assert project.mapped(source, rules("urn:item:{id}", rule)) == {("urn:item:a", V + "size", n) for n in "12"}
    assert project.report["ruleResults"]["size"]["sampleErrors"] == [
        {
            "row": 2,
            "entity": "urn:item:b",
            "paths": ["sizes"],
            "values": [["3 big"]],
            "error": "Value 'big' is not a valid Int",
        }
    ]


def test_an_entity_is_written_once_for_each_uri_with_its_nested_entities(project):
    source = project.source("aliases.csv", "ids,town\na b,Ulm\n,Gera\nc,Hof\n")
    town = nested("", V + "town", rules("urn:town:{town}", direct("town", V + "name")))
    uris = {
        "type": "complexUri",
        "operator": apply("concat", apply("constant", value="urn:"), apply("tokenize", "ids")),
    }
    assert project.mapped(source, rules(None, town) | {"uriRule": uris}) == {
        ("urn:a", V + "town", "urn:town:Ulm"),
        ("urn:b", V + "town", "urn:town:Ulm"),
        ("urn:c", V + "town", "urn:town:Hof"),
        *((f"urn:town:{name}", V + "name", name) for name in ("Ulm", "Gera", "Hof")),
    }
    assert (project.report["entityCount"], project.report["entityErrorCounter"]) == (3, 1)


def test_a_parent_links_to_exactly_its_children(project):
    source = project.source("teams.json", TEAMS)
    member = rules("urn:person:{first}-{last}", direct("tags", V + "tag"), direct("\\../id", V + "teamId"))
    mapping = rules("urn:team:{id}", nested("members", V + "memberOf", member, isBackwardProperty=True))
    assert project.mapped(source, mapping) == {
        ("urn:person:Ann-Lee", V + "memberOf", "urn:team:a"),
        ("urn:person:Ann-Lee", V + "teamId", "a"),
        ("urn:person:Bo-Ng", V + "memberOf", "urn:team:a"),
        ("urn:person:Bo-Ng", V + "teamId", "a"),
        ("urn:person:Bo-Ng", V + "tag", "x"),
        ("urn:person:Bo-Ng", V + "tag", "y"),
    }


def test_rules_with_one_target_append_their_values(project):
    source = project.source("names.csv", "id,a,b\n1,x,y\n2,,z\n")
    project.dataset("out", "csv", file="out.csv", arraySeparator="|")
    project.transform("map", source, rules(None, direct("a", "name"), direct("b", "name")), output="out")
    project.run("map")
    assert project.file("out.csv") == b'name\n"x|y"\nz\n'


def test_uri_property_writes_and_reads_the_uris(project):
    source = project.source("in.csv", "id\n7\n")
    ok(project.put("out", {"type": "csv", "parameters": {"file": "out.csv"}, "uriProperty": "uri"}))
    project.transform("write", source, rules("urn:n:{id}", direct("id", "number")), output="out")
    project.run("write")
    assert project.file("out.csv") == b"uri,number\nurn:n:7,7\n"
    assert project.mapped("out", rules(None, direct("number", V + "n"))) == {("urn:n:7", V + "n", "7")}


def test_entities_with_errors_also_go_to_the_error_output(project):
    source = project.source("stock.csv", "id,count\na,1\nb,many\n,2\n")
    project.dataset("out", "csv", file="out.csv")
    project.dataset("rejects", "csv", file="rejects.csv")
    mapping = rules("urn:item:{id}", direct("id", "id"), direct("count", "count", "Int"))
    project.transform("map", source, mapping, output="out", errorOutput="rejects")
    project.run("map")
    assert table(project.file("out.csv")) == [{"id": "a", "count": "1"}, {"id": "b", "count": ""}]
    assert table(project.file("rejects.csv")) == [
        {"id": "b", "count": "", "error": "Value 'many' is not a valid Int"},
        {"id": "", "count": "2", "error": "The URI rule gave no value, so the entity is left out"},
    ]
    project.dataset("rejects", "file", file="rejects.nt")
    project.transform("map", source, rules("urn:item:{id}", direct("count", V + "n", "Int")), errorOutput="rejects")
    project.run("map")
    assert ("urn:item:b", "urn:sericin:vocab:error", "Value 'many' is not a valid Int") in triples(
        project.file("rejects.nt")
    )


@pytest.mark.parametrize(
    ("rule", "settings", "cause"),
    [
        (direct("count", V + "n", "Int"), {"abortIfErrorsOccur": True}, "row 2, 'count': Value 'x y' is not a valid"),
        (complex_rule(apply("tokenize", "count"), V + "n", isAttribute=True), {}, "Row 2: Rule 'n' gives 2 values"),
        (direct("count", "plain"), {}, "'plain'"),
        (direct("count/deeper", V + "n"), {}, "count/deeper"),
    ],
)
def test_a_failed_run_names_the_cause_and_keeps_the_last_output(project, rule, settings, cause):
    source = project.source("stock.csv", "id,count\na,1\nb,x y\n")
    before = project.mapped(source, rules("urn:item:{id}", direct("id", V + "id")))
    project.transform("map", source, rules("urn:item:{id}", rule), output="mapped", **settings)
    response = project.attempt("map")
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert triples(project.file("mapped.nt")) == before


def test_an_unknown_column_is_a_warning_with_the_nearest_name(project):
    source = project.source("stock.csv", "id,weight\na,1\n")
    project.mapped(source, rules("urn:item:{id}", direct("weigth", V + "weight")))
    (warning,) = project.report["warnings"]
    assert "weigth" in warning
    assert "'weight'" in warning


def test_a_restriction_selects_among_the_entities_of_a_type(project):
    source = project.source(
        "ages.ttl", "@prefix : <urn:x:> . :a a :P; :age 17 . :b a :P; :age 18 . :c :age 40 .", "file"
    )
    project.dataset("out", "csv", file="out.csv")
    mapping = rules(None, direct("<urn:x:age>", "age"))
    ok(project.put("map", transform(source, mapping, "urn:x:P", "?a <urn:x:age> ?n . FILTER(?n > 17)", output="out")))
    project.run("map")
    assert project.file("out.csv") == b"age\n18\n"


class TestTransformAsInput:
    @pytest.fixture(autouse=True)
    def first(self, project):
        source = project.source("teams.json", TEAMS)
        german = {"nodeType": "LanguageValueType", "lang": "de"}
        member = rules("urn:person:{first}", direct("last", "name"), direct("tags", "tag"), types=[V + "Person"])
        labels = direct("id", "label", german), complex_rule(apply("upperCase", "id"), "label")
        project.transform("first", source, rules("urn:team:{id}", nested("members", "member", member), *labels))

    @pytest.mark.parametrize(
        ("source_path", "values"),
        [
            ("member", {"a": ["urn:person:Ann", "urn:person:Bo"]}),
            ("member/name", {"a": ["Lee", "Ng"]}),
            ('member[tag = "y"]/name', {"a": ["Ng"]}),
            ("label", {"a": ["a", "A"], "b": ["b", "B"]}),
            ("label[@lang = 'de']", {"a": ["a"], "b": ["b"]}),
        ],
    )
    def test_target_properties_are_the_paths(self, project, source_path, values):
        expected = {(f"urn:team:{team}", V + "value", value) for team, found in values.items() for value in found}
        assert project.mapped("first", rules(None, direct(source_path, V + "value"))) == expected

    def test_nested_entities_can_be_mapped_again(self, project):
        mapping = rules(None, nested("member", V + "has", rules("urn:name:{name}", direct("tag", V + "tag"))))
        assert project.mapped("first", mapping) == {
            ("urn:team:a", V + "has", "urn:name:Lee"),
            ("urn:team:a", V + "has", "urn:name:Ng"),
            ("urn:name:Ng", V + "tag", "x"),
            ("urn:name:Ng", V + "tag", "y"),
        }

    def test_a_type_picks_the_nested_mapping(self, project):
        project.dataset("links", "csv", file="links.csv")
        names = project.source("names.csv", "name\nOz\n")
        project.linking("link", "first", names, compare("equality", "name", "name"), "links", (V + "Person", ""))
        project.run("link")
        assert table(project.file("links.csv")) == [
            {"link_source": "urn:person:Cy", "link_target": "urn:instance:namescsv#1"}
        ]

    def test_a_circle_is_refused(self, project):
        project.transform("second", "first", rules(None))
        project.transform("first", "second", rules(None))
        assert "first -> second -> first" in project.attempt("first").json()["detail"]
