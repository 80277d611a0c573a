"""Parsers for values from a closed set or with a check digit."""

import re
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import merged
from sericin.kg.operators.refusals import QUOTED_LENGTH, or_refused
from sericin.kg.operators.transformer import Outcome, Transformer, each_distinct, each_value, transformer
from sericin.kg.plugins.registry import Example


@transformer("StringParser", "Parse string", "Parser", Example([[" as it is "]], [" as it is "]))
def parse_string() -> Transformer:
    """Passes the values of all inputs unchanged."""
    return lambda inputs, height: Outcome(merged(inputs, height))


@transformer(
    "IsinParser",
    "Parse ISIN",
    "Parser",
    Example([["de 0007164600"]], ["DE0007164600"]),
    Example([["DE0007164601"]], ValueError),
)
def parse_isin() -> Transformer:
    """Gives each International Securities Identification Number in capitals, without spaces and hyphens.

    A value of another form, or with a wrong check digit, is an error.
    """

    def parse(value: str) -> str:
        isin = re.sub(r"[\s-]", "", value).upper()
        if not re.fullmatch(r"[A-Z]{2}[A-Z0-9]{9}[0-9]", isin):
            raise ValueError(f"'{value[:QUOTED_LENGTH]}' is not an ISIN: two letters, nine letters or digits, a digit.")
        digits = "".join(str(int(character, 36)) for character in isin)[::-1]
        if sum(sum(divmod(int(digit) << position % 2, 10)) for position, digit in enumerate(digits)) % 10:  # Luhn
            raise ValueError(f"The ISIN '{isin}' has a wrong check digit.")
        return isin

    return each_distinct(parse)


@transformer(
    "SkosTypeParser",
    "Parse SKOS term",
    "Parser",
    Example(
        [["Oak ", "Eiche"]], ["urn:oak", "urn:oak"], {"surfaceFormToRepresentationMapping": "oak:urn:oak,Eiche:urn:oak"}
    ),
)
def parse_skos_term(
    *,
    surface_form_to_representation_mapping: Annotated[dict[str, str], "Each label, with the concept that it names."],
) -> Transformer:
    """Replaces each label by its concept. A label that is not listed is an error.

    Letter case and surrounding spaces are ignored, unless they tell two concepts apart.
    """
    concepts = surface_form_to_representation_mapping

    def folded(labels: pl.Series) -> pl.Series:
        return labels.str.strip_chars().str.to_lowercase()

    listed = pl.DataFrame([list(concepts), list(concepts.values())], {"label": pl.String, "concept": pl.String})
    loose = listed.with_columns(folded(listed["label"])).unique().filter(pl.col("label").is_unique())

    def parse(values: pl.Series) -> Outcome:
        exact = values.replace_strict(*listed, default=None, return_dtype=pl.String)
        alike = folded(values).replace_strict(*loose, default=None, return_dtype=pl.String)
        return or_refused(values, exact.fill_null(alike), "is not a label of any listed concept.")

    return each_value(parse)
