"""Transformers that change the case of letters."""

from typing import Annotated

import polars as pl

from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import trimmed
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.registry import Example


@transformer("lowerCase", "Lower case", "Normalize", Example([["CRÈME Brûlée"]], ["crème brûlée"]))
def lower_case() -> Transformer:
    """Turns all letters into lower case."""
    return each_value(lambda values: values.str.to_lowercase())


@transformer("upperCase", "Upper case", "Normalize", Example([["Straße"]], ["STRASSE"]))
def upper_case() -> Transformer:
    """Turns all letters into upper case."""
    return each_value(lambda values: values.str.to_uppercase())


def _capitalized(text: pl.Expr) -> pl.Expr:
    first = text.str.head(1)
    upper = first.str.to_uppercase()
    # A letter such as ß has no capital of one letter, and stays.
    return pl.when(upper.str.len_chars() == 1).then(upper).otherwise(first) + text.str.slice(1)


def _capitalized_words(values: pl.Series, glue: str) -> pl.Series:
    words = JavaRegex(r"\s+").split(values).list.eval(_capitalized(pl.element()))
    return words.list.join(glue).zip_with(values.is_not_null(), values)


@transformer(
    "capitalize",
    "Capitalize",
    "Normalize",
    Example([["émile du McNeil"]], ["Émile du McNeil"]),
    Example([["émile du McNeil"]], ["Émile Du McNeil"], {"allWords": "true"}),
)
def capitalize(
    *, all_words: Annotated[bool, "Do so for every word, and leave one space between words."] = False
) -> Transformer:
    """Turns the first character into upper case, and leaves the others as they are."""
    if all_words:
        return each_value(lambda values: _capitalized_words(values, " "))
    return each_value(lambda values: pl.select(_capitalized(pl.lit(values))).to_series())


@transformer(
    "camelCase",
    "Camel case",
    "Normalize",
    Example([["date of birth"]], ["DateOfBirth"]),
    Example([["Page URL"]], ["pageURL"], {"isDromedary": "true"}),
)
def camel_case(*, is_dromedary: Annotated[bool, "Start with a lower-case letter."] = False) -> Transformer:
    """Capitalizes each word, and joins the words without spaces."""

    def join(values: pl.Series) -> pl.Series:
        names = trimmed(_capitalized_words(values, ""))
        return names.str.head(1).str.to_lowercase() + names.str.slice(1) if is_dromedary else names

    return each_value(join)
