"""Classes and properties as Silk's API spells them. It has room for one domain and one range."""

from collections.abc import Iterable

from sericin.kg.model.names import OWL, RDF, Prefixes, shorten
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Term, Vocabulary

type Json = dict[str, object]


def spelt(iri: str, prefixes: Prefixes) -> str:
    return shorten(iri, prefixes).removeprefix("<").removesuffix(">")


def class_json(term: Term, prefixes: Prefixes) -> Json:
    return {"genericInfo": _info(term, prefixes), "parentClasses": [spelt(each, prefixes) for each in term.parents]}


def property_json(term: Term, prefixes: Prefixes, domain: str | None = None, range_: str | None = None) -> Json:
    ends = {"domain": domain or next(iter(term.domains), None), "range": range_ or next(iter(term.ranges), None)}
    kind = RDF + "Property"
    if term.takes_entities != term.takes_literals:
        kind = OWL + ("ObjectProperty" if term.takes_entities else "DatatypeProperty")
    return {
        "genericInfo": _info(term, prefixes),
        **{name: spelt(iri, prefixes) for name, iri in ends.items() if iri},
        "domains": [spelt(each, prefixes) for each in term.domains],
        "ranges": [spelt(each, prefixes) for each in term.ranges],
        "propertyType": kind,
    }


def cache_json(vocabularies: Iterable[Vocabulary]) -> Json:
    return {
        "vocabularies": [
            {
                "genericInfo": {"uri": each.iri, "label": each.label()},
                "classes": [class_json(term, {}) for term in Catalog([each]).terms("class")],
                "properties": [property_json(term, {}) for term in Catalog([each]).terms("property")],
            }
            for each in vocabularies
        ]
    }


def _info(term: Term, prefixes: Prefixes) -> Json:
    described = {"description": text} if (text := term.description()) else {}
    alternatives = [text.value for text in term.alternative_labels]
    return {
        "uri": spelt(term.iri, prefixes),
        "URI": term.iri,
        "label": term.label(),
        "altLabels": alternatives,
        **described,
    }
