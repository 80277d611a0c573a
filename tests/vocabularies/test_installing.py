import gzip
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from tests.driver import Server, direct, ok, rules
from tests.reference import SHARED, needs_shared
from tests.vocabularies.support import EX, PREFIXES, ZOO, ZOO_TURTLE, found, get, install, put_graph

SKOS = "http://www.w3.org/2004/02/skos/core#"


@pytest.fixture(scope="module")
def website(tmp_path_factory):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    folder = tmp_path_factory.mktemp("website")
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        yield folder, f"127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="module")
def running(tmp_path_factory, website):
    with Server(tmp_path_factory.mktemp("vocabularies"), "--allow-host", website[1]) as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    ok(running.http.post("/sparql", data={"update": "DROP ALL"}))


def installed(server):
    return [each["iri"] for each in get(server, "/vocabularies")]


def zoo_as(syntax):
    return serialize((each.triple for each in parse(ZOO_TURTLE, RdfFormat.TURTLE)), format=syntax)


def test_a_vocabulary_is_installed_replaced_and_removed(server):
    put = partial(server.http.put, "/vocabularies", params={"iri": "urn:zoo"})
    first = put(content=ZOO_TURTLE)
    assert first.status_code == 201
    assert first.json()["counts"] == {"classes": 7, "properties": 4, "concepts": 5, "schemes": 2, "individuals": 0}
    assert [first.json()[name] for name in ("label", "version", "prefix")] == ["Zoo", "2", "zoo"]
    assert put(content=PREFIXES + "zoo:Okapi a rdfs:Class .").status_code == 200
    assert (installed(server), found(server, "okapi"), found(server, "penguin")) == (["urn:zoo"], [EX + "Okapi"], [])
    assert server.select("SELECT ?s { ?s ?p ?o }") == [(EX + "Okapi",)]
    assert server.http.delete("/vocabularies", params={"iri": "urn:zoo"}).status_code == 204
    assert (installed(server), found(server, "okapi"), server.select("SELECT ?s { ?s ?p ?o }")) == ([], [], [])
    assert list((server.data / "indexes").glob("*.*")) == []


@pytest.mark.parametrize("syntax", [RdfFormat.TURTLE, RdfFormat.N_TRIPLES, RdfFormat.RDF_XML, RdfFormat.JSON_LD])
def test_the_syntax_and_the_iri_need_not_be_given(server, syntax):
    assert install(server, zoo_as(syntax))["iri"] == ZOO
    assert found(server, "tierwarter") == [EX + "Keeper"]


def test_a_form_may_bring_a_packed_file(server):
    files = {"file": ("zoo.owl.gz", gzip.compress(zoo_as(RdfFormat.RDF_XML)))}
    assert ok(server.http.put("/vocabularies", params={"prefix": "z"}, files=files)).json()["prefixes"] == {"z": EX}


def test_a_vocabulary_is_fetched_from_an_allowed_address(server, zoo, website):
    folder, host = website
    (folder / "zoo").write_bytes(zoo_as(RdfFormat.RDF_XML))
    url = f"http://user:hunter2@{host}/zoo?key=hunter2"
    assert install(server, b"", url=url)["iri"] == ZOO
    sources = server.select(
        "SELECT ?o { GRAPH <urn:sericin:system:vocabularies> { ?s <http://purl.org/dc/terms/source> ?o } }"
    )
    assert sources == [(f"http://{host}/zoo",)]
    assert install(server, b"", f"http://{host}/zoo")["counts"]["classes"] == 7
    assert server.http.put("/vocabularies", params={"iri": f"http://{host}/zoo"}).status_code == 400
    assert "is a web page" in server.http.put("/vocabularies", params={"url": f"http://{host}/"}).text
    refusal = zoo.http.put("/vocabularies", params={"url": url})
    assert (refusal.status_code, "--allow-host" in refusal.text) == (403, True)


@pytest.mark.parametrize(
    ("iri", "content", "status", "cause"),
    [
        (ZOO, PREFIXES + "zoo:A a\n.", 400, "line 9"),
        (ZOO, PREFIXES, 400, "no triples"),
        ("urn:zoo", "", 400, "in the body"),
        ("not an iri", ZOO_TURTLE, 400, "not an absolute IRI"),
        ("urn:sericin:system:projects", ZOO_TURTLE, 403, "configuration"),
        ("urn:data", ZOO_TURTLE, 409, "holds data"),
        ("", "<a> <b> <c> .", 400, "?iri="),
    ],
    ids=["syntax", "no triples", "no body", "iri", "system", "data", "nameless"],
)
def test_a_refusal_names_its_cause_and_loses_nothing(server, iri, content, status, cause):
    install(server, ZOO_TURTLE)
    put_graph(server, "urn:data", "<urn:a> <urn:b> <urn:c> .")
    answer = server.http.put("/vocabularies", params={"iri": iri}, content=content)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert server.http.delete("/vocabularies", params={"iri": "urn:data"}).status_code == 404
    assert (found(server, "penguin"), len(server.graph("urn:data"))) == ([EX + "Penguin"], 1)


def test_the_index_follows_every_way_of_writing(server):
    def update(text):
        ok(server.http.post("/sparql", data={"update": f"PREFIX zoo: <{EX}> PREFIX skos: <{SKOS}> {text}"}))

    put_graph(server, ZOO, ZOO_TURTLE)
    assert (installed(server), found(server, "herring")) == ([ZOO], [EX + "herring"])
    update(f"INSERT DATA {{ GRAPH <{ZOO}> {{ zoo:herring skos:altLabel 'Sill'@sv }} }}")
    assert found(server, "sill") == [EX + "herring"]
    update("DELETE WHERE { zoo:herring skos:altLabel ?label }")
    assert found(server, "sill") == []

    project = server.project("writer")
    project.dataset("zoo", "eccencaDataPlatform", graph=ZOO, clearGraphBeforeExecution=False)
    mapping = rules(EX + "{id}", direct("name", SKOS + "prefLabel"), types=[SKOS + "Concept"])
    project.transform("map", project.source("foods.csv", "id,name\nkrill,Krill\n"), mapping, output="zoo")
    project.run("map")
    assert found(server, "kril") == [EX + "krill"]
    update(f"MOVE <{ZOO}> TO <urn:moved>")
    assert (installed(server), found(server, "krill")) == (["urn:moved"], [EX + "krill"])
    ok(server.http.delete("/graph-store", params={"graph": "urn:moved"}))
    assert installed(server) == []


def test_prefixes_come_along_and_leave_a_projects_own_alone(server):
    def prefixes(project_id):
        return get(server, f"/api/workspace/projects/{project_id}/prefixes")

    for project_id in ("plain", "taken", "named"):
        server.project(project_id)
    ok(server.http.put("/api/workspace/projects/taken/prefixes/zoo", json="urn:mine:"))
    ok(server.http.put("/api/workspace/projects/named/prefixes/mine", json=EX))
    install(server, ZOO_TURTLE)
    server.project("later")
    assert [prefixes(each).get("zoo") for each in ("plain", "later", "taken", "named")] == [EX, EX, "urn:mine:", None]

    put_graph(server, "urn:farm", PREFIXES + "<urn:farm> a owl:Ontology . <https://example.org/farm/Cow> a owl:Class .")
    ok(server.http.post("/workspace/reloadPrefixes"))
    ok(server.http.post("/workspace/updateGlobalVocabularyCache", json={"iri": "urn:farm"}))
    assert prefixes("plain")["farm"] == "https://example.org/farm/"


def test_a_restart_keeps_the_index_and_mends_a_damaged_one(tmp_path):
    with Server(tmp_path) as server:
        install(server, PREFIXES + "zoo:Okapi a rdfs:Class .", "urn:a", prefix="first")
        (kept,) = (tmp_path / "indexes").glob("*.sqlite")
        install(server, ZOO_TURTLE)
    written = kept.stat().st_mtime_ns
    (damaged,) = set((tmp_path / "indexes").glob("*.sqlite")) - {kept}
    damaged.write_bytes(damaged.read_bytes()[:5000])
    with Server(tmp_path) as server:
        assert [each["prefix"] for each in get(server, "/vocabularies")] == ["zoo", "first"]
        assert (found(server, "okapi"), found(server, "penguin")) == ([EX + "Okapi"], [EX + "Penguin"])
    assert kept.stat().st_mtime_ns == written


@needs_shared
def test_every_real_vocabulary_installs_and_browses(server):
    paths = sorted((SHARED / "vocabularies").glob("*.ttl"))
    assert len(paths) == 11
    for path in paths:
        vocabulary = install(server, path.read_bytes())
        assert vocabulary["prefix"] == path.stem.replace("schemaorg", "schema")
        tree = get(server, "/vocabularies/tree", iri=vocabulary["iri"], limit=100_000)
        for plural in ("classes", "properties", "concepts", "individuals"):
            nodes = list(tree[plural])
            for node in nodes:
                nodes += node.get("children", ())
            assert len({each["iri"] for each in nodes}) == vocabulary["counts"][plural], (path.name, plural)
            for node in nodes[-1:]:
                assert node["iri"] in found(server, node["label"], vocabulary=vocabulary["iri"])
                assert get(server, "/resource", iri=node["iri"])["paths"][0][-1]["iri"] == node["iri"]
    person = get(server, "/resource", iri="https://schema.org/Person")
    assert "birthDate" in [each["label"] for each in person["ownProperties"]]
    assert "name" in [each["label"] for each in person["inheritedProperties"]]
