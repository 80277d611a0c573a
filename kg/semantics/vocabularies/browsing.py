"""The answers behind the views of vocabularies, terms and entities. A server calls these in a worker."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pyoxigraph import NamedNode, RdfFormat, Triple, serialize

from sericin.kg.model.errors import NotAcceptableError, NotFoundError
from sericin.kg.model.names import DEFAULT_PREFIXES
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.data import Data, Statement, node_of, values_clause
from sericin.kg.semantics.vocabularies.model import Kind, Term
from sericin.kg.semantics.vocabularies.prefixes import with_prefixes
from sericin.kg.semantics.vocabularies.trees import Extent, Forest, child_iris, in_order, paths_to, roots, unfold
from sericin.kg.store.snapshots import data_graphs, open_snapshot
from sericin.kg.store.syntaxes import RDF_FORMATS

_FIRST_REFERRERS = 10
_SORTED_UP_TO = 2000  # entities; sorting more would mean reading all their labels for each page


@dataclass(frozen=True, slots=True)
class View:
    """What is looked at, and in which language."""

    snapshot: Path
    catalog: Catalog
    language: str = ""
    graph: str | None = None  # in place of all data graphs
    inferred_graphs: Sequence[str] = ()

    def open(self) -> Data:
        store = open_snapshot(self.snapshot)
        graphs = [each for each in data_graphs(store) if self.graph is None or each == node_of(self.graph)]
        return Data(store, [*graphs, *map(NamedNode, self.inferred_graphs)], self.catalog)


@dataclass(frozen=True, slots=True)
class Trees:
    forests: Mapping[Kind, Forest]
    usage: Mapping[str, int]


def top_trees(view: View, within: Catalog, kinds: Sequence[Kind], extent: Extent) -> Trees:
    forests = {kind: unfold(within, roots(within, kind), (), extent, view.language) for kind in kinds}
    return _with_usage(view, forests)


def tree_below(view: View, within: Catalog, term: Term, extent: Extent) -> Trees:
    children = [within.term(iri) for iri in child_iris(within, term)]
    return _with_usage(view, {term.kind: unfold(within, children, [term.iri], extent, view.language)})


def _with_usage(view: View, forests: Mapping[Kind, Forest]) -> Trees:
    data, kinds = view.open(), {node.iri: node.kind for forest in forests.values() for node in forest.walk()}
    return Trees(forests, {iri: data.usage(iri, kind) for iri, kind in kinds.items()})


@dataclass(frozen=True, slots=True)
class Page:
    count: int
    entities: list[Term]


@dataclass(frozen=True, slots=True, kw_only=True)
class Resource:
    term: Term
    vocabularies: list[str]
    statement_count: int
    statements: list[Statement]
    referrers: Mapping[str, Page]  # by property
    labels: dict[str, str] = field(default_factory=dict)  # of every IRI in here
    paths: list[list[str]] = field(default_factory=list)
    child_count: int = 0
    children: list[str] = field(default_factory=list)
    own_properties: list[Term] = field(default_factory=list)
    inherited_properties: list[tuple[Term, str]] = field(default_factory=list)
    incoming_properties: list[tuple[Term, str]] = field(default_factory=list)
    usage: Mapping[str, int] = field(default_factory=dict)  # of the term, and of the properties
    instance_count: int | None = None  # with those of subclasses


def resource(view: View, iri: str, extent: Extent) -> Resource:
    data, catalog, language = view.open(), view.catalog, view.language
    statements, term = data.statements(iri), data.entity(iri)
    predicates = [row[0].value for row in data.select(f"SELECT DISTINCT ?p {{ ?s ?p {node_of(iri)} }} LIMIT 200")]
    vocabularies = [vocabulary.iri for vocabulary in catalog.defining(iri)]
    if not (statements or predicates or vocabularies or data.usage(iri, "property")):
        raise _unknown(iri)
    first = Extent(limit=_FIRST_REFERRERS)
    own = in_order(catalog.own_properties(iri), language)
    inherited, incoming = catalog.inherited_properties(iri), catalog.incoming_properties(iri)
    properties = [*own, *(each for each, _ in (*inherited, *incoming))]
    children = [each.iri for each in in_order(map(catalog.term, child_iris(catalog, term)), language)]
    found = Resource(
        term=term,
        vocabularies=vocabularies,
        statement_count=len(statements),
        statements=statements[extent.offset : extent.offset + extent.limit],
        referrers={each: _page(data, f"?s {node_of(each)} {node_of(iri)}", first, language) for each in predicates},
        paths=paths_to(catalog, iri) if vocabularies else [],
        child_count=len(children),
        children=children[: extent.limit],
        own_properties=own,
        inherited_properties=inherited,
        incoming_properties=incoming,
        usage={each.iri: data.usage(each.iri, each.kind) for each in (term, *properties)},
        instance_count=_page(data, _instances(data, iri), Extent(limit=0), "").count if term.kind == "class" else None,
    )
    found.labels.update((each, data.entity(each).label(language)) for each in set(_mentioned(found, properties)))
    return found


def _mentioned(found: Resource, properties: Iterable[Term]) -> Iterable[str]:
    term = found.term
    yield from (term.iri, *term.types, *term.parents, *term.schemes, *term.inverses, *term.equivalents)
    yield from (*term.related, *term.replaced_by, *found.children, *found.referrers)
    yield from (iri for path in found.paths for iri in path)
    yield from (iri for each in (term, *properties) for iri in (each.iri, *each.domains, *each.ranges))
    yield from (owner for _, owner in (*found.inherited_properties, *found.incoming_properties))
    yield from (node.value for each in found.statements for node in each.triple if isinstance(node, NamedNode))


def resource_rdf(view: View, iri: str, media_type: str) -> bytes:
    """A resource that is only pointed at is described by what points at it."""
    data, syntax = view.open(), RDF_FORMATS[media_type]
    triples: Iterable[Triple] = [each.triple for each in data.statements(iri)] or dict.fromkeys(
        quad.triple for quad in data.quads(None, None, node_of(iri))
    )
    if not triples:
        raise _unknown(iri)
    offered = with_prefixes(DEFAULT_PREFIXES, (each.prefixes for each in view.catalog.vocabularies))
    text = " ".join(map(str, triples))
    # In JSON-LD, a prefix such as `geo` would change what IRIs of that scheme mean.
    used = {prefix: each for prefix, each in offered.items() if each in text and syntax != RdfFormat.JSON_LD}
    try:
        return serialize(triples, format=syntax, prefixes=used) or b""
    except (OSError, ValueError) as error:
        raise NotAcceptableError(f"<{iri}> cannot be written as {syntax.name}: {error}") from None


def instances(view: View, class_iri: str, subclasses: bool, extent: Extent) -> Page:
    data = view.open()
    pattern = _instances(data, class_iri) if subclasses else f"?s a {node_of(class_iri)}"
    return _page(data, pattern, extent, view.language)


def referrers(view: View, iri: str, predicate: str, extent: Extent) -> Page:
    return _page(view.open(), f"?s {node_of(predicate)} {node_of(iri)}", extent, view.language)


def used_terms(view: View, kind: Kind) -> list[tuple[Term, int]]:
    """The classes or the properties that the data uses, the most used first."""
    data = view.open()
    rows = data.select(f"SELECT DISTINCT ?term {{ {'?s a ?term' if kind == 'class' else '?s ?term ?o'} }}")
    iris = [node.value for (node,) in rows if isinstance(node, NamedNode)]
    counted = [(replace(data.entity(iri), kind=kind), data.usage(iri, kind)) for iri in iris]
    return sorted(counted, key=lambda each: (-each[1], each[0].iri))


def _instances(data: Data, class_iri: str) -> str:
    return f"{values_clause('?class', [class_iri, *data.catalog.descendants(class_iri)])} ?s a ?class"


def _page(data: Data, pattern: str, extent: Extent, language: str) -> Page:
    count = data.count(pattern, "?s", data.graphs, has_repeats=True)
    is_sorted = extent.limit > 0 and count <= _SORTED_UP_TO
    window = "" if is_sorted else f"OFFSET {extent.offset} LIMIT {extent.limit}"
    rows = data.select(f"SELECT DISTINCT ?s {{ {pattern} FILTER isIRI(?s) }} {window}")
    entities = [data.entity(row[0].value) for row in rows]
    return Page(count, in_order(entities, language)[extent.offset :][: extent.limit] if is_sorted else entities)


def _unknown(iri: str) -> NotFoundError:
    return NotFoundError(f"No graph says anything about <{iri}>.")
