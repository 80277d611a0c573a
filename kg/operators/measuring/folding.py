"""Removes what differs between two spellings of one value: case, accents, punctuation, entities and date formats."""

import html
from collections.abc import Callable

import polars as pl

_PLACEHOLDER = r"^\s*(?:(?i:n/a|null|none|unknown)|NA|NaN|\\N)\s*$"
_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
_DATE = r"^(?:\d{1,2}[./-]\d{1,2}[./-]|\d{1,2}[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d{1,2},? )\d{4}$"
_QUANTITY = r"(\d) ([km]?g|[cm]?l|[cm]m|[gmt]b|oz|lbs?)\b"
_DAY_FIRST, _MONTH_FIRST = "%d %m %Y", "%m %d %Y"


def folded(values: pl.Series) -> pl.Series:
    """Lower-case words with one space between them. A value that says nothing becomes empty."""
    values = _changed(values, _PLACEHOLDER, lambda some: some.str.head(0))
    values = _changed(values, r"&#?\w+;", lambda some: pl.Series([html.unescape(each) for each in some]))
    values = _changed(values, _DATE, _iso_dates)
    values = _changed(values, r"[^\x00-\x7F]", _unaccented).str.to_lowercase()
    # These characters are written without spaces, and each says about as much as a word.
    values = _changed(values, r"\p{Han}", lambda some: some.str.replace_all(r"\p{Han}", " $0 "))
    values = _changed(values, r"\.0", lambda some: some.str.replace_all(r"(\d)\.0+\b", "$1"))
    values = _changed(values, _QUANTITY, lambda some: some.str.replace_all(_QUANTITY, "$1$2"))
    # Punctuation inside a word goes without a trace, because codes are written both with and without it.
    values = values.str.replace_many(list("-./'’_"), [""])
    return _changed(
        values,
        r"[^\p{L}\p{M}\p{N} ]|  |^ | $",
        lambda some: some.str.replace_all(r"[^\p{L}\p{M}\p{N}]+", " ").str.strip_chars(),
    )


def _changed(values: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    rows = values.str.contains(pattern).arg_true()
    return values.clone().scatter(rows, change(values.gather(rows))) if len(rows) else values


def _unaccented(values: pl.Series) -> pl.Series:
    plain = values.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\x{300}-\x{36F}]", "")
    return plain.str.replace_many(_LETTERS)


def _iso_dates(values: pl.Series) -> pl.Series:
    spaced = values.str.replace_all(r"[ ,./-]+", " ")
    day_first, month_first, *named = (
        spaced.str.to_date(each, strict=False) for each in (_DAY_FIRST, _MONTH_FIRST, "%d %B %Y", "%B %d %Y")
    )
    usual = month_first if month_first.count() > day_first.count() else day_first
    return pl.select(pl.coalesce(usual, day_first, month_first, *named).dt.to_string().fill_null(values)).to_series()
