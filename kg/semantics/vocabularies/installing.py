"""Turns the documents of a vocabulary into a patch. A server calls this in a worker."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pyoxigraph import Triple

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.semantics.vocabularies.documents import read_quads
from sericin.kg.semantics.vocabularies.reading import read_triples
from sericin.kg.semantics.vocabularies.register import record
from sericin.kg.store.patches import Action, Step, graph_iri
from sericin.kg.store.syntaxes import type_of_document
from sericin.kg.store.uploads import MAX_EXPANSION, Document, Spool

_ACCEPT = "text/turtle, application/rdf+xml;q=0.9, application/n-triples;q=0.8, application/ld+json;q=0.7, */*;q=0.1"
_NO_BASE = "urn:sericin:no-base:/"


@dataclass(frozen=True, slots=True, kw_only=True)
class Installation:
    iri: str | None = None  # without one, the vocabulary names itself
    documents: Sequence[Document] = ()
    url: str | None = None  # in place of documents
    prefix: str | None = None


@dataclass(frozen=True, slots=True)
class InstallationPlan:
    iri: str
    steps: list[Step]
    record: list[Triple]


def plan_installation(wanted: Installation, network: NetworkGuard, folder: Path, max_bytes: int) -> InstallationPlan:
    documents, base, source = wanted.documents, wanted.iri or _NO_BASE, None
    if wanted.url:
        response = network.download(wanted.url, folder / "download", max_bytes, _ACCEPT)
        source = _without_secrets(wanted.url)
        declared = response.headers.get("content-type")
        documents = [vocabulary_document(folder / "download", declared, response.url.path, f"The document {source}")]
        base = wanted.iri or source
    iri = wanted.iri or _own_iri(documents, base)
    graph_iri(iri)
    size = sum(document.path.stat().st_size for document in documents)
    spool, found = Spool(folder, min(max_bytes, (32 << 20) + MAX_EXPANSION * size)), dict[str, str]()
    for document in documents:
        spool.add(iri, (quad.triple for quad in read_quads(document, iri if base == _NO_BASE else base, found)))
    additions = spool.steps(Action.ADD)
    if not any(step.size for step in additions):
        raise InvalidInputError("The vocabulary has no triples.")
    return InstallationPlan(iri, [Step(Action.CLEAR, iri), *additions], list(record(iri, found, wanted.prefix, source)))


def _own_iri(documents: Sequence[Document], base: str) -> str:
    iri = read_triples((quad for document in documents for quad in read_quads(document, base, {})), None, {}).iri
    if not iri or iri.startswith(_NO_BASE):
        raise InvalidInputError("The vocabulary does not say what its IRI is. Give one with '?iri='.")
    return iri


def vocabulary_document(path: Path, declared: str | None, file_name: str, name: str) -> Document:
    """Web servers and curl rarely declare the right type, so the first characters may have to tell."""
    with path.open("rb") as file:
        start = file.read(2048).removeprefix(codecs.BOM_UTF8).lstrip()
    if re.match(rb"(?is)(<\?xml[^>]*>\s*)?(<!doctype html|<html)", start):
        raise InvalidInputError(
            f"{name} is a web page, not RDF. Use the address of the vocabulary's Turtle or RDF/XML."
        )
    media_type = type_of_document(declared, file_name)
    if media_type in (None, "text/plain"):
        is_xml, is_json = re.match(rb"<[?!]|<[\w.:-]+\s|\xff\xfe|\xfe\xff", start), re.match(rb"(\[\s*)?\{", start)
        media_type = "application/rdf+xml" if is_xml else "application/ld+json" if is_json else "text/turtle"
    return Document(path, media_type, name)


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
