"""What RDFS, OWL, SKOS and schema.org call the things that a vocabulary says."""

from collections.abc import Mapping

from sericin.kg.model.names import OWL, RDF, RDFS
from sericin.kg.semantics.vocabularies.model import SKOS, Kind

DCTERMS = "http://purl.org/dc/terms/"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
VANN = "http://purl.org/vocab/vann/"
_DC = "http://purl.org/dc/elements/1.1/"
_DCAM = "http://purl.org/dc/dcam/"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"


def _schema(name: str) -> tuple[str, str]:
    return f"https://schema.org/{name}", f"http://schema.org/{name}"


# In the order in which one is preferred to another.
LABELS = (
    SKOS + "prefLabel", SKOS_XL + "prefLabel", RDFS + "label", DCTERMS + "title", _DC + "title", *_schema("name"),
    "http://xmlns.com/foaf/0.1/name",
)  # fmt: skip
ALTERNATIVE_LABELS = (
    SKOS + "altLabel", SKOS_XL + "altLabel", DCTERMS + "alternative", *_schema("alternateName"),
    _OBO + "hasExactSynonym", _OBO + "hasRelatedSynonym",
)  # fmt: skip
HIDDEN_LABELS = (SKOS + "hiddenLabel", SKOS_XL + "hiddenLabel")
DESCRIPTIONS = (
    SKOS + "definition", "http://www.w3.org/ns/prov#definition", "http://purl.obolibrary.org/obo/IAO_0000115",
    RDFS + "comment", DCTERMS + "description", _DC + "description", *_schema("description"), SKOS + "scopeNote",
)  # fmt: skip
DOMAINS = (RDFS + "domain", *_schema("domainIncludes"), _DCAM + "domainIncludes")
RANGES = (RDFS + "range", *_schema("rangeIncludes"), _DCAM + "rangeIncludes")
INVERSES = (OWL + "inverseOf", *_schema("inverseOf"))
EQUIVALENTS = (OWL + "equivalentClass", OWL + "equivalentProperty", SKOS + "exactMatch")
REPLACEMENTS = (*_schema("supersededBy"), DCTERMS + "isReplacedBy")
STATUS = "http://www.w3.org/2003/06/sw-vocab-status/ns#term_status"

_PROPERTY_TYPES = (
    "Object", "Datatype", "Annotation", "Ontology", "Functional", "InverseFunctional", "Transitive", "Symmetric",
    "Asymmetric", "Reflexive", "Irreflexive", "Deprecated",
)  # fmt: skip
KIND_OF_TYPE: Mapping[str, Kind] = {
    **dict.fromkeys((RDFS + "Class", OWL + "Class", OWL + "DeprecatedClass", RDFS + "Datatype"), "class"),
    **dict.fromkeys((RDF + "Property", *(f"{OWL}{name}Property" for name in _PROPERTY_TYPES)), "property"),
    SKOS + "Concept": "concept",
    SKOS + "ConceptScheme": "scheme",
}
