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
    assert values(server, f"{names} FILTER(?x = 'Buddy')", infer=True, sameAs=True) == ["Buddy"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("?x a :Dog", ["king"]),
        ("{ SELECT (COUNT(*) AS ?x) { ?dog a :Dog ; :name ?name } }", ["2"]),
        ("[] a :Dog ; :name ?x", ["King", "Rex"]),
        (":bo :walks/:name ?x", ["King", "Rex"]),
        (":bo ?p ?x", ["king"]),
        (":bo :walks ?y OPTIONAL { ?x :walks ?y }", ["bo"]),
        (":bo :walks+ ?x", ["king"]),
        ("?x a :Dog FILTER(?x = :rex)", ["rex"]),
        ("?x a :Dog FILTER(?x != :rex)", []),
        ("?x a :Dog FILTER(1<2&&3>2)", ["king"]),
        (f"VALUES ?x {{ <{EX}rex> }} ?x :name 'King'", ["rex"]),
        ("BIND(IRI(CONCAT(STR(:r), 'ex')) AS ?x) ?x :name 'King'", ["rex"]),
        ("GRAPH :one { ?x a :Dog } ?x :name 'King'", ["rex"]),
        ("?x owl:sameAs [] FILTER isIRI(?x)", ["king", "rex", "tagged"]),
        (":king ?p ?x FILTER CONTAINS(STR(?p), 'same')", ["rex"]),
        ("?x :tag 7", ["tagged"]),
    ],
)
def test_entities_that_are_the_same_count_once(server, pattern, expected):
    ok(update(server, "INSERT DATA { :bo :walks :rex . [] :tag 7 ; owl:sameAs :tagged }"))
    assert values(server, pattern, sameAs=True) == expected


def test_chosen_graphs_are_reasoned_over_with_the_axioms_and_links_of_all(server):
    def chosen(graph, pattern, **parameters):
        answer = ok(ask(server, f"SELECT ?x FROM :{graph} {{ {pattern} }}", **parameters))
        return sorted(answer.text.replace(EX, "").split()[1:])

    ok(update(server, "INSERT DATA { GRAPH :three { :bo a :Dog . :king :age 3 } :Puppy rdfs:subClassOf :Dog }"))
    assert chosen("three", "?x a :Animal", infer=True) == ["bo"]
    assert chosen("three", "?x rdfs:subClassOf []", infer=True) == []
    assert chosen("three", ":rex ?p ?x FILTER isLiteral(?x)", sameAs=True) == ["3"]
    assert chosen("three", "?x :age []", sameAs=True) == ["king"]
    ok(update(server, "INSERT DATA { GRAPH :three { :cy a :Puppy } }"))
    assert values(server, "?x a :Animal", infer=True, **{"default-graph-uri": f"{EX}three"}) == ["bo", "cy"]
    resource = ok(server.http.get("/resource", params={"iri": f"{EX}king", "graph": f"{EX}three", "sameAs": True}))
    assert "Rex" not in resource.text


def test_only_the_latest_choices_of_graphs_keep_their_inferences(server):
    for number in range(10):
        ok(ask(server, f"ASK FROM :one FROM :g{number} {{}}", infer=True))
    assert len(values(server, "GRAPH ?x {} FILTER CONTAINS(STR(?x), ':from:')")) == 8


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
    assert "true or false" in ask(server, "ASK {}", infer="yes").text


def test_inference_lasts_over_a_restart(tmp_path):
    with Server(tmp_path) as server:
        ok(update(server, f"INSERT DATA {{ {DATA} }}"))
        assert len(values(server, "?x a :Animal", infer=True)) == 2
        ok(update(server, "INSERT DATA { :bo a :Dog }"))
        server.process.kill()
    with Server(tmp_path) as server:
        assert len(values(server, "?x a :Animal", infer=True)) == 3
