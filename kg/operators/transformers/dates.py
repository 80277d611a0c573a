"""Transformers that read and write dates and timestamps."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import Column, constant
from sericin.kg.operators.date_patterns.moments import as_datetimes, local_milliseconds, moments_at
from sericin.kg.operators.date_patterns.reading import DateReader
from sericin.kg.operators.date_patterns.syntax import DatePattern
from sericin.kg.operators.date_patterns.writing import date_writer
from sericin.kg.operators.distinct import on_distinct
from sericin.kg.operators.refusals import or_refused
from sericin.kg.operators.transformer import Outcome, Transformer, each_value, transformer
from sericin.kg.operators.xsd_dates import MILLISECONDS, MONTHS, NO_DATE, DateUnit, days_since_1970, parse_date_times
from sericin.kg.plugins.registry import Example

_SERIALS = 61, 2_958_465  # 1 March 1900 to the end of 9999
_WITH_MONTH_NAME = "dd-MMM-uuuu HH:mm:ss[ XXX]"
# By name: the pattern for reading, the pattern for writing, and the locale.
_FORMATS = {
    "w3c Date": ("uuuu-MM-dd[XXX]", "uuuu-MM-dd", ""),
    "w3cDateTime": ("uuuu-MM-dd'T'HH:mm[:ssf][XXX]", "uuuu-MM-dd'T'HH:mm:ssf[XXX]", ""),
    "w3c Year": ("uuuu[XXX]", "uuuu", ""),
    "w3c YearMonth": ("uuuu-MM[XXX]", "uuuu-MM", ""),
    "w3c Month": ("--MM[XXX]", "--MM", ""),
    "w3c MonthDay": ("--MM-dd[XXX]", "--MM-dd", ""),
    "w3c Day": ("---dd[XXX]", "---dd", ""),
    "xsdTime": ("HH:mm[:ssf][XXX]", "HH:mm:ss[.SSS][XXX]", ""),
    "common ISO8601": ("uuuu-MM-dd[['T'][ ]HH:mm[:ssf]][XXX]", "uuuu-MM-dd'T'HH:mm:ss[.SSS][XXX]", ""),
    "excelDateTime": ("[uuuu-MM-dd]['T'][ ][HH:mm[:ssf]]", "uuuu-MM-dd HH:mm:ss.SSS", ""),
    "German style date format": ("dd.MM.uuuu", "dd.MM.uuuu", "de"),
    "dateTime with month abbr. (US)": (_WITH_MONTH_NAME, _WITH_MONTH_NAME, "en-US"),
    "dateTime with month abbr. (DE)": (_WITH_MONTH_NAME, _WITH_MONTH_NAME, "de"),
}
_FormatName = Literal[
    "w3c Date",
    "w3cDateTime",
    "w3c Year",
    "w3c YearMonth",
    "w3c Month",
    "w3c MonthDay",
    "w3c Day",
    "xsdTime",
    "common ISO8601",
    "excelDateTime",
    "German style date format",
    "dateTime with month abbr. (US)",
    "dateTime with month abbr. (DE)",
]
_Alternative = Annotated[str, "A pattern of Java's `DateTimeFormatter`, which replaces the named format."]
_Locale = Annotated[str, "The language of month and day names. Empty means the named format's own, or English."]
_Unit = Annotated[DateUnit, "What the timestamp counts. Months and years are those of the calendar."]


@transformer(
    "DateTypeParser",
    "Parse date",
    "Parser",
    Example([["29.02.2024"]], ["2024-02-29"], {"inputDateFormatId": "German style date format"}),
    Example(
        [["3 août 2023, 17:05"]],
        ["2023-08-03T17:05:00"],
        {"alternativeInputFormat": "d MMMM uuuu, HH:mm", "inputLocale": "fr", "outputDateFormatId": "w3cDateTime"},
    ),
    Example([["45376"]], ["2024-03-25"], {"inputDateFormatId": "spreadsheet serial"}),
    Example([["2023-02-29"]], ValueError),
)
def convert_date(
    *,
    input_date_format_id: Annotated[
        Literal[_FormatName, "spreadsheet serial"], "The format of the values."
    ] = "w3c Date",
    alternative_input_format: _Alternative = "",
    input_locale: _Locale = "",
    output_date_format_id: Annotated[_FormatName, "The format of the results."] = "w3c Date",
    alternative_output_format: _Alternative = "",
    output_locale: _Locale = "",
) -> Transformer:
    """Rewrites dates and times from one format in another. They stay in their own zone.

    The whole value must fit, and the date must exist. A two-digit year lies in 2000 to 2099. It is an error if the
    output needs a field that the value lacks, except that a day without a time starts at midnight. A
    `spreadsheet serial` counts days from 30 December 1899, as Excel does for dates since March 1900.
    """
    is_serial = input_date_format_id == "spreadsheet serial" and not alternative_input_format
    reading, _, reading_locale = _FORMATS.get(input_date_format_id, _FORMATS["w3cDateTime"])
    _, writing, writing_locale = _FORMATS[output_date_format_id]
    source = DatePattern.of(alternative_input_format or reading, "DateTimeFormatter", input_locale or reading_locale)
    target = DatePattern.of(alternative_output_format or writing, "DateTimeFormatter", output_locale or writing_locale)
    reader, written = DateReader(source), pl.when("valid").then(date_writer(target))
    complaint = (
        f"is not a date in the format '{alternative_input_format or input_date_format_id}'"
        f" that can be written as '{alternative_output_format or output_date_format_id}'."
    )

    def convert(values: pl.Series) -> pl.Series:
        return reader.read(_from_serials(values) if is_serial else values).select(written).to_series()

    return each_value(lambda values: or_refused(values, on_distinct(values, convert), complaint))


def _from_serials(values: pl.Series) -> pl.Series:
    days = pl.lit(values.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False))
    seconds = (pl.when(days.is_between(*_SERIALS)).then(days) * 86_400).round().cast(pl.Int64)
    return pl.select((pl.datetime(1899, 12, 30) + pl.duration(seconds=seconds)).dt.to_string("%FT%T")).to_series()


@transformer(
    "parseDate",
    "Parse date pattern",
    "Date",
    Example([["July 4, 1976"]], ["1976-07-04"], {"format": "MMM d, yyyy"}),
    Example([["31-04-2022"]], ValueError),
    Example([["31-04-2022"]], ["2022-05-01"], {"lenient": "true"}),
)
def parse_date(
    *,
    format_: Annotated[str, "A pattern of Java's `SimpleDateFormat`."] = "dd-MM-yyyy",
    lenient: Annotated[bool, "Let a field that is out of range roll over, instead of failing."] = False,
    locale: Annotated[str, "The language of month and day names. Empty means English."] = "",
) -> Transformer:
    """Reads a date at the start of each value, and gives an `xsd:date`. A value that does not fit is an error.

    Missing fields are those of 1970-01-01. With `yy`, a year of two digits lies from 80 years before this one to 19
    after it; with `yyyy`, it is taken as written. A time with a zone gives the date in UTC.
    """
    reader = DateReader(DatePattern.of(format_, "SimpleDateFormat", locale), lenient=lenient)
    instant = pl.when("valid").then(local_milliseconds() - pl.col("offset").fill_null(0) * 1000)
    written = as_datetimes(instant).dt.date().cast(pl.String).str.strip_prefix("+")

    def convert(values: pl.Series) -> pl.Series:
        return reader.read(values).lazy().select(written).collect().to_series()

    complaint = f"is not a date in the format '{format_}'."
    return each_value(lambda values: or_refused(values, on_distinct(values, convert), complaint))


@transformer(
    "timeToDate",
    "Timestamp to date",
    "Date",
    Example([["1700000000250"]], ["2023-11-14T22:13:20.250Z"]),
    Example([["1700000000"]], ["Tue, 14 Nov 2023"], {"format": "EEE, d MMM yyyy", "unit": "seconds"}),
)
def timestamp_to_date(
    *,
    format_: Annotated[str, "A pattern of Java's `SimpleDateFormat`. Empty gives an `xsd:dateTime`."] = "",
    unit: _Unit = "milliseconds",
) -> Transformer:
    """Writes the moment that lies a whole number of units after 1970-01-01T00:00:00Z, in UTC and in English."""
    written = date_writer(DatePattern.of(format_, "SimpleDateFormat")) if format_.strip() else None

    def convert(values: pl.Series) -> pl.Series:
        numbers = values.str.strip_chars().cast(pl.Int64, strict=False)
        instants = pl.select(_milliseconds(pl.lit(numbers), unit)).to_series()
        if written is not None:
            return moments_at(instants).select(pl.when(pl.col("year").is_not_null()).then(written)).to_series()
        iso = as_datetimes(pl.lit(instants)).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ").str.strip_prefix("+")
        return pl.select(iso).to_series()

    complaint = f"is not a whole number of the unit '{unit}' that gives a year of at most five digits."
    return each_value(lambda values: or_refused(values, on_distinct(values, convert), complaint))


def _milliseconds(counts: pl.Expr, unit: DateUnit) -> pl.Expr:
    """Counts too large for any date are cut down to ones that are still too large, but do not overflow."""
    if unit in MILLISECONDS:
        most = 10**16 // MILLISECONDS[unit]
        return counts.clip(-most, most) * MILLISECONDS[unit]
    months = counts.clip(-(10**7), 10**7) * MONTHS[unit]
    return days_since_1970(pl.lit(1970), months + 1, pl.lit(1)) * MILLISECONDS["day"]


@transformer(
    "datetoTimestamp",
    "Date to timestamp",
    "Date",
    Example([["2001-09-09T03:46:40+02:00"]], ["1000000000"], {"unit": "seconds"}),
    Example([["1971-03-15"]], ["14"], {"unit": "month"}),
)
def date_to_timestamp(*, unit: _Unit = "milliseconds") -> Transformer:
    """Counts the whole units from 1970-01-01T00:00:00Z to each XSD date or time, which is in UTC unless it has a zone.

    The count is rounded down, also before 1970. Any other value is an error.
    """

    def convert(values: pl.Series) -> Outcome:
        instants = parse_date_times(values)
        if unit in MILLISECONDS:
            counts = instants // MILLISECONDS[unit]
        else:
            moments = moments_at(instants)
            counts = ((moments["year"] - 1970) * 12 + moments["month"] - 1) // MONTHS[unit]
        return or_refused(values, counts.cast(pl.String), NO_DATE)

    return each_value(convert)


@transformer("currentDate", "Current date", "Date")
def current_date() -> Transformer:
    """The present moment as an `xsd:dateTime` in UTC, with milliseconds. Inputs are ignored."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        return Outcome(constant(datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"), height))

    return apply
