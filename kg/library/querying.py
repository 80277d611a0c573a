"""`sericin.query`."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import BinaryIO

import polars as pl
from pyoxigraph import DefaultGraph, QueryResultsFormat, QueryTriples, RdfFormat, Store, parse

from sericin.kg.datasets.rdf.parsing import canonical_triples
from sericin.kg.datasets.typed.columns import typed_column
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.library.calls import public
from sericin.kg.library.files import as_path
from sericin.kg.library.graphs import Rdf, batches_of
from sericin.kg.library.triple_frames import described, from_terms
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import XSD
from sericin.kg.model.xsd import INTEGER_RANGES
from sericin.kg.semantics.triples import merged
from sericin.kg.store.queries import Dataset, Query, evaluate, form_of, own_dataset
from sericin.kg.store.snapshots import memory_store

# A column gets the first kind whose datatypes include all of its own.
_KINDS: Mapping[str, set[str]] = {
    "Integer": {*INTEGER_RANGES},
    "Decimal": {*INTEGER_RANGES, "decimal"},
    "Double": {*INTEGER_RANGES, "decimal", "float", "double"},
    "Boolean": {"boolean"},
    "Date": {"date"},
    "Time": {"time"},
    "DateTime": {"dateTime", "dateTimeStamp"},
}
# TSV writes these as Turtle does, with no quotes and no datatype.
_BARE = {"integer": r"^[+-]?\d+$", "decimal": r"^[+-]?\d*\.\d+$", "double": r"^[+\-.\d]", "boolean": "^(true|false)$"}


@dataclass(frozen=True, slots=True)
class Loaded:
    """Indexed triples, as `load` gives them."""

    _store: Store = field(repr=False)


@public
def load(data: Rdf) -> Loaded:
    """Indexes `data` in memory, so that many queries need not each do that again."""
    store = memory_store()
    for batch in batches_of(data):
        named = [batch.select("s", "p", "o", "g").drop_nulls()] if "g" in batch.columns else []
        for quads in (*batch.select("s", "p", "o").iter_slices(200_000), *named):
            lines = io.BytesIO()
            quads.write_csv(lines, include_header=False, quote_style="never", separator=" ", line_terminator=" .\n")
            # Unlike loading, extending keeps the labels of blank nodes.
            store.bulk_extend(parse(lines.getvalue(), RdfFormat.N_QUADS, lenient=True))
    return Loaded(store)


@public
def query(data: Rdf | Loaded, sparql: str) -> pl.DataFrame:
    """Runs a SPARQL query on `data`, which may also be the folder of a workspace.

    SELECT gives a typed column for each variable, CONSTRUCT and DESCRIBE give triples, and ASK gives one cell.
    """
    if not isinstance(sparql, str):
        raise InvalidInputError("The data comes first, and then the query's text.")
    if (form := form_of(sparql)) == "UPDATE":
        raise InvalidInputError("This is an update, not a query. CONSTRUCT gives new triples.")
    answer = io.BytesIO()
    if isinstance(data, str | PathLike) and "\n" not in str(data) and (folder := as_path(data)).is_dir():
        from sericin.kg.library.workspaces import ask_workspace

        ask_workspace(folder, sparql, "text/tab-separated-values,application/n-triples", answer)
    else:
        _ask(data if isinstance(data, Loaded) else load(data), sparql, answer)
    answer.seek(0)
    if form in ("CONSTRUCT", "DESCRIBE"):
        return from_terms(merged(canonical_triples(answer)))
    return pl.DataFrame({"ask": [answer.getvalue().strip() == b"true"]}) if form == "ASK" else _rows(answer)


def _ask(data: Loaded, text: str, answer: BinaryIO) -> None:
    dataset = own_dataset(Query(text)) or Dataset([DefaultGraph()])
    with evaluate(data._store, text, None, dataset, NetworkGuard(unrestricted=True)) as results:
        if isinstance(results, QueryTriples):
            results.serialize(answer, RdfFormat.N_TRIPLES)
        else:
            results.serialize(answer, QueryResultsFormat.TSV)


def _rows(answer: BinaryIO) -> pl.DataFrame:
    names = [each.removeprefix("?") for each in answer.readline().decode().split()]
    if not (names and (rows := answer.read())):
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    cells = pl.read_lines(rows)["line"].str.splitn("\t", len(names)).struct.rename_fields(names).struct.unnest()
    return pl.DataFrame(_typed(column.replace("", None)).alias(column.name) for column in cells)


def _typed(terms: pl.Series) -> pl.Series:
    values = described(terms)
    bare = (pl.when(pl.col("object").str.contains(form)).then(pl.lit(XSD + name)) for name, form in _BARE.items())
    datatypes = values.drop_nulls("object").select(pl.coalesce("datatype", *bare, pl.lit("")).unique()).to_series()
    found = {each.removeprefix(XSD) for each in datatypes}
    return typed_column(values["object"], next((kind for kind, names in _KINDS.items() if set() < found <= names), ""))
