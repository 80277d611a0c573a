"""The small inputs on which other tools fail. Each function checks the `case.md` of the folder of its name."""

import sqlite3
from contextlib import closing
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import pytest

from tests.collectors.sources import Web
from tests.driver import Server, aggregate, apply, compare, direct, nested, ok, rules
from tests.reference import SHARED, needs_shared

V = "urn:v:"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def columns(*names):
    return [direct(name, V + name.replace("@", "")) for name in names]


def by_subject(found):
    entities = {}
    for subject, predicate, value in sorted(found):
        entities.setdefault(subject.rpartition("/")[2], {}).setdefault(predicate.removeprefix(V), []).append(value)
    return entities


def paths(project):
    return ok(project.http.get(f"/transform/tasks/{project.id}/map/rule/root/valueSourcePaths")).json()


def links(project, operator, source="source", target="target", types=("", ""), **rule):
    project.dataset("links", "alignment", file="links.xml")
    project.linking("link", source, target, operator, "links", types, **rule)
    project.run("link")
    found = {}
    for cell in ElementTree.fromstring(project.file("links.xml")).iterfind(".//{*}Cell"):
        pair = (next(iter(cell.find(f"{{*}}entity{side}").attrib.values())).rpartition("/")[2] for side in "12")
        found["-".join(pair)] = pytest.approx(float(cell.find("{*}measure").text))
    return found


def keyed(project, *names):
    for name in names:
        project.dataset(name, "csv", file=f"{name}.csv", uri="https://example.org/{id}")


def csv_blank_header(project):
    names = ["unnamed_col1", "station", "unnamed_col3", "level"]
    found = project.mapped(project.dataset("in", "csv", file="readings.csv"), rules("urn:row/{#idx}", *columns(*names)))
    assert paths(project) == names
    assert by_subject(found) == {
        "1": {"unnamed_col1": ["0"], "station": ["Weir"], "unnamed_col3": ["checked"], "level": ["14"]},
        "2": {"unnamed_col1": ["1"], "station": ["Lock"], "level": ["9"]},
    }


def csv_byte_order_mark(project):
    mapping = rules("https://example.org/boat/{code}", *columns("code", "name"))
    found = project.mapped(project.dataset("in", "csv", file="boats.csv"), mapping)
    assert paths(project) == ["code", "name"]
    assert by_subject(found) == {"B1": {"code": ["B1"], "name": ["Möwe"]}, "B2": {"code": ["B2"], "name": ["Albatros"]}}


def csv_empty_cells(project):
    mapping = rules("https://example.org/item/{id}", *columns("colour", "count"), types=[V + "Item"])
    typed = {TYPE: [V + "Item"]}
    assert by_subject(project.mapped(project.dataset("in", "csv", file="stock.csv"), mapping)) == {
        "1": typed | {"count": ["0"]},
        "2": typed | {"colour": ["teal"]},
        "3": typed,
        "4": typed | {"colour": ["ochre"], "count": ["8"]},
    }


def csv_separator_inside_quotes(project):
    project.dataset("byHand", "csv", file="firms.csv", separator=",", quote='"')
    document = {"data": {"type": "csv", "parameters": {"file": "firms.csv"}}}
    ok(project.http.put(f"{project.path}/datasets/detected?autoConfigure=true", json=document))
    for source in ("byHand", "detected"):
        assert by_subject(project.mapped(source, rules("urn:firm/{id}", *columns("name", "town")))) == {
            "1": {"name": ["Harbour Rope, Chain & Sail"], "town": ["Westport"]},
            "2": {"name": ["Miller, Fenn, and Oak"], "town": ["Ash, upon Wye"]},
            "3": {"name": ["Plain Goods"], "town": ["Eastby"]},
        }
        assert paths(project) == ["id", "name", "town"]
        assert not project.report["warnings"]


def json_empty_array_sibling(project):
    mapping = rules("urn:garden/{id}", *columns("id", "beds/crop", "beds/pests"))
    assert by_subject(project.mapped(project.dataset("in", "json", file="gardens.json"), mapping, "gardens")) == {
        "g1": {"id": ["g1"], "beds/crop": ["kale", "leek"], "beds/pests": ["moth", "rust"]},
        "g2": {"id": ["g2"], "beds/crop": ["bean", "pea"]},
        "g3": {"id": ["g3"]},
    }


def link_dataset_to_itself(project):
    keyed(project, "shops")
    rule = compare("equality", "name", "name")
    assert set(links(project, rule, "shops", "shops", excludeSelfReferences=True)) == {"k1-k2", "k2-k1"}
    assert set(links(project, rule, "shops", "shops")) == {"k1-k2", "k2-k1", "k1-k1", "k2-k2", "k3-k3"}


def link_index_loses_no_pair(project):
    keyed(project, "source", "target")
    found = links(project, compare("levenshteinDistance", "name", "name", 2))
    assert found == {"s1-t1": 0.0, "s2-t2": 0.5, "s3-t3": 0.5, "s4-t4": 1.0}


def link_many_values_per_property(project):
    for side in ("source", "target"):
        project.dataset(side, "file", file=f"{side}.ttl")
    properties = [f"<https://example.org/{name}>" for name in ("member", "event", "venue", "topic")]
    rule = aggregate("min", *(compare("jaccard", each, each, 0.5) for each in properties))
    assert links(project, rule, types=["https://example.org/Club"] * 2) == {"clubA-clubB": 1 / 3}


def link_nothing_extracted(project):
    keyed(project, "source", "target")
    postcode = apply("regexExtract", "address", regex="[0-9]{5}")
    assert links(project, compare("equality", postcode, postcode)) == {"a1-b1": 1.0}


def oai_empty_last_token(project):
    def answer(request):
        is_second = request.query == {"verb": "ListRecords", "resumptionToken": "o=2&k=a+b/c"}
        return project.file("page-2.xml" if is_second else "page-1.xml")

    with Web(answer) as web, TemporaryDirectory() as data, Server(data, "--allow-host", web.host) as server:
        own = server.project("oai")
        own.dataset("in", "collector", protocol="oai", baseUrl=web.url, format="oai_dc")
        found = own.mapped("in", rules("{header/identifier}", types=[V + "Record"]))
    assert {subject for subject, _, _ in found} == {f"oai:example.org:{each}" for each in (1, 2, 3)}
    assert [each.query.get("metadataPrefix") for each in web.requests] == ["oai_dc", None]


def sql_integer_beside_null(project):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(project.file("parcels.sql").decode())
        project.upload("parcels.db", database.serialize())
    depots = direct("depot", V + "text"), direct("depot", V + "number", "Integer")
    link = nested("", V + "link", rules("https://example.org/depot/{depot}"))
    source = project.dataset("in", "Jdbc", url="jdbc:sqlite:parcels.db", table="parcel")
    assert by_subject(project.mapped(source, rules("urn:parcel/{id}", *columns("id"), *depots, link))) == {
        "2": {"id": ["2"]},
        **{
            parcel: {"id": [parcel], "text": [depot], "number": [depot], "link": [f"https://example.org/depot/{depot}"]}
            for parcel, depot in [("1", "31"), ("3", "9007199254740993")]
        },
    }


def uri_pattern_unsafe_characters(project):
    pattern = "https://example.org/part/{code}"
    project.mapped(
        project.dataset("in", "csv", file="parts.csv"), rules(pattern, nested("", V + "same", rules(pattern)))
    )
    codes = ["AB+12", "AB%2B12", "A%2FB%231", "Gr%C3%B6%C3%9Fe", "50%25", "a%7Eb*c"]
    iris = [f"<https://example.org/part/{code}>" for code in codes]
    assert project.file("mapped.nt").decode().splitlines() == [f"{iri} <{V}same> {iri} ." for iri in iris]


def value_does_not_fit_datatype(project):
    mapping = rules("urn:package/{id}", *columns("id"), direct("weight", V + "weight", "Decimal"))
    assert by_subject(project.mapped(project.dataset("in", "csv", file="packages.csv"), mapping)) == {
        "p1": {"id": ["p1"], "weight": ["2.5"]},
        "p2": {"id": ["p2"]},
        "p3": {"id": ["p3"], "weight": ["17"]},
    }
    result = project.report["ruleResults"]["weight"]
    assert result["errorCount"] == 1
    assert "1.4.2" in result["sampleErrors"][0]["error"]


def xml_default_namespace(project):
    mapping = rules("urn:trail/{@id}", *columns("@id", "name", "length"))
    assert by_subject(project.mapped(project.dataset("in", "xml", file="trails.xml"), mapping, "trail")) == {
        "t1": {"id": ["t1"], "name": ["Ridge Loop"], "length": ["12"]},
        "t2": {"id": ["t2"], "name": ["Marsh Walk"], "length": ["5"]},
    }


@needs_shared
@pytest.mark.parametrize("case", sorted(each.parent.name for each in SHARED.glob("cases/*/case.md")) or ["missing"])
def test_case(project, case):
    for file in (SHARED / "cases" / case).iterdir():
        project.upload(file.name, file.read_bytes())
    globals()[case.replace("-", "_")](project)
