"""A token for each graph, which changes in the same transaction as the graph's triples."""

import secrets
from collections.abc import Mapping

from pyoxigraph import Literal, NamedNode, Store, Triple

from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.store.patches import Action, Patch, Step, graph_node, n_triples
from sericin.kg.store.snapshots import is_empty, is_system_graph

_REVISIONS = NamedNode(SYSTEM_GRAPHS + "revisions")
_REVISION = NamedNode(f"{_REVISIONS.value}#revision")
_UNNAMED = NamedNode(f"{_REVISIONS.value}#unnamedGraph")

type Tokens = Mapping[str | None, int | None]  # None for a graph that is gone


def revision(store: Store, graph: str | None) -> str:
    """Of a data graph, in the store or a snapshot. It is empty for an empty graph, and never comes back otherwise."""
    if is_empty(store, graph_node(graph)):
        return ""
    quads = store.quads_for_pattern(_subject(graph), _REVISION, None, _REVISIONS)
    return next((quad.object.value for quad in quads if isinstance(quad.object, Literal)), "0")


def read_tokens(store: Store) -> dict[str | None, int | None]:
    return {
        None if quad.subject == _UNNAMED else quad.subject.value: int(quad.object.value)
        for quad in store.quads_for_pattern(None, _REVISION, None, _REVISIONS)
        if isinstance(quad.subject, NamedNode) and isinstance(quad.object, Literal)
    }


def tokens_after(patch: Patch) -> Tokens:
    """For the data graphs that the patch changes. Numbers, because the store never frees a string."""
    return {
        step.graph: None if step.action is Action.DROP else secrets.randbits(63)
        for step in patch
        if (step.action in (Action.CLEAR, Action.DROP) or step.size) and not is_system_graph(graph_node(step.graph))
    }


def token_steps(old: Tokens, new: Tokens) -> list[Step]:
    def triples(tokens: Tokens) -> bytes:
        known = ((graph, token) for graph in new if (token := tokens.get(graph)) is not None)
        return n_triples(Triple(_subject(graph), _REVISION, Literal(token)) for graph, token in known)

    changes = {Action.REMOVE: triples(old), Action.ADD: triples(new)}
    return [Step(action, _REVISIONS.value, lines) for action, lines in changes.items() if lines]


def _subject(graph: str | None) -> NamedNode:
    return _UNNAMED if graph is None else NamedNode(graph)
