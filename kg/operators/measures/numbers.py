"""Measures between points on a line: numbers, dates and quantities. What cannot be read is infinitely far away."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.measure import SLACK, UNUSED, Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.keys import Blocking, in_ranges
from sericin.kg.operators.measuring.ragged import Floats, Ints, floats, numbered_together
from sericin.kg.operators.units import parse_quantities
from sericin.kg.operators.written_numbers import Notation
from sericin.kg.operators.xsd_dates import parse_date_times, parse_dates
from sericin.kg.plugins.registry import Example


class _OnLine(ComparedValues):
    def __init__(self, source: pl.Series, target: pl.Series) -> None:
        super().__init__(source, target)
        self._source, self._target = floats(source), floats(target)

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.fmin(np.abs(self._source[sources] - self._target[targets]), np.inf)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        yield in_ranges(self._ranges(limit * (1 + SLACK)), self.source_count, self.target_count)

    def _ranges(self, reach: float) -> Iterator[tuple[Floats, Floats, Floats]]:
        yield self._source - reach, self._source + reach, self._target


class _WithinPrecision(_OnLine):
    def __init__(self, source: pl.Series, target: pl.Series, precision: float) -> None:
        super().__init__(source, target)
        self._precision = precision

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        same = self._source[sources] == self._target[targets]  # of two infinities, too
        return np.where(same | (super().distances(sources, targets, limit) <= self._precision), 0.0, 1.0)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return super().blockings(self._precision)


class _Quantities(_OnLine):
    def __init__(self, source: pl.DataFrame, target: pl.DataFrame) -> None:
        super().__init__(source["value"], target["value"])
        self._dimensions = numbered_together(source["dimension"].fill_null(""), target["dimension"].fill_null(""))

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        comparable = self._dimensions[0][sources] == self._dimensions[1][targets]
        return np.where(comparable, super().distances(sources, targets, limit), np.inf)

    def _ranges(self, reach: float) -> Iterator[tuple[Floats, Floats, Floats]]:
        left, right = self._dimensions
        for dimension in np.intersect1d(left, right):
            points = np.where(left == dimension, self._source, np.nan)
            yield points - reach, points + reach, np.where(right == dimension, self._target, np.nan)


def _on_line(parse: Callable[[pl.Series], pl.Series]) -> Measure:
    return closest_values(lambda source, target, _: _OnLine(parse(source), parse(target)))


@measure("num", "Numeric distance", "Numbers", Example([["12.5"], ["10"]], 2.5), Example([["ten"], ["10"]], math.inf))
def num(
    *,
    min_value: Annotated[float, UNUSED] = -math.inf,
    max_value: Annotated[float, UNUSED] = math.inf,
) -> Measure:
    """The difference between two numbers."""
    return _on_line(parse_doubles)


@measure(
    "numericEquality",
    "Numeric equality",
    "Equality",
    Example([["7.50"], ["75e-1"]], 0.0),
    Example([["7.5"], ["7.75"]], 0.0, {"precision": "0.25"}),
)
def numeric_equality(
    *, precision: Annotated[float, "The largest difference that counts as equal, below 1."] = 0.0
) -> Measure:
    """0 if both values are the same number, however it is written, otherwise 1."""
    if not 0 <= precision < 1:
        raise InvalidInputError(f"The parameter 'precision' must be 0 or more and below 1, not {precision}.")
    return closest_values(
        lambda source, target, _: _WithinPrecision(parse_doubles(source), parse_doubles(target), precision),
        blocks_below=1,
    )


@measure("date", "Date distance", "Numbers", Example([["2024-02-27"], ["2024-03"]], 3.0))
def date(
    *, require_month_and_day: Annotated[bool, "Match no value that lacks the month or the day."] = False
) -> Measure:
    """The days between two XSD dates. A missing month or day is 1, and the time of day is ignored."""

    def complete_dates(values: pl.Series) -> pl.Series:
        return parse_dates(values.str.extract(r"^(-?[0-9]+-[0-9]{2}-[0-9]{2}(?:[^:].*)?)$"))

    return _on_line(complete_dates if require_month_and_day else parse_dates)


@measure(
    "dateTime",
    "Date and time distance",
    "Numbers",
    Example([["2024-05-01T09:30:00+01:00"], ["2024-05-01T08:32:00"]], 120.0),
)
def date_time() -> Measure:
    """The whole seconds between two XSD date-times. A value without a time zone is in UTC."""
    return _on_line(lambda values: (parse_date_times(values) / 1000).cast(pl.Int64))


@measure(
    "PhysicalQuantitiesDistance",
    "Physical quantity distance",
    "Numbers",
    Example([["2 h"], ["110 min"]], 600.0),
    Example([["1,5 kg"], ["1.250 g"]], 0.25, {"numberFormat": "de"}),
    Example([["2 h"], ["2 m"]], math.inf),
)
def physical_quantities(
    *, number_format: Annotated[str, "The language whose way of writing numbers applies."] = "en"
) -> Measure:
    """The difference between two quantities, such as `3 ft` and `90 cm`, in SI base units. Quantities of different
    dimensions never match."""
    notation = Notation.of_locale(number_format)
    return closest_values(
        lambda source, target, _: _Quantities(parse_quantities(source, notation), parse_quantities(target, notation))
    )
