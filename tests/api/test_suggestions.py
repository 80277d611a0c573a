"""Suggested properties and generated rules, by REST."""

import pytest
from pyoxigraph import RdfFormat, parse

from tests.driver import JSON, direct, nested, ok, rules

V = "https://example.org/shop#"
SHOP = f"""
@prefix : <{V}> . @prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
: a owl:Ontology . :Customer a owl:Class . :Address a owl:Class . :Firm a owl:Class .
:name a owl:DatatypeProperty; rdfs:range xsd:string .
:birthDate a owl:DatatypeProperty; rdfs:domain :Customer; rdfs:range xsd:date .
:joined a owl:DatatypeProperty; rdfs:domain :Customer; rdfs:range xsd:dateTime .
:credit a owl:DatatypeProperty; rdfs:domain :Customer; rdfs:range xsd:double .
:visits a owl:DatatypeProperty; rdfs:domain :Customer; rdfs:range xsd:nonNegativeInteger .
:active a owl:DatatypeProperty; rdfs:domain :Customer; rdfs:range xsd:boolean .
:code a owl:DatatypeProperty; rdfs:domain :Customer; rdfs:range xsd:string .
:employer a owl:ObjectProperty; rdfs:domain :Customer; rdfs:range :Firm .
:address a owl:ObjectProperty; rdfs:domain :Customer; rdfs:range :Address .
:city a owl:DatatypeProperty; rdfs:domain :Address .
:postalCode a owl:DatatypeProperty; rdfs:domain :Address; rdfs:range xsd:string .
"""
CUSTOMERS = """code;Kundenname;Geb.-Datum;joined;credit;visits;active;Arbeitgeber;Stadt;PLZ;zxq
1;Ada;24.12.1980;03/04/2020;1.200,50;1.000.000;ja;Acme Ltd;Bonn;53111;
2;Bo;01.02.1990;05/06/2021;0,5;7;nein;;;;
"""


@pytest.fixture(scope="module", autouse=True)
def shop(server):
    ok(server.http.put("/vocabularies", params={"iri": V}, content=SHOP, headers={"Content-Type": "text/turtle"}))
    yield
    ok(server.http.delete("/vocabularies", params={"iri": V}))


def match(project, **fields):
    body = {"projectName": project.id, "transformTaskName": "map", "matchFromDataset": True, **fields}
    return project.http.post("/ontologyMatching/matchVocabularyClassDataset", json=body)


def generate(project, correspondences, rule="root", **fields):
    body = {"correspondences": correspondences, "addRules": True, **fields}
    return project.http.post(f"/ontologyMatching/rulesGenerator/{project.id}/map/rule/{rule}", json=body)


def accepted(matches):
    return [
        {"sourcePath": path, "targetProperty": first["uri"], **first}
        for path, (first, *_) in ok(matches).json().items()
    ]


def transform(project, source, mapping, type_uri=""):
    project.dataset("out", "file", file="out.nt")
    project.transform("map", source, mapping, type_uri, output="out", targetVocabularies=V)


def written(project):
    assert not any(each["errorCount"] for each in project.run("map")["ruleResults"].values())
    shorten = lambda term: str(term).replace(V, "").replace("http://www.w3.org/2001/XMLSchema#", "")  # noqa: E731
    triples = parse(project.file("out.nt"), RdfFormat.N_TRIPLES)
    return {(each.subject.value, each.predicate.value.rpartition("#")[2], shorten(each.object)) for each in triples}


def customers(project):
    transform(project, project.source("customers.csv", CUSTOMERS), rules("urn:c:{code}", types=[V + "Customer"]))


def test_accepted_suggestions_give_typed_values_parts_and_links(project):
    customers(project)
    generated = ok(generate(project, accepted(match(project, dataTypePropertiesOnly=False)), uriPrefix="urn:x:")).json()
    assert "ambiguous" in next(each for each in generated if each["id"] == "joined")["metadata"]["description"]
    triples = written(project)
    assert {each for each in triples if not each[0].endswith("2")} == {
        ("urn:c:1", "type", "<Customer>"),
        ("urn:c:1", "code", '"1"'),
        ("urn:c:1", "name", '"Ada"'),
        ("urn:c:1", "birthDate", '"1980-12-24"^^<date>'),
        ("urn:c:1", "joined", '"03/04/2020"'),
        ("urn:c:1", "credit", '"1200.5"^^<double>'),
        ("urn:c:1", "visits", '"1000000"^^<nonNegativeInteger>'),
        ("urn:c:1", "active", '"true"^^<boolean>'),
        ("urn:c:1", "employer", "<urn:x:Firm/Acme+Ltd>"),
        ("urn:x:Firm/Acme+Ltd", "type", "<Firm>"),
        ("urn:x:Firm/Acme+Ltd", "name", '"Acme Ltd"'),
        ("urn:c:1", "address", "<urn:c:1/address>"),
        ("urn:c:1/address", "type", "<Address>"),
        ("urn:c:1/address", "city", '"Bonn"'),
        ("urn:c:1/address", "postalCode", '"53111"'),
    }


def test_the_user_settles_an_ambiguous_date(project):
    customers(project)
    paths = ok(project.http.get(f"/profiling/schemaClass/{project.id}/customers")).json()["paths"]
    _, month_first = paths[3]["dataTypeDiscoveryResult"]["alternatives"]
    ok(generate(project, [{"sourcePath": "joined", "targetProperty": V + "joined", "dataType": month_first}]))
    assert ("urn:c:1", "joined", '"2020-03-04T00:00:00"^^<dateTime>') in written(project)


def test_rules_are_only_returned_by_default_and_need_no_property(project):
    customers(project)
    (rule,) = ok(generate(project, [{"sourcePath": "PLZ"}], addRules=None, uriPrefix="urn:x:")).json()
    assert (rule["mappingTarget"]["uri"], rule["mappingTarget"]["valueType"]["nodeType"]) == (
        "<urn:x:PLZ>",
        "IntegerValueType",
    )
    assert {predicate for _, predicate, _ in written(project)} == {"type"}


def test_by_default_properties_are_the_keys_and_links_are_left_out(project):
    customers(project)
    found = ok(match(project, matchFromDataset=None, targetClassUris=[V + "Customer"], nrCandidates=1)).json()
    assert [(each["uri"], each["type"]) for each in found[V + "birthDate"]] == [("/Geb.-Datum", "value")]
    assert V + "employer" not in found


def test_existing_mappings_of_other_projects_count(server, project):
    customers(project)
    assert "/zxq" not in match(project).json()
    other = server.project(project.id + "-other")
    other.transform("old", other.source("a.csv", "zxq\n1\n"), rules(None, direct("ZXQ", V + "visits")))
    (first, *_) = match(project).json()["/zxq"]
    ok(server.http.delete(other.path))
    assert (first["uri"], "'old'" in first["reason"]) == (V + "visits", True)


def test_a_nested_rule_is_matched_on_its_own_nodes(project):
    source = project.source("a.xml", "<a><c><home><town>Bonn</town><zip/></home><home><zip>1 A</zip></home></c></a>")
    home = nested("home", V + "address", rules("urn:home:{#position}", types=[V + "Address"])) | {"id": "home"}
    transform(project, source, rules("urn:c", home), "c")
    ok(generate(project, accepted(match(project, ruleId="home")), "home"))
    assert {each[1:] for each in written(project) if each[1] not in ("type", "address")} == {
        ("city", '"Bonn"'),
        ("postalCode", '"1 A"'),
    }
    suggested = project.http.get(f"/transform/tasks/{project.id}/map/targetVocabulary/typeSuggestions?ruleId=home")
    assert suggested.json()[0]["value"] == V + "Address"


def test_wrong_requests_name_their_cause(project):
    customers(project)
    refusals = {
        "Client": match(project, targetClassUris=[V + "Client"]),
        "'credit'": generate(project, [{"sourcePath": "credid"}]),
        "no object rule": generate(project, [], "uri"),
        "sourcePath": generate(project, [{}]),
    }
    assert {cause: (each.status_code, cause in each.text) for cause, each in refusals.items()} == dict.fromkeys(
        refusals, (400, True)
    )


def test_the_matcher_pairs_paths_of_one_meaning_and_names_what_it_cannot_read(project):
    project.source("customers.csv", CUSTOMERS)
    project.source("staff.csv", "city,dob\nLyon,1970-01-02\n")
    project.dataset("absent", "csv", file="absent.csv")
    matcher = f"{project.path}/activities/DatasetMatcher"
    ok(project.http.post(f"{matcher}/startBlocking", data={"datasetUri": "customers"}))
    found = ok(project.http.get(f"{matcher}/value", headers=JSON)).json()
    assert {(each["source"]["path"], each["target"]["path"]) for each in found["matches"]} == {
        ("Stadt", "city"),
        ("Geb.-Datum", "dob"),
    }
    assert found["classes"][0]["class"] == V + "Customer"
    assert "absent.csv" in found["warnings"][0]
    graph = f"urn:sericin:system:profile:{project.id}/"
    assert len(project.server.select(f"SELECT * FROM <{graph}> {{ ?s a <urn:sericin:vocab:Relation> }}")) == 2


def test_two_installed_vocabularies_are_aligned(server):
    other = "https://example.org/crm#"
    crm = SHOP.replace(V, other).replace(":Customer", ":Client").replace(":birthDate", ":date_of_birth")
    ok(server.http.put("/vocabularies", params={"iri": other}, content=crm, headers={"Content-Type": "text/turtle"}))
    pairs = ok(server.http.post("/ontologyMatching/alignVocabularies", json={"source": V, "target": other})).json()
    ok(server.http.delete("/vocabularies", params={"iri": other}))
    same = {each["source"].removeprefix(V): each["target"].removeprefix(other) for each in pairs}
    assert (same["Customer"], same["birthDate"], len(same)) == ("Client", "date_of_birth", 14)
