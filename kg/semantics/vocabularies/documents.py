"""The RDF documents that vocabularies come in."""

from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import Quad

from sericin.kg.model.errors import NotFoundError, UnsupportedFormatError
from sericin.kg.store.syntaxes import type_of_document
from sericin.kg.store.uploads import Document, parsed


def document_at(path: Path) -> Document:
    if not path.is_file():
        raise NotFoundError(f"There is no file '{path}'.")
    if (media_type := type_of_document(None, path.name)) is None:
        raise UnsupportedFormatError(
            f"The name '{path.name}' does not tell the RDF format. End it in .ttl, .nt, .rdf, .owl or .jsonld."
        )
    return Document(path, media_type, path.name)


def read_quads(document: Document, base: str, prefixes: dict[str, str]) -> Iterator[Quad]:
    """Adds the document's own to `prefixes`."""
    with parsed(document, base) as quads:
        for quad in quads:
            prefixes |= quads.prefixes  # those of RDF/XML are gone by the end
            yield quad
            break
        yield from quads
        prefixes |= quads.prefixes
