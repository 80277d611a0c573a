"""Doubles as Java reads and prints them, since Silk's results are spelt that way."""

import math

import polars as pl

from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.positions import patched

_BLANKS = "".join(map(chr, range(0x21)))
_DECIMAL = r"^[+-]?(?:NaN|Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[fFdD]?)$"
_HEXADECIMAL = r"^[+-]?0[xX](?:[0-9a-fA-F]+\.?[0-9a-fA-F]*|\.[0-9a-fA-F]+)[pP][+-]?[0-9]+[fFdD]?$"


def parse_doubles(values: pl.Series) -> pl.Series:
    """Null where `Double.parseDouble` would refuse. ` 1.5 `, `1d`, `NaN` and `Infinity` pass; `INF` does not."""
    numbers = values.cast(pl.Float64, strict=False)
    return patched(numbers, values.is_not_null() & ~numbers.is_finite().fill_null(False), _parse_unusual, values)


def format_doubles(numbers: pl.Series) -> pl.Series:
    """As `Double.toString`: `3.0`, `0.001`, `1.0E7`, `1.0E-4`, `Infinity`, `NaN`."""
    size = numbers.abs()
    texts = numbers.cast(pl.String)
    return patched(texts, numbers.is_not_nan() & ((size >= 1e7) | ((size < 1e-3) & (size > 0))), _scientific, texts)


def divided(numbers: pl.Series, divisors: pl.Series | float) -> pl.Series:
    """Polars multiplies by the reciprocal of a constant divisor, which can change the last digit."""
    import numpy as np

    missing = numbers.is_null() | divisors.is_null() if isinstance(divisors, pl.Series) else numbers.is_null()
    with np.errstate(all="ignore"):
        return pl.Series(numbers.to_numpy() / np.asarray(divisors)).set(missing, None)


def to_15_digits(numbers: pl.Series) -> pl.Series:
    """Without the noise of binary arithmetic, which lies past the 15th digit: 0.1 + 0.2 becomes 0.3."""
    size = numbers.abs()
    # Polars scales by a power of ten, which is exact only within this range.
    extreme = numbers.is_finite() & ((size >= 1e15) | ((size < 1e-8) & (size > 0)))
    exactly = by_distinct(lambda number: float(f"{number:.15g}"), pl.Float64)
    return patched(numbers.round_sig_figs(15), extreme, exactly, numbers)


def _parse_unusual(values: pl.Series) -> pl.Series:
    trimmed = values.str.strip_chars(_BLANKS)
    bare = trimmed.str.strip_chars_end("fFdD")
    numbers = pl.select(pl.when(trimmed.str.contains(_DECIMAL)).then(bare.cast(pl.Float64, strict=False))).to_series()
    return patched(numbers, trimmed.str.contains(_HEXADECIMAL), by_distinct(_from_hexadecimal, pl.Float64), bare)


def _from_hexadecimal(text: str) -> float:
    try:
        return float.fromhex(text)
    except OverflowError:
        return -math.inf if text.startswith("-") else math.inf


def _scientific(texts: pl.Series) -> pl.Series:
    """From Polars' spelling, which is `12000000.0`, `0.00012` or `1.2e+16`."""
    text, mantissa, digits = pl.col("text"), pl.col("mantissa"), pl.col("digits")
    parts = text.str.strip_prefix("-").str.split_exact("e", 1).struct.rename_fields(["mantissa", "power"])
    all_digits = mantissa.str.replace(".", "", literal=True)
    point = mantissa.str.find(".", literal=True).fill_null(mantissa.str.len_bytes()).cast(pl.Int32)
    leading_zeros = pl.col("length") - digits.str.len_bytes()
    spelt = pl.concat_str(
        pl.when(text.str.starts_with("-")).then(pl.lit("-")).otherwise(pl.lit("")),
        digits.str.head(1),
        pl.lit("."),
        digits.str.slice(1).str.strip_chars_end("0").str.pad_end(1, "0"),
        pl.lit("E"),
        pl.col("power").cast(pl.Int32).fill_null(0) + point - 1 - leading_zeros,
    )
    infinite = text.str.replace("inf", "Infinity", literal=True)
    return (
        texts.to_frame("text")
        .with_columns(parts.struct.unnest())
        .with_columns(digits=all_digits.str.strip_chars_start("0"), length=all_digits.str.len_bytes())
        .select(pl.when(mantissa == "inf").then(infinite).otherwise(spelt))
        .to_series()
    )
