"""Whole graphs as frames with the columns `s`, `p` and `o`, whose terms are in canonical N-Triples syntax."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import polars as pl
from pyoxigraph import RdfFormat, Store, parse

from sericin.kg.datasets.files import Member, members
from sericin.kg.datasets.rdf.evaluation import TRIPLES
from sericin.kg.datasets.rdf.parsing import canonical_triples, read_triples
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file, write_quads
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.names import DEFAULT_PREFIXES, SHACL
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.snapshots import Graph
from sericin.kg.store.syntaxes import RDF_FORMATS
from sericin.kg.store.uploads import Document

PREFIXES = {**DEFAULT_PREFIXES, "sh": SHACL}


def merged(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([TRIPLES.to_frame(), *(frame.select(*TRIPLES) for frame in frames)])


def parsed_triples(member: Member, syntax: RdfFormat | None, warn: Callable[[str], None]) -> pl.DataFrame:
    """Of all graphs of a document. Its blank nodes are no other document's."""
    return merged(read_triples(member, syntax or syntax_of_file(member.name), warn, rename_blank_nodes=True))


def file_triples(name: str, context: PluginContext, *, of_project: bool) -> pl.DataFrame:
    """The file may be compressed, or a zip archive. Unless it is the project's, `name` is any path."""
    context = context if of_project else replace(context, files=FileGuard(stand_ins={name: Path(name)}))
    return merged(parsed_triples(member, None, context.warn) for member in members(context, name))


def document_triples(document: Document, warn: Callable[[str], None]) -> pl.DataFrame:
    member = Member("document", document.name, lambda: document.path.open("rb"), document.path)
    return parsed_triples(member, RDF_FORMATS[document.media_type], warn)


def stored_triples(store: Store, graphs: Sequence[Graph]) -> pl.DataFrame:
    """A triple comes once for each graph that holds it."""
    with TemporaryFile() as file:
        for graph in graphs:
            store.dump(file, RdfFormat.N_TRIPLES, from_graph=graph)
        file.seek(0)
        return merged(canonical_triples(file))


def write_triples(triples: pl.DataFrame, file: BinaryIO, syntax: RdfFormat = RdfFormat.N_TRIPLES) -> None:
    lines = file if syntax == RdfFormat.N_TRIPLES else io.BytesIO()
    triples.select(*TRIPLES).write_csv(
        lines, include_header=False, separator=" ", quote_style="never", line_terminator=" .\n"
    )
    if lines is not file:
        lines.seek(0)
        write_quads(parse(lines, RdfFormat.N_TRIPLES, lenient=True), file, syntax, PREFIXES)


def reachable(pairs: pl.DataFrame, step: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """The rows, and all that any number of steps leads to. Each comes once, so a cycle does no harm."""
    found = frontier = pairs.unique(maintain_order=True)
    while frontier.height:
        frontier = step(frontier).unique(maintain_order=True).join(found, pairs.columns, "anti", maintain_order="left")
        found = pl.concat([found, frontier])
    return found
