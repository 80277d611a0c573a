"""How vocabularies, terms and entities are spelt in JSON."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlencode

from pyoxigraph import BlankNode, Literal, NamedNode, Triple

from sericin.kg.model.tasks import kind_of
from sericin.kg.model.term_uses import TermUse
from sericin.kg.semantics.vocabularies.browsing import Page, Resource, Trees
from sericin.kg.semantics.vocabularies.index import Role
from sericin.kg.semantics.vocabularies.model import Kind, Term, Text, Vocabulary
from sericin.kg.semantics.vocabularies.searching import Hit
from sericin.kg.semantics.vocabularies.trees import Node

type Json = dict[str, object]

PLURALS: Mapping[Kind, str] = {
    "class": "classes",
    "property": "properties",
    "concept": "concepts",
    "scheme": "schemes",
    "individual": "individuals",
}


def resource_url(iri: str) -> str:
    return f"/resource?{urlencode({'iri': iri})}"


def vocabulary(described: Vocabulary, language: str) -> Json:
    return {
        "iri": described.iri,
        "label": described.label(language),
        "description": described.description(language) or None,
        "version": described.version or None,
        "namespace": described.namespace or None,
        "prefix": next(iter(described.prefixes), None),
        "prefixes": dict(described.prefixes),
        "languages": described.languages,
        "counts": {plural: described.sizes.get(kind, 0) for kind, plural in PLURALS.items()},
        "error": described.failure or None,
    }


def summary(term: Term, language: str) -> Json:
    return {
        "iri": term.iri,
        "label": term.label(language),
        "kind": term.kind,
        "description": term.description(language) or None,
        "deprecated": term.deprecated,
    }


def hit(found: Hit, language: str) -> Json:
    label = found.label
    matched = None if label.role == Role.HIDDEN else _text(Text(label.text, label.language))
    return summary(found.term, language) | {
        "vocabulary": found.index.iri,
        "score": round(found.score, 1),
        "matched": matched,
    }


def page(found: Page, language: str) -> Json:
    results = [summary(each, language) | {"types": each.types} for each in found.entities]
    return {"count": found.count, "results": results}


def nodes(listed: Iterable[Node], trees: Trees) -> list[Json]:
    return [
        {
            "iri": node.iri,
            "label": node.label,
            "kind": node.kind,
            "deprecated": node.deprecated,
            "usage": trees.usage[node.iri],
            "cycle": node.is_cycle,
            "childCount": node.child_count,
            **({} if node.children is None else {"children": nodes(node.children, trees)}),
        }
        for node in listed
    ]


def resource(found: Resource, uses: Iterable[TermUse], language: str) -> Json:
    term, labels = found.term, found.labels

    def link(iri: str) -> Json:
        return {"iri": iri, "label": labels[iri]}

    def links(iris: Iterable[str]) -> list[Json]:
        return list(map(link, iris))

    def property_(each: Term, **owner: str) -> Json:
        ends: Json = {"domains": links(each.domains), "ranges": links(each.ranges), "usage": found.usage[each.iri]}
        return summary(each, language) | ends | {key: link(iri) for key, iri in owner.items()}

    return summary(term, language) | {
        "url": resource_url(term.iri),
        "vocabularies": found.vocabularies,
        "labels": list(map(_text, term.labels)),
        "alternativeLabels": list(map(_text, term.alternative_labels)),
        "descriptions": list(map(_text, term.descriptions)),
        "notations": term.notations,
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
        "ownProperties": list(map(property_, found.own_properties)),
        "inheritedProperties": [property_(each, inheritedFrom=owner) for each, owner in found.inherited_properties],
        "incomingProperties": [property_(each, pointsAt=owner) for each, owner in found.incoming_properties],
        "usage": found.usage[term.iri],
        "instanceCount": found.instance_count,
        "mappings": list(map(_use, uses)),
        "statementCount": found.statement_count,
        "statements": [
            _triple(each.triple, labels)
            | {
                "graphs": [graph.value if isinstance(graph, NamedNode) else None for graph in each.graphs],
                "inferred": each.is_inferred,
            }
            for each in found.statements
        ],
        "referrers": [{"property": link(iri)} | page(each, language) for iri, each in found.referrers.items()],
    }


def _use(use: TermUse) -> Json:
    return {
        "project": use.project_id,
        "task": use.task.id,
        "taskLabel": use.task.metadata.label or use.task.id,
        "taskType": kind_of(use.task),
        "rule": use.rule_id,
        "direction": use.direction,
    }


def _text(text: Text) -> Json:
    return {"value": text.value, "language": text.language or None}


def _triple(triple: Triple, labels: Mapping[str, str]) -> Json:
    return {place: _node(node, labels) for place, node in zip(("subject", "predicate", "object"), triple, strict=True)}


def _node(node: object, labels: Mapping[str, str]) -> Json:
    """As in SPARQL's JSON results, with the label of an IRI."""
    match node:
        case NamedNode(value):
            return {"type": "uri", "value": value, "label": labels.get(value, value)}
        case BlankNode(value):
            return {"type": "bnode", "value": value}
        case Literal(value):
            tag = {"xml:lang": node.language} if node.language else {"datatype": node.datatype.value}
            return {"type": "literal", "value": value, **tag}
        case Triple():
            return {"type": "triple", "value": _triple(node, labels)}
    raise TypeError(node)
