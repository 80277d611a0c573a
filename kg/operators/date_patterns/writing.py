"""Writes moments by a date pattern."""

import polars as pl

from sericin.kg.operators.date_patterns.syntax import DatePattern, Element, Field, weekday_of
from sericin.kg.operators.xsd_dates import days_since_1970

_YEAR, _MONTH, _DAY = pl.col("year"), pl.col("month"), pl.col("day")


def date_writer(pattern: DatePattern) -> pl.Expr:
    """Null for a moment that lacks a field of the pattern. A day with no time starts at midnight."""
    return _section(pattern, pattern.elements, optional=False)


def _section(pattern: DatePattern, elements: list[Element], *, optional: bool) -> pl.Expr:
    parts = [pl.repeat("", pl.len())]  # as long as the frame, even if the pattern is all text
    for element in elements:
        if isinstance(element, str):
            parts.append(pl.lit(element))
        elif isinstance(element, list):
            parts.append(_section(pattern, element, optional=True).fill_null(""))
        else:
            parts.append(_field(pattern, element, optional=optional))
    return pl.concat_str(parts)


def _field(pattern: DatePattern, field: Field, *, optional: bool) -> pl.Expr:
    letter, count = field.letter, field.count
    if letter in "VzOZXx":
        return _zone(pattern, field)
    number = _number(pattern, letter, optional=optional)
    if words := pattern.words(field):
        return number.replace_strict(dict(words[0]), default=None, return_dtype=pl.String)
    if letter == "f":
        return pl.when(number > 0).then("." + _padded(number, 9).str.strip_chars_end("0")).otherwise(pl.lit(""))
    if letter == "S":
        return _padded(number // 1_000_000, count) if pattern.is_simple else _padded(number, 9).str.head(count)
    if letter in "ec":
        return _padded(pattern.days_into_week(number) + 1, count)
    if letter in "uyY" and count == 2:
        return _padded(number.abs() % 100, 2)
    if letter == "u":
        return pl.when(number < 0).then("-" + _padded(-number, count)).otherwise(_padded(number, count))
    return _padded(number, count)


def _number(pattern: DatePattern, letter: str, *, optional: bool) -> pl.Expr:
    hour, minute, second, nanosecond = map(pl.col, ("hour", "minute", "second", "nanosecond"))
    if not optional:
        hour = hour.fill_null((_YEAR + _MONTH + _DAY) * 0)
        minute, second, nanosecond = (each.fill_null(hour * 0) for each in (minute, second, nanosecond))
    days = days_since_1970(_YEAR, _MONTH, _DAY)
    week_year = _YEAR + (days >= pattern.first_week(_YEAR + 1)) - (days < pattern.first_week(_YEAR))
    numbers = {
        "G": (_YEAR > 0).cast(pl.Int64),
        "u": _YEAR,
        "y": pl.when(_YEAR > 0).then(_YEAR).otherwise(1 - _YEAR),
        "Y": week_year,
        "Qq": (_MONTH + 2) // 3,
        "ML": _MONTH,
        "w": (days - pattern.first_week(week_year)) // 7 + 1,
        "W": (days - pattern.first_week(_YEAR, _MONTH)) // 7 + 1,
        "D": days - days_since_1970(_YEAR, pl.lit(1), pl.lit(0)),
        "d": _DAY,
        "F": (_DAY + 6) // 7,
        "Eiec": weekday_of(days),
        "a": hour // 12,
        "H": hour,
        "k": (hour + 23) % 24 + 1,
        "K": hour % 12,
        "h": (hour + 11) % 12 + 1,
        "m": minute,
        "s": second,
        "Snf": nanosecond,
    }
    return next(number for letters, number in numbers.items() if letter in letters)


def _zone(pattern: DatePattern, field: Field) -> pl.Expr:
    """Only the offset is known, so that is what stands for a zone's name."""
    offset = pl.col("offset")
    sign = pl.when(offset < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    hours, minutes = _padded(offset.abs() // 3600, 2), _padded(offset.abs() // 60 % 60, 2)
    compact, colon = sign + hours + minutes, sign + hours + ":" + minutes
    match field.letter, 1 if pattern.is_simple and field.letter == "Z" else field.count:
        case "Z", 1 | 2 | 3:
            written, zero = compact, None
        case "X" | "x", 1:
            written, zero = sign + hours + minutes.replace("00", ""), "Z" if field.letter == "X" else None
        case "X" | "x", count:
            written, zero = colon if count % 2 else compact, "Z" if field.letter == "X" else None
        case "O", 1:
            written, zero = "GMT" + sign + hours.str.strip_prefix("0") + (":" + minutes).replace(":00", ""), "GMT"
        case ("O", _) | ("Z", 4):
            written, zero = "GMT" + colon, "GMT"
        case "z", count if pattern.is_simple:
            written, zero = "GMT" + colon, "UTC" if count < 4 else "Coordinated Universal Time"
        case _:
            written, zero = colon, "Z"
    return written if zero is None else pl.when(offset == 0).then(pl.lit(zero)).otherwise(written)


def _padded(number: pl.Expr, width: int) -> pl.Expr:
    return number.cast(pl.String).str.zfill(width)
