"""Transformers that remove or mend unwanted characters."""

from typing import Annotated

import polars as pl

from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import charset, trimmed
from sericin.kg.operators.positions import patched
from sericin.kg.operators.transformer import Transformer, each_distinct, each_value, transformer
from sericin.kg.plugins.registry import Example

_SPELLINGS = {"ß": "ss", "æ": "ae", "ø": "o", "Łł": "l", "ÐðĐđƉɖ": "d", "Þþ": "th", "©": "c"}
_PLAIN_LETTERS = {letter: plain for letters, plain in _SPELLINGS.items() for letter in letters}


def _deleting(pattern: str) -> Transformer:
    return each_value(JavaRegex(pattern).replacer(""))


@transformer("trim", "Trim", "Normalize", Example([["  raw silk\t"]], ["raw silk"]))
def trim() -> Transformer:
    """Removes spaces and control characters from both ends. A no-break space stays."""
    return each_value(trimmed)


@transformer("alphaReduce", "Strip non-alphabetic characters", "Normalize", Example([["Café no. 5"]], ["Café no "]))
def alpha_reduce() -> Transformer:
    """Keeps only letters, of any script, and white space."""
    return _deleting(r"[^\s\pL]+")


@transformer("removeSpecialChars", "Remove special chars", "Normalize", Example([["Café no. 5_b"]], ["Caféno5_b"]))
def remove_special_chars() -> Transformer:
    """Keeps only letters, of any script, the digits 0 to 9 and underscores."""
    return _deleting(r"[^\pL\w]+")


@transformer("removeParentheses", "Remove parentheses", "Normalize", Example([["Lyon (France)"]], ["Lyon"]))
def remove_parentheses() -> Transformer:
    """Removes text in parentheses, with the parentheses and the white space around them."""
    return _deleting(r"\s*\([^)]*\)\s*")


@transformer("removeBlanks", "Remove blanks", "Normalize", Example([["FR76 3000 6"]], ["FR7630006"]))
def remove_blanks() -> Transformer:
    """Removes spaces. Tabs and line breaks stay."""
    return each_value(lambda values: values.str.replace_all(" ", "", literal=True))


@transformer(
    "normalizeChars",
    "Normalize chars",
    "Linguistic",
    Example([["Große Tørv-Café", "aɖe"]], ["Grosse Torv-Cafe", "ade"]),
)
def normalize_chars() -> Transformer:
    """Removes accents and modifier symbols such as `^`, and spells `ß æ ø Ł ł Ð ð Đ đ Ɖ ɖ Þ þ ©` in plain letters."""

    def normalize(values: pl.Series) -> pl.Series:
        bare = values.str.normalize("NFD").str.replace_all(r"[\u0300-\u036F\p{Lm}\p{Sk}]+", "")
        return bare.str.replace_many(_PLAIN_LETTERS)

    return each_value(lambda values: patched(values, values.str.contains(r"[[:^ascii:]^`]"), normalize, values))


@transformer("convertCharset", "Convert charset", "Conversion", Example([["CafÃ©"]], ["Café"]))
def convert_charset(
    *,
    source_charset: Annotated[str, "The character set in which the text was read."] = "ISO-8859-1",
    target_charset: Annotated[str, "The character set in which it should have been read."] = "UTF-8",
) -> Transformer:
    """Mends text that was read in the wrong character set. A value that cannot have come about so is an error."""
    source, target = charset(source_charset), charset(target_charset)

    def convert(value: str) -> str:
        try:
            return value.encode(source).decode(target).encode().decode()  # UTF-7 can spell a lone surrogate
        except UnicodeError as error:
            raise ValueError(f"'{value}' is not {target_charset} text that was read as {source_charset}.") from error

    return each_distinct(convert)
