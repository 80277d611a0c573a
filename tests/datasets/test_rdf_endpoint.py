from urllib.parse import urlsplit

import pytest
from pyoxigraph import DefaultGraph, NamedNode, RdfFormat

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.columns import to_lists
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, RemoteError
from tests.datasets.endpoints import serving
from tests.datasets.rdf_support import EX, TURTLE_HEAD, batch, context_in, opened, read, schema_of, target, unordered

SCHEMA = schema_of(target(EX + "p"))


@pytest.fixture
def endpoint():
    with serving() as endpoint:
        yield endpoint


@pytest.fixture
def remote(endpoint, tmp_path):
    context = context_in(tmp_path, network=NetworkGuard(frozenset({urlsplit(endpoint.url).netloc})))
    return lambda **more: opened("sparqlEndpoint", context, **{"endpointURI": endpoint.url, "retryPause": 0, **more})


def load(endpoint, trig, **options):
    endpoint.store.load(TURTLE_HEAD + trig, RdfFormat.TRIG, **options)


def objects(endpoint, graph):
    return sorted(quad.object.value for quad in endpoint.store.quads_for_pattern(None, None, None, graph))


def large(uri=EX + "a"):
    """Triples that take three updates."""
    return batch([uri], [[f"{number:0999}" for number in range(1200)]])


@pytest.mark.parametrize("strategy", ["parallel", "subQuery"])
@pytest.mark.parametrize(("cap", "page_size"), [(None, 5), (4, 1000), (5, 5), (1, 3)])
def test_nothing_is_lost_between_pages(endpoint, remote, strategy, cap, page_size):
    load(endpoint, "".join(f"ex:n{n} ex:p {n}, '{n}', '{n}'@en ." for n in range(10)))
    endpoint.cap = cap
    found = read(remote(pageSize=page_size, strategy=strategy), "ex:p")
    assert unordered(found) == [[f"{EX}n{n}", [str(n)] * 3] for n in range(10)]


@pytest.mark.parametrize(("renames", "cap"), [(False, 4), (True, None), (True, 4)])
def test_blank_nodes_across_pages_are_right_or_refused(endpoint, remote, renames, cap):
    load(endpoint, "".join(f"ex:n{n} a ex:T; ex:p [ ex:q {n} ], [ ex:q {n}.5 ] ." for n in range(6)))
    endpoint.renames_blank_nodes, endpoint.cap = renames, cap
    page_size = 4
    if renames and cap:
        with pytest.raises(RemoteError, match="Lower 'pageSize'"):
            read(remote(pageSize=page_size), "ex:p/ex:q", type_uri=EX + "T")
        page_size = 1

    found = unordered(read(remote(pageSize=page_size), "ex:p/ex:q", "ex:p", type_uri=EX + "T"))

    assert [record[:2] for record in found] == [[f"{EX}n{n}", [f"{n}", f"{n}.5"]] for n in range(6)]
    assert len({label for *_, labels in found for label in labels}) == 12


def test_an_ill_formed_iri_is_encoded(endpoint, remote):
    load(endpoint, "ex:a ex:p <http://example.org/a|b> .", lenient=True)
    assert read(remote(), "ex:p") == [[EX + "a", [EX + "a%7Cb"]]]


def test_login_parameters_and_retries(endpoint, remote):
    load(endpoint, "ex:a a ex:T .")
    endpoint.credentials, endpoint.statuses = "me:pässword", [503, 429]
    dataset = remote(endpointURI=endpoint.url + "?repo=1", login="me", password="pässword", queryParameters="&key=a+b")
    assert dataset.types() == [EX + "T"]
    assert all(request.items() >= {("repo", "1"), ("key", "a b")} for request in endpoint.requests)

    endpoint.statuses = [503] * 4
    with pytest.raises(RemoteError, match=r"127\.0\.0\.1.*503 Service Unavailable\. Not now"):
        dataset.types()
    endpoint.requests.clear()
    with pytest.raises(RemoteError, match="401") as failure:
        remote(endpointURI=endpoint.url.replace("//", "//me:hush@") + "?key=hush").types()
    assert "hush" not in str(failure.value)
    assert len(endpoint.requests) == 1


def test_every_request_obeys_the_network_guard(endpoint, remote, tmp_path):
    with pytest.raises(ForbiddenError, match="--allow-host"):
        opened("sparqlEndpoint", context_in(tmp_path), endpointURI=endpoint.url).types()
    with pytest.raises(InvalidInputError, match="http://"):
        remote(endpointURI=(tmp_path / "a").as_uri())
    assert endpoint.requests == []

    moved = remote(endpointURI=endpoint.url.replace("/sparql", "/old"))
    with serving() as other:
        endpoint.redirect = 307, other.url
        with pytest.raises(ForbiddenError):
            moved.types()
    assert other.requests == []

    endpoint.redirect = 302, endpoint.url
    assert moved.types() == []
    with pytest.raises(RemoteError, match="has moved"):
        moved.write(SCHEMA, [batch([EX], [["x"]])], Staging(tmp_path))


@pytest.mark.parametrize("graph", [EX + "g", ""])
@pytest.mark.parametrize(
    "entities", [batch([EX + "a"], [['} "\n# SELECT']]), large(), batch([])], ids=["small", "large", "none"]
)
@pytest.mark.parametrize(("clear", "partial"), [(False, False), (True, False), (True, True)])
def test_writing_adds_or_replaces(endpoint, remote, tmp_path, graph, entities, clear, partial):
    load(endpoint, "ex:a ex:p 'old' . ex:g { ex:a ex:p 'old' }")
    written, other = (NamedNode(EX + "g"), DefaultGraph())[:: 1 if graph else -1]
    batches = [entities] if entities.height else []

    remote(graph=graph, clearGraphBeforeExecution=clear).write(SCHEMA, batches, Staging(tmp_path, partial))

    new = [value for each in batches for value in to_lists(each.columns[0])[0]]
    assert objects(endpoint, written) == sorted(new + ["old"] * (partial or not clear))
    assert objects(endpoint, other) == ["old"]
    assert list(endpoint.store.named_graphs()) == [NamedNode(EX + "g")]


def test_a_blank_node_stays_one_node(endpoint, remote, tmp_path):
    remote().write(SCHEMA, [large("_:b")], Staging(tmp_path))
    assert len({quad.subject for quad in endpoint.store}) == 1


def test_a_failed_run_leaves_the_graph(endpoint, remote, tmp_path):
    load(endpoint, "ex:g { ex:a ex:p 'old' }")
    dataset = remote(graph="ex:g", clearGraphBeforeExecution=True)

    def failing():
        yield large()
        raise InvalidInputError("the source broke")

    with pytest.raises(InvalidInputError):
        dataset.write(SCHEMA, failing(), Staging(tmp_path))
    assert endpoint.requests == []

    endpoint.statuses = [200, 400]
    with pytest.raises(RemoteError, match="400"):
        dataset.write(SCHEMA, [large()], Staging(tmp_path))
    assert objects(endpoint, None) == ["old"]
