"""Read-only copies of the store, for code inside workers."""

from pathlib import Path

from pyoxigraph import DefaultGraph, NamedNode, Store

from sericin.kg.model.names import SYSTEM_GRAPHS

type Graph = NamedNode | DefaultGraph


def open_snapshot(path: Path) -> Store:
    return Store.read_only(str(path))


def memory_store() -> Store:
    return Store()


def named_graphs(store: Store) -> list[NamedNode]:
    return [graph for graph in store.named_graphs() if isinstance(graph, NamedNode)]


def data_graphs(store: Store) -> list[Graph]:
    """The graphs whose merge is the default graph of a query: all that hold triples, but for configuration."""
    graphs: list[Graph] = [DefaultGraph(), *named_graphs(store)]
    return [graph for graph in graphs if not is_system_graph(graph) and not is_empty(store, graph)]


def is_system_graph(graph: Graph) -> bool:
    return isinstance(graph, NamedNode) and graph.value.startswith(SYSTEM_GRAPHS)


def is_empty(store: Store, graph: Graph) -> bool:
    return next(store.quads_for_pattern(None, None, None, graph), None) is None


def count_triples(store: Store, graph: Graph, at_most: int | None = None) -> int:
    pattern = "?s ?p ?o" if at_most is None else f"SELECT * {{ ?s ?p ?o }} LIMIT {at_most}"
    [[count]] = store.query(f"SELECT (COUNT(*) AS ?count) {{ {pattern} }}", default_graph=graph)  # type: ignore[misc]
    return int(count.value)
