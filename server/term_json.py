"""How vocabularies, terms and entities are spelt in JSON."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NotRequired, TypedDict
from urllib.parse import urlencode

import pyoxigraph as rdf

from sericin.kg.model.tasks import TaskKind, kind_of
from sericin.kg.model.term_uses import Direction, TermUse
from sericin.kg.semantics.vocabularies.browsing import Page, Resource, Trees
from sericin.kg.semantics.vocabularies.data import Statement
from sericin.kg.semantics.vocabularies.index import Role
from sericin.kg.semantics.vocabularies.model import Kind, Term, Text, Vocabulary
from sericin.kg.semantics.vocabularies.searching import Hit
from sericin.kg.semantics.vocabularies.trees import Forest, Node


class ByKind[T](TypedDict):
    classes: T
    properties: T
    concepts: T
    schemes: T
    individuals: T


class InstalledVocabulary(TypedDict):
    iri: str
    label: str
    description: str | None
    version: str | None
    namespace: str | None
    prefix: str | None
    prefixes: dict[str, str]
    languages: list[str]
    counts: ByKind[int]
    error: str | None


class TaggedText(TypedDict):
    value: str
    language: str | None


class TermLink(TypedDict):
    iri: str
    label: str


class TermSummary(TermLink):
    kind: Kind
    description: str | None
    deprecated: bool


class FoundTerm(TermSummary):
    vocabulary: str
    score: float
    matched: TaggedText | None


class FoundTerms(TypedDict):
    results: list[FoundTerm]
    more: bool


class UsedTerm(TermSummary):
    usage: int


class UsedTerms(TypedDict):
    classes: list[UsedTerm]
    properties: list[UsedTerm]


class ListedEntity(TermSummary):
    types: list[str]


class EntityPage(TypedDict):
    count: int
    results: list[ListedEntity]


class Referrers(EntityPage):
    property: TermLink


class TermNode(TermLink):
    kind: Kind
    deprecated: bool
    usage: int
    cycle: bool
    childCount: int
    children: NotRequired[list[TermNode]]


class VocabularyTrees(ByKind[list[TermNode]]):
    iri: str | None
    label: str | None
    rootCounts: ByKind[int]


class TermTree(TermSummary):
    paths: list[list[TermLink]]
    childCount: int
    children: list[TermNode]


class ClassProperty(UsedTerm):
    domains: list[TermLink]
    ranges: list[TermLink]
    through: TermLink  # the class itself, or the ancestor that has the property


class TermUseInTask(TypedDict):
    project: str
    task: str
    taskLabel: str
    taskType: TaskKind
    rule: str | None
    direction: Direction


class RdfNode(TypedDict):
    type: Literal["uri", "bnode", "literal", "triple"]
    value: str
    label: NotRequired[str]
    language: NotRequired[str]
    datatype: NotRequired[str]


class ResourceStatement(TypedDict):
    subject: RdfNode
    predicate: RdfNode
    object: RdfNode
    graphs: list[str | None]
    inferred: bool


class DescribedResource(UsedTerm):
    url: str
    vocabularies: list[str]
    labels: list[TaggedText]
    alternativeLabels: list[TaggedText]
    descriptions: list[TaggedText]
    notations: list[str]
    types: list[TermLink]
    paths: list[list[TermLink]]
    parents: list[TermLink]
    childCount: int
    children: list[TermLink]
    schemes: list[TermLink]
    domains: list[TermLink]
    ranges: list[TermLink]
    inverses: list[TermLink]
    equivalents: list[TermLink]
    related: list[TermLink]
    replacedBy: list[TermLink]
    ownProperties: list[ClassProperty]
    inheritedProperties: list[ClassProperty]
    incomingProperties: list[ClassProperty]
    instanceCount: int | None
    mappings: list[TermUseInTask]
    statementCount: int
    statements: list[ResourceStatement]
    referrers: list[Referrers]


def resource_url(iri: str) -> str:
    return f"/resource?{urlencode({'iri': iri})}"


def _by_kind[T](values: Mapping[Kind, T], default: T) -> ByKind[T]:
    return ByKind(
        classes=values.get("class", default),
        properties=values.get("property", default),
        concepts=values.get("concept", default),
        schemes=values.get("scheme", default),
        individuals=values.get("individual", default),
    )


def vocabulary(described: Vocabulary, language: str) -> InstalledVocabulary:
    return InstalledVocabulary(
        iri=described.iri,
        label=described.label(language),
        description=described.description(language) or None,
        version=described.version or None,
        namespace=described.namespace or None,
        prefix=next(iter(described.prefixes), None),
        prefixes=dict(described.prefixes),
        languages=list(described.languages),
        counts=_by_kind(described.sizes, 0),
        error=described.failure or None,
    )


def summary(term: Term, language: str) -> TermSummary:
    label, description = term.label(language), term.description(language) or None
    return TermSummary(iri=term.iri, label=label, kind=term.kind, description=description, deprecated=term.deprecated)


def used(term: Term, usage: int, language: str) -> UsedTerm:
    return {**summary(term, language), "usage": usage}


def hit(found: Hit, term: Term, language: str) -> FoundTerm:
    label = found.label
    return {
        **summary(term, language),
        "vocabulary": found.index.iri,
        "score": round(found.score, 1),
        "matched": None if label.role == Role.HIDDEN else _text(Text(label.text, label.language)),
    }


def page(found: Page, language: str) -> EntityPage:
    results: list[ListedEntity] = [{**summary(each, language), "types": list(each.types)} for each in found.entities]
    return EntityPage(count=found.count, results=results)


def vocabulary_trees(trees: Trees, whole: Vocabulary | None, language: str) -> VocabularyTrees:
    return {
        "iri": whole.iri if whole else None,
        "label": whole.label(language) if whole else None,
        "rootCounts": _by_kind({kind: forest.count for kind, forest in trees.forests.items()}, 0),
        **_by_kind({kind: _nodes(forest.nodes, trees) for kind, forest in trees.forests.items()}, list[TermNode]()),
    }


def term_tree(term: Term, paths: Iterable[Sequence[Term]], trees: Trees, language: str) -> TermTree:
    forest: Forest = trees.forests[term.kind]
    return {
        **summary(term, language),
        "paths": [[TermLink(iri=each.iri, label=each.label(language)) for each in path] for path in paths],
        "childCount": forest.count,
        "children": _nodes(forest.nodes, trees),
    }


def _nodes(nodes: Iterable[Node], trees: Trees) -> list[TermNode]:
    spelt = []
    for node in nodes:
        entry = TermNode(
            iri=node.iri,
            label=node.label,
            kind=node.kind,
            deprecated=node.deprecated,
            usage=trees.usage[node.iri],
            cycle=node.is_cycle,
            childCount=node.child_count,
        )
        if node.children is not None:
            entry["children"] = _nodes(node.children, trees)
        spelt.append(entry)
    return spelt


def resource(found: Resource, uses: Iterable[TermUse], language: str) -> DescribedResource:
    term, labels = found.term, found.labels

    def link(iri: str) -> TermLink:
        return TermLink(iri=iri, label=labels[iri])

    def links(iris: Iterable[str]) -> list[TermLink]:
        return list(map(link, iris))

    def properties(listed: Iterable[tuple[Term, str]]) -> list[ClassProperty]:
        return [
            {
                **used(each, found.usage[each.iri], language),
                "domains": links(each.domains),
                "ranges": links(each.ranges),
                "through": link(owner),
            }
            for each, owner in listed
        ]

    return {
        **used(term, found.usage[term.iri], language),
        "url": resource_url(term.iri),
        "vocabularies": found.vocabularies,
        "labels": list(map(_text, term.labels)),
        "alternativeLabels": list(map(_text, term.alternative_labels)),
        "descriptions": list(map(_text, term.descriptions)),
        "notations": list(term.notations),
        "types": links(term.types),
        "paths": list(map(links, found.paths)),
        "parents": links(term.parents),
        "childCount": found.child_count,
        "children": links(found.children),
        "schemes": links(term.schemes),
        "domains": links(term.domains),
        "ranges": links(term.ranges),
        "inverses": links(term.inverses),
        "equivalents": links(term.equivalents),
        "related": links(term.related),
        "replacedBy": links(term.replaced_by),
        "ownProperties": properties((each, term.iri) for each in found.own_properties),
        "inheritedProperties": properties(found.inherited_properties),
        "incomingProperties": properties(found.incoming_properties),
        "instanceCount": found.instance_count,
        "mappings": list(map(_use, uses)),
        "statementCount": found.statement_count,
        "statements": [_statement(each, labels) for each in found.statements],
        "referrers": [{"property": link(iri), **page(each, language)} for iri, each in found.referrers.items()],
    }


def _use(use: TermUse) -> TermUseInTask:
    return TermUseInTask(
        project=use.project_id,
        task=use.task.id,
        taskLabel=use.task.metadata.label or use.task.id,
        taskType=kind_of(use.task),
        rule=use.rule_id,
        direction=use.direction,
    )


def _text(text: Text) -> TaggedText:
    return TaggedText(value=text.value, language=text.language or None)


def _statement(statement: Statement, labels: Mapping[str, str]) -> ResourceStatement:
    subject, predicate, value = (_node(node, labels) for node in statement.triple)
    graphs = [graph.value if isinstance(graph, rdf.NamedNode) else None for graph in statement.graphs]
    return ResourceStatement(
        subject=subject, predicate=predicate, object=value, graphs=graphs, inferred=statement.is_inferred
    )


def _node(node: object, labels: Mapping[str, str]) -> RdfNode:
    if isinstance(node, rdf.NamedNode):
        return RdfNode(type="uri", value=node.value, label=labels[node.value])
    if isinstance(node, rdf.BlankNode):
        return RdfNode(type="bnode", value=node.value)
    if not isinstance(node, rdf.Literal):
        return RdfNode(type="triple", value=str(node))
    if node.language:
        return RdfNode(type="literal", value=node.value, language=node.language)
    return RdfNode(type="literal", value=node.value, datatype=node.datatype.value)
