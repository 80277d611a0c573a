"""Reading one node of a configuration graph, without the rest."""

from pyoxigraph import NamedNode, Store, Triple


def with_parts(iri: str, graph: NamedNode, store: Store) -> list[Triple]:
    """What is said of a node, and of the nodes below its IRI that it leads to."""
    triples: list[Triple] = []
    nodes, seen = [NamedNode(iri)], set[NamedNode]()
    for node in nodes:
        for quad in store.quads_for_pattern(node, None, None, graph):
            triples.append(quad.triple)
            if isinstance(part := quad.object, NamedNode) and part.value.startswith(iri + "/") and part not in seen:
                seen.add(part)
                nodes.append(part)
    return triples
