"""Transformers that change the case of letters."""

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
