"""Measures that ask how two values are ordered."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import polars as pl

from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.measure import Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.keys import Blocking, in_ranges
from sericin.kg.operators.measuring.ragged import Floats, Ints, floats
from sericin.kg.operators.measuring.texts import in_units
from sericin.kg.plugins.registry import Example

Order = Literal["Alphabetical", "Numerical", "Integer", "Autodetect"]
_ORDER = "Autodetect compares two numbers as numbers, and anything else alphabetically."


class _Ordered(ComparedValues):
    """Values are replaced by their ranks, which are NaN where an order does not apply."""

    def __init__(self, source: pl.Series, target: pl.Series, order: Order, *, lower: bool, or_equal: bool) -> None:
        super().__init__(source, target)
        values = pl.concat([source, target])
        numbers = values.cast(pl.Int128, strict=False) if order == "Integer" else parse_doubles(values).fill_nan(None)
        unranked = np.full(len(values), np.nan)
        sign = 1 if lower else -1
        by_number = unranked if order == "Alphabetical" else sign * floats(numbers.rank("dense"))
        by_text = sign * floats(in_units(values).rank("dense")) if order in ("Alphabetical", "Autodetect") else unranked
        # A source matches the targets from its own rank on, or from the next.
        self._numbers = by_number[: len(source)] + (not or_equal), by_number[len(source) :]
        self._texts = by_text[: len(source)] + (not or_equal), by_text[len(source) :]

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        lead = self._numbers[1][targets] - self._numbers[0][sources]
        return np.where(
            np.where(np.isnan(lead), self._texts[1][targets] - self._texts[0][sources], lead) >= 0, 0.0, 1.0
        )

    def blockings(self, limit: float) -> Iterator[Blocking]:
        (numbers, number_points), (texts, text_points) = self._numbers, self._texts
        endless = np.full(self.source_count, np.inf)
        parts = [
            (numbers, endless, number_points),
            (np.where(np.isnan(numbers), texts, np.nan), endless, text_points),
            (
                np.where(np.isnan(numbers), np.nan, texts),
                endless,
                np.where(np.isnan(number_points), text_points, np.nan),
            ),
        ]
        yield in_ranges(parts, self.source_count, self.target_count)


def _ordered(order: Order, *, lower: bool, or_equal: bool) -> Measure:
    return closest_values(
        lambda source, target, _: _Ordered(source, target, order, lower=lower, or_equal=or_equal), blocks_below=1
    )


@measure(
    "lowerThan",
    "Lower than",
    "Equality",
    Example([["9"], ["10"]], 0.0),
    Example([["9"], ["10"]], 1.0, {"order": "Alphabetical"}),
)
def lower_than(
    *,
    or_equal: Annotated[bool, "Equal values match too."] = False,
    order: Annotated[Order, _ORDER] = "Autodetect",
    reverse: Annotated[bool, "Swap source and target."] = False,
) -> Measure:
    """0 if the source value comes before the target value, otherwise 1."""
    return _ordered(order, lower=not reverse, or_equal=or_equal)


@measure(
    "greaterThan",
    "Greater than",
    "Equality",
    Example([["pear"], ["apple"]], 0.0),
    Example([["3.0"], ["3"]], 0.0, {"orEqual": "true"}),
)
def greater_than(
    *,
    or_equal: Annotated[bool, "Equal values match too."] = False,
    order: Annotated[Order, _ORDER] = "Autodetect",
    reverse: Annotated[bool, "Swap source and target."] = False,
) -> Measure:
    """0 if the source value comes after the target value, otherwise 1."""
    return _ordered(order, lower=reverse, or_equal=or_equal)


class _Intervals(ComparedValues):
    def __init__(self, source: pl.Series, target: pl.Series, separator: JavaRegex) -> None:
        super().__init__(source, target)
        self._source, self._target = _ends(source, separator), _ends(target, separator)

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        (low, high), (other_low, other_high) = self._source[:, sources], self._target[:, targets]
        return np.where((low >= other_low) & (high <= other_high) | (low <= other_low) & (high >= other_high), 0.0, 1.0)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        (lows, highs), (starts, ends) = self._source, self._target
        # Targets of like width are searched together, from as far back as the widest of them could start.
        widths = ends - starts
        with np.errstate(divide="ignore"):
            reaches = 4 ** np.ceil(np.log2(widths) / 2 + 0.001)
        parts = (
            (lows - reach, highs, np.where(reaches == reach, starts, np.nan))
            for reach in np.unique(reaches[~np.isnan(reaches)])
        )
        yield in_ranges(parts, self.source_count, self.target_count)


def _ends(values: pl.Series, separator: JavaRegex) -> Floats:
    """The lower ends in one row and the upper ends in the other. A single number is both."""
    # A hyphen is a sign, and no separator, at the start and after another dash or a word.
    signed = values.str.replace_all(r"(^\s*|[-–—,;:]\s*|\.\.\s*|\s\pL+\s+)-([0-9.])", "${1}−${2}")
    parts = separator.split(signed)

    def number(texts: pl.Series) -> Floats:
        # Of anything but a plain number, such as `c. 1900` or `12,000`, the digits count.
        plain = floats(parse_doubles(texts.str.replace("−", "-")))
        digits = floats(texts.str.replace_all("[^0-9]", "").cast(pl.Float64, strict=False))
        numbers = np.where(np.isfinite(plain), plain, digits)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    ends = np.stack([number(parts.list.first()), number(parts.list.last())])
    complete = parts.list.len() == separator.finds(signed).cast(pl.UInt32) + 1
    return np.where(complete.to_numpy(), np.stack([ends.min(axis=0), ends.max(axis=0)]), np.nan)


@measure(
    "insideNumericInterval",
    "Inside numeric interval",
    "Numbers",
    Example([["1848"], ["1830 – 1871"]], 0.0),
    Example([["-4 - 2.5"], ["-1.5"]], 0.0),
    Example([["1-5"], ["3-8"]], 1.0),
)
def inside_numeric_interval(
    *, separator: Annotated[str, "Matches what stands between the two ends."] = "—|–|-"
) -> Measure:
    """0 if the number or interval on one side lies inside the interval on the other, ends included, otherwise 1."""
    pattern = JavaRegex(separator)
    return closest_values(lambda source, target, _: _Intervals(source, target, pattern), blocks_below=1)
