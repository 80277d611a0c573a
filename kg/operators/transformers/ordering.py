"""Transformers that compare numbers or dates, or check that they lie in a range."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import Column, counts, flatten, is_single, row_numbers
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.refusals import QUOTED_LENGTH, by_entity, first_of, refusals
from sericin.kg.operators.transformer import (
    Outcome,
    Transformer,
    checked,
    each_value,
    error_where,
    taking,
    transformer,
)
from sericin.kg.operators.xsd_dates import MILLISECONDS_A_DAY, NO_DATE, XSD_FORMS, parse_date_times
from sericin.kg.plugins.registry import Example

type _Reader = Callable[[pl.Series], pl.Series]

_Comparator = Annotated[Literal["<", "<=", "=", ">=", ">"], "How the first input must relate to the second."]


def _extremes(column: Column, read: _Reader) -> tuple[pl.Series, pl.Series]:
    """The least and the greatest of each entity's values that can be read."""
    if is_single(column):
        numbers = read(column)
        return numbers, numbers
    rows, values = flatten(column)
    number = pl.col("number")
    found = pl.DataFrame({"row": rows, "number": read(values)}).group_by("row")
    extremes = found.agg(least=number.nan_min(), greatest=number.nan_max())
    extremes = row_numbers(len(column)).to_frame("row").join(extremes, "row", how="left", maintain_order="left")
    return extremes["least"], extremes["greatest"]


def _holds_for_all(first: Column, comparator: str, second: Column, read: _Reader) -> pl.Series:
    """Null if a side has nothing to compare."""
    (low, high), (other_low, other_high) = _extremes(first, read), _extremes(second, read)
    match comparator:
        case "<":
            holds = high < other_low
        case "<=":
            holds = high <= other_low
        case ">":
            holds = low > other_high
        case ">=":
            holds = low >= other_high
        case _:
            holds = (high <= other_low) & (low >= other_high)
    # Polars sorts NaN above all numbers; here it compares with nothing.
    return holds & high.is_not_nan() & other_high.is_not_nan() if high.dtype.is_float() else holds


def _comparison(comparator: str, read: _Reader) -> Transformer:
    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        holds = _holds_for_all(inputs[0], comparator, inputs[1], read)
        return Outcome(pl.Series(["0", "1"]).gather(holds.fill_null(False).cast(pl.UInt32)))

    return taking(2, 2, apply)


def _range_check(read: _Reader, unreadable: str, least: float, greatest: float, shown: str) -> Transformer:
    def apply(values: pl.Series) -> Outcome:
        numbers = read(values)
        outside = ~numbers.is_between(least, greatest)
        too_far = error_where(outside, "'", values.str.head(QUOTED_LENGTH), f"' is outside the range {shown}.")
        return Outcome(values, first_of(refusals(values, numbers, unreadable), too_far))

    return each_value(apply)


@transformer(
    "compareNumbers",
    "Compare numbers",
    "Numeric",
    Example([["9"], ["10", "11"]], ["1"]),
    Example([["9", "10"], ["10"]], ["0"]),
)
def compare_numbers(*, comparator: _Comparator = "<") -> Transformer:
    """`1` if the comparison holds between every number of the first input and every number of the second, else `0`.

    Values that are not numbers are ignored. An input without any number gives `0`.
    """
    return _comparison(comparator, parse_doubles)


@transformer(
    "compareDates",
    "Compare dates",
    "Date",
    Example([["2024-03-31T01:00:00+02:00"], ["2024-03-31"]], ["1"]),
    Example([["2024"], ["2024-01-01"]], ["1"], {"comparator": "="}),
)
def compare_dates(*, comparator: _Comparator = "<") -> Transformer:
    """`1` if the comparison holds between every date of the first input and every date of the second, else `0`.

    A date or time in any XSD form stands for its first millisecond, in UTC unless it has a zone. Other values are
    ignored. An input without any date gives `0`.
    """
    return _comparison(comparator, parse_date_times)


@transformer(
    "validateNumericRange",
    "Validate numeric range",
    "Validation",
    Example([["0", "99.5"]], ["0", "99.5"], {"min": "0", "max": "100"}),
    Example([["101"]], ValueError, {"min": "0", "max": "100"}),
)
def validate_numeric_range(
    *, min_: Annotated[float, "The least number allowed."], max_: Annotated[float, "The greatest number allowed."]
) -> Transformer:
    """Passes numbers that lie in a range, bounds included. Any other value is an error."""
    return _range_check(parse_doubles, "is not a number.", min_, max_, f"{min_:.15g} to {max_:.15g}")


@transformer(
    "validateDateRange",
    "Validate date range",
    "Validation",
    Example([["1999-12-31"]], ["1999-12-31"], {"minDate": "1990-01-01", "maxDate": "1999-12-31"}),
    Example([["2000-01-01"]], ValueError, {"minDate": "1990-01-01", "maxDate": "1999-12-31"}),
)
def validate_date_range(
    *,
    min_date: Annotated[str, "The earliest XSD date or time allowed."],
    max_date: Annotated[str, "The latest XSD date or time allowed. A date includes its whole day."],
) -> Transformer:
    """Passes XSD dates and times that lie in a range, bounds included. Any other value is an error."""
    bounds = pl.Series([min_date.strip(), max_date.strip()])
    earliest, latest = parse_date_times(bounds)
    if earliest is None or latest is None:
        raise InvalidInputError(f"The bound '{min_date if earliest is None else max_date}' {NO_DATE}")
    if bounds.str.contains(XSD_FORMS["date"])[1]:
        latest += MILLISECONDS_A_DAY - 1
    return _range_check(parse_date_times, NO_DATE, earliest, latest, f"{min_date} to {max_date}")


@transformer(
    "validateDateAfter",
    "Validate date after",
    "Validation",
    Example([["2021-09-01"], ["1988-02-29"]], ["2021-09-01"]),
    Example([["1988-02-29"], ["2021-09-01"]], ValueError),
)
def validate_date_after(*, allow_equal: Annotated[bool, "Also pass dates that are equal."] = False) -> Transformer:
    """Passes the first input if each of its XSD dates or times is later than each of the second input.

    It is an error if one is not, if a value is no date, or if the second input has nothing to compare with.
    """

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        unreadable = [
            by_entity(rows, refusals(values, parse_date_times(values), NO_DATE), height)
            for rows, values in map(flatten, inputs)
        ]
        later = _holds_for_all(inputs[0], ">=" if allow_equal else ">", inputs[1], parse_date_times)
        first, second = (column if is_single(column) else column.list.join(", ") for column in inputs)
        failed = ~later.fill_null(False) & (counts(inputs[0]) > 0)
        too_early = error_where(failed, "'", first, "' is not after '", second.fill_null(""), "'.")
        return checked(inputs[0], first_of(*unreadable, too_early))

    return taking(2, 2, apply)
