"""A vocabulary as plain data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sericin.kg.model.names import OWL, RDF, RDFS, XSD, Prefixes

type Kind = Literal["class", "property", "concept", "scheme", "individual"]
KINDS: tuple[Kind, ...] = ("class", "property", "concept", "scheme", "individual")

SKOS = "http://www.w3.org/2004/02/skos/core#"
TOP_CLASSES = frozenset({OWL + "Thing", RDFS + "Resource"})

_SCHEMA_VALUES = (
    "Text", "Number", "Integer", "Float", "Boolean", "Date", "DateTime", "Time", "CssSelectorType", "XPathType",
    "PronounceableText",
)  # fmt: skip
_LITERAL_CLASSES = frozenset(
    {RDFS + "Literal", *(RDF + name for name in ("langString", "PlainLiteral", "XMLLiteral", "HTML", "JSON"))}
    | {f"{scheme}://schema.org/{name}" for scheme in ("http", "https") for name in _SCHEMA_VALUES}
)


class Text(NamedTuple):
    value: str
    language: str = ""


type Texts = tuple[Text, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Term:
    iri: str
    kind: Kind
    labels: Texts = ()
    alternative_labels: Texts = ()
    hidden_labels: Texts = ()  # misspellings and the like: found, never shown
    notations: tuple[str, ...] = ()
    descriptions: Texts = ()
    types: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()  # superclasses, superproperties or broader concepts
    schemes: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()  # any of them: unions and domainIncludes are spelt out
    ranges: tuple[str, ...] = ()
    restricted_by: tuple[str, ...] = ()  # of a property: the classes with an OWL restriction on it
    inverses: tuple[str, ...] = ()
    equivalents: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    replaced_by: tuple[str, ...] = ()
    deprecated: bool = False

    @property
    def name(self) -> str:
        return local_name(self.iri)

    def label(self, language: str = "") -> str:
        return in_language(self.labels, language) or self.name

    def description(self, language: str = "") -> str:
        return in_language(self.descriptions, language)

    @property
    def takes_entities(self) -> bool:
        """A property may take both entities and literals, and one that says nothing takes both."""
        if OWL + "DatatypeProperty" in self.types:
            return False
        return OWL + "ObjectProperty" in self.types or not self.ranges or not all(map(is_datatype, self.ranges))

    @property
    def takes_literals(self) -> bool:
        if OWL + "ObjectProperty" in self.types:
            return False
        return OWL + "DatatypeProperty" in self.types or not self.ranges or any(map(is_datatype, self.ranges))


@dataclass(frozen=True, slots=True, kw_only=True)
class Vocabulary:
    iri: str  # of its graph
    labels: Texts = ()
    descriptions: Texts = ()
    version: str = ""
    failure: str = ""  # why its terms are missing
    namespace: str = ""  # of most of its terms
    prefixes: Prefixes = field(default_factory=dict)
    languages: tuple[str, ...] = ()  # of its labels, the most frequent first
    sizes: Mapping[Kind, int] = field(default_factory=dict)
    terms: Mapping[str, Term] = field(default_factory=dict)
    listings: Mapping[str, Sequence[str]] = field(default_factory=dict)  # made by `listings_of`

    def label(self, language: str = "") -> str:
        return in_language(self.labels, language) or next(iter(self.prefixes), self.iri)

    def description(self, language: str = "") -> str:
        return in_language(self.descriptions, language)

    def listed(self, listing: Listing, key: str) -> Sequence[str]:
        return self.listings.get(f"{listing} {key}", ())


type Listing = Literal["kind", "roots", "children", "domain", "range", "members", "instances"]


def listings_of(terms: Mapping[str, Term]) -> dict[str, list[str]]:
    """The terms by what they point to, so that no question needs a scan."""
    listings = defaultdict[str, list[str]](list)
    for term in terms.values():
        keys = [f"kind {term.kind}", *(f"children {parent}" for parent in term.parents)]
        keys += [f"members {scheme}" for scheme in term.schemes]
        if term.kind == "property":
            keys += [f"domain {domain}" for domain in {*(term.domains or [""]), *term.restricted_by}]
            keys += [f"range {range_}" for range_ in term.ranges]
        elif term.kind == "individual":
            keys += [f"instances {type_}" for type_ in term.types]
        for key in keys:
            listings[key].append(term.iri)
    for root in _roots(terms, listings):
        listings[f"roots {root.kind}"].append(root.iri)
    return dict(listings)


def _roots(terms: Mapping[str, Term], listings: Mapping[str, list[str]]) -> Iterable[Term]:
    """Terms from which all others can be reached: those with no parent here, and one of each cycle at the top."""

    def parents(term: Term) -> list[Term]:
        return [terms[iri] for iri in term.parents if iri in terms and terms[iri].kind == term.kind]

    reached: set[str] = set()

    def reach(root: Term) -> None:
        pending = [root.iri]
        while pending:
            if (iri := pending.pop()) not in reached and terms[iri].kind == root.kind:
                reached.add(iri)
                pending += listings.get(f"children {iri}", ())

    for term in terms.values():
        if not parents(term):
            reach(term)
            yield term
    for term in terms.values():
        while term.iri not in reached:
            top, climbed = term, set()
            while top.iri not in climbed:
                climbed.add(top.iri)
                top = parents(top)[0]
            reach(top)
            yield top


def in_language(texts: Sequence[Text], language: str) -> str:
    """The text in that language or a variant of it, else an English one, one with no language, or any."""
    if len(texts) < 2:
        return texts[0].value if texts else ""
    wanted = language.lower() or "en"
    family = wanted.partition("-")[0]

    def distance(text: Text) -> tuple[bool, ...]:
        own = text.language.partition("-")[0]
        return text.language != wanted, own != family, own != "en", own != ""

    return min(texts, key=distance).value


def local_name(iri: str) -> str:
    return iri[len(namespace_of(iri)) :].rstrip("/#") or iri


def namespace_of(iri: str) -> str:
    found = re.match(r".*[/#:](?=.)", iri)
    return found[0] if found else ""


def is_datatype(iri: str) -> bool:
    return iri.startswith(XSD) or iri in _LITERAL_CLASSES
