"""Between the frame of moments and instants."""

import polars as pl

from sericin.kg.operators.xsd_dates import MILLISECONDS_A_DAY, days_since_1970

MOMENT = ("year", "month", "day", "hour", "minute", "second", "nanosecond", "offset")
LAST_YEAR = 99_999


def as_datetimes(milliseconds: pl.Expr) -> pl.Expr:
    """Null beyond the years that Polars' calendar is sure to handle."""
    return pl.when(milliseconds.abs() < LAST_YEAR * 365 * MILLISECONDS_A_DAY).then(milliseconds).cast(pl.Datetime("ms"))


def moments_at(milliseconds: pl.Series) -> pl.DataFrame:
    """In UTC."""
    instants = pl.select(instant=as_datetimes(pl.lit(milliseconds)))
    parts = {name: getattr(pl.col("instant").dt, name)() for name in MOMENT[:-1]}
    return instants.select(**parts, offset=0).cast(pl.Int64)


def local_milliseconds() -> pl.Expr:
    """Of a frame of moments, as if its offsets were zero. Missing fields are those of 1970-01-01T00:00:00."""
    year, month, day, hour, minute, second, nanosecond = (
        pl.col(name).fill_null(default) for name, default in zip(MOMENT, (1970, 1, 1, 0, 0, 0, 0), strict=False)
    )
    seconds = ((days_since_1970(year, month, day) * 24 + hour) * 60 + minute) * 60 + second
    return seconds * 1000 + nanosecond // 1_000_000
