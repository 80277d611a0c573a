"""A run's private view of a graph and the order of its steps, each against the plain way to get it."""

from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode, RdfFormat, Store

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.paths import parse_path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.drafts import Draft
from sericin.kg.store.outputs import GraphWrite
from sericin.kg.store.patches import apply_in_bulk
from sericin.kg.store.updates import Update
from sericin.kg.tasks.products import Stored
from sericin.kg.workflow.pending import Pending, SeenDataset
from sericin.kg.workflow.turns import Turns, overlap
from tests.formats.models import seeded

GRAPH = NamedNode("urn:g")
DATASET = DatasetTask(id="graph", type="eccencaDataPlatform", parameters={"graph": GRAPH.value})
XSD = "http://www.w3.org/2001/XMLSchema#"
nodes = st.sampled_from(["<urn:a>", "<urn:b>", "<urn:c>"])
literals = [
    '"x y"',
    '"a\\"\\n\\t"',
    '"é"@en-US',
    f'"007"^^<{XSD}int>',
    f'"7"^^<{XSD}integer>',
    f'"1.50"^^<{XSD}decimal>',
]
predicates = st.sampled_from(["<urn:p>", "<urn:q>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"])
documents = st.lists(st.tuples(nodes, predicates, nodes | st.sampled_from(literals)), max_size=8).map(
    lambda triples: "".join(f"{' '.join(each)} .\n" for each in triples)
)
updates = st.sampled_from(
    [
        "DELETE WHERE { GRAPH <urn:g> { ?s <urn:p> ?o } }",
        "WITH <urn:g> INSERT { ?s <urn:p> ?o } WHERE { ?s <urn:q> ?o }",
        "INSERT DATA { GRAPH <urn:g> { <urn:a> <urn:q> 7 } }",
        "CLEAR SILENT GRAPH <urn:g>",
    ]
)
SHAPE = Shape(paths=tuple(parse_path(path, {}) for path in ("<urn:p>", "<urn:q>/<urn:p>", "\\<urn:q>")))


def rows(source, type_uri):
    batches = source.read(Selection(type_uri=type_uri), SHAPE)
    return [row for each in batches for row in zip(each.uris, *map(to_lists, each.columns), strict=True)]


def saved(store, path):
    on_disk = Store(path)
    on_disk.extend(store)
    on_disk.flush()
    return path


@seeded(20)
@given(
    documents,
    st.booleans(),
    documents.filter(bool),
    st.lists(documents | updates, max_size=2),
    st.sampled_from(["", "urn:a"]),
)
def test_a_step_reads_and_the_commit_gives_what_a_store_would_hold(
    tmp_path_factory, stored, clear, first, changes, type_uri
):
    folder = tmp_path_factory.mktemp("draft")
    oracle, committed = Store(), Store()
    for store in (oracle, committed):
        store.load(stored, RdfFormat.N_TRIPLES, to_graph=GRAPH)
    context, staging = PluginContext(snapshot=saved(oracle, folder / "base")), Staging(folder)
    draft = Draft(context.snapshot, folder)
    if clear:
        oracle.clear()
    for position, change in enumerate([first, *changes]):
        if change[:1].isalpha():
            oracle.update(change)
            draft.update(Update(change), NetworkGuard())
        else:
            oracle.load(change, RdfFormat.N_TRIPLES, to_graph=GRAPH)
            (path := staging.new_file()).write_text(change)
            draft.write(GraphWrite(path, GRAPH.value, clear and not position, "task"))
    seen = SeenDataset(context, DATASET, Pending(context, staging, draft), None)
    assert rows(seen, type_uri) == rows(
        Stored(PluginContext(snapshot=saved(oracle, folder / "oracle")), DATASET), type_uri
    )

    writes, result = draft.result()
    if any(write.clear for write in writes):
        committed.clear()
    for write in writes:
        committed.load(path=write.path, format=RdfFormat.N_TRIPLES, to_graph=GRAPH)
    apply_in_bulk(committed, result.patch)
    assert set(committed) == set(oracle)
    assert not result.store or set(Store.read_only(str(result.store))) == set(oracle)


places = st.frozensets(st.lists(st.sampled_from("ab"), max_size=2).map(tuple), max_size=2)


@seeded(100)
@given(st.lists(st.tuples(places, places), max_size=8))
def test_a_step_waits_for_exactly_those_that_it_could_disturb(steps):
    turns, waits = Turns(), []
    for number, (reads, writes) in enumerate(steps):
        clashing = {
            earlier
            for earlier, (read, written) in enumerate(steps[:number])
            for ours, theirs in ((writes, read | written), (reads, written))
            if any(overlap(one, other) for one in ours for other in theirs)
        }
        direct = turns.take(number, reads, writes)
        waits.append(direct.union(*(waits[each] for each in direct)))
        assert direct <= clashing <= waits[number]
