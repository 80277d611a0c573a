"""Text that a spreadsheet would run as a formula is written after an apostrophe, and read back without it."""

import polars as pl

# Apostrophes that the text has of its own get one more, which keeps the two apart.
_FORMULA = r"\A'*(?:[\t\r]|\s*[=+@＝＋－＠-])"
_NEGATIVE_NUMBER = r"\A'*-[0-9]*[.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?\z"


def _needs_guard(texts: pl.Expr) -> pl.Expr:
    return texts.str.contains(_FORMULA) & ~texts.str.contains(_NEGATIVE_NUMBER)


def guarded(texts: pl.Expr) -> pl.Expr:
    return pl.when(_needs_guard(texts)).then("'" + texts).otherwise(texts)


def unguarded(texts: pl.Expr) -> pl.Expr:
    return pl.when(texts.str.starts_with("'") & _needs_guard(texts)).then(texts.str.slice(1)).otherwise(texts)
