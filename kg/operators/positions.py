"""Reaching into columns by position, for operators that combine the values of an entity."""

from collections.abc import Callable

import polars as pl

from sericin.kg.frames.columns import Column, as_lists, counts, flatten, is_single, row_numbers


def spread(sizes: pl.Series) -> tuple[pl.Series, pl.Series]:
    """For `sizes[row]` results in each row: the row of each result, and its position in that row."""
    frame = sizes.to_frame("size").select(row=row_numbers(len(sizes)), position=pl.int_ranges("size", dtype=pl.UInt32))
    frame = frame.explode("position", empty_as_null=False)
    return frame["row"], frame["position"]


def picked(column: Column, rows: pl.Series, positions: pl.Series) -> pl.Series:
    """The value at each position of each row, or null if the row has fewer."""
    sizes = counts(column)
    indices = (sizes.cum_sum() - sizes).gather(rows) + positions
    return flatten(column)[1].gather(pl.select(pl.when(positions < sizes.gather(rows)).then(indices)).to_series())


def any_value(column: Column, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Whether each entity has a value that passes the test."""
    if is_single(column):
        return test(column).fill_null(False)
    rows, values = flatten(column)
    return pl.repeat(False, len(column), eager=True).scatter(rows.filter(test(values)), True)


def chosen(where: pl.Series, then: Column, otherwise: Column) -> Column:
    then, otherwise = _in_one_shape(then, otherwise)
    return then.zip_with(where, otherwise)


def first_values(column: Column) -> pl.Series:
    return column if is_single(column) else column.list.first()


def joined(column: Column, glue: str) -> pl.Series:
    """One text for each entity, which is empty if it has no values."""
    return column.fill_null("") if is_single(column) else column.list.join(glue)


def patched(result: pl.Series, where: pl.Series, patch: Callable[[pl.Series], pl.Series], of: pl.Series) -> pl.Series:
    """`result`, but with what `patch` makes of `of` in the rows `where`. This keeps rare cases off the fast path."""
    rows = where.arg_true()
    if rows.is_empty():
        return result
    if len(rows) == len(result):
        return _in_one_shape(result, patch(of))[1]
    indices = row_numbers(len(result)).scatter(rows, row_numbers(len(rows)) + len(result))
    return pl.concat(_in_one_shape(result, patch(of.gather(rows)))).gather(indices)


def _in_one_shape(first: pl.Series, second: pl.Series) -> tuple[pl.Series, pl.Series]:
    return (first, second) if first.dtype == second.dtype else (as_lists(first), as_lists(second))
