"""Which graphs a graph imports. Only `<graph> owl:imports <other>` within that graph counts, and nothing is fetched."""

from collections.abc import Sequence
from typing import NamedTuple

from pyoxigraph import NamedNode, Store

from sericin.kg.model.names import OWL
from sericin.kg.store.snapshots import Graph

_IMPORTS = NamedNode(OWL + "imports")


class ImportTree(NamedTuple):
    """Both by the importing graph."""

    tree: dict[str, list[str]]  # each graph once, as near to the roots as it occurs
    repeats: dict[str, list[str]]  # the imports that would close a cycle, or reach a graph again


def import_tree(store: Store, *roots: NamedNode) -> ImportTree:
    found = ImportTree({}, {})
    queue, seen = list(roots), set(roots)
    for graph in queue:
        objects = (quad.object for quad in store.quads_for_pattern(graph, _IMPORTS, None, graph))
        for imported in sorted((each for each in objects if isinstance(each, NamedNode)), key=str):
            (found.repeats if imported in seen else found.tree).setdefault(graph.value, []).append(imported.value)
            if imported not in seen:
                seen.add(imported)
                queue.append(imported)
    return found


def imported_by(store: Store, *roots: NamedNode) -> list[NamedNode]:
    """At any depth, without the roots and without graphs that the store lacks."""
    graphs = (NamedNode(each) for below in import_tree(store, *roots).tree.values() for each in below)
    return list(filter(store.contains_named_graph, graphs))


def with_imports[G: Graph](store: Store, graphs: Sequence[G]) -> list[G | NamedNode]:
    return [*graphs, *imported_by(store, *(each for each in graphs if isinstance(each, NamedNode)))]
