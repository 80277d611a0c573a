"""The RDF syntaxes: their names, and writing entities in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import BinaryIO

import polars as pl
from pyoxigraph import Literal, Quad, RdfFormat, parse, serialize

from sericin.kg.datasets.files import plain_name
from sericin.kg.datasets.rdf.ntriples import write_entities, written_targets
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import NOT_IN_XML, RDF, Prefixes

# By name or extension, in lower case and without punctuation.
_SYNTAXES = {
    spelling: syntax
    for syntax, spellings in [
        (RdfFormat.N_TRIPLES, "nt ntriple ntriples ntriplesutf8 ntriplesascii"),
        (RdfFormat.N_QUADS, "nq nquad nquads nquadsutf8 nquadsascii"),
        (RdfFormat.TURTLE, "ttl turtle"),
        (RdfFormat.TRIG, "trig"),
        (RdfFormat.N3, "n3 notation3"),
        (RdfFormat.RDF_XML, "rdf rdfs owl xml rdfxml rdfxmlabbrev"),
        (RdfFormat.JSON_LD, "json jsonld"),
    ]
    for spelling in spellings.split()
}
_CHOICES = "N-Triples, N-Quads, Turtle, TriG, N3, RDF/XML or JSON-LD"

_RDF_XML_SYNTAX_TERMS = "RDF ID about bagID parseType resource nodeID datatype li aboutEach aboutEachPrefix Description"
_NOT_IN_XML = re.compile(NOT_IN_XML)


def syntax_named(name: str) -> RdfFormat:
    syntax = _SYNTAXES.get(re.sub(r"[\W_]", "", name).lower()) or RdfFormat.from_media_type(name)
    if syntax is None:
        raise InvalidInputError(f"'{name}' is not an RDF format. Use {_CHOICES}.")
    return syntax


def syntax_of_file(name: str) -> RdfFormat:
    syntax = _SYNTAXES.get(PurePosixPath(plain_name(name)).suffix[1:].lower())
    if syntax is None:
        raise InvalidInputError(
            f"The name '{name}' does not tell the RDF format. End it in .nt, .nq, .ttl, .trig, .n3, .rdf or .jsonld, "
            f"or set 'format' to {_CHOICES}."
        )
    return syntax


def write_rdf(
    parts: Sequence[tuple[Schema, Iterable[Entities]]],
    file: BinaryIO,
    syntax: RdfFormat,
    prefixes: Prefixes,
    graph: str = "",
) -> int:
    """Write the triples with their lexical forms, and return how many. `graph` counts where a syntax has graphs."""
    graph = graph if syntax.supports_datasets else ""
    if syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS):
        return sum(write_entities(schema, batches, file, graph) for schema, batches in parts)
    if syntax == RdfFormat.RDF_XML:
        for schema, _ in parts:
            _check_properties_for_xml(schema)
    with TemporaryFile() as lines:
        count = write_rdf(parts, lines, RdfFormat.N_QUADS, prefixes, graph)
        lines.seek(0)
        write_quads(parse(lines, RdfFormat.N_QUADS, lenient=True), file, syntax, prefixes)
    return count


def write_quads(quads: Iterable[Quad], file: BinaryIO, syntax: RdfFormat, prefixes: Prefixes) -> None:
    if syntax == RdfFormat.RDF_XML:
        quads = _checked_for_xml(quads)
    # In JSON-LD, a prefix such as `urn` or `geo` would change what IRIs of that scheme mean.
    usable = {} if syntax == RdfFormat.JSON_LD else dict(filter(_can_be_declared, prefixes.items()))
    serialize(quads, file, syntax, prefixes=usable)


def _can_be_declared(prefix: tuple[str, str]) -> bool:
    name, namespace = prefix
    if not re.fullmatch(r"(?!(?i:xml)|its$)[A-Za-z][A-Za-z0-9_-]*", name) or (name == "rdf" and namespace != RDF):
        return False
    return are_iris(pl.Series([namespace])).item() is True


def suits_rdf_xml(property_iri: str) -> bool:
    is_reserved = property_iri.startswith(RDF) and property_iri.removeprefix(RDF) in _RDF_XML_SYNTAX_TERMS.split()
    return not is_reserved and re.search(r"[^\W\d][\w.-]*\Z", property_iri) is not None


def _check_properties_for_xml(schema: Schema) -> None:
    for target in written_targets(schema):
        _check_property_for_xml(target.property)


@lru_cache(maxsize=4096)
def _check_property_for_xml(property_iri: str) -> None:
    if not suits_rdf_xml(property_iri):
        raise InvalidInputError(
            f"RDF/XML cannot hold the property '{property_iri}', which does not end in a usable XML name. "
            "Rename it, or write Turtle."
        )


def _checked_for_xml(quads: Iterable[Quad]) -> Iterator[Quad]:
    for quad in quads:
        _check_property_for_xml(quad.predicate.value)
        if isinstance(quad.object, Literal) and (found := _NOT_IN_XML.search(quad.object.value)):
            raise InvalidInputError(
                f"RDF/XML cannot hold the character U+{ord(found[0]):04X} in the {quad.predicate} of {quad.subject}. "
                "Remove it, or write Turtle."
            )
        yield quad
