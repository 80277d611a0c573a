"""`sericin.align`."""

from dataclasses import astuple

import polars as pl

from sericin.kg.datasets.csv.formulas import guarded
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.library.calls import public
from sericin.kg.library.files import File, as_path, check_replaceable, replacing
from sericin.kg.library.graphs import write
from sericin.kg.model.names import OWL
from sericin.kg.semantics.matching import alignment
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import SKOS
from sericin.kg.semantics.vocabularies.reading import read_file

_COLUMNS = pl.Schema(
    {"source": pl.String, "target": pl.String, "kind": pl.String, "confidence": pl.Float64, "reason": pl.String}
)
_PREDICATES = {"class": OWL + "equivalentClass", "property": OWL + "equivalentProperty", "concept": SKOS + "exactMatch"}


@public
def align(source: File, target: File, *, out: File | None = None) -> pl.DataFrame:
    """The classes, properties and concepts of two vocabularies that mean the same. `out` also gets them."""
    path = None if out is None else as_path(out)
    syntax = path and path.suffix.lower() != ".csv" and syntax_of_file(path.name)
    if path:
        check_replaceable(path, (source, target))
    found = alignment.align(Catalog([read_file(as_path(source))]), Catalog([read_file(as_path(target))]))
    pairs = pl.DataFrame(list(map(astuple, found)), _COLUMNS, orient="row")
    if path and syntax:
        predicate = pl.col("kind").replace(_PREDICATES)
        write(pairs.select(subject="source", predicate=predicate, object="target", datatype=None), path)
    elif path:
        with replacing(path) as stream:
            pairs.with_columns(guarded(pl.col(pl.String)).name.keep()).write_csv(stream)
    return pairs
