"""A schema.org Dataset in the shape of DataCite's kernel 4."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sericin.kg.datasets.collectors._parts.json_ld import Node, items_of, nodes_of, texts_of
from sericin.kg.datasets.collectors._parts.xml_text import element, leaf

_NAMESPACE = "http://datacite.org/schema/kernel-4"
_FORMS = {
    "DOI": re.compile(r"(?:doi:|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,}/\S+)", re.IGNORECASE),
    "Handle": re.compile(r"(?:hdl:|https?://hdl\.handle\.net/)(\S+)"),
    "ARK": re.compile(r"(?:https?://\S+?/)?(ark:/?\S+)"),
    "URN": re.compile(r"(urn:\S+)", re.IGNORECASE),
    "PURL": re.compile(r"(https?://purl\.\S+)"),
    "URL": re.compile(r"(https?://\S+)"),
}
_DATES = {"dateCreated": "Created", "datePublished": "Issued", "dateModified": "Updated"}
_CONTRIBUTORS = {"editor": "Editor", "producer": "Producer", "sponsor": "Sponsor", "provider": "Distributor"}
_RELATIONS = {"citation": "IsReferencedBy", "sameAs": "IsIdenticalTo", "isPartOf": "IsPartOf", "hasPart": "HasPart"}
_DATE_FIELDS = {"Y": r"(?P<year>\d{4})", "M": r"(?P<month>\d\d?)", "D": r"(?P<day>\d\d?)"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Crosswalk:
    identifier_names: Mapping[str, Sequence[str]]  # for each type, what a PropertyValue calls it
    fallback_type: str
    falls_back_on_url: bool
    contributor_type: str
    date_formats: Mapping[str, str]  # by property

    def identifiers(self, dataset: Node, page: str) -> list[tuple[str, str]]:
        """Types and values, the most lasting first."""
        found = [each for item in items_of(dataset.get("identifier")) if (each := self._identifier(item))]
        found += (each for text in texts_of(dataset.get("@id")) if (each := _typed(text)) and each[0] == "DOI")
        if not found and self.falls_back_on_url:
            found = [("URL", each) for each in texts_of(dataset.get("url"), "@id")[:1] or [page]]
        order = [*_FORMS, self.fallback_type]
        return sorted(dict.fromkeys(found), key=lambda each: order.index(each[0]))

    def resource(self, dataset: Node, identifiers: Sequence[tuple[str, str]]) -> str:
        def texts(name: str, *keys: str) -> list[str]:
            return texts_of(dataset.get(name), *keys or ["name"])

        dates = {kind: self._date(name, text) for name, kind in _DATES.items() for text in texts(name)[:1]}
        keywords = [word.strip() for text in texts("keywords") for word in text.split(",")]
        formats = texts("encodingFormat") + texts("distribution", "encodingFormat", "fileFormat")
        related = [(each, kind) for name, kind in _RELATIONS.items() for each in map(_typed, texts(name, "@id", "url"))]
        contributors = {"contributor": self.contributor_type, **_CONTRIBUTORS}
        parts = [
            *(leaf("identifier", value, identifierType=kind) for kind, value in identifiers[:1]),
            _group(
                "creators",
                (_agent("creator", each) for each in items_of([dataset.get("creator") or dataset.get("author")])),
            ),
            _group(
                "titles",
                [leaf("title", each) for each in texts("name") or texts("headline")]
                + [leaf("title", each, titleType="AlternativeTitle") for each in texts("alternateName")],
            ),
            *(leaf("publisher", each) for each in texts("publisher")[:1]),
            *(leaf("publicationYear", year) for year in re.findall(r"^\d{4}", dates.get("Issued", ""))),
            leaf("resourceType", "Dataset", resourceTypeGeneral="Dataset"),
            _group("subjects", (leaf("subject", each) for each in keywords)),
            _group(
                "contributors",
                (
                    _agent("contributor", each, kind)
                    for name, kind in contributors.items()
                    for each in items_of(dataset.get(name))
                ),
            ),
            _group("dates", (leaf("date", text, dateType=kind) for kind, text in dates.items())),
            *(leaf("language", each) for each in texts("inLanguage", "alternateName", "name")[:1]),
            _group(
                "alternateIdentifiers",
                (leaf("alternateIdentifier", value, alternateIdentifierType=kind) for kind, value in identifiers[1:]),
            ),
            _group(
                "relatedIdentifiers",
                (
                    leaf("relatedIdentifier", each[1], relatedIdentifierType=each[0], relationType=kind)
                    for each, kind in related
                    if each
                ),
            ),
            _group("sizes", (leaf("size", each) for each in texts("distribution", "contentSize"))),
            _group("formats", (leaf("format", each) for each in dict.fromkeys(formats))),
            *(leaf("version", each) for each in texts("version")[:1]),
            _group("rightsList", map(_rights, items_of(dataset.get("license")))),
            _group(
                "descriptions", (leaf("description", each, descriptionType="Abstract") for each in texts("description"))
            ),
            _group("geoLocations", _places(dataset)),
            _group(
                "fundingReferences", (element("fundingReference", leaf("funderName", each)) for each in texts("funder"))
            ),
        ]
        return element("resource", "".join(parts), xmlns=_NAMESPACE)

    def _identifier(self, item: object) -> tuple[str, str] | None:
        for text in texts_of(item, "value", "url", "@id"):
            labels = {
                label for node in nodes_of(item) for label in texts_of([node.get("propertyID"), node.get("name")])
            }
            named = next((kind for kind, names in self.identifier_names.items() if labels.intersection(names)), None)
            typed = _typed(text)
            if named and not (typed and typed[0] == named):
                return named, text
            return typed or ((self.fallback_type, text) if self.fallback_type else None)
        return None

    def _date(self, name: str, text: str) -> str:
        """In ISO 8601 if it has the stated format, and otherwise as it is."""
        pieces = re.findall(r"Y+|M+|D+|.", self.date_formats[name].upper().partition("'T'")[0])
        if sorted(each[0] for each in pieces if each[0] in _DATE_FIELDS) != ["D", "M", "Y"]:
            return text
        match = re.match("".join(_DATE_FIELDS.get(each[0]) or re.escape(each) for each in pieces), text)
        return f"{match['year']}-{match['month']:0>2}-{match['day']:0>2}" if match else text


def _typed(text: str) -> tuple[str, str] | None:
    return next(((kind, match[1]) for kind, form in _FORMS.items() if (match := form.fullmatch(text))), None)


def _group(tag: str, members: Iterable[str]) -> str:
    content = "".join(members)
    return content and element(tag, content)


def _agent(tag: str, agent: object, contributor_type: str = "") -> str:
    node = agent if isinstance(agent, dict) else {"name": agent}
    given, family = (" ".join(texts_of(node.get(key))) for key in ("givenName", "familyName"))
    name = next(iter(texts_of(node.get("name"))), ", ".join(filter(None, (family, given))))
    orcids = [
        each for each in texts_of([node.get("@id"), node.get("identifier")], "url", "value") if "orcid.org/" in each
    ]
    parts = [leaf(f"{tag}Name", name), leaf("givenName", given), leaf("familyName", family)]
    parts += (leaf("nameIdentifier", each, nameIdentifierScheme="ORCID") for each in orcids[:1])
    parts += (leaf("affiliation", each) for each in texts_of(node.get("affiliation"), "name"))
    return name and element(tag, "".join(parts), contributorType=contributor_type)


def _rights(licence: object) -> str:
    address = next((each for each in texts_of(licence, "url", "@id") if "://" in each), None)
    return leaf("rights", next(iter(texts_of(licence, "name")), address), rightsURI=address)


def _places(dataset: Node) -> Iterator[str]:
    for place in items_of(dataset.get("spatialCoverage")):
        parts = [leaf("geoLocationPlace", each) for each in texts_of(place, "name")]
        for shape in (shape for node in nodes_of(place) for shape in nodes_of(node.get("geo"))):
            point = (
                leaf(f"point{key.title()}", each)
                for key in ("longitude", "latitude")
                for each in texts_of(shape.get(key))
            )
            sides = ("southBoundLatitude", "westBoundLongitude", "northBoundLatitude", "eastBoundLongitude")
            corners = " ".join(texts_of(shape.get("box"))).replace(",", " ").split()
            parts += (
                _group("geoLocationPoint", point),
                _group("geoLocationBox", map(leaf, sides, corners, strict=False)),
            )
        yield _group("geoLocation", parts)
