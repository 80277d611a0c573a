"""Transformers that remove unwanted characters."""

from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import trimmed
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.registry import Example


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
