"""Triples as what a task reads or gives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.dataset import SourcePath, Staging
from sericin.kg.datasets.files import Member
from sericin.kg.datasets.rdf.file import RdfFile
from sericin.kg.datasets.rdf.ntriples import link_entities, write_entities
from sericin.kg.datasets.rdf.parsing import canonical_triples, read_triples
from sericin.kg.datasets.rdf.source import RdfDataset
from sericin.kg.datasets.rdf.terms import lexical_forms
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import located
from sericin.kg.model.paths import Forward
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.tasks.columns import numbered
from sericin.kg.tasks.products import Change, Links, Product, Stored, Target, flat_schema

_PARTS = ("subject", "predicate", "object")


class Triples(Product):
    """An RDF dataset gets them as they are, and a mapping reads them as it reads an RDF file.

    For anything else, and for a mapping that asks for those names, they are rows of subject, predicate and object.
    """

    def __init__(self, context: PluginContext, frames: Iterable[pl.DataFrame], staging: Staging) -> None:
        self.context = context
        self.path = staging.new_file()
        self.count = 0
        with self.path.open("wb") as file:
            for frame in frames:
                file.write(n_triples(frame))
                self.count += frame.height

    def frames(self) -> Iterator[pl.DataFrame]:
        with self.path.open("rb") as lines:
            yield from canonical_triples(lines)

    @property
    def schema(self) -> Schema:
        return flat_schema(_PARTS)

    def batches(self) -> Iterator[Entities]:
        return numbered(self.context, (pl.DataFrame(list(map(lexical_forms, each))) for each in self.frames()))

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        if shape.paths and {(Forward(name),) for name in _PARTS}.issuperset(shape.paths):
            return super().read(selection, shape, limit)
        return self._as_file.read(selection, shape, limit)

    def paths(self, selection: Selection, depth: int = 1) -> list[SourcePath]:
        return self._as_file.paths(selection, depth)

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        if not isinstance(target.dataset, RdfDataset):
            return super().write_to(target, staging)
        with located(f"Dataset '{target.task.id}'"):
            return target.dataset.write_triples(self.path, staging)

    @cached_property
    def _as_file(self) -> RdfFile:
        name = FileName(f"{self.context.task_id}.nt")
        return RdfFile(replace(self.context, files=FileGuard(stand_ins={name: self.path})), file=name)


def n_triples(frame: pl.DataFrame, *more: str) -> bytes:
    """With `more` columns, N-Quads."""
    lines = frame.select("s", "p", "o", *more)
    return lines.write_csv(include_header=False, quote_style="never", separator=" ", line_terminator=" .\n").encode()


def parsed(documents: Sequence[tuple[Member, RdfFormat]], context: PluginContext) -> Iterator[pl.DataFrame]:
    """A label means one blank node only within one document."""
    for member, syntax in documents:
        yield from read_triples(member, syntax, context.warn, rename_blank_nodes=len(documents) > 1)


def triples_of(product: Product, staging: Staging) -> Iterator[pl.DataFrame]:
    """Those of an RDF dataset, or those that writing the product to one would give."""
    if isinstance(product, Triples):
        yield from product.frames()
    elif isinstance(product, Stored) and isinstance(product.dataset, RdfDataset):
        with located(f"Dataset '{product.task.id}'"):
            yield from product.dataset.triples()
    else:
        schema, batches = (
            link_entities(product.rule, product.frames())
            if isinstance(product, Links)
            else (product.schema, product.batches())
        )
        with staging.new_file().open("w+b") as lines:
            with located(f"The input '{product.context.task_id}' must be RDF"):
                write_entities(schema, batches, lines)
            lines.seek(0)
            yield from canonical_triples(lines)
