"""RDF files as datasets."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from shutil import copyfileobj
from typing import Annotated

import polars as pl
from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, parse

from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.files import members, staged_file
from sericin.kg.datasets.rdf.evaluation import TRIPLES, Extract
from sericin.kg.datasets.rdf.parsing import read_triples
from sericin.kg.datasets.rdf.queries import entities_query, prologue, select
from sericin.kg.datasets.rdf.source import EntityList, RdfDataset, Request
from sericin.kg.datasets.rdf.syntaxes import syntax_named, syntax_of_file, write_quads, write_rdf
from sericin.kg.datasets.rdf.terms import iri, is_iri, lexical_forms
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.names import RDF_TYPE
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Iri

# An entity's triples can be anywhere in a file, so a limited read is exact only if it reads it all.
WHOLE_PREVIEW_BYTES = 16 * 2**20

# The parser draws such a label for each blank node that has none.
_RANDOM_LABEL = r"^_:[0-9a-f]{24,32}$"
_IS_TYPE = pl.col("p") == f"<{RDF_TYPE}>"


@dataset("file", "RDF file", "File")
class RdfFile(RdfDataset):
    """A file in N-Triples, N-Quads, Turtle, TriG, N3, RDF/XML or JSON-LD. Values keep their spelling."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file, which may be compressed or a zip archive."],
        format_: Annotated[str, "The syntax, such as Turtle. By default the file's extension tells it."] = "",
        graph: Annotated[
            Iri | None, "In a syntax with graphs, the one to read or write. By default all are read."
        ] = None,
        entity_list: EntityList = None,
        zip_file_regex: Annotated[str, "In a zip archive, read the entries whose path matches this."] = ".*",
    ) -> None:
        super().__init__(context, entity_list)
        self._file = file
        self._syntax = syntax_named(format_) if format_.strip() else None
        self._graph = graph or ""
        self._graph_term = iri(graph, "graph") if graph else None
        self._zip_file_regex = zip_file_regex

    def types(self) -> list[str]:
        found = [triples.filter(_IS_TYPE, is_iri(pl.col("o")))["o"].unique() for triples in self.triples()]
        return lexical_forms(pl.concat([TRIPLES.to_frame()["o"], *found]).unique()).sort().to_list()

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        syntax = self._syntax or syntax_of_file(self._file)
        with staged_file(staging, self._file) as (file, staged):
            write_rdf([(schema, batches)], file, syntax, self._context.project.prefixes, self._graph)
        return [staged]

    def triples(self) -> Iterator[pl.DataFrame]:
        return (batch.select(TRIPLES.names()) for batch in self.quads())

    def write_triples(self, lines: Path, staging: Staging) -> list[Staged]:
        syntax = self._syntax or syntax_of_file(self._file)
        with staged_file(staging, self._file) as (file, staged), lines.open("rb") as source:
            if syntax == RdfFormat.N_TRIPLES:
                copyfileobj(source, file)
            else:
                quads: Iterable[Quad] = parse(source, RdfFormat.N_TRIPLES, lenient=True)
                if self._graph and syntax.supports_datasets:
                    graph = NamedNode(self._graph)
                    quads = (Quad(each.subject, each.predicate, each.object, graph) for each in quads)
                write_quads(quads, file, syntax, self._context.project.prefixes)
        return [staged]

    def _extracts(self, request: Request) -> Iterator[Extract]:
        size = self._context.files.existing(self._file).stat().st_size
        enough = request.limit if size > WHOLE_PREVIEW_BYTES else None
        needed = _needed(request)
        kept = [TRIPLES.to_frame()]
        for batch in self.triples():
            kept.append(batch.filter(needed))
            # Looking after 1, 2, 4 ... batches keeps the search for a rare type linear.
            if enough is not None and (len(kept) - 1).bit_count() == 1:
                start = self._extract(pl.concat(kept), replace(request, limit=enough + 1))
                if len(start.roots) > enough:
                    self._context.warn(
                        f"File '{self._file}' is large, so this limited read saw only its start. "
                        "Its entities may have more values further on."
                    )
                    yield Extract(start.roots.head(enough), start.triples)
                    return
        yield self._extract(pl.concat(kept), request)

    def quads(self) -> Iterator[pl.DataFrame]:
        """The triples, with the column `g` where the syntax has graphs."""
        parts = list(members(self._context, self._file, self._zip_file_regex))
        graph_is_missing = False
        found_any = False
        for member in parts:
            syntax = self._syntax or syntax_of_file(member.name)
            # A label means one node only within one file.
            for batch in read_triples(member, syntax, self._context.warn, rename_blank_nodes=len(parts) > 1):
                if self._graph_term and syntax.supports_datasets:
                    batch = batch.filter(pl.col("g") == self._graph_term)
                    graph_is_missing = True
                found_any |= not batch.is_empty()
                yield batch
        if graph_is_missing and not found_any:
            self._context.warn(f"File '{self._file}' has no graph {self._graph_term}, so it gives no entities.")

    def _extract(self, triples: pl.DataFrame, request: Request) -> Extract:
        triples = self._with_stable_labels(triples)
        typed = triples.filter(_IS_TYPE, o=request.type_iri) if request.type_iri else triples
        roots = typed["s"].unique(maintain_order=True)
        if request.restriction:
            matches = self._matching(triples, request)
            only_objects = matches.filter(~matches.is_in(roots.implode())).sort()
            roots = pl.concat([roots.filter(roots.is_in(matches.implode())), only_objects])
        elif request.listed:
            roots = roots.filter(roots.is_in(request.listed))
        return Extract(roots[: request.limit], triples)

    def _matching(self, triples: pl.DataFrame, request: Request) -> pl.Series:
        from sericin.kg.store.snapshots import memory_store

        prefixes = self._context.project.prefixes
        query = prologue(request, prefixes) + entities_query(replace(request, limit=None), prefixes)
        store = memory_store()
        for part in triples.iter_slices(100_000):
            text = part.write_csv(include_header=False, quote_style="never", separator=" ", line_terminator=" .\n")
            # Unlike loading, extending keeps the labels of blank nodes.
            store.extend(parse(text, RdfFormat.N_TRIPLES, lenient=True))
        return select(store, [DefaultGraph()], query)["a"].drop_nulls()

    def _with_stable_labels(self, triples: pl.DataFrame) -> pl.DataFrame:
        """Blank nodes that have no label in the file are numbered in its order."""
        mentions = triples.filter(pl.any_horizontal(pl.col("s", "o").str.contains(_RANDOM_LABEL)))
        if mentions.is_empty():
            return triples
        terms = mentions.select(pl.concat_list("s", "o")).to_series().explode()
        random = terms.filter(terms.str.contains(_RANDOM_LABEL)).unique(maintain_order=True)
        stem = f"_:f{sha256(self._file.encode()).hexdigest()[:8]}n"
        stable = stem + pl.int_range(len(random), eager=True).cast(pl.String)
        return triples.with_columns(pl.col("s", "o").replace(random, stable))


def _needed(request: Request) -> pl.Expr:
    """Which triples of a batch to keep: those on the routes, and those that give entities and labels their order."""
    predicates = request.predicates
    if request.restriction or predicates is None:
        return pl.lit(True)
    selects = (
        _IS_TYPE & (pl.col("o") == request.type_iri)
        if request.type_iri
        else pl.col("s").ne_missing(pl.col("s").shift())
    )
    unlabelled = pl.any_horizontal(pl.col("s", "o").str.contains(_RANDOM_LABEL))
    return pl.col("p").is_in(predicates) | selects | unlabelled
