"""Which strings each value type accepts. A type without a validator accepts all."""

from collections.abc import Callable, Mapping

import polars as pl

from sericin.kg.frames.iris import are_iris
from sericin.kg.model.mapping import ValueKind
from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.xsd_dates import XSD_FORMS

# For each string whether it is valid. A null gives null or true.
type Validator = Callable[[pl.Series], pl.Series]


def _matching(*patterns: str) -> Validator:
    pattern = "|".join(patterns)
    return lambda values: values.str.contains(pattern)


def _forms(*names: str) -> Validator:
    return _matching(*(XSD_FORMS[name] for name in names))


def _fitting(dtype: type[pl.Int32 | pl.Int64]) -> Validator:
    def are_valid(values: pl.Series) -> pl.Series:
        fits = values.cast(dtype, strict=False).is_not_null() | values.is_null()
        return fits & values.str.contains(r"^[+-]?[0-9]+$")

    return are_valid


def _are_doubles(values: pl.Series) -> pl.Series:
    return parse_doubles(values).is_not_null() | values.is_null()


_DATES = ("date", "gYearMonth", "gYear", "gMonthDay", "gMonth", "gDay")

VALIDATORS: Mapping[ValueKind, Validator] = {
    "Uri": are_iris,
    "UriLiteral": are_iris,
    "Integer": _matching(r"^[+-]?(?:0|[1-9][0-9]*)$"),
    "Int": _fitting(pl.Int32),
    "Long": _fitting(pl.Int64),
    "Float": _are_doubles,
    "Double": _are_doubles,
    "Decimal": _matching(r"^[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)$"),
    "Boolean": _matching(r"^(?:true|false)$"),
    "Date": _forms("date"),
    "DateTime": _forms("dateTime"),
    "Time": _forms("time"),
    "Duration": _forms("duration"),
    "Year": _forms("gYear"),
    "YearMonth": _forms("gYearMonth"),
    "MonthDay": _forms("gMonthDay"),
    "Month": _forms("gMonth"),
    "Day": _forms("gDay"),
    "AnyDate": _forms(*_DATES),
    "AnyDateTime": _forms(*_DATES, "dateTime", "time"),
}
