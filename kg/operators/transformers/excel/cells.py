"""How a spreadsheet reads text as numbers and writes numbers as text."""

from decimal import Decimal

import polars as pl

from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_numbers import to_15_digits
from sericin.kg.operators.positions import patched

WIDEST_PLAIN_NUMBER = 20  # characters


def read_numbers(values: pl.Series) -> pl.Series:
    """Null for text."""
    numbers = values.cast(pl.Float64, strict=False)
    unread = numbers.is_null() & values.is_not_null()
    numbers = patched(numbers, unread, lambda some: some.str.strip_chars().cast(pl.Float64, strict=False), values)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def read_logicals(values: pl.Series) -> pl.Series:
    """Numbers, with TRUE as 1 and FALSE as 0 in any letter case. Null for other text."""

    def read_words(words: pl.Series) -> pl.Series:
        truths = {"TRUE": 1.0, "FALSE": 0.0}
        return words.str.strip_chars().str.to_uppercase().replace_strict(truths, default=None, return_dtype=pl.Float64)

    numbers = read_numbers(values)
    return patched(numbers, numbers.is_null() & values.is_not_null(), read_words, values)


def written(results: pl.Series) -> pl.Series:
    """`TRUE`, `3`, `0.333333333333333` or `1.5E+21`. Null for a number that is not finite."""
    if results.dtype == pl.Boolean:
        return pl.Series(["FALSE", "TRUE"]).gather(results.cast(pl.UInt32))
    if not results.dtype.is_float():
        return results.cast(pl.String)
    numbers = to_15_digits(results)
    size = numbers.abs()
    texts = numbers.cast(pl.String).str.strip_suffix(".0").set((size == 0).fill_null(False), "0")
    return patched(texts, (size >= 1e15) | ((size < 1e-4) & (size > 0)), by_distinct(_extreme, pl.String), numbers)


def _extreme(number: float) -> str | None:
    decimal = Decimal(repr(number)).normalize()
    if not decimal.is_finite():
        return None
    if len(f"{abs(decimal):f}") <= WIDEST_PLAIN_NUMBER:
        return f"{decimal:f}"
    return f"{decimal.scaleb(-decimal.adjusted()):f}E{decimal.adjusted():+03}"
