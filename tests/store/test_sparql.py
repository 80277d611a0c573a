import gzip
import io
from contextlib import closing

import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, Literal, NamedNode, RdfFormat, Triple, parse
from SPARQLWrapper import JSON, SPARQLWrapper

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.store.graphs import GraphEdit, GraphStore, StoreLockedError
from sericin.kg.store.offline import query_offline
from sericin.kg.store.snapshots import memory_store

CONFIG = SYSTEM_GRAPHS + "project"
RULE = Triple(NamedNode("urn:x:rule"), NamedNode("urn:x:writes"), Literal("name"))
P = "PREFIX : <urn:x:> "
DATA = "INSERT DATA { :a :p 1 . GRAPH :g { :a :p 1, 2 ; :q [ :p 3 ] } GRAPH :h { :a :p 2 . :b :in :g } }"


@pytest.fixture
def endpoint(endpoint):
    endpoint.store.configure([GraphEdit(CONFIG, add=[RULE])])
    endpoint.update(P + DATA)
    return endpoint


def canonical(quads):
    dataset = Dataset(quads)
    dataset.canonicalize(CanonicalizationAlgorithm.RDFC_1_0)
    return set(dataset)


def data_of(endpoint):
    response = endpoint.client.get("/graph-store", headers={"Accept": "application/n-quads"})
    return canonical(parse(response.content, RdfFormat.N_QUADS))


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT ?o { :a :p ?o }", ["1", "2"]),
        ("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", ["5"]),
        ("SELECT ?o FROM :g FROM :h FROM :g { :a :p ?o }", ["1", "2"]),
        ("SELECT (EXISTS { ?s ?p ?o } AS ?any) ?o from<urn:x:h> { :a :p ?o }", ["true\t2"]),
        ("SELECT ?g FROM NAMED :h { GRAPH ?g { :a ?p ?o } }", ["<urn:x:h>"]),
        ("SELECT ?from { ?from :in ?o } # FROM :g", ["<urn:x:b>"]),
        ("SELECT ?o { ?s :writes ?o }", []),
        ("SELECT ?g { GRAPH ?g { ?s :writes 'name' } }", [f"<{CONFIG}>"]),
        (f"SELECT ?o {{ GRAPH <{CONFIG}> {{ ?s ?p ?o }} }}", ['"name"']),
        (f"SELECT ?o FROM <{CONFIG}> {{ ?s ?p ?o }}", ['"name"']),
    ],
)
def test_the_default_graph_is_the_merge_of_the_data_graphs(endpoint, query, rows):
    assert endpoint.rows(P + query) == rows


def test_describe_repeats_no_triple(endpoint):
    assert len(endpoint.query(P + "DESCRIBE :a", "application/n-triples").text.splitlines()) == 4


def test_the_where_of_an_update_reads_the_merge(endpoint):
    endpoint.update(P + "INSERT { :sum :is ?sum } WHERE { SELECT (SUM(?o) AS ?sum) { ?s :p ?o } }")
    assert endpoint.rows(P + "SELECT ?sum { :sum :is ?sum }") == ["6"]


@pytest.mark.parametrize(
    "update",
    [
        "",
        "DELETE DATA { GRAPH :g { :a :p 02 } } ; INSERT DATA { :a :p 'x;}' , <<( :a :p [] )>> } ;",
        "DELETE WHERE { GRAPH ?g { ?s :p ?o } }",
        "DELETE { GRAPH ?g { ?s :in ?o } } INSERT { GRAPH ?g { ?o :p ?s } } WHERE { GRAPH ?g { ?s :in|:p ?o } }",
        "WITH :g DELETE { ?s :p ?o } INSERT { ?s :p 2 ; :was [ :p ?o ; :q ?unbound ] } WHERE { ?s :p ?o }",
        "INSERT { GRAPH ?o { ?s :points ?o } } USING :h WHERE { ?s ?p ?o }",
        "INSERT { :a :in ?g } USING NAMED :h WHERE { GRAPH ?g { :a ?p ?o } }",
        "INSERT { GRAPH :new { _:x :p ?o . _:x :q ($o 1) } } WHERE { GRAPH :g { :a :p ?o } }",
        "COPY :g TO :h ; DELETE WHERE { GRAPH :h { ?s :p 2 } } ; ADD GRAPH :h TO DEFAULT",
        "MOVE DEFAULT TO :g ; MOVE :h TO :h ; CLEAR GRAPH :h ; DROP GRAPH :h ; CREATE GRAPH :h",
        "DROP SILENT GRAPH :none ; CREATE SILENT GRAPH :g ; CLEAR DEFAULT",
        "INSERT DATA { GRAPH :new { :a :p 9 } } ; DROP NAMED ; INSERT DATA { GRAPH :g { :a :p 8 } }",
        "DROP ALL",
    ],
)
def test_an_update_does_what_oxigraph_does(endpoint, update):
    oracle = memory_store()
    oracle.update(f"{P}{DATA}; {update}")
    endpoint.update(P + update)
    assert data_of(endpoint) == canonical(oracle)
    assert endpoint.store.triples(CONFIG) == [RULE]


@pytest.mark.parametrize(
    ("update", "left"),
    [
        ("DELETE DATA { :a :p 01 }", ["<urn:x:g>\t2", "<urn:x:h>\t2"]),
        ("DELETE WHERE { ?s :p 2 }", ["\t1", "<urn:x:g>\t1"]),
        ("DELETE { ?s :p ?o } INSERT { :a :p 7 } WHERE { ?s :p ?o }", ["\t7"]),
        ("DELETE WHERE { ?s ?p ?o }; DELETE DATA { :rule :writes 'name' }", []),
        ("DELETE { ?s :p ?o } USING :g WHERE { ?s :p ?o }", ["<urn:x:g>\t1", "<urn:x:g>\t2", "<urn:x:h>\t2"]),
    ],
)
def test_what_is_deleted_from_the_merge_leaves_every_data_graph(endpoint, update, left):
    endpoint.update(P + update)
    quads = (quad for quad in data_of(endpoint) if (quad.subject.value, quad.predicate.value) == ("urn:x:a", "urn:x:p"))
    assert sorted(f"{str(quad.graph_name).removeprefix('DEFAULT')}\t{quad.object.value}" for quad in quads) == left
    assert endpoint.store.triples(CONFIG) == [RULE]


def test_an_operation_may_declare_prefixes_of_its_own(endpoint):
    endpoint.update("CLEAR ALL; PREFIX y: <urn:y:> INSERT DATA { y:a y:p 1 }")
    assert endpoint.rows("SELECT ?s { ?s ?p ?o }") == ["<urn:y:a>"]


def test_copying_a_missing_graph_spares_the_target(endpoint):
    before = data_of(endpoint)
    endpoint.update(P + "MOVE SILENT :missing TO :g")
    assert data_of(endpoint) == before


@pytest.mark.parametrize(
    ("update", "status", "cause"),
    [
        (f"INSERT DATA {{ GRAPH <{CONFIG}> {{ :a :p 1 }} }}", 403, CONFIG),
        (f"INSERT {{ GRAPH ?g {{ :a :p 1 }} }} WHERE {{ BIND(IRI('{CONFIG}2') AS ?g) }}", 403, CONFIG),
        ("DELETE WHERE { GRAPH ?g { ?s ?p ?o } }", 403, SYSTEM_GRAPHS),
        (f"WITH <{CONFIG}> DELETE {{ ?s :none ?o }} WHERE {{ ?s :none ?o }}", 403, CONFIG),
        (f"DROP SILENT GRAPH <{CONFIG}>", 403, CONFIG),
        (f"CREATE GRAPH <{CONFIG}2>", 403, CONFIG),
        (f"MOVE <{CONFIG}> TO :g", 403, CONFIG),
        (f"COPY :g TO <{CONFIG}>", 403, CONFIG),
        ("COPY :missing TO :g", 400, "<urn:x:missing> does not exist"),
        ("CREATE GRAPH :h", 400, "exists already"),
        ("DELETE DATA { [] :p 1 }", 400, "Invalid SPARQL"),
        ("INSERT DATA { ?s :p 1 }", 400, "Invalid SPARQL"),
        ("\n\nINSERT DATA { :a unknown:p 1 }", 400, "error at 3:"),
        ("\nINSERT { ?s :p 1 } WHERE { ?s :p }", 400, "error at 2:"),
        ("INSERT DATA { :a :p 1", 400, "Invalid SPARQL"),
    ],
)
def test_a_refused_update_changes_nothing(endpoint, update, status, cause):
    before = data_of(endpoint)
    response = endpoint.try_update(f"{P}CLEAR DEFAULT; {update}")
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert data_of(endpoint) == before
    assert endpoint.store.triples(CONFIG) == [RULE]


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        ("ASK {}", "*/*", "application/sparql-results+json"),
        ("ASK {}", "text/html, application/xml;q=0.9, */*;q=0.8", "application/sparql-results+xml"),
        ("ASK {}", "text/*, text/csv;q=0", "text/tab-separated-values; charset=utf-8"),
        ("ASK {}", "text/turtle, TEXT/CSV; q=.2", "text/csv; charset=utf-8"),
        ("DESCRIBE <urn:x:a>", "application/sparql-results+json, */*", "text/turtle; charset=utf-8"),
        ("DESCRIBE <urn:x:a>", "application/ld+json, text/turtle", "application/ld+json"),
    ],
)
def test_content_negotiation(endpoint, query, accept, expected):
    assert endpoint.query(query, accept).headers["content-type"] == expected


@pytest.mark.parametrize(
    ("query", "accept", "status", "cause"),
    [
        ("SELECT *\n{ ?s ?p }", "*/*", 400, "error at 2:"),
        ("SELECT (<urn:x:f>(1) AS ?x) {}", "*/*", 400, "urn:x:f"),
        ("ASK {}", "text/turtle", 406, "text/csv"),
        ("DESCRIBE <urn:x:a>", "text/csv", 406, "text/turtle"),
        (r"SELECT ('\u0001' AS ?x) {}", "application/sparql-results+xml", 406, "control character"),
    ],
)
def test_a_bad_query_gets_its_cause(endpoint, query, accept, status, cause):
    response = endpoint.query(query, accept)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_an_update_is_no_query(endpoint):
    assert "an update" in endpoint.query(f"# tidy\n{P}drop all").json()["detail"]


def test_a_large_result_is_streamed_whole(endpoint):
    numbers = " ".join(map(str, range(400)))
    query = f"SELECT * {{ VALUES ?a {{ {numbers} }} VALUES ?b {{ {numbers} }} }}"
    headers = {"Content-Type": "application/sparql-query", "Content-Encoding": "gzip", "Accept": "text/csv"}
    response = endpoint.client.post("/sparql", content=gzip.compress(query.encode()), headers=headers)
    assert response.headers["transfer-encoding"] == "chunked"
    assert len(set(response.text.splitlines())) == 1 + 400 * 400


def test_sparqlwrapper_reads_results(endpoint):
    client = SPARQLWrapper(str(endpoint.client.base_url.join("/sparql")), returnFormat=JSON)
    client.setQuery(P + "SELECT ?s { ?s :in :g }")
    assert client.queryAndConvert()["results"]["bindings"] == [{"s": {"type": "uri", "value": "urn:x:b"}}]


def test_querying_without_a_server(tmp_path):
    query, out = f"SELECT ?o FROM <{CONFIG}> {{ ?s ?p ?o }}", io.BytesIO()
    with closing(GraphStore(tmp_path)) as store:
        store.configure([GraphEdit(CONFIG, add=[RULE])])
        with pytest.raises(StoreLockedError):
            query_offline(tmp_path, query, "text/csv", out)
    query_offline(tmp_path, query, "text/turtle, text/csv", out)
    assert out.getvalue() == b"o\r\nname\r\n"
    with pytest.raises(InvalidInputError, match="Invalid SPARQL"):
        query_offline(tmp_path, "SELECT", "*/*", out)
