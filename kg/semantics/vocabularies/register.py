"""Which graphs are vocabularies. Installing leaves a record; an ontology header needs none."""

from collections.abc import Iterator

from pyoxigraph import Literal, NamedNode, Store, Triple

from sericin.kg.formats.spellings import VOCABULARY_CATEGORIES, vocabulary_iris
from sericin.kg.model.names import OWL, RDF_TYPE, SYSTEM_GRAPHS, Prefixes
from sericin.kg.semantics.vocabularies.statements import DCTERMS, VANN
from sericin.kg.store.snapshots import is_empty, is_system_graph, named_graphs

REGISTER = NamedNode(SYSTEM_GRAPHS + "vocabularies")
ALL_VOCABULARIES = VOCABULARY_CATEGORIES[0]

_SHACL = "http://www.w3.org/ns/shacl#"
_TYPE, _ONTOLOGY = NamedNode(RDF_TYPE), NamedNode(OWL + "Ontology")
_DECLARE, _PREFIX, _NAMESPACE = (NamedNode(_SHACL + name) for name in ("declare", "prefix", "namespace"))
_SOURCE, _CHOSEN_PREFIX = NamedNode(DCTERMS + "source"), NamedNode(VANN + "preferredNamespacePrefix")


def vocabulary_graphs(store: Store) -> list[str]:
    return sorted(graph.value for graph in named_graphs(store) if is_vocabulary(store, graph))


def is_vocabulary(store: Store, graph: NamedNode) -> bool:
    if is_system_graph(graph):
        return False
    if any(True for _ in store.quads_for_pattern(None, _TYPE, _ONTOLOGY, graph)):
        return True
    return any(True for _ in store.quads_for_pattern(graph, _TYPE, _ONTOLOGY, REGISTER)) and not is_empty(store, graph)


def chosen_among(graphs: list[str], choice: str) -> list[str]:
    """`choice` is a transform's `target_vocabularies`: all, none, or IRIs between commas."""
    if choice.strip() in (ALL_VOCABULARIES, ""):
        return graphs
    wanted = {iri.rstrip("/#") for iri in vocabulary_iris(choice)}
    return [graph for graph in graphs if graph.rstrip("/#") in wanted]


def record(graph: str, prefixes: Prefixes, chosen_prefix: str | None, source: str | None) -> Iterator[Triple]:
    name = NamedNode(graph)
    yield Triple(name, _TYPE, _ONTOLOGY)
    if chosen_prefix:
        yield Triple(name, _CHOSEN_PREFIX, Literal(chosen_prefix))
    if source:
        yield Triple(name, _SOURCE, Literal(source))
    for prefix, namespace in prefixes.items():
        declaration = NamedNode(f"{REGISTER.value}#{f'{prefix} {graph}'.encode().hex()}")
        yield Triple(name, _DECLARE, declaration)
        yield Triple(declaration, _PREFIX, Literal(prefix))
        yield Triple(declaration, _NAMESPACE, Literal(namespace))


def recorded(store: Store, graph: str) -> list[Triple]:
    own = [quad.triple for quad in store.quads_for_pattern(NamedNode(graph), None, None, REGISTER)]
    declarations = [each.object for each in own if each.predicate == _DECLARE and isinstance(each.object, NamedNode)]
    return own + [quad.triple for node in declarations for quad in store.quads_for_pattern(node, None, None, REGISTER)]


def chosen_prefix(store: Store, graph: str) -> str:
    return next(
        (
            each.object.value
            for each in recorded(store, graph)
            if each.predicate == _CHOSEN_PREFIX and isinstance(each.object, Literal)
        ),
        "",
    )


def declared_prefixes(store: Store, graph: str) -> dict[str, str]:
    values = {
        (each.subject, each.predicate): each.object.value
        for each in recorded(store, graph)
        if isinstance(each.object, Literal)
    }
    return {value: values[node, _NAMESPACE] for (node, predicate), value in values.items() if predicate == _PREFIX}
