"""Errors for the values that a column-wise reader could not take."""

import polars as pl

from sericin.kg.frames.columns import as_lists, regroup
from sericin.kg.operators.transformer import Outcome, error_where

QUOTED_LENGTH = 200


def refusals(values: pl.Series, results: pl.Series, complaint: str) -> pl.Series | None:
    """`'value' complaint` for each value that has no result."""
    if results.null_count() == values.null_count():
        return None
    return error_where(results.is_null() & values.is_not_null(), "'", values.str.head(QUOTED_LENGTH), f"' {complaint}")


def or_refused(values: pl.Series, results: pl.Series, complaint: str) -> Outcome:
    """For `each_value`."""
    return Outcome(results, refusals(values, results, complaint))


def first_of(*errors: pl.Series | None) -> pl.Series | None:
    present = [each for each in errors if each is not None]
    return pl.select(pl.coalesce(present)).to_series() if present else None


def by_entity(rows: pl.Series, errors: pl.Series | None, height: int) -> pl.Series | None:
    """From an error or null for each value to the first error of each entity."""
    return None if errors is None else as_lists(regroup(rows, errors, height)).list.first()
