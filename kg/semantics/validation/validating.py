"""Gathers the data and the shapes, with what those import, and validates. A server calls this in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from pyoxigraph import NamedNode, Store

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean, located
from sericin.kg.model.names import OWL, RDF, RDFS, SHACL
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.triples import document_triples, file_triples, merged, stored_triples
from sericin.kg.semantics.validation.engine import Validator
from sericin.kg.semantics.validation.graph import TYPE, Graph, text_of
from sericin.kg.semantics.validation.report import Report
from sericin.kg.semantics.vocabularies.installing import vocabulary_document
from sericin.kg.store.patches import graph_iri
from sericin.kg.store.snapshots import data_graphs, named_graphs, open_snapshot
from sericin.kg.store.uploads import Document

MAX_IMPORTS = 50
MAX_IMPORT_BYTES = 64 << 20
_BUILT_IN = {f"<{namespace}>" for each in (RDF, RDFS, OWL, SHACL) for namespace in (each, each[:-1])}
_ACCEPT = "text/turtle, application/n-triples;q=0.9, application/rdf+xml;q=0.8, application/ld+json;q=0.7"


@dataclass(frozen=True, slots=True)
class StoredGraphs:
    """Graphs of the workspace. Without names, all its data graphs."""

    names: Sequence[str] = ()


# A file, a received document, graphs, or triples in a frame.
type Part = str | Path | Document | StoredGraphs | pl.DataFrame | Graph


def validate(
    data: Part | Sequence[Part],
    shapes: Part | Sequence[Part] | None = None,
    *,
    fetch_imports: bool = False,
    context: PluginContext | None = None,
) -> Report:
    """Without `shapes`, the data holds them. Without a `context`, files and imports are read with the user's rights."""
    reader = _Reader(replace(context, warnings=[]) if context else None)
    data_graph = reader.graph(data)
    shapes_graph = reader.with_imports(data_graph if shapes is None else reader.graph(shapes), fetch_imports)
    if not any(predicate.startswith(f"<{SHACL}") for predicate in shapes_graph.predicates):
        raise InvalidInputError("The shapes graph has no SHACL shapes, so anything would pass.")
    report = Validator(data_graph, shapes_graph).report()
    return replace(report, warnings=[*reader.context.warnings, *report.warnings])


class _Reader:
    def __init__(self, context: PluginContext | None) -> None:
        self._has_project = context is not None
        self.context = context or PluginContext(network=NetworkGuard(unrestricted=True))
        self._store: Store | None = open_snapshot(self.context.snapshot) if self.context.snapshot else None

    def graph(self, parts: Part | Sequence[Part]) -> Graph:
        graphs = [self._read(each) for each in (parts if isinstance(parts, list | tuple) else [parts])]
        if len(graphs) == 1:
            return graphs[0]
        return Graph(merged(each.triples for each in graphs), is_stored=any(each.is_stored for each in graphs))

    def with_imports(self, shapes: Graph, fetch: bool) -> Graph:
        """An import comes from the workspace's graph of that name or, if `fetch`, from its address."""
        done = set(_BUILT_IN)
        while missing := sorted(_imported(shapes) - done):
            if len(done := done | {*missing}) > MAX_IMPORTS + len(_BUILT_IN):
                raise InvalidInputError(f"The shapes import more than {MAX_IMPORTS} graphs.")
            found = (self._import(text_of(each), fetch) for each in missing)
            shapes = self.graph([shapes, *(each for each in found if each is not None)])
        return shapes

    def _import(self, iri: str, fetch: bool) -> Part | None:
        if self._store is not None and self._store.contains_named_graph(NamedNode(iri)):
            return StoredGraphs([iri])
        if not fetch:
            self.context.warn(f"The shapes import <{iri}>, which was not fetched, so its shapes were not checked.")
            return None
        with located(f"The import <{iri}>"), TemporaryDirectory() as folder:
            path = Path(folder, "import")
            response = self.context.network.download(iri, path, MAX_IMPORT_BYTES, _ACCEPT)
            declared = response.headers.get("content-type")
            return self._read(vocabulary_document(path, declared, response.url.path, "The document"))

    def _read(self, part: object) -> Graph:
        match part:
            case Graph():
                return part
            case pl.DataFrame():
                return Graph(part)
            case Document():
                return Graph(document_triples(part, self.context.warn))
            case StoredGraphs(names):
                if self._store is None:
                    raise InvalidInputError("A graph lives in a workspace, and this run has none.")
                graphs = [_existing(self._store, name) for name in names] or data_graphs(self._store)
                return Graph(stored_triples(self._store, graphs), is_stored=True)
            case _:
                return Graph(file_triples(str(part), self.context, of_project=self._has_project))


def _imported(shapes: Graph) -> set[str]:
    """Without the ontologies that the graph has itself."""
    present = {*shapes.subjects(TYPE, f"<{OWL}Ontology>"), *shapes.edges(f"<{SHACL}declare>")["s"]}
    return {each for each in shapes.edges(f"<{OWL}imports>")["o"] if each.startswith("<")} - present


def _existing(store: Store, name: str) -> NamedNode:
    if not store.contains_named_graph(graph := graph_iri(name)):
        known = (each.value for each in named_graphs(store))
        raise NotFoundError(f"The graph <{name}> does not exist." + did_you_mean(name, known))
    return graph
