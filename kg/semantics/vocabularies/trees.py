"""Hierarchies as trees. A term stands under each of its parents, and a cycle ends where it would repeat."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Kind, Term
from sericin.kg.semantics.vocabularies.words import words_of

MAX_DEPTH = 100
_MAX_PATHS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Extent:
    """How much of a tree to unfold."""

    depth: int = MAX_DEPTH
    limit: int = 1000  # of nodes
    offset: int = 0  # into the first level


@dataclass(slots=True)
class Node:
    iri: str
    label: str
    kind: Kind
    deprecated: bool
    child_count: int
    is_cycle: bool  # it is its own ancestor here
    children: list[Node] | None = None  # None if not unfolded


@dataclass(frozen=True, slots=True)
class Forest:
    count: int = 0  # of the first level, also beyond the limit
    nodes: list[Node] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        pending = list(self.nodes)
        while pending:
            yield (node := pending.pop())
            pending += node.children or ()


def roots(catalog: Catalog, kind: Kind) -> list[Term]:
    """Without those that another of the vocabularies has a parent for."""

    def is_below_another(term: Term) -> bool:
        parents = [iri for iri in term.parents if (parent := catalog.get(iri)) and parent.kind == kind]
        return bool(parents) and term.iri not in (iri for parent in parents for iri in catalog.ancestors(parent))

    return [term for term in catalog.listed("roots", kind) if term.kind == kind and not is_below_another(term)]


def child_iris(catalog: Catalog, term: Term) -> list[str]:
    if term.kind != "scheme":
        return catalog.listed_iris("children", term.iri)
    members = {member.iri: member for member in catalog.listed("members", term.iri)}
    return [iri for iri, member in members.items() if members.keys().isdisjoint(member.parents)]


def in_order(terms: Iterable[Term], language: str) -> list[Term]:
    return sorted(terms, key=lambda term: (words_of(term.label(language)), term.iri))


def unfold(catalog: Catalog, tops: Sequence[Term], above: Iterable[str], extent: Extent, language: str) -> Forest:
    """Level by level, so that the limit cuts the deepest. A node has all its children or none."""
    pending = deque[tuple[Node, list[str], frozenset[str], int]]()

    def nodes(terms: Iterable[Term], ancestors: frozenset[str], depth: int) -> Iterator[Node]:
        for term in terms:
            children = child_iris(catalog, term)
            node = Node(
                term.iri, term.label(language), term.kind, term.deprecated, len(children), term.iri in ancestors
            )
            if not node.is_cycle and (depth < extent.depth or not children):
                pending.append((node, children, ancestors, depth))
            yield node

    page = in_order(tops, language)[extent.offset : extent.offset + extent.limit]
    forest = Forest(len(tops), list(nodes(page, frozenset(above), 1)))
    room = extent.limit - len(page)
    while pending:
        node, children, ancestors, depth = pending.popleft()
        if len(children) <= room:
            room -= len(children)
            terms = in_order(map(catalog.term, children), language)
            node.children = list(nodes(terms, ancestors | {node.iri}, depth + 1))
    return forest


def paths_to(catalog: Catalog, iri: str) -> list[list[str]]:
    """The ways from a top term down to this one, the shortest first. Many parents can make too many to list."""
    found, pending, visits = list[list[str]](), deque([[iri]]), dict[str, int]()
    while pending and len(found) < _MAX_PATHS:
        path = pending.popleft()
        parents = [each for each in catalog.term(path[0]).parents if each not in path and catalog.get(each)]
        if not parents:
            found.append(path)
        for parent in parents:
            visits[parent] = visits.get(parent, 0) + 1
            if visits[parent] <= _MAX_PATHS:
                pending.append([parent, *path])
    return found
