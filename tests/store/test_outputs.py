import random
from contextlib import closing
from uuid import uuid4

import pytest
from pyoxigraph import BlankNode, CanonicalizationAlgorithm, Dataset, Literal, NamedNode, Quad, RdfFormat, Triple

from sericin.kg.model.errors import ConflictError, ForbiddenError, InvalidInputError
from sericin.kg.model.names import SYSTEM_GRAPHS, XSD
from sericin.kg.store import differences
from sericin.kg.store.graphs import GraphChange, GraphEdit, GraphStore, GraphWrite, StoreLockedError
from sericin.kg.store.snapshots import memory_store

GRAPH = "urn:x:graph"
SUBJECTS = ["<urn:x:a>", "<urn:x:b>", "<urn:x:é>"]
OBJECTS = [
    *SUBJECTS,
    *(f'"{text}"^^<{XSD}{kind}>' for text in ("7", "007", "8") for kind in ("int", "integer")),
    *('"é"', r'"\u00E9"', f'"é"^^<{XSD}string>', '"é"@en-US', '"é"@en-us', '"a\tb"', r'"a\tb"', '"\u2028\x85"'),
    *(r'"say \"_:x\" ."', '""', f'<<( <urn:x:a> <urn:x:p> "07"^^<{XSD}int> )>>'),
]


@pytest.fixture
def output(tmp_path):
    def output(text, clear=True, writer="p/one", graph=GRAPH, **more):
        path = tmp_path / uuid4().hex
        path.write_bytes(text.encode())
        return GraphWrite(path, graph, clear, writer, **more)

    return output


def lines(*values):
    return "".join(f'<urn:x:s> <urn:x:p> "{value}" .\n' for value in values)


def values(store, graph=GRAPH):
    return sorted(triple.object.value for triple in store.triples(graph))


def loaded(text):
    fresh = memory_store()
    fresh.load(text, RdfFormat.N_TRIPLES)
    return {quad.triple for quad in fresh}


def canonical(triples):
    dataset = Dataset(Quad(*triple) for triple in triples)
    dataset.canonicalize(CanonicalizationAlgorithm.RDFC_1_0)
    return set(dataset)


def random_output(rng, subjects, objects):
    layouts = ["{} {} {} .\n"]
    if rng.random() < 0.3:
        layouts += ["{}\t{}  {}.\r\n", " {} {} {} . # _:note\n\n"]
    predicates = ["<urn:x:p>", "<urn:x:q>", *([r"<urn:x:\u0070>"] if rng.random() < 0.2 else [])]
    return "".join(
        rng.choice(layouts).format(rng.choice(subjects), rng.choice(predicates), rng.choice(objects))
        for _ in range(rng.choice([0, 5, 40, 40]))
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_runs_and_edits_equals_fresh_loads(endpoint, output, seed, monkeypatch):
    monkeypatch.setattr(differences, "_LINES_PER_PART", 20)
    rng, store = random.Random(seed), endpoint.store
    expected = set()
    for _ in range(25):
        text = random_output(rng, SUBJECTS, OBJECTS)
        if rng.random() < 0.2:
            verb = rng.choice(["INSERT", "DELETE"])
            endpoint.update(f"{verb} DATA {{ GRAPH <{GRAPH}> {{ {text} }} }}")
            expected = expected | loaded(text) if verb == "INSERT" else expected - loaded(text)
        else:
            clear = rng.random() < 0.6
            before, expected = expected, loaded(text) | (set() if clear else expected)
            write = output(text, clear, rng.choice(["p/one", "p/two"]), companions=["p/one", "p/two"])
            assert store.write_outputs([write]) == [GraphChange(GRAPH, len(expected - before), len(before - expected))]
        assert set(store.triples(GRAPH)) == expected


@pytest.mark.parametrize("seed", range(2))
def test_a_replace_with_blank_nodes_equals_a_fresh_load(store, output, seed):
    rng = random.Random(seed)
    blanks = [f"_:n.{number}" for number in range(25)]
    for _ in range(10):
        text = random_output(rng, blanks + SUBJECTS, blanks[:9] + OBJECTS[:-1])
        store.write_outputs([output(text)])
        assert canonical(store.triples(GRAPH)) == canonical(loaded(text))
        relabelled = text.replace("_:n.", "_:other")
        assert store.write_outputs([output(relabelled, clear=rng.random() < 0.5)]) == [GraphChange(GRAPH, 0, 0)]


def test_adding_runs_neither_multiply_nor_merge_blank_nodes(store, output):
    def addresses(*towns):
        return "".join(f'_:row{row} <urn:x:town> "{town}" .\n' for row, town in enumerate(towns))

    store.write_outputs([output(addresses("Ulm", "Ulm", "Hof"), clear=False)])
    assert store.write_outputs([output(addresses("Gera", "Hof", "Ulm"), clear=False)]) == [GraphChange(GRAPH, 1, 0)]
    assert values(store) == ["Gera", "Hof", "Ulm", "Ulm"]
    assert len({triple.subject for triple in store.triples(GRAPH)}) == 4


@pytest.mark.parametrize("subject", ["<urn:x:subject:{}>", "_:node{}"])
def test_large_outputs_take_the_same_course(store, output, subject):
    def numbers(start):
        rows = range(start, start + 6000)
        return "".join(f'{subject.format(row)} <urn:x:p> "{row:0400}"@en-GB .\n' for row in rows)

    assert store.write_outputs([output(numbers(0))]) == [GraphChange(GRAPH, 6000, 0)]
    assert store.write_outputs([output(numbers(10))]) == [GraphChange(GRAPH, 10, 10)]
    assert store.write_outputs([output(numbers(5010))]) == [GraphChange(GRAPH, 5000, 5000)]
    assert values(store) == [f"{row:0400}" for row in range(5010, 11010)]


def test_clearing_what_another_task_wrote_is_refused(store, output):
    store.write_outputs([output(lines("a"), clear=False, writer="p/first")])
    with pytest.raises(ConflictError, match="'p/first'"):
        store.write_outputs([output(lines("b"), graph="urn:x:other"), output(lines("b"))])
    assert (values(store), values(store, "urn:x:other")) == (["a"], [])


def test_one_call_may_hold_both_tasks(store, output):
    for last in ("b", "c"):
        store.write_outputs([output(lines("a"), writer="p/first"), output(lines(last).strip(), writer="p/second")])
        assert values(store) == ["a", last]
    with pytest.raises(ConflictError, match="'p/second'"):
        store.check_may_clear(GRAPH, "p/first")


def test_a_deleted_task_leaves_its_data_and_gives_up_its_claim(store, output):
    store.write_outputs([output(lines("a"), writer="gone/task")])
    store.forget_writers(lambda writer: writer.startswith("gone/"))
    assert values(store) == ["a"]
    assert store.write_outputs([output(lines("b"))]) == [GraphChange(GRAPH, 1, 1)]


@pytest.mark.parametrize("emptying", ["DROP GRAPH <{}>", "CLEAR ALL", "DELETE WHERE {{ GRAPH <{}> {{ ?s ?p ?o }} }}"])
def test_a_graph_that_a_client_emptied_has_no_writers(endpoint, output, emptying):
    endpoint.store.write_outputs([output(lines("a"), writer="p/first")])
    endpoint.update(emptying.format(GRAPH))
    endpoint.send("POST", lines("by hand"), graph=GRAPH)
    assert endpoint.store.write_outputs([output(lines("a"))]) == [GraphChange(GRAPH, 1, 1)]


@pytest.mark.parametrize("padding", [1, 3_000_000])
def test_an_invalid_file_changes_no_graph(store, output, padding):
    store.write_outputs([output(lines("a"))])
    for graph in (GRAPH, "urn:x:new"):
        with pytest.raises(InvalidInputError, match="N-Triples"):
            store.write_outputs([output(lines("b")), output(lines("x" * padding) + "<urn:x:cut", graph=graph)])
    assert (values(store), store.graph_names("urn:x:")) == (["a"], [GRAPH])


def test_outputs_cannot_go_to_configuration(store, output):
    with pytest.raises(ForbiddenError):
        store.write_outputs([output(lines("a"), clear=False, graph=SYSTEM_GRAPHS + "project")])


def test_everything_survives_a_restart_but_caches_need_not(tmp_path, output):
    graph, folder = SYSTEM_GRAPHS + "project:a%20b", tmp_path / "store"
    kept, removed = (Triple(BlankNode("rule"), NamedNode("urn:x:p"), Literal(text)) for text in ('"\\u0041\n', "b"))
    with closing(GraphStore(folder)) as store:
        store.configure([GraphEdit(graph, add=[kept, removed]), GraphEdit(graph + "2", add=[kept])])
        store.configure([GraphEdit(graph, remove=[removed]), GraphEdit(graph + "2", drop=True)])
        store.write_outputs([output(lines("a"))])
        store.write_outputs([output(lines("a", "b"))])
        with pytest.raises(StoreLockedError):
            GraphStore(folder)
    [saved] = (folder / "outputs").iterdir()
    saved.unlink()
    with closing(GraphStore(folder)) as store:
        assert store.graph_names(SYSTEM_GRAPHS + "project:") == [graph]
        assert store.triples(graph) == [kept]
        with pytest.raises(ConflictError, match="'p/one'"):
            store.check_may_clear(GRAPH, "p/two")
        assert store.write_outputs([output(lines("b", "c"))]) == [GraphChange(GRAPH, 1, 1)]
