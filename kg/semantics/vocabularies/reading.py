"""Reads a vocabulary from triples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Store, Triple

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.names import OWL, RDF, RDF_TYPE, RDFS, Prefixes
from sericin.kg.semantics.vocabularies import statements as say
from sericin.kg.semantics.vocabularies.documents import document_at, read_quads
from sericin.kg.semantics.vocabularies.model import (
    KINDS,
    SKOS,
    Kind,
    Term,
    Text,
    Texts,
    Vocabulary,
    listings_of,
    namespace_of,
)
from sericin.kg.semantics.vocabularies.prefixes import prefixes_for
from sericin.kg.semantics.vocabularies.register import chosen_prefix, declared_prefixes

type _Node = str  # an IRI, or "_:" and a label
type _Facts = Mapping[str, list[_Node | Text]]  # by predicate

_NO_FACTS: _Facts = {}
_CLASS_AXIOMS = (RDFS + "subClassOf", OWL + "equivalentClass", OWL + "unionOf", OWL + "intersectionOf")
_READ_BACKWARDS = {SKOS + "narrower": SKOS + "broader", SKOS + "hasTopConcept": SKOS + "topConceptOf"}
_READ_BOTH_WAYS = frozenset({SKOS + "related", *say.INVERSES})
_HIERARCHIES: Mapping[Kind, str] = {
    "class": RDFS + "subClassOf",
    "property": RDFS + "subPropertyOf",
    "concept": SKOS + "broader",
}


def read_graph(store: Store, graph: str) -> Vocabulary:
    name = NamedNode(graph)
    if not store.contains_named_graph(name):
        raise NotFoundError(f"The vocabulary <{graph}> is not installed.")
    quads = store.quads_for_pattern(None, None, None, name)
    return read_triples(quads, graph, declared_prefixes(store, graph), chosen_prefix(store, graph))


def read_file(path: Path) -> Vocabulary:
    """Its IRI is that of its ontology header, or else the namespace of its terms."""
    prefixes: dict[str, str] = {}
    quads = list(read_quads(document_at(path), path.absolute().as_uri(), prefixes))
    return read_triples(quads, None, prefixes)


def read_triples(triples: Iterable[Triple | Quad], iri: str | None, prefixes: Prefixes, prefix: str = "") -> Vocabulary:
    graph = _Graph(triples)
    kinds = graph.kinds()
    if iri is not None and kinds.get(iri) == "individual":
        del kinds[iri]  # a header with no type
    terms = _without_mentions({node: graph.term(node, kind) for node, kind in sorted(kinds.items())})
    terms |= {term.iri: _with_implied_ends(term, terms) for term in terms.values() if term.kind == "property"}
    header = graph.header(iri)
    namespace = next(iter(graph.values(header, say.VANN + "preferredNamespaceUri")), "") or _main_namespace(terms)
    preferred = prefix or next(iter(graph.values(header, say.VANN + "preferredNamespacePrefix")), "")
    languages = Counter(text.language for term in terms.values() for text in term.labels)
    return Vocabulary(
        iri=iri or header or namespace,
        labels=graph.texts(header, *say.LABELS),
        descriptions=graph.texts(header, *say.DESCRIPTIONS),
        version=max(graph.values(header, OWL + "versionInfo"), default=""),
        namespace=namespace,
        prefixes=prefixes_for(namespace, preferred, prefixes, {namespace_of(term) for term in terms}),
        languages=tuple(language for language, _ in languages.most_common() if language),
        sizes=dict(Counter(term.kind for term in terms.values())),
        terms=terms,
        listings=listings_of(terms),
    )


class _Graph:
    def __init__(self, triples: Iterable[Triple | Quad]) -> None:
        self._facts = facts = defaultdict[_Node, defaultdict[str, list[_Node | Text]]](lambda: defaultdict(list))
        for triple in triples:
            subject, predicate, value = _node(triple.subject), triple.predicate.value, triple.object
            if isinstance(value, Literal):
                facts[subject][predicate].append(Text(value.value, value.language or ""))
            elif not isinstance(value, Triple):
                facts[subject][predicate].append(node := _node(value))
                if predicate in _READ_BACKWARDS or predicate in _READ_BOTH_WAYS:
                    facts[node][_READ_BACKWARDS.get(predicate, predicate)].append(subject)
        self._restricting = defaultdict[_Node, set[str]](set)
        self._united = defaultdict[_Node, set[str]](set)
        for node in filter(_is_named, facts):
            if facts[node].keys().isdisjoint(_CLASS_AXIOMS):
                continue
            for part in self._superclasses(node):
                for restricted in self.nodes(part, OWL + "onProperty"):
                    self._restricting[restricted].add(node)
            for definition in (node, *self._definitions(node)):
                for member in self._members(definition, OWL + "unionOf"):
                    self._united[member].add(node)

    def kinds(self) -> dict[str, Kind]:
        """A term that is not declared shows its kind by how it is used."""
        declared: dict[str, Kind] = {}
        implied: dict[str, Kind] = {}
        labelled: dict[str, Kind] = {}
        for node, facts in self._facts.items():
            types = self.nodes(node, RDF_TYPE)
            if kinds := [say.KIND_OF_TYPE[type_] for type_ in types if type_ in say.KIND_OF_TYPE]:
                declared[node] = min(kinds, key=KINDS.index)
            elif OWL + "Ontology" in types:
                continue
            elif any(predicate in facts for predicate in (*say.DOMAINS, *say.RANGES)):
                implied[node] = "property"
            elif SKOS + "inScheme" in facts or SKOS + "topConceptOf" in facts:
                implied[node] = "concept"
            elif OWL + "NamedIndividual" in types or not facts.keys().isdisjoint(say.LABELS):
                labelled[node] = "individual"
            for kind, predicate in _HIERARCHIES.items():
                if predicate in facts:
                    implied |= dict.fromkeys((node, *self.nodes(node, predicate)), kind)
        return {node: kind for node, kind in (labelled | implied | declared).items() if _is_named(node)}

    def term(self, iri: str, kind: Kind) -> Term:
        types, replaced_by = self.iris(iri, RDF_TYPE), self.iris(iri, *say.REPLACEMENTS)
        marks = self.values(iri, OWL + "deprecated", say.STATUS)
        return Term(
            iri=iri,
            kind=kind,
            labels=self.texts(iri, *say.LABELS),
            alternative_labels=self.texts(iri, *say.ALTERNATIVE_LABELS),
            hidden_labels=self.texts(iri, *say.HIDDEN_LABELS),
            notations=self.values(iri, SKOS + "notation"),
            descriptions=self.texts(iri, *say.DESCRIPTIONS),
            types=types,
            parents=self._parents(iri, kind),
            schemes=self.iris(iri, SKOS + "inScheme", SKOS + "topConceptOf"),
            domains=self._classes(iri, say.DOMAINS),
            ranges=self._classes(iri, say.RANGES),
            restricted_by=tuple(sorted(self._restricting.get(iri, ()))),
            inverses=self.iris(iri, *say.INVERSES),
            equivalents=self.iris(iri, *say.EQUIVALENTS),
            related=self.iris(iri, SKOS + "related"),
            replaced_by=replaced_by,
            deprecated=bool(replaced_by)
            or any(mark in ("true", "1", "deprecated", "archaic") for mark in marks)
            or any(type_.startswith(OWL + "Deprecated") for type_ in types),
        )

    def header(self, iri: str | None) -> str:
        """The node that describes the whole. Of several ontologies, it is the one that no other imports."""
        if iri is not None and iri in self._facts:
            return iri
        for type_ in (OWL + "Ontology", SKOS + "ConceptScheme"):
            nodes = [
                node for node, facts in self._facts.items() if type_ in facts.get(RDF_TYPE, ()) and _is_named(node)
            ]
            imported = {other for node in nodes for other in self.nodes(node, OWL + "imports")}
            if len(nodes) == 1 or (nodes and type_ == OWL + "Ontology"):
                return min(nodes, key=lambda node: (node in imported, len(node), node))
        return ""

    def nodes(self, subject: _Node, *predicates: str) -> list[_Node]:
        facts = self._facts.get(subject, _NO_FACTS)
        return [each for predicate in predicates for each in facts.get(predicate, ()) if isinstance(each, str)]

    def iris(self, subject: _Node, *predicates: str) -> tuple[str, ...]:
        return _sorted_iris(self.nodes(subject, *predicates))

    def texts(self, subject: _Node, *predicates: str) -> Texts:
        facts = self._facts.get(subject, _NO_FACTS)
        found: list[Text] = []
        for predicate in filter(facts.__contains__, predicates):
            texts = [each for each in facts[predicate] if isinstance(each, Text)]
            if predicate.startswith(say.SKOS_XL) and predicate.endswith("Label"):
                labels = self.nodes(subject, predicate)
                texts += [text for label in labels for text in self.texts(label, say.SKOS_XL + "literalForm")]
            found += sorted(text for text in texts if text.value.strip())
        return tuple(dict.fromkeys(found))

    def values(self, subject: _Node, *predicates: str) -> tuple[str, ...]:
        return tuple(text.value for text in self.texts(subject, *predicates))

    def _parents(self, iri: str, kind: Kind) -> tuple[str, ...]:
        if kind == "class":
            parents = [*self._superclasses(iri), *self._united.get(iri, ())]
        else:
            parents = self.nodes(iri, _HIERARCHIES[kind]) if kind in _HIERARCHIES else []
        return _sorted_iris(parent for parent in parents if parent != iri)

    def _definitions(self, iri: str) -> list[_Node]:
        return [node for node in self.nodes(iri, OWL + "equivalentClass") if not _is_named(node)]

    def _superclasses(self, iri: str) -> list[_Node]:
        """Also the parts of an intersection that the class is, or lies within."""
        found = [
            *self.nodes(iri, RDFS + "subClassOf"),
            *self._definitions(iri),
            *self._members(iri, OWL + "intersectionOf"),
        ]
        return list(self._unfolded(found, OWL + "intersectionOf")) if found else []

    def _classes(self, subject: _Node, predicates: Iterable[str]) -> tuple[str, ...]:
        found = self.nodes(subject, *predicates)
        parts = (OWL + "unionOf", OWL + "intersectionOf")
        return _sorted_iris(self._unfolded(found, *parts)) if found else ()

    def _unfolded(self, nodes: list[_Node], *operators: str) -> set[_Node]:
        seen, pending = set(), list(nodes)
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                if not _is_named(node):
                    pending += [*self._members(node, *operators), *self.nodes(node, OWL + "onDatatype")]
        return seen

    def _members(self, subject: _Node, *predicates: str) -> Iterator[_Node]:
        seen, cells = set(), self.nodes(subject, *predicates)
        while cells:
            if (cell := cells.pop()) not in seen:
                seen.add(cell)
                yield from self.nodes(cell, RDF + "first")
                cells += self.nodes(cell, RDF + "rest")


def _node(node: NamedNode | BlankNode | Triple) -> _Node:
    return node.value if isinstance(node, NamedNode) else str(node)


def _is_named(node: _Node) -> bool:
    return not node.startswith("_:")


def _sorted_iris(nodes: Iterable[_Node]) -> tuple[str, ...]:
    return tuple(sorted(set(filter(_is_named, nodes))))


def _main_namespace(terms: Mapping[str, Term]) -> str:
    described = [term for term in terms.values() if term.labels] or terms.values()
    counts = Counter(namespace_of(term.iri) for term in described)
    return counts.most_common(1)[0][0] if counts else ""


def _without_mentions(terms: dict[str, Term]) -> dict[str, Term]:
    """Vocabularies declare the terms of others that they refer to, and say no more about them."""
    namespace = _main_namespace(terms)
    labelled = {namespace_of(iri) for iri, term in terms.items() if term.labels}

    def is_own(term: Term) -> bool:
        if term.labels or term.descriptions or term.parents or term.domains or term.ranges:
            return True
        return namespace_of(term.iri) == namespace or not (labelled or term.iri.startswith((OWL, RDFS, RDF)))

    return {iri: term for iri, term in terms.items() if is_own(term)}


def _with_implied_ends(term: Term, terms: Mapping[str, Term]) -> Term:
    """A property that names no domain or range has that of its inverse, or of its nearest superproperty."""
    domains, ranges, line = term.domains, term.ranges, [term]
    for each in line:
        if domains and ranges:
            break
        inverses = [terms[iri] for iri in each.inverses if iri in terms]
        domains = domains or each.domains or _sorted_iris(iri for inverse in inverses for iri in inverse.ranges)
        ranges = ranges or each.ranges or _sorted_iris(iri for inverse in inverses for iri in inverse.domains)
        line.extend(terms[iri] for iri in each.parents if iri in terms and terms[iri] not in line)
    return replace(term, domains=domains, ranges=ranges)
