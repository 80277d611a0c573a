"""Whole jobs on real data, by REST alone."""

import csv
from collections import Counter
from decimal import Decimal

import polars as pl
import pytest
from SPARQLWrapper import JSON, SPARQLWrapper

from tests.cli.command import sericin
from tests.driver import aggregate, apply, compare, complex_rule, direct, nested, ok, rules, triples
from tests.reference import SHARED, needs_shared

pytestmark = needs_shared
PV = "http://ld.company.org/prod-vocab/"
DATA = "http://ld.company.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def sample(project, name, type_=None):
    return project.source(name, (SHARED / "samples" / name).read_bytes(), type_)


def test_two_catalogues_are_mapped_linked_and_joined(server, project):
    folder, dc = SHARED / "linking/dblp-acm", "http://purl.org/dc/terms/"
    properties = direct("title", dc + "title"), direct("authors", dc + "creator"), direct("year", dc + "date", "Year")
    for side in ("source", "target"):
        table = project.source(f"{side}.csv", (folder / f"{side}.csv").read_bytes())
        project.graph_dataset(f"{side}Graph")
        project.transform(f"map-{side}", table, rules("urn:paper:{id}", *properties), output=f"{side}Graph")
        project.run(f"map-{side}")

    def words(name):
        return apply("tokenize", apply("lowerCase", f"<{dc}{name}>"), regex=r"[^\p{L}\d]+")

    similar = aggregate(
        "average",
        compare("jaccard", words("title"), words("title"), 0.5, weight=2),
        compare("jaccard", words("creator"), words("creator"), 0.9),
    )
    rule = aggregate("min", compare("equality", f"<{dc}date>", f"<{dc}date>"), similar)
    project.graph_dataset("links")
    project.linking("link", "sourceGraph", "targetGraph", rule, "links", filter={"limit": 1})
    project.run("link")

    client = SPARQLWrapper(f"{server.url}/sparql", returnFormat=JSON)
    client.setCredentials("admin", server.token)
    client.setQuery(
        f"SELECT * {{ ?a <http://www.w3.org/2002/07/owl#sameAs> ?b . ?a <{dc}date> ?y . ?b <{dc}date> ?y }}"
    )
    rows = client.queryAndConvert()["results"]["bindings"]
    links = {tuple(row[name]["value"].removeprefix("urn:paper:") for name in "ab") for row in rows}
    gold = set(map(tuple, csv.reader((folder / "gold.csv").read_text().splitlines()[1:])))
    assert 2 * len(links & gold) / (len(links) + len(gold)) >= 0.95


@pytest.fixture
def vocabulary(server):
    content = (SHARED / "samples/products_vocabulary.nt").read_bytes()
    ok(
        server.http.put(
            "/vocabularies", params={"iri": PV}, content=content, headers={"Content-Type": "application/n-triples"}
        )
    )
    yield
    ok(server.http.delete("/vocabularies", params={"iri": PV}))


def first_suggestions(project, task, class_name):
    body = {"projectName": project.id, "transformTaskName": task, "targetClassUris": [PV + class_name]}
    body |= {"matchFromDataset": True, "dataTypePropertiesOnly": False}
    found = ok(project.http.post("/ontologyMatching/matchVocabularyClassDataset", json=body)).json()
    return {path[1:]: ranked[0] for path, ranked in found.items()}


def accept(project, task, suggestions, **fields):
    chosen = [{"sourcePath": path, "targetProperty": each["uri"], **fields} for path, each in suggestions.items()]
    url = f"/ontologyMatching/rulesGenerator/{project.id}/{task}/rule/root"
    ok(project.http.post(url, json={"correspondences": chosen, "addRules": True}))


def products(project):
    """The graph, and the suggestions that its mapping is made of."""
    graph, source = project.graph_dataset("productGraph"), sample(project, "products.xlsx", "excel")
    mapping = rules(DATA + "product/{ProductID}", types=[PV + "Hardware"])
    project.transform("mapProducts", source, mapping, output="productGraph", targetVocabularies=PV)
    suggestions = first_suggestions(project, "mapProducts", "Hardware")
    accept(project, "mapProducts", suggestions, entityPrefix=DATA + "person/")
    return graph, suggestions


def next_month(folder):
    """The workbook, with no price in its third row."""
    table = pl.read_excel(SHARED / "samples/products.xlsx")
    table.with_columns(table["Price"].scatter(2, "n/a")).write_excel(folder / "next.xlsx", worksheet="products")
    return folder / "next.xlsx"


@pytest.mark.usefixtures("vocabulary")
def test_a_spreadsheet_is_mapped_to_a_vocabulary(server, project, tmp_path):
    graph, suggestions = products(project)
    profile = ok(project.http.get(f"/profiling/schemaClass/{project.id}/products")).json()
    types = [each["dataTypeDiscoveryResult"]["schemaDatatype"].removesuffix("DataType$") for each in profile["paths"]]
    assert (profile["sourceType"], profile["keyCandidates"]) == ("products", ["ProductID"])
    assert types == ["String"] * 2 + ["Integer"] * 4 + ["String", "Decimal"]
    transform = f"/transform/tasks/{project.id}/mapProducts"
    assert project.http.get(f"{transform}/targetVocabulary/typeSuggestions").json()[0]["value"] == PV + "Hardware"
    assert {path: each["uri"].removeprefix(PV) for path, each in suggestions.items()} == {
        "ProductID": "id",
        "ProductName": "name",
        "Height": "height_mm",
        "Width": "width_mm",
        "Depth": "depth_mm",
        "Weigth": "weight_g",
        "ProductManager": "hasProductManager",
        "Price": "price_eur",
    }
    assert "misspelling" in suggestions["Weigth"]["reason"]
    preview = ok(project.http.post(f"{transform}/peak/Price")).json()["results"][0]
    assert preview == {"sourceValues": [["0,50 EUR"]], "transformedValues": ["0.5"]}

    report = project.run("mapProducts")
    assert (report["entityCount"], report["graphs"][0]["added"]) == (1000, 9000)
    ((total,),) = server.select(f"SELECT (SUM(?price) AS ?sum) FROM <{graph}> {{ ?s <{PV}price_eur> ?price }}")
    assert Decimal(total) == Decimal("2959.26")
    assert project.run("mapProducts")["graphs"] == [{"graph": graph, "added": 0, "removed": 0}]

    (tmp_path / "saved.zip").write_bytes(ok(project.http.get(f"{project.path}/export/xmlZip")).content)
    sericin(
        "run", "saved.zip", "mapProducts", "--out", ".", "--input", f"products={next_month(tmp_path)}", cwd=tmp_path
    )
    project.upload("products.xlsx", (tmp_path / "next.xlsx").read_bytes())
    (error,) = project.run("mapProducts")["ruleResults"]["Price"]["sampleErrors"]
    assert (error["row"], error["paths"], error["values"]) == (3, ["Price"], [["n/a"]])
    assert len(triples((tmp_path / "productGraph.nt").read_bytes())) == len(server.graph(graph)) == 8999


@pytest.mark.usefixtures("vocabulary")
def test_nested_xml_and_json_are_mapped_and_joined(server, project):
    def person(*links):
        texts = (complex_rule(apply("removeEmptyValues", name), PV + name) for name in ("name", "phone", "address"))
        return rules(DATA + "person/{email}", *texts, *links, types=[PV + "Employee"])

    employee = person(
        nested("\\..\\..", PV + "memberOf", rules(DATA + "department/{@id}")),
        nested("\\..\\../manager", PV + "hasManager", rules(DATA + "person/{email}")),
    )
    members = nested("manager", PV + "head", person()), nested("employees/employee", PV + "member", employee)
    departments = rules(DATA + "department/{@id}", *members, types=[PV + "Department"])
    people = project.mapped(sample(project, "orgmap.xml"), departments, "dept")
    counts = Counter(value if predicate == TYPE else predicate for _, predicate, value in people)
    names = "Department", "Employee", "hasManager", "memberOf", "phone"
    assert [counts[PV + name] for name in names] == [6, 56, 50, 50, 43]
    assert all(value for *_, value in people)

    graph, _ = products(project)
    project.run("mapProducts")
    hardware, outputs = server.graph(graph), []
    for format_ in ("json", "csv"):
        project.dataset("offers", "file", file="offers.nt")
        source, mapping = sample(project, f"services.{format_}"), rules(DATA + "service/{ServiceID}")
        project.transform("mapServices", source, mapping, output="offers", targetVocabularies=PV)
        link = first_suggestions(project, "mapServices", "Service")["Products"]
        assert link["uri"] == PV + "eligibleFor"
        accept(
            project, "mapServices", {"Products": link}
        )  # it splits the list, and names products as their mapping does
        project.run("mapServices")
        outputs.append(triples(project.file("offers.nt")))
    services, from_csv = outputs
    subjects, _, objects = map(set, zip(*services, strict=True))
    assert (len(subjects), len(services), len(objects), from_csv) == (9, 2093, 911, services)
    assert objects <= {subject for subject, *_ in hardware}
    known = {subject for subject, *_ in people}
    assert sum(value not in known for _, predicate, value in hardware if predicate.endswith("Manager")) == 17


def test_the_keys_of_three_sources_are_checked_and_their_traps_shown(project):
    for name, type_ in (("products.xlsx", "excel"), ("orgmap.xml", None), ("services.json", None)):
        sample(project, name, type_)
    matcher = f"{project.path}/activities/DatasetMatcher"
    ok(project.http.post(f"{matcher}/startBlocking"))
    matches = ok(project.http.get(f"{matcher}/value", headers={"Accept": "application/json"})).json()["matches"]

    def found(kind, source, target):
        ends = (
            (each, [f"{each[end]['dataset']}.{each[end]['path']}" for end in ("source", "target")]) for each in matches
        )
        return next(each for each, names in ends if (each["kind"], *names) == (kind, source, target))

    def checked(relation):
        body = {"project": project.id, "foreignKey": relation["source"], "primaryKey": relation["target"]}
        verdict = ok(project.http.post("/profiling/validateForeignKey", json=body)).json()
        return verdict["totalForeignKeyCount"], verdict["invalidForeignKeyCount"]

    assert checked(found("foreignKey", "services.Products", "products.ProductID")) == (2093, 0)
    managers = found("foreignKey", "products.ProductManager", "orgmap.**/email")
    assert checked(managers) == (1000, 17)
    assert "17 are not" in managers["reason"]
    fused = found("sharedKey", "services.ServiceID", "products.ProductID")
    assert (fused["foundCount"], "would fuse" in fused["reason"]) == (8, True)
