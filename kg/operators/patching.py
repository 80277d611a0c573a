"""Joins a fast path for usual values to a slower one for the rest."""

from collections.abc import Callable
from typing import Any

import polars as pl


def patched(
    result: pl.Series, where: pl.Series, values: pl.Series, slow: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """`result`, with `slow(values)` in the rows where `where` is true. `slow` sees only those rows."""
    where = where.fill_null(False)
    if not where.any():
        return result
    if where.all():
        return slow(values)
    positions = pl.select(pl.when(where).then(where.cum_sum() - 1)).to_series()
    return slow(values.filter(where)).gather(positions).zip_with(where, result)


def by_distinct(function: Callable[[Any], object], dtype: type[pl.DataType]) -> Callable[[pl.Series], pl.Series]:
    """Python code as a function of columns, called once for each distinct value. Null stays null."""

    def apply(values: pl.Series) -> pl.Series:
        distinct = values.drop_nulls().unique()
        if distinct.is_empty():
            return pl.repeat(None, len(values), dtype=dtype, eager=True)
        results = pl.Series(list(map(function, distinct.to_list())), dtype=dtype)
        return values.replace_strict(distinct, results, return_dtype=dtype)

    return apply
