"""Identifiers, IRIs and prefixes."""

import re
from collections.abc import Container, Mapping
from urllib.parse import quote_plus

from sericin.kg.model.errors import InvalidInputError, did_you_mean

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SHACL = "http://www.w3.org/ns/shacl#"
RDF_TYPE = RDF + "type"
SAME_AS = OWL + "sameAs"

# Graphs under this namespace hold configuration. Clients can read them by name, and never write them.
SYSTEM_GRAPHS = "urn:sericin:system:"
INFERRED_GRAPH = SYSTEM_GRAPHS + "inferred"

type Prefixes = Mapping[str, str]

DEFAULT_PREFIXES: Prefixes = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}

# The characters that XML cannot hold, as a pattern that both Python and Polars read.
NOT_IN_XML = r"[\x00-\x08\x0B\x0C\x0E-\x1F\uFFFE\uFFFF]"

# Identifiers become file names, which most file systems cut off at 255 bytes.
_IDENTIFIER = re.compile(r"[A-Za-z0-9_-]{1,240}")


def check_identifier(identifier: str, what: str) -> str:
    if not _IDENTIFIER.fullmatch(identifier):
        raise InvalidInputError(f"'{identifier}' is not a valid {what} id: use 1 to 240 letters, digits, '_' and '-'.")
    return identifier


def check_namespace(prefix: str, namespace: str) -> str:
    if not re.fullmatch(r"[^\W\d_][\w.-]*(?<!\.)", prefix):
        raise InvalidInputError(f"'{prefix}' is not a valid prefix: start with a letter; then also digits, '_' or '-'.")
    if not re.fullmatch(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|\\^`]*', namespace):
        raise InvalidInputError(f"The namespace '{namespace}' is not an absolute IRI.")
    return namespace


def identifier_characters(text: str) -> str:
    """`text` without the characters that an identifier cannot hold."""
    return re.sub(r"[^A-Za-z0-9_-]", "", text)


def unused_identifier(label: str, taken: Container[str], fallback: str) -> str:
    """An identifier that resembles `label`, numbered if need be."""
    stem = identifier_characters(label)[:100] or fallback
    candidate, number = stem, 1
    while candidate in taken:
        number += 1
        candidate = f"{stem}{number}"
    return candidate


def form_encode(text: str) -> str:
    """Encode as Java's URLEncoder does, which differs from Python's in `*` and `~`."""
    return quote_plus(text, safe="*").replace("~", "%7E")


def resolve(name: str, prefixes: Prefixes) -> str:
    """The IRI or plain name that `<iri>`, `prefix:local` or a bare name stands for."""
    if name.startswith("<") and name.endswith(">"):
        return name[1:-1]
    prefix, colon, local = name.partition(":")
    if not colon or name.startswith(("http:", "https:", "urn:")) or local.startswith("//"):
        return name
    namespace = prefixes.get(prefix, DEFAULT_PREFIXES.get(prefix))
    if namespace is None:
        raise InvalidInputError(
            f"Unknown prefix '{prefix}' in '{name}'. Add it to the project, or write the IRI as <...>."
            + did_you_mean(prefix, prefixes)
        )
    return namespace + local


def shorten(iri: str, prefixes: Prefixes) -> str:
    """The shortest spelling of `iri` that `resolve` reads back."""
    for prefix, namespace in sorted(prefixes.items(), key=lambda item: (-len(item[1]), item[0])):
        local = iri.removeprefix(namespace)
        if local != iri and re.fullmatch(r'[^\\/#\[\]<>=!"{}\s]*', local) and prefix not in ("http", "https", "urn"):
            return f"{prefix}:{local}"
    return f"<{iri}>" if re.search(r'[:\\/\[\]<>=!"\s]|^\?', iri) else iri
