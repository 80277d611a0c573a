"""A graph together with triples that are on their way into it. Loading them first would take twenty times as long."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl
from pyoxigraph import DefaultGraph, RdfFormat

from sericin.kg.datasets.rdf.evaluation import TRIPLES, Extract
from sericin.kg.datasets.rdf.graphs import GraphDataset, in_fixed_order, scan_predicates
from sericin.kg.datasets.rdf.queries import entities_query, select
from sericin.kg.datasets.rdf.source import Request
from sericin.kg.model.names import RDF_TYPE
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Iri

_HAS_ONE_SPELLING = pl.col("o").str.contains(r'^(?:<[^\\<]*>|"[^"\\\p{C}]*")$')


class OverlaidGraph(GraphDataset):
    """Reads without a restriction. The files are N-Triples without blank nodes, with single spaces between terms."""

    def __init__(self, context: PluginContext, graph: str, files: Sequence[Path], replaces: bool) -> None:
        super().__init__(context, graph=Iri(graph))
        self._files, self._replaces = files, replaces

    def _extracts(self, request: Request) -> Iterator[Extract]:
        if not self._files:
            yield from super()._extracts(request)
            return
        is_wanted = pl.lit(True) if request.predicates is None else pl.col("p").is_in(request.predicates)
        is_root = (pl.col("p") == f"<{RDF_TYPE}>") & (pl.col("o") == request.type_iri)
        if not request.type_iri:
            is_root = pl.col("s").ne_missing(pl.col("s").shift())
        terms = pl.col("line").str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(TRIPLES.names())
        lines = [pl.scan_lines(file, glob=False).filter(pl.col("line") != "") for file in self._files]
        marked = pl.concat(lines).select(terms.struct.unnest()).with_columns(wanted=is_wanted, root=is_root)
        found = marked.filter(pl.col("wanted") | pl.col("root")).collect(engine="streaming")
        roots = [found.filter("root")["s"]]
        parts = [_as_stored(found.filter("wanted").select(TRIPLES.names()))]
        if not self._replaces:
            store, graphs = self.open()
            roots.append(select(store, graphs, entities_query(replace(request, limit=None), {}))["a"].drop_nulls())
            parts += scan_predicates(store, graphs, request.predicates)
        yield Extract(pl.concat(roots).unique().sort()[: request.limit], in_fixed_order([pl.concat(parts).unique()]))


def _as_stored(triples: pl.DataFrame) -> pl.DataFrame:
    """The store keeps values, not spellings, and a step must get the same from either."""
    from sericin.kg.store.snapshots import memory_store

    written = triples.filter(~_HAS_ONE_SPELLING).select(pl.col("o").unique()).with_row_index()
    if written.is_empty():
        return triples
    lines = written.select(pl.format("<urn:{}> <urn:p> {} .\n", "index", "o").str.join()).item()
    store = memory_store()
    store.bulk_load(lines, RdfFormat.N_TRIPLES, lenient=True)
    stored = select(store, [DefaultGraph()], "SELECT ?s ?o { ?s ?p ?o }")
    in_order = stored.sort(pl.col("s").str.slice(5).str.strip_suffix(">").cast(pl.UInt32))["o"]
    return triples.with_columns(pl.col("o").replace(written["o"], in_order))
