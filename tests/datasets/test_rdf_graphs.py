import pytest
from pyoxigraph import RdfFormat, Store

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.rdf.graphs import graph_of
from sericin.kg.model.errors import ForbiddenError, InvalidInputError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.model.paths import format_path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, Selection
from tests.datasets.rdf_support import EX, PREFIXES, TURTLE_HEAD, batch, context_in, opened, read, schema_of, target

SCHEMA, ENTITIES = schema_of(target(EX + "p")), batch([EX + "a"], [["x"]])


def workspace(folder, trig):
    Store(folder / "store").load(TURTLE_HEAD + trig, RdfFormat.TRIG)
    return context_in(folder, snapshot=folder / "store")


@pytest.mark.parametrize(
    ("asked", "partial", "clear"), [(False, False, False), (True, False, True), (True, True, False)]
)
def test_a_write_is_staged_and_a_partial_one_never_clears(tmp_path, asked, partial, clear):
    dataset = opened("eccencaDataPlatform", context_in(tmp_path), graph="ex:g", clearGraphBeforeExecution=asked)
    [staged] = dataset.write(SCHEMA, [ENTITIES], Staging(tmp_path, partial))
    assert (staged.graph, staged.clear, staged.path.read_text()) == (EX + "g", clear, f'<{EX}a> <{EX}p> "x" .\n')


@pytest.mark.parametrize(
    ("kind", "parameters", "graph"),
    [
        ("eccencaDataPlatform", {"graph": "ex:g"}, EX + "g"),
        ("eccencaDataPlatform", {}, None),
        ("inMemory", {}, "urn:sericin:dataset:p:d"),
        ("internal", {}, "urn:sericin:dataset:p:d"),
        ("internal", {"graphUri": "urn:own"}, "urn:own"),
        ("file", {"file": "a.nq", "graph": "ex:g"}, None),
        ("sparqlEndpoint", {"graph": "ex:g"}, None),
    ],
)
def test_the_graph_of_a_task(kind, parameters, graph):
    assert graph_of(DatasetTask(id="d", type=kind, parameters=parameters), Project(id="p", prefixes=PREFIXES)) == graph


def test_graphs_that_cannot_be_used(tmp_path):
    context = context_in(tmp_path)
    with pytest.raises(ForbiddenError, match="holds configuration"):
        opened("internal", context, graphUri=SYSTEM_GRAPHS + "project:p")
    with pytest.raises(InvalidInputError, match="graph 'people' is not an absolute IRI"):
        opened("eccencaDataPlatform", context, graph="people")
    with pytest.raises(InvalidInputError, match="needs the parameter 'graph'"):
        opened("eccencaDataPlatform", context).write(SCHEMA, [ENTITIES], Staging(tmp_path))
    with pytest.raises(InvalidInputError, match="A graph lives in a workspace"):
        read(opened("inMemory", context))


def test_without_a_graph_all_data_graphs_are_merged(tmp_path):
    trig = f"ex:a ex:p 1. ex:g {{ ex:a ex:p 1, 2 }} ex:h {{ ex:b ex:q ex:a }} <{SYSTEM_GRAPHS}p> {{ ex:a ex:p 3 }}"
    context = workspace(tmp_path, trig)
    dataset = opened("eccencaDataPlatform", context, entityList=EX + "a")

    [[_, values]] = read(dataset, "ex:p")
    assert sorted(values) == ["1", "2"]
    assert [format_path(each.path, PREFIXES) for each in dataset.paths(Selection())] == ["ex:p", "\\ex:q"]
    assert read(opened("inMemory", context), "ex:p") == []


def test_many_entities_are_read_like_few(tmp_path):
    triples = "".join(f"ex:n{n} a ex:T; ex:p [ ex:q {n} ]; ex:next ex:n{n + 1} ." for n in range(5001))
    dataset = opened("internal", workspace(tmp_path, f"<urn:sericin:dataset:p:d> {{ {triples} }}"))
    paths = ("ex:p", "ex:p/ex:q", "\\ex:next", "ex:none")

    everything = {uri: values for uri, *values in read(dataset, *paths, type_uri=EX + "T")}
    few = {uri: values for uri, *values in read(dataset, *paths, type_uri=EX + "T", limit=20)}

    assert (len(everything), len(few)) == (5001, 20)
    assert everything[EX + "n7"][1:] == [["7"], [EX + "n6"], []]
    assert few == {uri: everything[uri] for uri in few}
    assert len(dataset.paths(Selection(), sample=None)) == 6
