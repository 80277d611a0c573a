"""Transformers for `xsd:duration`.

Java spells a span of time in the years, months and days that it covers from 1970-01-01. They are read back from the
same day, so that a span keeps its length and a run gives the same result on any day.
"""

from collections.abc import Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, counts, is_single, merged, regroup
from sericin.kg.model.errors import LimitExceededError
from sericin.kg.operators.date_patterns.moments import moments_at
from sericin.kg.operators.distinct import on_distinct
from sericin.kg.operators.java_numbers import divided, format_doubles, parse_doubles, to_15_digits
from sericin.kg.operators.positions import picked, spread
from sericin.kg.operators.refusals import by_entity, first_of, or_refused, refusals
from sericin.kg.operators.transformer import Outcome, Transformer, checked, each_value, transformer
from sericin.kg.operators.transformers.combine import MAX_BATCH_COMBINATIONS
from sericin.kg.operators.xsd_dates import (
    MILLISECONDS,
    MONTHS,
    NO_DATE,
    XSD_FORMS,
    DateUnit,
    days_since_1970,
    parse_date_times,
)
from sericin.kg.plugins.registry import Example

_FIELDS = (
    r"P(?:(?<years>\d+)Y)?(?:(?<months>\d+)M)?(?:(?<days>\d+)D)?"
    r"(?:T(?:(?<hours>\d+)H)?(?:(?<minutes>\d+)M)?(?:(?<seconds>[\d.]+)S)?)?"
)


def _sign(numbers: pl.Series) -> pl.Expr:
    return pl.when(numbers < 0).then(pl.lit("-")).otherwise(pl.lit(""))


def _spelt(milliseconds: pl.Series) -> pl.Series:
    year, month, day, hour, minute, second, nanosecond, _ = moments_at(milliseconds.abs())
    fraction = (nanosecond // 1_000_000).cast(pl.String).str.zfill(3)
    fields = (year - 1970, month - 1, day - 1, hour, minute, second, fraction)
    return pl.select(pl.format("{}P{}Y{}M{}DT{}H{}M{}.{}S", _sign(milliseconds), *map(pl.lit, fields))).to_series()


def _milliseconds(durations: pl.Series) -> pl.Series:
    fields = durations.str.extract_groups(_FIELDS).struct.unnest().cast(pl.Float64, strict=False).fill_null(0)
    months = (pl.col("years") * 12 + pl.col("months")).cast(pl.Int32, strict=False).cast(pl.Int64)
    days = days_since_1970(pl.lit(1970), months + 1, pl.lit(1)) + pl.col("days")
    length = ((days * 24 + pl.col("hours")) * 60 + pl.col("minutes")) * 60_000 + (pl.col("seconds") * 1000).round(6)
    signed = pl.when(durations.str.starts_with("-") & (length > 0)).then(-length).otherwise(length)
    return fields.select(pl.when(durations.str.contains(XSD_FORMS["duration"])).then(signed)).to_series()


def _length(*divisors: float) -> Transformer:
    """Divides step by step as Silk does, since the last digit depends on it."""

    def measure(values: pl.Series) -> pl.Series:
        lengths = _milliseconds(values)
        for divisor in divisors:
            lengths = divided(lengths, divisor)
        return format_doubles(lengths)

    complaint = "is not an XSD duration, such as P2DT12H."
    return each_value(lambda values: or_refused(values, on_distinct(values, measure), complaint))


@transformer(
    "duration",
    "Duration",
    "Date",
    Example([["2024-05-01"], ["2024-05-03T06:30:00Z"]], ["P0Y0M2DT6H30M0.000S"]),
    Example([["2024-05-01"], ["2024-03-22"]], ["-P0Y1M9DT0H0M0.000S"]),
)
def duration() -> Transformer:
    """The time from each XSD date or time of the first input to each of the second, as an `xsd:duration`.

    Its years and months are counted from 1970-01-01, so 40 days are always one month and nine days. A lone input
    passes unchanged. A value that is no date is an error.
    """

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if len(inputs) < 2:
            return Outcome(merged(inputs, height))
        starts, ends = inputs[:2]
        rows = None
        if not all(is_single(column) and not column.has_nulls() for column in (starts, ends)):
            pairs = counts(starts).cast(pl.Int64) * counts(ends)
            if pairs.sum() > MAX_BATCH_COMBINATIONS:
                raise LimitExceededError(f"'duration' would pair more than {MAX_BATCH_COMBINATIONS:,} dates at once.")
            rows, positions = spread(pairs)
            choices = counts(ends).gather(rows)
            starts, ends = picked(starts, rows, positions // choices), picked(ends, rows, positions % choices)
        start, end = parse_date_times(starts), parse_date_times(ends)
        spans = on_distinct(end - start, _spelt)
        too_long = refusals(ends.set((end - start).is_null(), None), spans, "is too far from the first date.")
        errors = first_of(refusals(starts, start, NO_DATE), refusals(ends, end, NO_DATE), too_long)
        if rows is None:
            return checked(spans, errors)
        return checked(regroup(rows, spans, height), by_entity(rows, errors, height))

    return apply


@transformer("durationInSeconds", "Duration in seconds", "Date", Example([["PT1H0.5S"]], ["3600.5"]))
def duration_in_seconds() -> Transformer:
    """The length of each `xsd:duration` in seconds. Its years and months are counted from 1970-01-01."""
    return _length(1000)


@transformer("durationInDays", "Duration in days", "Date", Example([["PT36H", "-P1M"]], ["1.5", "-31.0"]))
def duration_in_days() -> Transformer:
    """The length of each `xsd:duration` in days. Its years and months are counted from 1970-01-01."""
    return _length(1000, 60, 60, 24)


@transformer("durationInYears", "Duration in years", "Date", Example([["P8Y"]], ["8.0"]))
def duration_in_years() -> Transformer:
    """The length of each `xsd:duration` in years of 365.25 days. Its years and months are counted from 1970-01-01."""
    return _length(1000, 60, 60, 24, 365.25)


@transformer(
    "numberToDuration",
    "Number to duration",
    "Date",
    Example([["2.25"]], ["P0Y0M2DT6H0M0.000S"]),
    Example([["30"]], ["P2Y6M"], {"unit": "month"}),
)
def number_to_duration(*, unit: Annotated[DateUnit, "What the numbers count."] = "day") -> Transformer:
    """Writes each number as an `xsd:duration`, cut to whole milliseconds, or to whole months or years in those units.

    Days become years and months as counted from 1970-01-01. A value that is not a number is an error.
    """

    def convert(values: pl.Series) -> pl.Series:
        numbers = parse_doubles(values)
        numbers = numbers.set(~(numbers.abs() < 1e16).fill_null(False), None)
        if unit in MILLISECONDS:
            return _spelt(to_15_digits(numbers * MILLISECONDS[unit]).cast(pl.Int64, strict=False))
        months = numbers.cast(pl.Int64) * MONTHS[unit]
        fields = map(pl.lit, (months.abs() // 12, months.abs() % 12))
        return pl.select(pl.format("{}P{}Y{}M", _sign(months), *fields)).to_series()

    complaint = "is not a number, or too large for a duration."
    return each_value(lambda values: or_refused(values, on_distinct(values, convert), complaint))
