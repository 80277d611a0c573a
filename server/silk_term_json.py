"""Classes and properties as Silk's API spells them. It has room for one domain and one range, so lists are added."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from sericin.kg.model.names import OWL, RDF, Prefixes, shorten
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Term, Vocabulary


class GenericInfo(TypedDict):
    uri: str
    URI: str
    label: str
    altLabels: list[str]
    description: NotRequired[str]


class VocabularyClass(TypedDict):
    genericInfo: GenericInfo
    parentClasses: list[str]


class VocabularyProperty(TypedDict):
    genericInfo: GenericInfo
    domain: NotRequired[str]
    range: NotRequired[str]
    domains: list[str]
    ranges: list[str]
    propertyType: str


class ClassRelation(TypedDict):
    property: VocabularyProperty
    targetClass: VocabularyClass


class ClassRelations(TypedDict):
    forwardRelations: list[ClassRelation]
    backwardRelations: list[ClassRelation]


class CachedVocabulary(TypedDict):
    genericInfo: GenericInfo
    classes: list[VocabularyClass]
    properties: list[VocabularyProperty]


class VocabularyCache(TypedDict):
    vocabularies: list[CachedVocabulary]


def class_json(term: Term, prefixes: Prefixes) -> VocabularyClass:
    return VocabularyClass(
        genericInfo=_info(term, prefixes), parentClasses=[_spelt(each, prefixes) for each in term.parents]
    )


def property_json(term: Term, prefixes: Prefixes, domain: str = "", range_: str = "") -> VocabularyProperty:
    kind = RDF + "Property"
    if term.takes_entities != term.takes_literals:
        kind = OWL + ("ObjectProperty" if term.takes_entities else "DatatypeProperty")
    domains, ranges = ([_spelt(each, prefixes) for each in ends] for ends in (term.domains, term.ranges))
    spelt = VocabularyProperty(genericInfo=_info(term, prefixes), domains=domains, ranges=ranges, propertyType=kind)
    if domain or domains:
        spelt["domain"] = domain or domains[0]
    if range_ or ranges:
        spelt["range"] = range_ or ranges[0]
    return spelt


def cache_json(vocabularies: Iterable[Vocabulary]) -> VocabularyCache:
    return VocabularyCache(
        vocabularies=[
            CachedVocabulary(
                genericInfo=GenericInfo(uri=each.iri, URI=each.iri, label=each.label(), altLabels=[]),
                classes=[class_json(term, {}) for term in Catalog([each]).terms("class")],
                properties=[property_json(term, {}) for term in Catalog([each]).terms("property")],
            )
            for each in vocabularies
        ]
    )


def _spelt(iri: str, prefixes: Prefixes) -> str:
    return shorten(iri, prefixes).removeprefix("<").removesuffix(">") if prefixes else iri


def _info(term: Term, prefixes: Prefixes) -> GenericInfo:
    alternatives = [text.value for text in term.alternative_labels]
    info = GenericInfo(uri=_spelt(term.iri, prefixes), URI=term.iri, label=term.label(), altLabels=alternatives)
    if description := term.description():
        info["description"] = description
    return info
