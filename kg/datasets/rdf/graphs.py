"""Named graphs of the workspace as datasets."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, TypeGuard

import polars as pl
from pyoxigraph import NamedNode, RdfFormat, Store

from sericin.kg.datasets.dataset import Staged, StagedGraph, Staging, dataset, open_dataset
from sericin.kg.datasets.rdf.evaluation import TRIPLES, Extract
from sericin.kg.datasets.rdf.ntriples import write_entities
from sericin.kg.datasets.rdf.parsing import canonical_triples
from sericin.kg.datasets.rdf.queries import TYPES, Graphs, entities_query, prologue, route_pattern, select, union
from sericin.kg.datasets.rdf.source import ClearGraph, EntityList, RdfDataset, Request
from sericin.kg.datasets.rdf.terms import iri, lexical_forms
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.errors import ForbiddenError, InvalidInputError
from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask, Task
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Iri

# Up to here, looking up each entity's triples is about as fast as scanning their predicates, or much faster.
_FEW_ENTITIES = 5_000
_NO_EFFECT = "Has no effect, since the graph is local."


@dataset("eccencaDataPlatform", "Knowledge graph", "Embedded")
class GraphDataset(RdfDataset):
    """A named graph of the workspace."""

    def __init__(
        self,
        context: PluginContext,
        *,
        graph: Annotated[Iri | None, "The graph's IRI. Without one, the dataset reads all data graphs."] = None,
        clear_graph_before_execution: ClearGraph = False,
        entity_list: EntityList = None,
        endpoint: Annotated[str, _NO_EFFECT] = "default",
        strategy: Annotated[str, _NO_EFFECT] = "parallel",
        optimized_retrieve: Annotated[bool, _NO_EFFECT] = True,
        streaming_upload: Annotated[bool, _NO_EFFECT] = False,
        page_size: Annotated[int, _NO_EFFECT] = 100_000,
        sparql_timeout: Annotated[int, _NO_EFFECT] = 0,
        pause_time: Annotated[int, _NO_EFFECT] = 0,
        retry_count: Annotated[int, _NO_EFFECT] = 3,
        retry_pause: Annotated[int, _NO_EFFECT] = 1000,
    ) -> None:
        super().__init__(context, entity_list)
        if graph:
            iri(graph, "graph")
        if graph and graph.startswith(SYSTEM_GRAPHS):
            raise ForbiddenError(f"The graph '{graph}' holds configuration, and cannot be a dataset.")
        self.graph = graph
        self.clears = clear_graph_before_execution

    def types(self) -> list[str]:
        return lexical_forms(select(*self.open(), f"SELECT DISTINCT ?a {{ {TYPES} }}")["a"]).sort().to_list()

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        staged = self.staged(staging)
        with staged.path.open("wb") as file:
            write_entities(schema, batches, file)
        return [staged]

    def write_triples(self, lines: Path, staging: Staging) -> list[Staged]:
        staged = self.staged(staging)
        lines.copy(staged.path)
        return [staged]

    def staged(self, staging: Staging) -> StagedGraph:
        if not self.graph:
            raise InvalidInputError("To be written, the dataset needs the parameter 'graph'.")
        return StagedGraph(staging.new_file(), self.graph, clear=self.clears and not staging.partial)

    def triples(self) -> Iterator[pl.DataFrame]:
        store, graphs = self.open()
        for graph in graphs:
            with TemporaryFile() as dump:
                store.dump(dump, RdfFormat.N_TRIPLES, from_graph=graph)
                dump.seek(0)
                yield from canonical_triples(dump)

    def _extracts(self, request: Request) -> Iterator[Extract]:
        store, graphs = self.open()
        prefixes = self._context.project.prefixes
        start, entities = prologue(request, prefixes), entities_query(request, prefixes)
        roots = select(store, graphs, start + entities)["a"].drop_nulls().sort()
        if roots.is_empty() or not request.routes:
            parts = []
        elif len(roots) <= _FEW_ENTITIES:
            routes = union(map(route_pattern, request.routes))
            parts = [
                select(store, graphs, f"{start}SELECT DISTINCT ?s ?p ?o {{ {{ {entities} }} LATERAL {{ {routes} }} }}")
            ]
        else:
            parts = scan_predicates(store, graphs, request.predicates)
        yield Extract(roots, in_fixed_order(parts))

    def open(self) -> tuple[Store, Graphs]:
        from sericin.kg.store.snapshots import data_graphs, open_snapshot

        if self._context.snapshot is None:
            raise InvalidInputError("A graph lives in a workspace, and this run has none.")
        store = open_snapshot(self._context.snapshot)
        return store, [NamedNode(self.graph)] if self.graph else data_graphs(store)


def in_fixed_order(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """A graph has no order, so several values of a path come sorted, however the triples were found."""
    return pl.concat([TRIPLES.to_frame(), *parts]).sort("o", "s")


def scan_predicates(store: Store, graphs: Graphs, predicates: list[str] | None) -> list[pl.DataFrame]:
    """The triples that have one of the predicates, or with None all."""
    if predicates is None:
        return [select(store, graphs, "SELECT ?s ?p ?o { ?s ?p ?o }")]
    scans = map_in_order(lambda p: select(store, graphs, f"SELECT ?s ?o {{ ?s {p} ?o }}"), predicates)
    return [scan.select("s", p=pl.lit(p), o="o") for p, scan in zip(predicates, scans, strict=True)]


@dataset("inMemory", "In-memory graph", "Embedded")
def in_memory(
    context: PluginContext,
    *,
    clear_graph_before_execution: ClearGraph = False,
    workflow_scoped: Annotated[bool, "If it is set to true, a workflow that writes the graph clears it first."] = True,
) -> GraphDataset:
    """A graph of the workspace for results in between. Its IRI comes from the ids of the project and the dataset."""
    return internal(context, clear_graph_before_execution=clear_graph_before_execution)


@dataset("internal", "Internal graph", "Embedded")
def internal(
    context: PluginContext,
    *,
    graph_uri: Annotated[
        Iri | None, "The graph's IRI. By default it comes from the ids of project and dataset."
    ] = None,
    clear_graph_before_execution: ClearGraph = False,
) -> GraphDataset:
    """A graph of the workspace that needs no name of its own."""
    graph = graph_uri or Iri(f"urn:sericin:dataset:{context.project.id}:{context.task_id}")
    return GraphDataset(context, graph=graph, clear_graph_before_execution=clear_graph_before_execution)


def is_graph(task: Task | None) -> TypeGuard[DatasetTask]:
    """Whether the task is a dataset that lives in the workspace's store."""
    return isinstance(task, DatasetTask) and task.type in ("eccencaDataPlatform", "inMemory", "internal")


def graph_of(task: DatasetTask, project: Project) -> str | None:
    """The IRI of the workspace's graph that a dataset stands for, if it stands for one."""
    if not is_graph(task):
        return None
    opened = open_dataset(task, PluginContext(project=project))
    assert isinstance(opened, GraphDataset)
    return opened.graph or None
