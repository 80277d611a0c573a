"""RDF in every form that a caller may hold it in: files, Turtle text, frames and rdflib graphs."""

import io
import sys
from collections.abc import Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, TypeGuard

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.files import Member, members, staged_file
from sericin.kg.datasets.rdf.parsing import read_triples
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.guards.files import FileGuard
from sericin.kg.library.calls import public, warn
from sericin.kg.library.files import File, as_path, check_replaceable, scratch_folder
from sericin.kg.library.tables import Frame, as_frame
from sericin.kg.library.triple_frames import from_terms, to_terms
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import XSD
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.triples import merged, write_triples

if TYPE_CHECKING:
    import rdflib

type Part = File | Frame | rdflib.Graph
type Rdf = Part | Sequence[Part]


@public
def read(data: Rdf) -> pl.DataFrame:
    """The triples of RDF files, Turtle text, rdflib graphs or frames, as one frame."""
    return from_terms(terms_of(data))


@public
def write(data: Rdf, out: File) -> None:
    """Saves triples or links. The extension of `out` picks the syntax."""
    path = as_path(out)
    syntax = syntax_of_file(path.name)
    check_replaceable(path)
    triples = terms_of(data)
    with scratch_folder(path.parent) as scratch:
        with staged_file(Staging(scratch), path.name) as (stream, staged):
            write_triples(triples, stream, syntax)
        staged.path.replace(path)


@public
def to_rdflib(data: Rdf) -> rdflib.Graph:
    """The triples or links as an rdflib graph, in which literals keep their spelling."""
    from rdflib import BNode, Graph, Literal, URIRef

    def node(text: str) -> BNode | URIRef:
        return BNode(text[2:]) if text.startswith("_:") else URIRef(text)

    triples, graph = read(data), Graph()
    is_triple_term = pl.col("datatype").is_null() & pl.col("object").str.starts_with("<<(")
    if triples.filter(is_triple_term | pl.col("language").str.contains("--")).height:
        raise InvalidInputError("An rdflib graph cannot hold triple terms or text directions, which RDF 1.2 added.")
    for subject, predicate, text, datatype, language in triples.iter_rows():
        is_plain = language or datatype == XSD + "string"
        value = Literal(text, language, None if is_plain else datatype, normalize=False) if datatype else node(text)
        graph.add((node(subject), URIRef(predicate), value))
    return graph


def terms_of(data: object) -> pl.DataFrame:
    """In the engine's form, with all graphs merged."""
    return merged(batches_of(data))


def is_rdflib_graph(value: object) -> TypeGuard[rdflib.Graph]:
    return "rdflib" in sys.modules and isinstance(value, sys.modules["rdflib"].Graph)


def batches_of(data: object) -> Iterator[pl.DataFrame]:
    """Those of a syntax with named graphs have the column `g`."""
    context = PluginContext()
    for part in data if isinstance(data, list | tuple) else [data]:
        if is_rdflib_graph(part):
            yield from _rdflib_batches(part, context)
        elif isinstance(part, str) and "\n" in part:
            yield from read_triples(_text(part, "The text"), RdfFormat.TRIG, context.warn, rename_blank_nodes=True)
        elif isinstance(part, str | PathLike):
            name = str(path := as_path(part))
            for member in members(PluginContext(files=FileGuard(stand_ins={name: path})), name):
                yield from read_triples(member, syntax_of_file(member.name), context.warn, rename_blank_nodes=True)
        else:
            yield to_terms(as_frame(part))
    warn(context.warnings)


def _rdflib_batches(graph: rdflib.Graph, context: PluginContext) -> Iterator[pl.DataFrame]:
    name, syntax = ("nquads", RdfFormat.N_QUADS) if graph.context_aware else ("nt", RdfFormat.N_TRIPLES)
    return read_triples(_text(graph.serialize(format=name), "The rdflib graph"), syntax, context.warn)


def _text(text: str, place: str) -> Member:
    return Member("text", place, lambda: io.BytesIO(text.encode()))
