"""Turn RDF from a client into steps of a patch. A server calls this in a worker."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched, groupby
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import IO, BinaryIO, cast
from uuid import uuid4

from pyoxigraph import BlankNode, DefaultGraph, Quad, QuadParser, Triple, parse

from sericin.kg.guards.rdf import screened
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located
from sericin.kg.store.patches import SMALL_BYTES, Action, Step, check_writable, n_triples
from sericin.kg.store.syntaxes import RDF_FORMATS

MAX_TERM_DEPTH = 32  # Oxigraph recurses into triple terms, also in the server's own process
MAX_EXPANSION = 300  # from a document to its N-Triples, through prefixes, entities and lists


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    media_type: str  # a key of RDF_FORMATS
    name: str  # for messages


@dataclass(frozen=True, slots=True)
class Upload:
    documents: Sequence[Document]
    graph: str | None  # takes the triples that name no graph
    base: str
    replace: bool
    other_graphs: bool  # whether the documents may name graphs of their own


class Spool:
    """Collects triples by graph, in memory while they are few."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._pending: dict[str | None, bytearray] = {}
        self._files: dict[str | None, Path] = {}
        self._size = self._spilled = 0

    def add(self, graph: str | None, triples: Iterable[Triple]) -> None:
        if graph not in self._pending:
            check_writable(graph)
            self._pending[graph] = bytearray()
        for batch in batched(triples, 1000, strict=False):
            lines = n_triples(batch)
            if lines.count(b"<<(") > MAX_TERM_DEPTH:
                _check_depth(batch)
            self._pending[graph] += lines
            self._size += len(lines)
            if self._size > self._max_bytes:
                raise LimitExceededError(f"The triples pass the limit of {self._max_bytes >> 20:,} MB as N-Triples.")
            if self._size - self._spilled > SMALL_BYTES:
                self._spill()

    def add_quads(self, quads: Iterable[Quad], default: str | None) -> None:
        for name, group in groupby(quads, attrgetter("graph_name")):
            if isinstance(name, BlankNode):
                raise InvalidInputError("A graph must be named by an IRI, not by a blank node.")
            self.add(default if isinstance(name, DefaultGraph) else name.value, map(attrgetter("triple"), group))

    def steps(self, action: Action) -> list[Step]:
        if self._files:
            self._spill()
        return [Step(action, graph, self._files.get(graph, bytes(lines))) for graph, lines in self._pending.items()]

    def _spill(self) -> None:
        for graph, lines in self._pending.items():
            if lines:
                with self._files.setdefault(graph, self._folder / uuid4().hex).open("ab") as file:
                    file.write(lines)
                lines.clear()
        self._spilled = self._size


def plan_upload(upload: Upload, folder: Path, max_bytes: int) -> list[Step]:
    size = sum(document.path.stat().st_size for document in upload.documents)
    spool = Spool(folder, min(max_bytes, (32 << 20) + MAX_EXPANSION * size))
    if not upload.other_graphs:
        spool.add(upload.graph, ())  # an empty document still makes, or empties, its graph
    for document in upload.documents:
        read_document(document, upload.base, upload.graph, spool)
    additions = spool.steps(Action.ADD)
    if not upload.other_graphs and len(additions) > 1:
        raise InvalidInputError(
            f"The request is for one graph, but its content names the graph <{additions[1].graph}>. "
            "To write the graphs that the content names, send it without 'graph' or 'default'."
        )
    before = (Action.CLEAR, Action.CREATE) if upload.replace else (Action.CREATE,)
    return [*(Step(action, step.graph) for step in additions for action in before), *additions]


def read_document(document: Document, base: str, graph: str | None, spool: Spool) -> None:
    with parsed(document, base) as quads:
        spool.add_quads(quads, graph)


@contextmanager
def parsed(document: Document, base: str) -> Iterator[QuadParser]:
    syntax = RDF_FORMATS[document.media_type]
    with screened(partial(_without_mark, document.path), document.name, syntax) as read, located(document.name):
        file = cast("IO[bytes]", SimpleNamespace(read=read))
        try:
            yield parse(file, syntax, base_iri=base, rename_blank_nodes=True)
        except (SyntaxError, ValueError) as error:
            message = error.msg if isinstance(error, SyntaxError) else str(error)
            raise InvalidInputError(f"not valid {syntax.name}: {message[:500]}") from None


def _without_mark(path: Path) -> BinaryIO:
    file = path.open("rb")
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    return file


def _check_depth(triples: Iterable[Triple]) -> None:
    for triple in triples:
        term: object = triple.object
        for _ in range(MAX_TERM_DEPTH):
            term = term.object if isinstance(term, Triple) else None
        if isinstance(term, Triple):
            raise LimitExceededError(f"Triple terms are nested more than {MAX_TERM_DEPTH} deep.")
