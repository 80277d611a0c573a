"""Reads text by a date pattern."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.date_patterns.moments import LAST_YEAR, MOMENT, as_datetimes, local_milliseconds
from sericin.kg.operators.date_patterns.syntax import DatePattern, Element, Field, weekday_of
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.xsd_dates import MILLISECONDS_A_DAY, days_since_1970

_ZONE_LETTERS = "VzOZXx"
_OFFSET = r"[+-][0-9]{1,2}(?::?[0-9]{2}){0,2}"
_ZONE = rf"Coordinated Universal Time|(?:GMT|UTC?)?{_OFFSET}|[a-z]+(?:/[a-z0-9_+-]+)+|[a-z]{{1,4}}\b"
# Minutes east of UTC. An abbreviation of several zones, such as CST, means what it means to Java in English.
_ABBREVIATIONS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "COORDINATED UNIVERSAL TIME": 0, "WET": 0, "WEST": 60, "BST": 60}
_ABBREVIATIONS |= {"CET": 60, "CEST": 120, "MEZ": 60, "MESZ": 120, "EET": 120, "EEST": 180, "MSK": 180, "SAST": 120}
_ABBREVIATIONS |= {"HKT": 480, "SGT": 480, "JST": 540, "KST": 540, "AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600}
_ABBREVIATIONS |= {"AEDT": 660, "NZST": 720, "NZDT": 780, "HST": -600, "AKST": -540, "AKDT": -480, "PST": -480}
_ABBREVIATIONS |= {"PDT": -420, "MST": -420, "MDT": -360, "CST": -360, "CDT": -300, "EST": -300, "EDT": -240}
_RANGES = {"M": (1, 12), "d": (1, 31), "D": (1, 366), "w": (1, 53), "E": (1, 7), "Q": (1, 4), "n": (0, 999_999_999)}
_RANGES |= {"H": (0, 23), "k": (1, 24), "K": (0, 11), "h": (1, 12), "m": (0, 59), "s": (0, 59)}
_SAME_FIELD = {"L": "M", "q": "Q", "u": "y", "i": "E", "e": "E", "c": "E", "S": "n", "f": "n"}


class DateReader:
    """As Java reads, except that no dialect moves 30 February to the 28th, and that `Y` without `w` is the year.

    `SimpleDateFormat` ignores what follows the date. With `lenient`, a field out of its range rolls over.
    """

    def __init__(self, pattern: DatePattern, *, lenient: bool = False) -> None:
        self._pattern = pattern
        self._lenient = lenient
        self._fields: list[Field] = []
        letters = pattern.letters()
        if letters & set("WF") and "d" not in letters:
            raise InvalidInputError("A date pattern with W or F can be read only if it also has the day, d.")
        self._regex = "(?i)^" + self._translate(pattern.elements) + ("" if pattern.is_simple else "$")

    def read(self, values: pl.Series) -> pl.DataFrame:
        """The moments, and the column `valid`. Only where that is true do the others mean anything."""
        texts = values.str.strip_chars().str.extract_groups(f"(?<all>{self._regex})").struct.unnest()
        stated: dict[str, list[pl.Expr]] = {}
        for position, field in enumerate(self._fields):
            letter = "z" if field.letter in _ZONE_LETTERS else _SAME_FIELD.get(field.letter, field.letter)
            letter = "y" if letter == "Y" and "w" not in self._pattern.letters() else letter
            stated.setdefault(letter, []).append(self._value(field, pl.col(f"field{position}")))
        fields = texts.select(
            pl.col("all").is_not_null().alias("valid"), **{letter: pl.coalesce(each) for letter, each in stated.items()}
        )
        moments = self._resolve(fields)
        if "z" not in stated:
            return moments
        zoned = moments.with_columns(zone=fields["z"])
        zoned = zoned.with_columns(offset=_offsets(zoned))
        return zoned.select(*MOMENT, pl.col("valid") & (pl.col("zone").is_null() | pl.col("offset").is_not_null()))

    def _translate(self, elements: list[Element]) -> str:
        parts = []
        for element, following in zip(elements, [*elements[1:], ""], strict=False):
            if isinstance(element, str):
                parts.append("".join(r"\s" if each.isspace() else rf"\x{{{ord(each):x}}}" for each in element))
            elif isinstance(element, list):
                parts.append(f"(?:{self._translate(element)})?")
            else:
                parts.append(self._group(element, abuts=self._is_number(following)))
        return "".join(parts)

    def _is_number(self, element: Element) -> bool:
        if isinstance(element, list):
            return bool(element) and self._is_number(element[0])
        return isinstance(element, Field) and element.letter not in f"{_ZONE_LETTERS}f" and not self._names(element)

    def _group(self, field: Field, *, abuts: bool) -> str:
        name = f"field{len(self._fields)}"
        self._fields.append(field)
        if field.letter == "f":
            return rf"(?:[.,](?<{name}>[0-9]+))?"
        if names := self._names(field):
            body = "|".join(map(pl.escape_regex, sorted(names, key=len, reverse=True)))
        elif field.letter in _ZONE_LETTERS:
            body = _ZONE
        elif self._pattern.is_simple:
            body = f"[0-9]{{{field.count}}}" if abuts else "[0-9]+"
        elif field.letter in "uyY":
            body = (
                "[0-9]{2}" if field.count == 2 else f"-?[0-9]{{{field.count},{'' if field.count < 4 else field.count}}}"
            )
        else:
            body = f"[0-9]{{{field.count}}}" if abuts and field.count > 1 else f"[0-9]{{1,{_most_digits(field)}}}"
        return ("[ \t]*" if self._pattern.is_simple else "") + f"(?<{name}>{body})"

    def _names(self, field: Field) -> dict[str, int]:
        names = {name.lower(): number for words in self._pattern.words(field)[::-1] for number, name in words.items()}
        return {name.removesuffix("."): number for name, number in names.items()} | names

    def _value(self, field: Field, text: pl.Expr) -> pl.Expr:
        if field.letter in _ZONE_LETTERS:
            return text
        if names := self._names(field):
            number = text.str.to_lowercase().replace_strict(names, default=None, return_dtype=pl.Int64)
        elif field.letter in "Sf" and not self._pattern.is_simple:
            number = text.str.head(9).str.pad_end(9, "0").cast(pl.Int64)
        else:
            number = text.cast(pl.Int32, strict=False).cast(pl.Int64)
            if field.letter == "S":  # a count of milliseconds, yet .123456 is surely meant as a fraction
                fraction = text.str.head(9).str.pad_end(9, "0").cast(pl.Int64)
                number = pl.when(text.str.len_bytes() > 3).then(fraction).otherwise(number * 1_000_000)
            elif field.letter in "ec":
                number = (number - 1 + self._pattern.locale.first_week_day) % 7 + 1
            elif field.letter in "uyY" and field.count <= 2 and (self._pattern.is_simple or field.count == 2):
                first = datetime.now(UTC).year - 80 if self._pattern.is_simple else 2000
                number = pl.when(text.str.len_bytes() == 2).then(first + (number - first) % 100).otherwise(number)
        # Too many digits must not pass for a field that was left out.
        return pl.when(text.is_not_null()).then(number.fill_null(2**31))

    def _resolve(self, fields: pl.DataFrame) -> pl.DataFrame:
        def stated(*letters: str) -> pl.Expr:
            present = [pl.col(letter) for letter in letters if letter in fields]
            return pl.coalesce(present) if present else pl.lit(None, pl.Int64)

        year = pl.when(stated("G") == 0).then(1 - stated("y")).otherwise(stated("y"))
        half_day = pl.coalesce(stated("K"), pl.when(stated("h") == 12).then(0).otherwise(stated("h")))
        hour = pl.coalesce(stated("H"), stated("k") % 24, half_day + stated("a").fill_null(0) * 12)
        checks = [pl.col(letter).is_between(*_RANGES[letter]) for letter in fields.columns if letter in _RANGES]
        checks.append(stated("y", "Y").is_between(1 if self._pattern.is_simple else -LAST_YEAR, LAST_YEAR))
        moments = fields.with_columns(
            year=year, month=stated("M"), day=stated("d"), hour=hour, minute=stated("m"), second=stated("s")
        ).with_columns(nanosecond=stated("n"), offset=pl.lit(None, pl.Int64))
        if "D" in fields or "w" in fields:
            moments, inside = self._from_day_or_week(moments, stated("D"), stated("w"), stated("Y", "y"), stated("E"))
            checks.append(inside)
        # A day with no year may be 29 February.
        year, month = pl.col("year").fill_null(1970 if self._pattern.is_simple else 2000), pl.col("month").fill_null(1)
        days = days_since_1970(year, month, pl.col("day"))
        checks.append(days < days_since_1970(year, month + 1, pl.lit(1)))
        if "E" in fields:
            checks.append(pl.col("year").is_null() | (weekday_of(days) == pl.col("E")))
        if self._lenient:
            checks = [stated("y", "Y") <= LAST_YEAR]
        return moments.select(*MOMENT, pl.col("valid") & pl.all_horizontal(check.fill_null(True) for check in checks))

    def _from_day_or_week(
        self, moments: pl.DataFrame, day_of_year: pl.Expr, week: pl.Expr, week_year: pl.Expr, weekday: pl.Expr
    ) -> tuple[pl.DataFrame, pl.Expr]:
        """The moments with month and day filled in, and a check that these lie in the stated year."""
        pattern, year, week_year = self._pattern, pl.col("year").fill_null(1970), week_year.fill_null(1970)
        by_week = pattern.first_week(week_year) + (week - 1) * 7 + pattern.days_into_week(weekday).fill_null(0)
        by_day = days_since_1970(year, pl.lit(1), day_of_year)
        inside = pl.coalesce(
            by_day < days_since_1970(year + 1, pl.lit(1), pl.lit(1)), by_week < pattern.first_week(week_year + 1)
        )
        date = as_datetimes(pl.when(pl.col("day").is_null()).then(pl.coalesce(by_day, by_week)) * MILLISECONDS_A_DAY)
        filled = {name: pl.coalesce(getattr(date.dt, name)().cast(pl.Int64), name) for name in MOMENT[:3]}
        return moments.with_columns(**filled, inside=inside), pl.col("inside")


def _most_digits(field: Field) -> int:
    return max(field.count, {"D": 3, "S": 9, "n": 9}.get(field.letter, 2))


def _offsets(moments: pl.DataFrame) -> pl.Series:
    """In seconds, from the column `zone`; null for a zone that is not known."""
    offsets = by_distinct(_fixed_offset, pl.Int64)(moments["zone"])
    regions = moments["zone"].filter(offsets.is_null()).drop_nulls().unique()
    if not regions.str.contains("/").any():
        return offsets
    known = pl.col("zone").is_in(available_timezones()) & pl.col("year").is_between(2, 9998) & pl.col("valid")
    places = moments.select(pl.when(known).then(pl.concat_str("zone", local_milliseconds(), separator=" ")))
    return offsets.fill_null(by_distinct(_regional_offset, pl.Int64)(places.to_series()))


def _fixed_offset(zone: str) -> int | None:
    if not (match := re.fullmatch(r"(?:GMT|UTC?)?([+-])([0-9]{1,2}):?([0-5][0-9])?:?([0-5][0-9])?", zone.upper())):
        return minutes * 60 if (minutes := _ABBREVIATIONS.get(zone.upper())) is not None else None
    seconds = int(match[2]) * 3600 + int(match[3] or 0) * 60 + int(match[4] or 0)
    return None if seconds > 18 * 3600 else seconds if match[1] == "+" else -seconds


def _regional_offset(place: str) -> int | None:
    region, milliseconds = place.split()
    try:
        offset = ZoneInfo(region).utcoffset(datetime(1970, 1, 1) + timedelta(milliseconds=int(milliseconds)))
    except OverflowError:
        return None
    return None if offset is None else int(offset.total_seconds())
