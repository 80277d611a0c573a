"""Costly functions of columns, which need to see each distinct value only once."""

from collections.abc import Callable
from typing import Any

import polars as pl


def by_distinct(function: Callable[[Any], object], dtype: type[pl.DataType]) -> Callable[[pl.Series], pl.Series]:
    """Python code as a function of columns of any type. Null stays null."""

    def apply(values: pl.Series) -> pl.Series:
        distinct = values.drop_nulls().unique()
        if distinct.is_empty():
            return pl.repeat(None, len(values), dtype=dtype, eager=True)
        results = pl.Series(list(map(function, distinct.to_list())), dtype=dtype)
        return values.replace_strict(distinct, results, return_dtype=dtype)

    return apply


def on_distinct(values: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`function(values)` for Polars code, sparing it the repeats if there are many, as among dates."""
    if len(values) < 1000 or values.to_frame().select(pl.all().approx_n_unique()).item() * 2 > len(values):
        return function(values)
    distinct = values.unique()
    results = function(distinct)
    return values.replace_strict(distinct, results, return_dtype=results.dtype)
