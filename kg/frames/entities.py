"""Batches of entities, and the descriptions of what is read into them and written from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.frames.columns import Column
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.model.paths import Path


@dataclass(frozen=True, slots=True)
class Entities:
    """A batch of entities together with everything nested in them, so that one pass serves a whole mapping."""

    uris: pl.Series  # `String`; all null where a `Shape` did not ask for them
    columns: Sequence[Column]  # one for each path of the `Shape`, or each property of the `Schema`
    nested: Sequence[Entities] = ()  # one for each nested shape, or each property with a nested schema
    parents: pl.Series | None = None  # in nested entities, the row of each one's parent: `UInt32`, never decreasing
    # In a mapped batch, nested entities whose parent got no URI. A graph has a place for them; a document has none.
    orphans: Sequence[tuple[Schema, Entities]] = ()

    @property
    def height(self) -> int:
        return len(self.uris)

    def take(self, rows: pl.Series, parents: pl.Series | None = None) -> Entities:
        """The entities at `rows`, which may repeat, each with what is nested in it."""
        nested = [child.take(*child.children_of(rows)) for child in self.nested]
        return Entities(self.uris.gather(rows), [column.gather(rows) for column in self.columns], nested, parents)

    def children_of(self, parent_rows: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The rows nested in each of `parent_rows`, and beside each row the position of its parent in that list."""
        wanted = parent_rows.alias("parent").to_frame().with_row_index("position")
        own = pl.DataFrame({"parent": self.parents}).with_row_index("row")
        found = wanted.join(own, "parent", maintain_order="left_right")
        return found["row"], found["position"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Shape:
    """What to read of each entity."""

    paths: tuple[Path, ...] = ()
    with_uris: bool = True  # default URIs can be costly, and most mappings make their own
    nested: tuple[tuple[Path, Shape], ...] = ()  # the nodes at a path, which is never empty, as entities of their own


@dataclass(frozen=True, slots=True)
class Property:
    target: MappingTarget
    nested: Schema | None = None  # if set, the property's column holds the URIs of the nested entities


@dataclass(frozen=True, slots=True, kw_only=True)
class Schema:
    """What is written of each entity. Types are values of `rdf:type`.

    Two properties can have the same name, if they differ in value type or lead to different nested entities.
    """

    properties: tuple[Property, ...]
    type_uri: str = ""  # the first type, which names a sheet, a table or a file
    single: bool = False  # there is at most one entity


# Links travel as frames with the columns of this schema.
LINKS = pl.Schema({"source": pl.String, "target": pl.String, "confidence": pl.Float64})
