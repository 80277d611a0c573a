"""Joins neighbouring INSERT DATA operations, or DELETE DATA ones, since the store's planner pays for each."""

import polars as pl

from sericin.kg.tasks.rdf.escaping import IRI_OR_STRING

_OPERATIONS_IN_ONE = 5000
_DATA = r"(?is)\A(INSERT|DELETE)\s+DATA\s*\{(.*)\}\z"
# What is left of a body without its IRIs and strings. A label means another blank node in each operation.
_PLAIN_BODY = r"\A(?:[^{}]|\{[^{}]*\})*\z"


def merged_operations(updates: pl.Series) -> pl.Series:
    """The updates have no comments, and no semicolon at their end."""
    frame = updates.str.extract_groups(_DATA).struct.rename_fields(["verb", "body"]).struct.unnest()
    bare = pl.col("body").str.replace_all(IRI_OR_STRING, "x")
    is_plain = bare.str.contains(_PLAIN_BODY) & ~bare.str.contains("_:", literal=True) & bare.str.contains(r"\S")
    frame = frame.with_columns(update=updates, verb=pl.when(is_plain).then(pl.col("verb").str.to_uppercase()))
    position = pl.int_range(pl.len())
    starts = (pl.col("verb") != pl.col("verb").shift()).fill_null(True) | (position % _OPERATIONS_IN_ONE == 0)
    body = pl.col("body").str.strip_chars().str.strip_suffix(".")
    runs = frame.group_by(starts.cum_sum().alias("run"), maintain_order=True).agg(
        pl.col("verb", "update").first(), body.str.join(" .\n")
    )
    return runs.select(pl.format("{} DATA {{ {} }}", "verb", "body").fill_null(pl.col("update"))).to_series()
