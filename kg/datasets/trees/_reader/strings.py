"""Cutting and joining many strings at once."""

from collections.abc import Callable

import numpy as np
import polars as pl

from sericin.kg.datasets.trees._reader.tree import Integers, Mask


def slices(data: bytes | pl.Series, starts: Integers, ends: Integers) -> pl.Series:
    """Parts of one text in UTF-8, by their offsets in bytes."""
    whole = sliceable(data) if isinstance(data, bytes) else data
    spans = pl.DataFrame({"start": starts, "length": ends - starts})
    repeated = pl.lit(whole).cast(pl.Binary).gather(pl.repeat(0, pl.len(), dtype=pl.UInt32))
    return spans.select(repeated.bin.slice("start", "length").cast(pl.String)).to_series()


def sliceable(data: bytes) -> pl.Series:
    """For several calls of `slices`. Polars takes a series of one value for a scalar, and copies it at each step."""
    return pl.Series([data, b""])


def joined(parts: pl.Series, counts: Integers) -> pl.Series:
    """One string for each count, made of that many parts."""
    offsets = np.concatenate([[0], np.cumsum(parts.str.len_bytes().to_numpy(), dtype=np.int64)])
    ends = np.cumsum(counts)
    return slices(parts.str.join(""), offsets[ends - counts], offsets[ends])


def changed(values: pl.Series, where: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """With a costly `change` made to only the few values that need it."""
    rows = where.arg_true()
    return values.clone().scatter(rows, change(values.gather(rows))) if len(rows) else values


def kept(values: pl.Series, where: Mask) -> pl.Series:
    """Null wherever `where` is false."""
    return values if where.all() else pl.select(pl.when(pl.Series(where)).then(values)).to_series()
