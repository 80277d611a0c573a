"""The date, time and duration forms of XML Schema. The calendar is the proleptic Gregorian one, with a year 0."""

from collections.abc import Mapping
from typing import Literal

import polars as pl

from sericin.kg.operators.positions import patched

MILLISECONDS_A_DAY = 86_400_000
DateUnit = Literal["milliseconds", "seconds", "day", "month", "year"]
MILLISECONDS = {"milliseconds": 1, "seconds": 1000, "day": MILLISECONDS_A_DAY}  # in each unit of a fixed length
MONTHS = {"month": 1, "year": 12}  # in each of the others
NO_DATE = "is not an XSD date or time, such as 2024-03-31 or 2024-03-31T09:30:00Z."

_YEAR = r"-?(?:[1-9][0-9]{3,}|0[0-9]{3})"
_FOURTH = r"(?:0[48]|[2468][048]|[13579][26])"
_LEAP_YEAR = rf"-?(?:[1-9][0-9]*)?(?:[0-9]{{2}}{_FOURTH}|(?:00|{_FOURTH})00)"
_MONTH = r"(?:0[1-9]|1[0-2])"
_MONTH_DAY = rf"(?:{_MONTH}-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:{_YEAR}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
_TIME = r"(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)"
_ZONE = r"(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))?"
_SECONDS = r"[0-9]+(?:\.[0-9]+)?S"
_DURATION_TIME = rf"T(?:[0-9]+H(?:[0-9]+M)?(?:{_SECONDS})?|[0-9]+M(?:{_SECONDS})?|{_SECONDS})"
_DURATION_DATE = r"(?:[0-9]+Y(?:[0-9]+M)?(?:[0-9]+D)?|[0-9]+M(?:[0-9]+D)?|[0-9]+D)"

# By the datatype's local name, a regex for the whole value, for `str.contains`.
XSD_FORMS: Mapping[str, str] = {
    "date": rf"^{_DATE}{_ZONE}$",
    "dateTime": rf"^{_DATE}T{_TIME}{_ZONE}$",
    "time": rf"^{_TIME}{_ZONE}$",
    "gYear": rf"^{_YEAR}{_ZONE}$",
    "gYearMonth": rf"^{_YEAR}-{_MONTH}{_ZONE}$",
    "gMonthDay": rf"^--(?:{_MONTH_DAY}|02-29){_ZONE}$",
    "gMonth": rf"^--{_MONTH}{_ZONE}$",
    "gDay": rf"^---(?:0[1-9]|[12][0-9]|3[01]){_ZONE}$",
    "duration": rf"^-?P(?:{_DURATION_DATE}(?:{_DURATION_TIME})?|{_DURATION_TIME})$",
}

_ANY_MOMENT = "|".join(form for name, form in XSD_FORMS.items() if name != "duration")
_USUAL_MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-5][0-9]Z?)?$"
# Of a value without its zone. Longer years would overflow the milliseconds.
_FIELDS = (
    r"^(?:(?<year>-?[0-9]{4,8})|-)?(?:-(?<month>[0-9]{2})?)?(?:-(?<day>[0-9]{2}))?"
    r"(?:T?(?<hour>[0-9]{2}):(?<minute>[0-9]{2}):(?<second>[0-9]{2})(?:\.(?<fraction>[0-9]{1,3})[0-9]*)?)?$"
)


def parse_dates(values: pl.Series) -> pl.Series:
    """Days since 1970-01-01 (Int64) of any form that has a year; otherwise null.

    A missing month or day is 1. The time of day and the zone are ignored.
    """
    usual = pl.when(values.str.contains(_USUAL_MOMENT) & (values.str.len_bytes() == 10)).then(values)
    days = pl.select(usual.str.to_date("%Y-%m-%d", strict=False, cache=False).cast(pl.Int64)).to_series()
    general = _days(pl.col("year").cast(pl.Int64))
    return patched(days, days.is_null() & values.is_not_null(), lambda rest: _from_fields(rest, general), values)


def parse_date_times(values: pl.Series) -> pl.Series:
    """Milliseconds since 1970-01-01T00:00:00Z (Int64) of any form but a duration; otherwise null.

    Missing fields are those of that instant, so a value without a zone is in UTC.
    """
    usual = pl.select(pl.when(values.str.contains(_USUAL_MOMENT)).then(values)).to_series()
    complete = (usual + "T00:00:00").str.head(19)
    instants = complete.str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="ms", strict=False, cache=False).cast(pl.Int64)
    hour, minute, second = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second"))
    zone = pl.col("zone")
    offset = zone.str.slice(1, 2).cast(pl.Int64, strict=False) * 60 + zone.str.slice(4).cast(pl.Int64, strict=False)
    offset = pl.when(zone.str.starts_with("-")).then(-offset).otherwise(offset).fill_null(0)
    general = pl.when(pl.any_horizontal(pl.exclude("zone").is_not_null())).then(
        _days(pl.col("year").cast(pl.Int64).fill_null(1970)) * MILLISECONDS_A_DAY
        + ((hour * 60 + minute - offset) * 60 + second) * 1000
        + pl.col("fraction").str.pad_end(3, "0").cast(pl.Int64).fill_null(0)
    )
    unread = instants.is_null() & values.is_not_null()
    return patched(instants, unread, lambda rest: _from_fields(rest, general), values)


def days_since_1970(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """A month or day out of range rolls over, where `pl.date` would fail the whole column."""
    # Years that start in March have their leap day last.
    months = year * 12 + month - 3
    years = months // 12
    return years * 365 + years // 4 - years // 100 + years // 400 + (months % 12 * 153 + 2) // 5 + day - 719_469


def _days(year: pl.Expr) -> pl.Expr:
    month, day = (pl.col(name).cast(pl.Int64).fill_null(1) for name in ("month", "day"))
    return days_since_1970(year, month, day)


def _from_fields(values: pl.Series, result: pl.Expr) -> pl.Series:
    valid = pl.select(pl.when(values.str.contains(_ANY_MOMENT)).then(values)).to_series()
    local = valid.str.replace(r"(?:Z|[+-][0-9]{2}:[0-9]{2})$", "")
    fields = local.str.extract_groups(_FIELDS).struct.unnest().with_columns(zone=valid.str.strip_prefix(local))
    return fields.select(result).to_series()
