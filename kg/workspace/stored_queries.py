"""Saved SPARQL queries: triples in a data graph, in the terms that eccenca's clients look for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from pyoxigraph import Literal, NamedNode, Store, Triple

from sericin.kg.model.errors import ConflictError, InvalidInputError, NotFoundError
from sericin.kg.model.names import RDF_TYPE, RDFS, XSD
from sericin.kg.semantics.vocabularies.data import node_of
from sericin.kg.semantics.vocabularies.model import Text, Texts
from sericin.kg.semantics.vocabularies.statements import DCTERMS
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.imports import with_imports
from sericin.kg.store.patches import Action, Step, check_writable, graph_iri, n_triples
from sericin.kg.store.queries import form_of

DEFAULT_CATALOG = "https://ns.eccenca.com/data/queries/"

_SHUI = "https://vocab.eccenca.com/shui/"
_QUERY, _UPDATE, _OPERATION = (NamedNode(f"{_SHUI}Sparql{name}") for name in ("Query", "Update", "Operation"))
_TYPE, _LABEL = NamedNode(RDF_TYPE), NamedNode(RDFS + "label")
_TEXT, _FORM = NamedNode(_SHUI + "queryText"), NamedNode(_SHUI + "queryType")
_DESCRIPTION, _CREATED, _MODIFIED = (NamedNode(DCTERMS + name) for name in ("description", "created", "modified"))
_REWRITTEN = (_LABEL, _DESCRIPTION, _TEXT, _FORM, _MODIFIED)


@dataclass(frozen=True, slots=True)
class StoredQuery:
    iri: str
    text: str  # may hold {{placeholders}}, and so need not be valid
    labels: Texts = ()
    descriptions: Texts = ()
    created: str = ""
    modified: str = ""

    @property
    def types(self) -> tuple[str, str]:
        return (_UPDATE if form_of(self.text) == "UPDATE" else _QUERY).value, _OPERATION.value


class QueryCatalog:
    def __init__(self, store: GraphStore, graph: str) -> None:
        self._store, self._graph = store, graph_iri(graph)

    def all(self, *, imports: bool = False) -> list[StoredQuery]:
        def listed(store: Store) -> dict[NamedNode, NamedNode]:
            graphs = with_imports(store, [self._graph]) if imports else [self._graph]
            quads = (
                (quad, graph) for graph in graphs[::-1] for quad in store.quads_for_pattern(None, _TEXT, None, graph)
            )
            return {quad.subject: graph for quad, graph in quads if isinstance(quad.subject, NamedNode)}

        read = self._store.database.read
        found = (_query_of(read(partial(_about, node, graph))) for node, graph in read(listed).items())
        return sorted(filter(None, found), key=lambda query: query.iri)

    def add(self, query: StoredQuery) -> StoredQuery:
        with self._store.locks.holding([self._graph.value]):
            if _query_of(old := self._about(query.iri)):
                raise ConflictError(f"The query <{query.iri}> exists already.")
            # cmempy passes over a query with no label.
            labels = _filled(query.labels) or (Text(query.iri.removeprefix(self._graph.value) or query.iri),)
            return self._write(old, replace(query, labels=labels))

    def change(self, query: StoredQuery) -> StoredQuery:
        """cmemc sends back one label without its language, and no description. Neither is meant as a change."""
        with self._store.locks.holding([self._graph.value]):
            old, before = self._existing(query.iri)
            labels = _changed(before.labels, query.labels) or before.labels
            descriptions = _changed(before.descriptions, query.descriptions)
            return self._write(old, replace(query, labels=labels, descriptions=descriptions))

    def delete(self, iri: str) -> None:
        with self._store.locks.holding([self._graph.value]):
            self._apply(self._existing(iri)[0], [])

    def _about(self, iri: str) -> set[Triple]:
        check_writable(self._graph.value)
        return self._store.database.read(partial(_about, node_of(iri), self._graph))

    def _existing(self, iri: str) -> tuple[set[Triple], StoredQuery]:
        if (query := _query_of(triples := self._about(iri))) is None:
            raise NotFoundError(f"There is no query <{iri}> in the graph {self._graph}.")
        return triples, query

    def _write(self, old: set[Triple], query: StoredQuery) -> StoredQuery:
        """What else the graph says about the query stays."""
        kept = {each for each in old if each.predicate not in _REWRITTEN and each.object not in (_QUERY, _UPDATE)}
        new = kept | set(_triples_of(query, is_new=all(each.predicate != _CREATED for each in old)))
        self._apply(old - new, new - old)
        return _query_of(new) or query

    def _apply(self, removed: Iterable[Triple], added: Iterable[Triple]) -> None:
        graph = self._graph.value
        self._store.apply([Step(Action.REMOVE, graph, n_triples(removed)), Step(Action.ADD, graph, n_triples(added))])


def _about(node: NamedNode, graph: NamedNode, store: Store) -> set[Triple]:
    return {quad.triple for quad in store.quads_for_pattern(node, None, None, graph)}


def _filled(texts: Texts) -> Texts:
    return tuple(text for text in texts if text.value.strip())


def _changed(before: Texts, given: Texts) -> Texts:
    is_echo = not given or any(given == (Text(text.value),) for text in before)
    return before if is_echo else _filled(given)


def _query_of(triples: set[Triple]) -> StoredQuery | None:
    def texts(predicate: NamedNode) -> Texts:
        literals = (each.object for each in triples if each.predicate == predicate)
        return tuple(sorted(Text(each.value, each.language or "") for each in literals if isinstance(each, Literal)))

    if not (text := texts(_TEXT)) or not isinstance(node := next(iter(triples)).subject, NamedNode):
        return None
    created, modified = (max(texts(each), default=Text("")).value for each in (_CREATED, _MODIFIED))
    return StoredQuery(node.value, text[0].value, texts(_LABEL), texts(_DESCRIPTION), created, modified)


def _triples_of(query: StoredQuery, *, is_new: bool) -> Iterator[Triple]:
    node = NamedNode(query.iri)
    now = Literal(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", datatype=NamedNode(XSD + "dateTime"))
    yield from (Triple(node, _TYPE, NamedNode(each)) for each in query.types)
    yield from (Triple(node, each, now) for each in ((_CREATED, _MODIFIED) if is_new else (_MODIFIED,)))
    yield Triple(node, _TEXT, Literal(query.text))
    if form := form_of(query.text):
        yield Triple(node, _FORM, Literal(form))
    for predicate, texts in ((_LABEL, query.labels), (_DESCRIPTION, query.descriptions)):
        for text in _filled(texts):
            try:
                yield Triple(node, predicate, Literal(text.value, language=text.language or None))
            except ValueError:
                raise InvalidInputError(f"'{text.language[:40]}' is not a language tag, such as en or de-CH.") from None
