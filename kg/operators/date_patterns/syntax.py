"""A date pattern as a tree, and the calendar words of its locale."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.locales import find_locale, with_country
from sericin.kg.operators.xsd_dates import days_since_1970

if TYPE_CHECKING:
    from babel import Locale

type Dialect = Literal["SimpleDateFormat", "DateTimeFormatter"]

LONGEST_PATTERN = 300
MOST_SECTIONS = 30
# `f` is not Java's: it stands for a fraction of a second, with its point, that is left out when zero.
_LETTERS: Mapping[Dialect, str] = {
    "SimpleDateFormat": "GyYMLwWDdFEuaHkKhmsSzZX",
    "DateTimeFormatter": "GuyYMLQqwWDdFEecaHkKhmsSnfVzOZXx",
}
_TOKEN = re.compile(r"''|'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Field:
    letter: str
    count: int


type Element = Field | str | list[Element]  # a list is an optional section


@dataclass(frozen=True, slots=True)
class DatePattern:
    elements: list[Element]
    dialect: Dialect
    locale: Locale

    @classmethod
    def of(cls, pattern: str, dialect: Dialect, locale: str = "") -> DatePattern:
        if len(pattern) > LONGEST_PATTERN or pattern.count("[") > MOST_SECTIONS:
            limits = f"{LONGEST_PATTERN} characters and {MOST_SECTIONS} optional sections"
            raise InvalidInputError(f"A date pattern has at most {limits}.")
        sections: list[list[Element]] = [[]]
        for token in _TOKEN.finditer(pattern):
            text, letter = token[0], token[1]
            if text == "'":
                raise InvalidInputError(f"The date pattern '{pattern}' has a quote that is not closed.")
            if letter and letter not in _LETTERS[dialect]:
                raise InvalidInputError(
                    f"The date pattern '{pattern}' has the unknown letter {letter}. Quote any text."
                )
            if letter:
                # The same letter is the weekday's number in one dialect and the year in the other.
                weekday = letter == "u" and dialect == "SimpleDateFormat"
                sections[-1].append(Field("i" if weekday else letter, len(text)))
            elif text == "[" and dialect == "DateTimeFormatter":
                sections.append([])
                sections[-2].append(sections[-1])
            elif text == "]" and len(sections) > 1:
                sections.pop()
            else:
                sections[-1].append((text[1:-1].replace("''", "'") or "'") if text.startswith("'") else text)
        return cls(sections[0], dialect, with_country(find_locale(locale)))

    @property
    def is_simple(self) -> bool:
        return self.dialect == "SimpleDateFormat"

    def letters(self) -> set[str]:
        return {field.letter for field in fields_of(self.elements)}

    def words(self, field: Field) -> list[Mapping[int, str]]:
        """The names of a field's values, first as it is written and then as it may also be read. Empty for a number."""
        width = "abbreviated" if field.count < 4 else "narrow" if field.count == 5 and not self.is_simple else "wide"
        widths = (width, "wide", "abbreviated")
        contexts = ("stand-alone", "format") if field.letter in "Lqc" else ("format", "stand-alone")
        if field.letter == "G":
            return [{era: self.locale.eras[each][era] for era in (0, 1)} for each in widths]
        if field.letter == "a":
            periods = self.locale.day_periods["format"]["abbreviated"]
            return [{0: periods.get("am", "AM"), 1: periods.get("pm", "PM")}, {0: "AM", 1: "PM"}]
        if field.letter == "E" or (field.letter in "MLQqec" and field.count >= 3):
            table = {"M": "months", "L": "months", "Q": "quarters", "q": "quarters"}.get(field.letter, "days")
            names = getattr(self.locale, table)
            first = 1 if table == "days" else 0  # Babel counts weekdays from 0
            return [
                {number + first: name for number, name in names[context][each].items()}
                for context in contexts
                for each in widths
            ]
        return []

    def days_into_week(self, weekday: pl.Expr) -> pl.Expr:
        """From ISO's weekday, where Monday is 1, to the days since the locale's first day of the week."""
        return (weekday - 1 - self.locale.first_week_day) % 7

    def first_week(self, year: pl.Expr, month: pl.Expr | None = None) -> pl.Expr:
        """The day on which week 1 of a year or month starts."""
        inside = days_since_1970(year, pl.lit(1) if month is None else month, pl.lit(self.locale.min_week_days))
        return inside - self.days_into_week(weekday_of(inside))


def weekday_of(days: pl.Expr) -> pl.Expr:
    return (days + 3) % 7 + 1


def fields_of(elements: list[Element]) -> Iterator[Field]:
    for element in elements:
        if isinstance(element, list):
            yield from fields_of(element)
        elif isinstance(element, Field):
            yield element
