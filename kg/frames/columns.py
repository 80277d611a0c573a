"""A column holds the values of one path or operator for a batch of entities.

It is a Polars series in one of two shapes: `String`, where an entity has at most one value and null means none,
or `List(String)`, where an empty list means none and no null occurs at either level.
"""

from collections.abc import Sequence

import polars as pl

type Column = pl.Series

LISTS = pl.List(pl.String)


def is_single(column: Column) -> bool:
    return column.dtype == pl.String


def constant(value: str | None, height: int) -> Column:
    return pl.repeat(value, height, dtype=pl.String, eager=True)


def row_numbers(height: int) -> pl.Series:
    return pl.int_range(height, dtype=pl.UInt32, eager=True)


def from_lists(rows: Sequence[Sequence[str]]) -> Column:
    return narrowed(pl.Series(rows, dtype=LISTS))


def to_lists(column: Column) -> list[list[str]]:
    """Python lists, for previews and for the few operators that Polars cannot express."""
    return as_lists(column).to_list()


def as_lists(column: Column) -> Column:
    if not is_single(column):
        return column
    wrapped = column.to_frame().select(pl.concat_list(pl.all())).to_series()
    return wrapped.list.drop_nulls() if column.has_nulls() else wrapped


def narrowed(column: Column) -> Column:
    """The cheaper shape, if no entity has several values."""
    if is_single(column) or (column.list.len() > 1).any():
        return column
    return column.list.first()


def counts(column: Column) -> pl.Series:
    return column.is_not_null().cast(pl.UInt32) if is_single(column) else column.list.len()


def flatten(column: Column) -> tuple[pl.Series, pl.Series]:
    """Every value, in order, and beside it the row that it belongs to: `rows, values`."""
    frame = column.alias("value").to_frame().with_row_index("row")
    frame = frame.drop_nulls() if is_single(column) else frame.explode("value")
    return frame["row"], frame["value"]


def regroup(rows: pl.Series, values: pl.Series, height: int) -> Column:
    """The inverse of `flatten`. `rows` must not decrease; null values are left out."""
    frame = pl.DataFrame({"row": rows.cast(pl.UInt32).set_sorted(), "value": values}).drop_nulls()
    if (frame["row"].diff() == 0).any():
        frame = frame.group_by("row", maintain_order=True).agg("value")
    column = frame["value"]
    if frame.height < height:
        positions = pl.repeat(None, height, dtype=pl.UInt32, eager=True).scatter(
            frame["row"], row_numbers(frame.height)
        )
        column = column.gather(positions)
    return column if is_single(column) else column.fill_null([])


def merged(columns: Sequence[Column], height: int) -> Column:
    """For each entity, the values of all columns one after the other."""
    if len(columns) <= 1:
        return columns[0] if columns else constant(None, height)
    frame = pl.DataFrame({str(position): as_lists(column) for position, column in enumerate(columns)})
    return narrowed(frame.select(pl.concat_list(pl.all())).to_series())


def emptied(column: Column, where: pl.Series) -> Column:
    """Without the values of the entities for which `where` is true."""
    nothing = pl.lit(None, pl.String) if is_single(column) else pl.lit([], LISTS)
    return pl.select(pl.when(where).then(nothing).otherwise(column)).to_series()
