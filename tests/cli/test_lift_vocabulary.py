"""`sericin lift --vocabulary` and `sericin align`."""

import csv
from decimal import Decimal

from pyoxigraph import parse

from sericin.kg.model.names import RDFS, XSD
from tests.cli.command import refusal, sericin
from tests.driver import triples
from tests.reference import SHARED, needs_shared

pytestmark = needs_shared
PV, SCHEMA = "http://ld.company.org/prod-vocab/", "https://schema.org/"
PRODUCTS = SHARED / "samples/products_vocabulary.nt"
SCHEMA_ORG = SHARED / "vocabularies/schemaorg.ttl"


def test_a_workbook_is_lifted_to_a_vocabulary_and_the_saved_project_gives_the_same(tmp_path):
    workbook = SHARED / "samples/products.xlsx"
    sericin("lift", workbook, "-o", "out.nt", "--vocabulary", PRODUCTS, "--save", "saved.zip", cwd=tmp_path)
    found = triples((tmp_path / "out.nt").read_bytes())
    assert len(found) == 9000
    assert {value for _, predicate, value in found if predicate.endswith("#type")} == {PV + "Hardware"}
    assert sum(Decimal(value) for _, predicate, value in found if predicate == PV + "price_eur") == Decimal("2959.26")
    sericin("run", "saved.zip", "lift", "--out", "again", cwd=tmp_path)
    assert triples((tmp_path / "again/graph.nt").read_bytes()) == found


def test_no_value_is_lost_or_guessed(tmp_path):
    rows = [f"P{n};{n},50 €;03/04/2020;{n or 'heavy'};x" for n in range(20)]
    (tmp_path / "a.csv").write_text("\n".join(["sku;price;released;weight;zxq", *rows]))
    sericin(
        "lift", "a.csv", "-o", "out.nt", "--vocabulary", SCHEMA_ORG, "--class", "Product", "--id", "sku", cwd=tmp_path
    )
    found = triples((tmp_path / "out.nt").read_bytes())
    assert {(predicate.removeprefix(SCHEMA), value) for subject, predicate, value in found if "/P0" in subject} >= {
        ("price", "0.5"),
        ("priceCurrency", "EUR"),
        ("releaseDate", "03/04/2020"),
        ("weight", "heavy"),
        ("urn:sericin:data:zxq", "x"),
    }


def test_values_that_a_range_cannot_hold_keep_their_own_type_and_placeholders_name_no_entity(tmp_path):
    columns = {
        "shipped": ("xsd:date", ["2024-03-25 10:30", "2024-03-26 11:30"], "2024-03-25T10:30:00", "dateTime"),
        "quantity": ("xsd:nonNegativeInteger", ["-2", "5"], "-2", "integer"),
        "boxes": ("xsd:nonNegativeInteger", ["2", "5"], "2", "nonNegativeInteger"),
        "serial": ("xsd:int", ["99999999999", "12"], "99999999999", "integer"),
        "year": ("xsd:gYear", ["99", "2024"], "99", "integer"),
        "paid": ("xsd:boolean", ["1", "0"], "true", "boolean"),
    }
    terms = (f":{name} rdfs:domain :Order ; rdfs:range {each[0]} ." for name, each in columns.items())
    (tmp_path / "orders.ttl").write_text(
        f"""PREFIX : <urn:v:> PREFIX rdfs: <{RDFS}> PREFIX xsd: <{XSD}> :Order a rdfs:Class . :Client a rdfs:Class .
        :client rdfs:domain :Order ; rdfs:range :Client . :name rdfs:domain :Client ; rdfs:range xsd:string .
        {" ".join(terms)}"""
    )
    rows = zip(*([name, *each[1]] for name, each in columns.items()), ["client", "Lee", "n/a"], strict=True)
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, rows)))
    sericin("lift", "a.csv", "-o", "out.nt", "--vocabulary", "orders.ttl", "--class", "Order", cwd=tmp_path)
    found = {(each.predicate.value, str(each.object)) for each in parse(path=tmp_path / "out.nt")}
    assert found >= {(f"urn:v:{name}", f'"{value}"^^<{XSD}{kind}>') for name, (*_, value, kind) in columns.items()}
    assert {value for name, value in found if name in ("urn:v:client", "urn:v:name")} == {
        "<urn:sericin:data:Client/Lee>",
        '"Lee"',
    }


def test_nested_objects_get_classes_of_their_own(tmp_path):
    (tmp_path / "people.json").write_text('[{"surname": "Lind", "tags": [], "address": {"zip": "01067", "city": ""}}]')
    sericin("lift", "people.json", "-o", "out.nt", "--vocabulary", SCHEMA_ORG, cwd=tmp_path)
    values = {
        (predicate.rpartition("/")[2], value) for _, predicate, value in triples((tmp_path / "out.nt").read_bytes())
    }
    assert {value for name, value in values if name != "address"} == {
        SCHEMA + "Person",
        SCHEMA + "PostalAddress",
        "Lind",
        "01067",
    }
    assert {("familyName", "Lind"), ("postalCode", "01067")} < values


def test_a_wrong_class_or_vocabulary_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("a\n1\n")
    lift = "lift", "a.csv", "-o", "out.nt", "--vocabulary"
    assert "Did you mean 'Hardware'?" in refusal(*lift, PRODUCTS, "--class", "Hardwar", cwd=tmp_path)
    assert "none.ttl" in refusal(*lift, "none.ttl", cwd=tmp_path)


def test_two_vocabularies_are_aligned(tmp_path):
    for out in ("pairs.csv", "pairs.nt"):
        sericin("align", SHARED / "vocabularies/foaf.ttl", SCHEMA_ORG, "-o", out, cwd=tmp_path)
    rows = list(csv.DictReader((tmp_path / "pairs.csv").read_text().splitlines()))
    pairs = {(each["source"], each["target"]) for each in rows}
    assert ("http://xmlns.com/foaf/0.1/Person", SCHEMA + "Person") in pairs
    assert {(source, target) for source, _, target in triples((tmp_path / "pairs.nt").read_bytes())} == pairs
