import pytest

from sericin.kg.model.names import INFERRED_GRAPH, OWL, RDFS
from tests.driver import Server, ok
from tests.store.serving import eventually

EX = "https://example.org/"
PROLOGUE = f"PREFIX : <{EX}> PREFIX rdfs: <{RDFS}> PREFIX owl: <{OWL}> "
DATA = """GRAPH :vocabulary { :Dog rdfs:subClassOf :Animal . :owns rdfs:range :Animal }
    GRAPH :one { :rex a :Dog, :Animal ; :name 'Rex' . :ann :owns [ :name 'Stray' ] }
    GRAPH :two { :king :name 'King' ; owl:sameAs :rex }"""


def update(server, text, **parameters):
    return server.http.post("/sparql", data={"update": PROLOGUE + text, **parameters})


def ask(server, query, **parameters):
    return server.http.get("/sparql", params={"query": PROLOGUE + query, **parameters}, headers={"Accept": "text/csv"})


def values(server, pattern, **parameters):
    return sorted(ok(ask(server, f"SELECT ?x {{ {pattern} }}", **parameters)).text.replace(EX, "").split()[1:])


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("inference")) as server:
        yield server


@pytest.fixture
def server(own_server):
    ok(update(own_server, f"DROP ALL ; INSERT DATA {{ {DATA} }}"))
    return own_server


def test_a_query_opts_in(server):
    names = "[ a :Animal ] :name ?x"
    assert values(server, names, infer=True) == ["Rex", "Stray"]
    assert values(server, names) == ["Rex"]
    assert values(server, ":king :name ?x", infer=True) == ["King"]
    assert (
        values(server, ":king :name ?x", sameAs=True) == values(server, ":rex :name ?x", sameAs=True) == ["King", "Rex"]
    )
    ok(update(server, "INSERT DATA { :bo a :Dog ; owl:sameAs :buddy . :buddy :name 'Buddy' }"))
    assert values(server, f"{names} FILTER(?x = 'Buddy')", sameAs=True) == []
    assert values(server, f"{names} FILTER(?x = 'Buddy')", infer=True, sameAs=True) == ["Buddy", "Buddy"]


def test_the_inferred_graph_follows_the_data(server):
    marked = f"GRAPH <{INFERRED_GRAPH}> {{ ?x a :Animal FILTER isIRI(?x) }}"
    assert values(server, marked) == []
    ok(update(server, "INSERT DATA { :bo a :Dog } ; DELETE DATA { GRAPH :one { :rex a :Animal } }"))
    assert values(server, marked) == ["bo", "rex"]
    ok(update(server, "DROP GRAPH :vocabulary"))
    assert values(server, "?x a :Animal", infer=True) == []
    ok(update(server, "DROP ALL"))
    eventually(lambda: values(server, "GRAPH ?g { ?x owl:sameAs [] }") == [])
    assert server.graph(INFERRED_GRAPH) == set()


def test_what_cannot_be_inferred_or_written_is_refused(server):
    assert update(server, f"INSERT DATA {{ GRAPH <{INFERRED_GRAPH}> {{ :a :b :c }} }}").status_code == 403
    assert "for queries" in update(server, "DELETE WHERE { ?s a :Animal }", infer="true").text
    assert "choice of graphs" in ask(server, "SELECT * FROM :one { ?s ?p ?o }", infer=True).text
    assert "true or false" in ask(server, "ASK {}", infer="yes").text


def test_inference_lasts_over_a_restart(tmp_path):
    with Server(tmp_path) as server:
        ok(update(server, f"INSERT DATA {{ {DATA} }}"))
        assert len(values(server, "?x a :Animal", infer=True)) == 2
        ok(update(server, "INSERT DATA { :bo a :Dog }"))
        server.process.kill()
    with Server(tmp_path) as server:
        assert len(values(server, "?x a :Animal", infer=True)) == 3
