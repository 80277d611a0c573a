"""What the data graphs say about terms and entities. A server asks this in a worker."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Store, Triple

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import RDF_TYPE
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.entities import entity_term, part_played
from sericin.kg.semantics.vocabularies.model import Kind, Term, Text
from sericin.kg.store.snapshots import Graph, is_system_graph

TYPE = NamedNode(RDF_TYPE)


def node_of(iri: str) -> NamedNode:
    try:
        return NamedNode(iri)
    except ValueError as error:
        raise InvalidInputError(f"'{iri}' is not an absolute IRI: {error}") from None


@dataclass(frozen=True, slots=True)
class Statement:
    triple: Triple
    graphs: tuple[Graph, ...]

    @property
    def is_inferred(self) -> bool:
        return all(map(is_system_graph, self.graphs))


class Data:
    """Some graphs, merged: a triple that several hold counts once."""

    def __init__(self, store: Store, graphs: Sequence[Graph], catalog: Catalog) -> None:
        self.store, self.graphs, self.catalog = store, graphs, catalog
        self._visible = frozenset(graphs)

    def quads(
        self, subject: NamedNode | BlankNode | None, predicate: NamedNode | None, value: NamedNode | None
    ) -> Iterator[Quad]:
        found = self.store.quads_for_pattern(subject, predicate, value)
        return (quad for quad in found if quad.graph_name in self._visible)

    def select(self, query: str, graphs: Iterable[Graph] | None = None) -> Iterator[Any]:
        solutions: Any = self.store.query(
            query, default_graph=list(self.graphs if graphs is None else graphs), named_graphs=[]
        )
        yield from solutions

    def statements(self, iri: str) -> list[Statement]:
        """Those about the IRI, and about the blank nodes that they lead to."""
        graphs = defaultdict[Triple, list[Graph]](list)
        subjects: list[NamedNode | BlankNode] = [node_of(iri)]
        seen = set(subjects)
        for subject in subjects:
            for quad in sorted(self.quads(subject, None, None), key=lambda quad: (quad.predicate != TYPE, str(quad))):
                if not isinstance(quad.graph_name, BlankNode):
                    graphs[quad.triple].append(quad.graph_name)
                if isinstance(quad.object, BlankNode) and quad.object not in seen:
                    seen.add(quad.object)
                    subjects.append(quad.object)
        return [Statement(triple, tuple(names)) for triple, names in graphs.items()]

    def entity(self, iri: str) -> Term:
        """A vocabulary's term, or else whatever the data says."""
        if (term := self.catalog.get(iri)) and (term.labels or term.kind != "individual"):
            return term
        return self.described(iri)

    def described(self, iri: str) -> Term:
        types, texts = set(), []
        for quad in self.quads(node_of(iri), None, None):
            if isinstance(quad.object, Literal) and part_played(quad.predicate.value):
                texts.append((quad.predicate.value, Text(quad.object.value, quad.object.language or "")))
            elif isinstance(quad.object, NamedNode) and quad.predicate == TYPE:
                types.add(quad.object.value)
        return entity_term(iri, types, texts)

    def usage(self, iri: str, kind: Kind) -> int:
        """A class's instances, a property's triples, or the triples outside its vocabulary that point at a term."""
        node, graphs = node_of(iri), self.graphs
        if kind == "class":
            return self.count(f"?s a {node}", "?s", self._holding(TYPE, node))
        if kind == "property":
            return self.count(f"?s {node} ?o", "?s ?o", self._holding(node, None))
        own = {NamedNode(vocabulary.iri) for vocabulary in self.catalog.defining(iri)}
        graphs = [graph for graph in self._holding(None, node) if graph not in own]
        return self.count(f"?s ?p {node}", "?s ?p", graphs)

    def count(self, pattern: str, variables: str, graphs: Collection[Graph], *, has_repeats: bool = False) -> int:
        if not graphs:
            return 0
        distinct = f"SELECT DISTINCT {variables} {{ {pattern} }}" if has_repeats or len(graphs) > 1 else pattern
        [[count]] = self.select(f"SELECT (COUNT(*) AS ?count) {{ {distinct} }}", graphs)
        return int(count.value)

    def _holding(self, predicate: NamedNode | None, value: NamedNode | None) -> list[Graph]:
        def has(graph: Graph | None) -> bool:
            return next(self.store.quads_for_pattern(None, predicate, value, graph), None) is not None

        return list(filter(has, self.graphs)) if has(None) else []


def values_clause(variable: str, iris: Iterable[str]) -> str:
    return f"VALUES {variable} {{ {' '.join(str(node_of(iri)) for iri in iris)} }}"
