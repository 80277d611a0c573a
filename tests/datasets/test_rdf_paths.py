"""What every RDF source gives alike: a file, a graph of the workspace and an endpoint."""

import random

import pytest
from pyoxigraph import Literal, NamedNode, RdfFormat, Store

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError
from sericin.kg.model.paths import Backward, Forward, LanguageFilter, format_path, parse_path
from sericin.kg.model.tasks import Selection
from tests.datasets.endpoints import serving
from tests.datasets.rdf_support import EX, PREFIXES, TURTLE_HEAD, context_in, opened, read, shape_of, unordered

PEOPLE = """
ex:ann a ex:Person; ex:age 30; ex:name "Ann", "Anne"@fr; ex:knows ex:bob;
    ex:home [ ex:city "Oslo" ], [ ex:city "Rome" ] .
ex:bob a ex:Person; ex:age 9; ex:name "Bob \\"B\\"\\n"@en-GB; ex:knows ex:stranger .
[] a ex:Pet; ex:name "Rex"; ex:home [ ex:city "Bern" ] .
"""


@pytest.fixture(params=["file", "graph", "endpoint"])
def source(request, tmp_path):
    """Makes a dataset of some Turtle. A store also holds another graph, which must stay unseen."""

    def fill(store, turtle):
        store.load(TURTLE_HEAD + turtle, RdfFormat.TURTLE, to_graph=NamedNode(EX + "g"))
        store.load(
            TURTLE_HEAD + "ex:ann ex:name 'X'. ex:x a ex:Person.", RdfFormat.TURTLE, to_graph=NamedNode(EX + "h")
        )

    def file(turtle, **more):
        (tmp_path / "a.ttl").write_text(TURTLE_HEAD + turtle)
        return opened("file", context_in(tmp_path), file="a.ttl", **more)

    def graph(turtle, **more):
        fill(Store(tmp_path / "store"), turtle)
        return opened("eccencaDataPlatform", context_in(tmp_path, snapshot=tmp_path / "store"), graph="ex:g", **more)

    if request.param != "endpoint":
        yield file if request.param == "file" else graph
        return
    with serving() as endpoint:
        endpoint.renames_blank_nodes = True

        def remote(turtle, **more):
            fill(endpoint.store, turtle)
            context = context_in(tmp_path, network=NetworkGuard(frozenset({"127.0.0.1"})))
            return opened("sparqlEndpoint", context, endpointURI=endpoint.url, graph="ex:g", pageSize=50, **more)

        yield remote


def by_sparql(store, start, path):
    """The distinct terms at the end of a path."""
    patterns, node = [f"VALUES ?n {{ {start} }}"], "?n"
    for number, step in enumerate(path):
        if isinstance(step, Forward | Backward):
            patterns.append(f"{node} {'^' * isinstance(step, Backward)}<{step.name}> ?n{number} .")
            node = f"?n{number}"
        elif isinstance(step, LanguageFilter):
            patterns.append(f"FILTER(LANG({node}) {step.comparator} '{step.language}')")
        else:
            value = NamedNode(step.value) if step.value_is_iri else Literal(step.value)
            patterns.append(f"{node} <{step.name}> ?t{number} FILTER(?t{number} {step.comparator} {value})")
    return [term for [term] in store.query(f"SELECT DISTINCT {node} {{ {' '.join(patterns)} }}")]


@pytest.mark.parametrize("seed", range(4))
def test_paths_give_what_sparql_gives(source, seed):
    rng = random.Random(seed)
    nodes, properties = [f"ex:n{number}" for number in range(5)], ["ex:p", "ex:q"]
    literals = ['"a"', '"b"', '""', '"a"@en', '"b"@de-ch', "1", "true", '"a"^^ex:T', r'"\\n\"\t\u0001é"', f'"{EX}n1"']
    turtle = "".join(
        f"{rng.choice(nodes)} {rng.choice(properties)} {rng.choice(rng.choice([nodes, literals]))} .\n"
        for _ in range(45)
    )

    def step():
        order, equality = rng.choice(["=", "!=", "<", ">", "<=", ">="]), rng.choice(["=", "!="])
        return rng.choice(
            [
                *["/" + rng.choice(properties)] * 4,
                *["\\" + rng.choice(properties)] * 2,
                f"[@lang {order} '{rng.choice(['en', 'de-ch', ''])}']",
                f'[{rng.choice(properties)} {order} "{rng.choice("ab1")}"]',
                f"[{rng.choice(properties)} {equality} {rng.choice(nodes)}]",
            ]
        )

    paths = ["".join(step() for _ in range(rng.randint(0, 4))) for _ in range(25)]
    store = Store()
    store.load(TURTLE_HEAD + turtle, RdfFormat.TURTLE)

    def record(node, paths):
        return [node.value, *([term.value for term in by_sparql(store, node, parse_path(p, PREFIXES))] for p in paths)]

    expected = [
        [*record(node, paths), [record(child, paths[:3]) for child in by_sparql(store, node, (Forward(EX + "p"),))]]
        for node in {quad.subject for quad in store}
    ]
    found = read(source(turtle), *paths, nested=[("ex:p", shape_of(*paths[:3]))])
    assert unordered(found) == unordered(expected)


def test_text_and_language(source):
    found = read(source(PEOPLE), "ex:name/#text", "ex:name/#lang", "ex:name[@lang = 'en-GB']", type_uri=EX + "Person")
    assert unordered(found) == [
        [EX + "ann", ["Ann", "Anne"], ["fr"], []],
        [EX + "bob", ['Bob "B"\n'], ["en-gb"], ['Bob "B"\n']],
    ]


def test_blank_nodes_are_entities_and_can_be_passed(source):
    found = read(source(PEOPLE), "ex:name", "ex:home/ex:city", "ex:city")
    assert sum(uri.startswith("_:") for uri, *_ in found) == len({uri for uri, *_ in found}) - 2 == 4
    assert sorted(values for _, *values in unordered(found) if values[1]) == [
        [["Ann", "Anne"], ["Oslo", "Rome"], []],
        [["Rex"], ["Bern"], []],
    ]


def test_many_values_are_never_multiplied(source):
    turtle = "".join(f"ex:a ex:{name} 'v{number}' ." for name in "pqrs" for number in range(100))
    [[_, *columns]] = read(source(turtle + turtle), "ex:p", "ex:q", "ex:r", "ex:s")
    assert list(map(len, columns)) == [100] * 4


def test_restrictions(source):
    dataset = source(PEOPLE)

    def selected(restriction, type_uri=""):
        return sorted(
            uri.removeprefix(EX) for uri, _ in read(dataset, "ex:name", restriction=restriction, type_uri=type_uri)
        )

    assert selected("?a ex:age ?o . FILTER(?o > 17) # adults") == ["ann"]
    assert selected("FILTER NOT EXISTS { ?a ex:home ?s }", EX + "Person") == ["bob"]
    assert selected("FILTER(isIRI(?a))") == ["ann", "bob"]
    assert selected("?service ex:knows ?a") == ["bob", "stranger"]
    assert selected("?x ex:name ?a") == []
    assert selected("GRAPH ?g { ?a ?p ?o }") == selected("GRAPH ex:h { ?a ?p ?o }") == []
    [[_, name]] = read(dataset, "ex:name", restriction="?a ex:home/ex:city 'Bern'")
    assert name == ["Rex"]

    for wrong, message in [("?b ex:p 1", r"mention \?a"), ("?a no:p 1", "Restriction: "), ("?a ex:p", "Restriction: ")]:
        with pytest.raises(InvalidInputError, match=message):
            selected(wrong)
    with serving() as other, pytest.raises(ForbiddenError, match="SERVICE"):
        selected(f"?a ?p 1SERVICE<{other.url}>{{ ?a ?p ?o }}")
    assert other.requests == []


def test_entity_list_limit_types_and_paths(source):
    dataset = source(PEOPLE, entityList=f"{EX}ann\n <{EX}nobody>")
    assert read(dataset, "ex:age") == [[EX + "ann", ["30"]]]
    assert read(dataset, "ex:age", type_uri=EX + "Pet") == read(dataset, limit=0) == []
    assert dataset.types() == [EX + "Person", EX + "Pet"]

    paths = {format_path(each.path, PREFIXES): each.has_objects for each in dataset.paths(Selection(), depth=2)}
    assert (
        paths.items() >= {"ex:age": False, "ex:home": True, "ex:home/ex:city": False, "ex:knows/ex:knows": True}.items()
    )
    assert "ex:city" not in paths


def test_a_limit_gives_whole_entities(source):
    dataset = source("".join(f"ex:n{n} a ex:T; ex:p {n} ." for n in range(90)) + "ex:n0 ex:p 0. ex:n1 ex:p 1.")
    found = read(dataset, "ex:p", type_uri=EX + "T", limit=60)
    assert len({uri for uri, _ in found}) == 60
    assert all(values == [uri.removeprefix(EX + "n")] for uri, values in found)


def test_mistakes_in_paths_and_types(source):
    dataset = source(PEOPLE)
    assert read(dataset, "name", type_uri=EX + "Pet")[0][1] == []
    with pytest.raises(InvalidInputError, match="last step"):
        read(dataset, "ex:name/#lang/ex:p")
    with pytest.raises(InvalidInputError, match="type 'Person' is not an absolute IRI"):
        read(dataset, type_uri="Person")
