"""The work behind the Reconciliation Service API. A server calls these functions in a worker."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from pyoxigraph import Literal, NamedNode

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.names import OWL
from sericin.kg.semantics.reconciliation.candidates import exact, similar, sure_one
from sericin.kg.semantics.reconciliation.sources import Sources, among_types, with_entities
from sericin.kg.semantics.vocabularies.browsing import View
from sericin.kg.semantics.vocabularies.data import Data, node_of, values_clause
from sericin.kg.semantics.vocabularies.index import TermIndex
from sericin.kg.semantics.vocabularies.index_files import IndexFiles
from sericin.kg.semantics.vocabularies.model import Term
from sericin.kg.semantics.vocabularies.searching import EXACT, Hit, best, named_by, search
from sericin.kg.semantics.vocabularies.words import has_words, key_of, words_of

_NAMESAKES = 200  # that properties may have to tell apart
_SAMPLED_ENTITIES = 1000


@dataclass(frozen=True, slots=True)
class Scope:
    """What a service offers. With a vocabulary, that is only its terms."""

    vocabulary: str = ""
    type: str = ""
    language: str = ""


@dataclass(frozen=True, slots=True)
class Query:
    name: str
    types: Sequence[str]
    properties: Sequence[tuple[str, Sequence[str]]]  # each with the values of which one should be there
    limit: int


@dataclass(frozen=True, slots=True)
class Candidate:
    term: Term
    types: Sequence[Term]
    score: float = 0
    name_score: float = 0
    agreement: float | None = None  # the share of the compared properties that have the value
    is_match: bool = False


@dataclass(frozen=True, slots=True)
class Service:
    scope: Scope
    view: View
    vocabularies: Sequence[TermIndex]  # those of the scope
    files: IndexFiles


def reconcile(service: Service, queries: Mapping[str, Query]) -> dict[str, list[Candidate]]:
    finder = _Finder(service)
    return {key: finder.answer(query) for key, query in queries.items()}


def suggest_entities(service: Service, prefix: str, types: Sequence[str], limit: int) -> list[Candidate]:
    finder = _Finder(service)
    sources = finder.sources(types)
    return [
        finder.candidate(hit) for hit in search(sources.indexes, prefix, sources.among, limit) if finder.offers(hit)
    ]


def offered_types(service: Service, prefix: str, limit: int) -> list[Term]:
    """The classes that have instances, the most used first, and their superclasses and the concept schemes."""
    data, scope = _Finder(service).data, service.scope
    if scope.type:
        iris = [scope.type, *data.catalog.descendants(scope.type)]
    else:
        rows = data.select("SELECT ?class { ?s a ?class } GROUP BY ?class ORDER BY DESC(COUNT(*)) LIMIT 1000")
        iris = [node.value for (node,) in rows if isinstance(node, NamedNode) and node.value != OWL + "Ontology"]
        iris += [ancestor for iri in iris for ancestor in data.catalog.ancestors(iri)]
        iris += [iri for index in service.vocabularies for iri in index.vocabulary.listed("kind", "scheme")]
    return _fitting(data, iris, prefix, limit)


def offered_properties(service: Service, prefix: str, type_iri: str, limit: int) -> list[Term]:
    """Those that entities have, by a sample if there is a type, the most used first."""
    finder = _Finder(service)
    data, classes = finder.data, among_types(finder.data.catalog, finder.types([type_iri] if type_iri else [])).groups
    pattern = "?s ?property ?o"
    if any(data.usage(each, "class") for each in classes):
        sample = f"SELECT ?s {{ {values_clause('?class', classes)} ?s a ?class }} LIMIT {_SAMPLED_ENTITIES}"
        pattern = f"{{ {sample} }} LATERAL {{ {pattern} }}"
    rows = data.select(f"SELECT ?property {{ {pattern} }} GROUP BY ?property ORDER BY DESC(COUNT(*)) LIMIT 1000")
    return _fitting(data, [node.value for (node,) in rows], prefix, limit)


def _fitting(data: Data, iris: Iterable[str], prefix: str, limit: int) -> list[Term]:
    def fits(term: Term) -> bool:
        texts = term.name, *(label.value for label in term.labels)
        return term.iri == prefix or any(has_words(text, prefix) for text in texts)

    return list(islice(filter(fits, map(data.entity, dict.fromkeys(iris))), limit))


type Values = list[Term | Literal]


def describe(service: Service, iri: str) -> tuple[Term, list[tuple[Term, Values]]]:
    """An entity, with the values of each of its properties."""
    finder = _Finder(service)
    if not finder.has(iri):
        raise NotFoundError(f"The service has no entity <{iri}>.")
    data = finder.data
    predicates = dict.fromkeys(quad.predicate.value for quad in data.quads(node_of(iri), None, None))
    return data.entity(iri), [(data.entity(each), finder.values(iri, each, 10)) for each in predicates]


def extend(
    service: Service, iris: Sequence[str], properties: Sequence[str]
) -> tuple[list[Term], dict[str, dict[str, Values]]]:
    finder = _Finder(service)
    rows = {iri: {each: finder.values(iri, each) if finder.has(iri) else [] for each in properties} for iri in iris}
    return [finder.data.entity(each) for each in properties], rows


class _Finder:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.data: Data = service.view.open()
        if service.scope.vocabulary:  # what other graphs say about its terms is not on offer
            self.data = Data(self.data.store, [node_of(service.scope.vocabulary)], self.data.catalog)
        self._sources: dict[tuple[str, ...], Sources] = {}

    def types(self, wanted: Sequence[str]) -> tuple[str, ...]:
        return tuple(wanted or filter(None, [self._service.scope.type]))

    def sources(self, types: Sequence[str] = ()) -> Sources:
        service, key = self._service, self.types(types)
        if key not in self._sources:
            self._sources[key] = (
                Sources(service.vocabularies, among_types(self.data.catalog, key))
                if service.scope.vocabulary
                else with_entities(self.data, service.files, service.vocabularies, key)
            )
        return self._sources[key]

    def has(self, iri: str) -> bool:
        scope = self._service.scope
        if not (scope.vocabulary or scope.type):  # no index is needed to tell
            return self.data.catalog.get(iri) is not None or bool(self.data.described(iri).types)
        sources = self.sources()
        return any(hit.label.iri == iri for hit in named_by(sources.indexes, iri, sources.among))

    def offers(self, hit: Hit) -> bool:
        """A query's own types may lead outside the scope."""
        return not self._service.scope.type or self.has(hit.label.iri)

    def candidate(self, hit: Hit) -> Candidate:
        term = hit.term
        return Candidate(term, [self.data.entity(each) for each in term.types], hit.score, hit.score)

    def values(self, iri: str, predicate: str, limit: int | None = None) -> Values:
        quads = islice(self.data.quads(node_of(iri), node_of(predicate), None), limit)
        nodes = sorted({quad.object for quad in quads}, key=str)
        entities = [self.data.entity(node.value) for node in nodes if isinstance(node, NamedNode)]
        return [*entities, *(node for node in nodes if isinstance(node, Literal))]

    def answer(self, query: Query) -> list[Candidate]:
        """The match is the one with the very name, if no property speaks against it and no other is as good."""
        sources = self.sources(query.types)
        wanted = max(query.limit + 1, _NAMESAKES if query.properties else 0)
        hits = exact(sources, query.name, wanted) if query.name else self._having(sources, query)
        if query.name and (query.properties or not sure_one(hits)):
            hits = best([*hits, *similar(sources, query.name, wanted)], wanted)
        scored = [(hit, self._agreement(hit.label.iri, query)) for hit in hits if self.offers(hit)]
        scored.sort(key=lambda each: -_score(*each))
        found = [
            replace(self.candidate(hit), score=_score(hit, agreement), agreement=agreement)
            for hit, agreement in scored[: query.limit + 1]
        ]
        if found and found[0].name_score >= EXACT and found[0].agreement in (None, 1):
            found[0] = replace(found[0], is_match=all(other.score < found[0].score for other in found[1:]))
        return found[: query.limit]

    def _having(self, sources: Sources, query: Query) -> list[Hit]:
        """For a query with no name: those with a value of its first property, as it is spelt."""
        if not query.properties:
            return []
        predicate, values = query.properties[0]
        texts = ", ".join(str(Literal(value)) for value in values)
        rows = self.data.select(f"SELECT DISTINCT ?s {{ ?s {node_of(predicate)} ?o FILTER(STR(?o) IN ({texts})) }}")
        hits = (hit for (node,) in rows for hit in named_by(sources.indexes, node.value, sources.among))
        return best(islice(hits, _NAMESAKES), _NAMESAKES)

    def _agreement(self, iri: str, query: Query) -> float | None:
        verdicts = []
        for predicate, wanted in query.properties:
            if wanted and (values := self.values(iri, predicate, _NAMESAKES)):
                verdicts.append(any(_is_same(value, each) for value in values for each in wanted))
        return sum(verdicts) / len(verdicts) if verdicts else None


def _score(hit: Hit, agreement: float | None) -> float:
    """Agreement outweighs the small differences between equal names, and nothing more."""
    return round(
        hit.score if agreement is None else hit.score + 10 if agreement == 1 else hit.score * (0.6 + 0.3 * agreement), 2
    )


def _is_same(value: Term | Literal, wanted: str) -> bool:
    if isinstance(value, Term):
        texts = [text.value for text in (*value.labels, *value.alternative_labels)]
        return wanted == value.iri or key_of(words_of(wanted)) in (key_of(words_of(text)) for text in texts)
    try:
        return float(value.value) == float(wanted) if _is_number(value) else _is_text(value.value, wanted)
    except ValueError:
        return False


def _is_number(value: Literal) -> bool:
    return value.datatype.value.endswith(("#decimal", "#double", "#float"))


def _is_text(value: str, wanted: str) -> bool:
    return key_of(words_of(value)) == key_of(words_of(wanted))
