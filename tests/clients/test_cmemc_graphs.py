"""cmemc's commands for graphs, queries and vocabularies."""

import gzip
from pathlib import Path

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from tests.clients.support import needs_clients
from tests.driver import ok, triples

pytestmark = needs_clients

PEOPLE = '<urn:p:1> <urn:v:name> "Änn" .\n<urn:p:2> <urn:v:name> "Bo" .\n'
OWL = "http://www.w3.org/2002/07/owl#"
VOCABULARY = f"""@prefix owl: <{OWL}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix vann: <http://purl.org/vocab/vann/> . @prefix : <https://example.org/boats#> .
: a owl:Ontology; rdfs:label "Boats"@en;
  vann:preferredNamespacePrefix "boats"; vann:preferredNamespaceUri "https://example.org/boats#" .
:Ferry a owl:Class; rdfs:label "Ferry"@en . :length a owl:DatatypeProperty .
"""


def store(server, graph, turtle):
    ok(
        server.http.put(
            "/graph-store", params={"graph": graph}, content=turtle, headers={"Content-Type": "text/turtle"}
        )
    )


@pytest.mark.parametrize("name", ["a.ttl", "a.nt", "a.rdf", "a.jsonld", "a.ttl.gz"])
def test_graph_import(cmemc, server, name):
    document = serialize(parse(PEOPLE, RdfFormat.TURTLE), format=RdfFormat.from_extension(name.split(".")[1]))
    Path(name).write_bytes(gzip.compress(document) if name.endswith(".gz") else document)
    store(server, graph := f"https://example.org/{name}#", "<urn:a> <urn:b> <urn:c> .")
    cmemc(f"graph import {name} {graph}")
    assert server.graph(graph) == triples(PEOPLE) | {("urn:a", "urn:b", "urn:c")}
    cmemc(f"graph import --replace {name} {graph}")
    assert server.graph(graph) == triples(PEOPLE)


def test_a_broken_file_changes_nothing(cmemc, server):
    store(server, "urn:kept", PEOPLE)
    Path("broken.ttl").write_text(PEOPLE + "<urn:p:3> oops")
    assert "Error on importing" in cmemc.failure("graph import --replace broken.ttl urn:kept")
    assert server.graph("urn:kept") == triples(PEOPLE)


@pytest.mark.parametrize("type_", ["text/turtle", "text/turtle+pretty", "application/n-triples", "application/rdf+xml"])
def test_graph_export(cmemc, server, type_):
    store(server, "urn:exported", PEOPLE)
    cmemc(f"graph export urn:exported --mime-type {type_} --output-file out")
    assert triples(Path("out").read_bytes(), RdfFormat.from_media_type(type_.removesuffix("+pretty"))) == triples(
        PEOPLE
    )


def test_graphs_are_listed_counted_and_deleted(cmemc, server):
    store(
        server, "urn:listed", PEOPLE + '<urn:listed> a <urn:v:Register>; <http://purl.org/dc/terms/title> "Our people".'
    )
    assert {"iri": "urn:listed", "writeable": True, "assignedClasses": ["urn:v:Register"]} in cmemc.json("graph list")
    assert "Our people" in cmemc("graph list")
    assert cmemc("graph count urn:listed").split() == ["4", "urn:listed"]
    cmemc("graph delete urn:listed")
    assert "urn:listed" not in cmemc.ids("graph list")
    assert server.select("SELECT * FROM <urn:listed> { ?s ?p ?o }") == []


def test_all_graphs_are_backed_up_and_restored(cmemc, server, project):
    store(server, "urn:backed-up", PEOPLE)
    everything = "SELECT * { GRAPH ?g { ?s ?p ?o } FILTER(!STRSTARTS(STR(?g), 'urn:sericin:')) }"
    before = set(server.select(everything))
    cmemc("graph export --all --output-dir backup")
    cmemc("graph delete --all")
    assert server.select("SELECT * { ?s ?p ?o }") == []
    ok(project.http.get(project.path))
    cmemc("graph import backup")
    assert set(server.select(everything)) == before


def test_graph_imports(cmemc, server):
    for name in "abc":
        store(server, f"urn:in:{name}", f'<urn:p:{name}> <urn:v:name> "{name}" . <urn:p:all> <urn:v:name> "all" .')
    for importer, imported in ("ab", "bc", "ca"):
        cmemc(f"graph imports create urn:in:{importer} urn:in:{imported}")
    assert " ".join(cmemc("graph imports tree urn:in:a").split()) == (
        "a -- urn:in:a └── b -- urn:in:b └── c -- urn:in:c └── [ignored: urn:in:a]"
    )
    assert cmemc.ids("graph list --filter imported-by urn:in:a") == ["urn:in:b", "urn:in:c"]
    exported = cmemc("graph export --include-imports --mime-type application/n-triples urn:in:a")
    assert len(exported.splitlines()) == len(triples(exported)) == 7
    assert cmemc("graph count urn:in:a").split()[0] == "3"

    Path("names.rq").write_text("SELECT ?n FROM <urn:in:a> { ?s <urn:v:name> ?n } ORDER BY ?n")
    assert cmemc("query execute --accept text/csv names.rq").split() == ["n", "a", "all", "b", "c"]
    assert cmemc("query execute --accept text/csv --no-imports names.rq").split() == ["n", "a", "all"]
    cmemc("graph imports delete urn:in:b urn:in:c")
    assert cmemc.json("graph imports list --filter from-graph urn:in:b") == []


def test_query_execute(cmemc, server):
    Path("insert.ru").write_text(f"INSERT DATA {{ GRAPH <urn:asked> {{ {PEOPLE} }} }}")
    cmemc("query execute --base64 --timeout 60000 insert.ru")
    assert server.graph("urn:asked") == triples(PEOPLE)
    for form in ("SELECT ?p ?o", "ASK", "CONSTRUCT { ?s ?p ?o }"):
        Path(form.split()[0]).write_text(form + " FROM <urn:asked> { ?s ?p ?o } ORDER BY ?o")
    assert "Änn" in cmemc("query execute SELECT")
    assert "true" in cmemc("query execute ASK")
    assert triples(cmemc("query execute CONSTRUCT"), RdfFormat.TURTLE) == triples(PEOPLE)
    paged = cmemc("query execute --accept text/csv --base64 --distinct --limit 1 --offset 1 SELECT")
    assert paged.split() == ["p,o", "urn:v:name,Änn"]
    Path("broken.rq").write_text("SELECT ?s { ?s ?p }")
    assert "Invalid SPARQL" in cmemc.failure("query execute broken.rq")


def test_stored_queries(cmemc, server):
    assert cmemc.ids("query list") == []
    store(server, "urn:stored", PEOPLE)
    Path("name.rq").write_text("SELECT ?n FROM <urn:stored> { <{{person}}> ?p ?n }")
    cmemc("query create name.rq --id name --label 'A name'")
    assert "A name" in cmemc("query list")
    assert cmemc("query execute :name -p person urn:p:2 --accept text/csv").split() == ["n", "Bo"]

    cmemc("query update :name --description Removes")
    Path("name.rq").write_text("DELETE WHERE { GRAPH <urn:stored> { <{{person}}> ?p ?n } }")
    cmemc("query update :name --query-file name.rq")
    cmemc("query execute :name -p person urn:p:2")
    assert server.graph("urn:stored") == {("urn:p:1", "urn:v:name", "Änn")}
    assert server.select("SELECT ?text { ?query <http://purl.org/dc/terms/description> ?text }") == [("Removes",)]
    cmemc("query delete :name")
    assert cmemc.ids("query list") == []


def test_vocabularies(cmemc, project):
    Path("boats.ttl").write_text(VOCABULARY)
    cmemc("vocabulary import boats.ttl")
    [listed] = cmemc.json("vocabulary list")
    assert (listed["iri"], listed["label"]["title"]) == ("https://example.org/boats#", "Boats")
    assert cmemc.ids("vocabulary cache list") == ["https://example.org/boats#Ferry", "https://example.org/boats#length"]
    prefixes = ok(project.http.get(f"/api/workspace/projects/{project.id}/prefixes")).json()
    assert prefixes["boats"] == "https://example.org/boats#"
    assert "boats:Ferry " in cmemc("graph export https://example.org/boats# --mime-type text/turtle+pretty")
    cmemc("vocabulary uninstall https://example.org/boats#")
    assert cmemc.ids("vocabulary list") == []
