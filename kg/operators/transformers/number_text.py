"""Transformers that read numbers as people write them, and write them so."""

from decimal import Decimal
from typing import Annotated

import polars as pl

from sericin.kg.operators.decimal_format import DecimalFormat
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.positions import patched
from sericin.kg.operators.refusals import or_refused
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.operators.written_numbers import APOSTROPHES, SPACES, Notation
from sericin.kg.plugins.registry import Example

LARGEST_EXPONENT = 400  # past any double

_Comma = Annotated[bool, "The decimal mark is a comma, not a point."]
_Thousands = Annotated[bool, "Digits may be grouped by the other of these marks, by spaces or by apostrophes."]

_FULL_WIDTH = {chr(ord(each) + 0xFEE0): each for each in "0123456789+-.,()"}
_CURRENCY_WORDS = r"(?i:euros?|dollars?|kr\.?|zł|kč|lei|s?fr\.?)"
_CURRENCY = rf"(?:[A-Z]{{0,3}}\p{{Sc}}|[A-Z]{{3}}|{_CURRENCY_WORDS})"


def _notation(comma: bool, thousands: bool) -> Notation:
    decimal, group = (",", ".") if comma else (".", ",")
    return Notation(decimal, group + SPACES + APOSTROPHES if thousands else "")


def _complaint(kind: str, comma: bool, thousands: bool) -> str:
    return (
        f"is not {kind} with a decimal {'comma' if comma else 'point'} and {'optional' if thousands else 'no'}"
        " thousands separators. See the parameters commaAsDecimalPoint and thousandSeparator."
    )


def _without_currency(values: pl.Series) -> pl.Series:
    """Three capitals go only if they are a currency's code: `5 MIO` is not 5."""
    from babel.numbers import list_currencies

    marks = values.str.extract(f"({_CURRENCY})")
    is_currency = marks.is_in(list_currencies()) | marks.str.contains(rf"\p{{Sc}}|^{_CURRENCY_WORDS}$")
    at_either_end = rf"^[(+−-]?\s*{_CURRENCY}[^\pL]+$|^[^\pL]+{_CURRENCY}\)?$"
    removable = (is_currency & values.str.contains(at_either_end)).fill_null(False)
    return values.str.replace(rf"\s*{_CURRENCY}\s*", "").zip_with(removable, values)


def _without_exponent(number: str) -> str | None:
    exponent = number.lower().partition("e")[2]
    return f"{Decimal(number):f}" if len(exponent) < 9 and abs(int(exponent)) <= LARGEST_EXPONENT else None


def _decimals(values: pl.Series, notation: Notation, *, brackets: bool = False) -> pl.Series:
    """Each number with all its digits, as `-12.5` or `3.0`. No double is involved, so no digit is lost."""

    def read_adorned(adorned: pl.Series) -> pl.Series:
        bare = _without_currency(adorned.str.replace_many(_FULL_WIDTH).str.strip_chars())
        # Ledgers put the minus last.
        bare = bare.str.replace(r"^([0-9](?:.*[0-9])?)[−-]$", "-$1")
        if brackets:
            bare = patched(bare, bare.str.starts_with("("), lambda some: some.str.replace(r"^\((.*)\)$", "-$1"), bare)
        # In prices, a dash stands for no cents.
        return notation.plain(bare.str.replace(f"[{notation.decimal}][-–]{{1,2}}$", ""))

    numbers = notation.plain(values)
    numbers = patched(numbers, numbers.is_null() & values.is_not_null(), read_adorned, values)
    numbers = patched(numbers, numbers.str.contains("[eE]"), by_distinct(_without_exponent, pl.String), numbers)
    return patched(numbers, ~numbers.str.contains(r"^-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]$"), _canonical, numbers)


def _canonical(numbers: pl.Series) -> pl.Series:
    parts = numbers.str.strip_chars_start("+-0").str.split_exact(".", 1).struct.unnest()
    whole, fraction = parts.to_series(0), parts.to_series(1).fill_null("").str.strip_chars_end("0")
    negative = numbers.str.starts_with("-") & ((whole != "") | (fraction != ""))
    sign = pl.when(negative).then(pl.lit("-")).otherwise(pl.lit(""))
    return pl.select(pl.concat_str(sign, whole.str.zfill(1), pl.lit("."), fraction.str.zfill(1))).to_series()


@transformer(
    "FloatTypeParser",
    "Parse float",
    "Parser",
    Example([["0,50 EUR", "€ 12,-"]], ["0.5", "12.0"], {"commaAsDecimalPoint": "true"}),
    Example([["($1,250.75)"]], ["-1250.75"], {"thousandSeparator": "true", "bracketsForNegative": "true"}),
    Example([["1,5"]], ValueError, {"thousandSeparator": "true"}),
)
def parse_float(
    *,
    comma_as_decimal_point: _Comma = False,
    thousand_separator: _Thousands = False,
    brackets_for_negative: Annotated[bool, "A number in round brackets is negative, as in accounts."] = False,
) -> Transformer:
    """Reads each value as a number, and writes it as a valid `xsd:decimal` and `xsd:double`, such as `1250.0`.

    Spaces around the number and a currency sign or code before or after it are dropped. The minus may come last,
    and digits may be full-width. No digit is lost. Any other text, a misplaced thousands separator and an exponent
    beyond ±400 are errors.
    """
    notation = _notation(comma_as_decimal_point, thousand_separator)
    complaint = _complaint("a number", comma_as_decimal_point, thousand_separator)
    return each_value(
        lambda values: or_refused(values, _decimals(values, notation, brackets=brackets_for_negative), complaint)
    )


@transformer(
    "IntegerParser",
    "Parse integer",
    "Parser",
    Example([["007", "12 500"]], ["7", "12500"], {"thousandSeparator": "true"}),
    Example([["2.5"]], ValueError),
)
def parse_integer(*, comma_as_decimal_point: _Comma = False, thousand_separator: _Thousands = False) -> Transformer:
    """Reads each value as a whole number of any length, and writes it as a canonical `xsd:integer`.

    It takes the spellings of `FloatTypeParser`. A fraction other than zero is an error, and is never cut off.
    """
    notation = _notation(comma_as_decimal_point, thousand_separator)
    complaint = _complaint("a whole number", comma_as_decimal_point, thousand_separator)

    def read_unusual(values: pl.Series) -> pl.Series:
        numbers = _decimals(values, notation)
        return pl.select(pl.when(numbers.str.ends_with(".0")).then(numbers.str.head(-2))).to_series()

    def read(values: pl.Series) -> pl.Series:
        return patched(values, ~values.str.contains("^(?:0|-?[1-9][0-9]*)$"), read_unusual, values)

    return each_value(lambda values: or_refused(values, read(values), complaint))


@transformer(
    "formatNumber",
    "Format number",
    "Numeric",
    Example([["1234.5", "-0.125"]], ["1,234.50", "(0.12)"], {"pattern": "#,##0.00;(#)"}),
    Example([["0.256"]], ["25,6 %"], {"pattern": "0,0 %", "locale": "de"}),
)
def format_number(
    *,
    pattern: Annotated[str, "A pattern of Java's `DecimalFormat`, with the locale's decimal and grouping marks."],
    locale: Annotated[str, "A language tag, such as `en` or `de-CH`."] = "en",
) -> Transformer:
    """Writes each number by a pattern, rounding a tie to the even digit. A value that is not a number is an error."""
    decimal_format = DecimalFormat.of(pattern, locale)
    return each_value(lambda values: or_refused(values, decimal_format.format(values), "is not a number."))


@transformer(
    "numReduce", "Numeric reduce", "Numeric", Example([["ca. 1,200 km"]], ["1200"], {"keepPunctuation": "false"})
)
def numeric_reduce(*, keep_punctuation: Annotated[bool, "Also keep points and commas."] = True) -> Transformer:
    """Removes every character that is not a digit, signs included."""
    others = r"[^\d.,]+" if keep_punctuation else r"\D+"
    return each_value(lambda values: values.str.replace_all(others, ""))
