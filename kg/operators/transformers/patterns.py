"""Transformers that replace, extract and split by regular expression."""

from typing import Annotated

from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.registry import Example


@transformer(
    "regexReplace",
    "Regex replace",
    "Replace",
    Example([["King, Ada"]], ["Ada King"], {"regex": r"(\w+), (?<first>\w+)", "replace": "${first} $1"}),
    Example([["1234567"]], ["1,234,567"], {"regex": r"(?<=\d)(?=(\d{3})+$)", "replace": ","}),
)
def regex_replace(
    *,
    regex: Annotated[str, "What to replace."],
    replace: Annotated[str, r"`$1` and `${name}` stand for groups, and `\` escapes the next character."] = "",
) -> Transformer:
    """Replaces every match of a regular expression."""
    return each_value(JavaRegex(regex).replacer(replace))


@transformer(
    "regexExtract",
    "Regex extract",
    "Extract",
    Example([["4 kg, 12 m", "none"]], ["4"], {"regex": r"\d+"}),
    Example([["4 kg, 12 m"]], ["kg", "m"], {"regex": r"\d+ (\w+)", "extractAll": "true"}),
)
def regex_extract(
    *,
    regex: Annotated[str, "What to look for, anywhere in the value."],
    extract_all: Annotated[bool, "Give every match, not only the first."] = False,
) -> Transformer:
    """Gives the part of each value that matches a regular expression or, if that has groups, its first group."""
    pattern = JavaRegex(regex)
    return each_value(pattern.extract_all if extract_all else pattern.extract)


@transformer(
    "tokenize",
    "Tokenize",
    "Tokenization",
    Example([["raw silk yarn"]], ["raw", "silk", "yarn"]),
    Example([[";a;;b;;"]], ["", "a", "", "b"], {"regex": ";"}),
)
def tokenize(*, regex: Annotated[str, "What separates the tokens."] = r"\s") -> Transformer:
    """Splits each value at the matches of a regular expression. Empty tokens at the end are dropped."""
    return each_value(JavaRegex(regex).split)


@transformer(
    "camelcasetokenizer",
    "Camel case tokenizer",
    "Tokenization",
    Example([["birthDate", "rawHTMLPage"]], ["birth", "Date", "raw", "HTMLPage"]),
)
def camel_case_tokenizer() -> Transformer:
    """Splits each value wherever an upper-case letter follows a lower-case one."""
    token = r"(?:\p{Lowercase}*[^\p{Lowercase}\p{Uppercase}]|\p{Uppercase})+\p{Lowercase}*|\p{Lowercase}+"
    return each_value(lambda values: values.str.extract_all(token))
