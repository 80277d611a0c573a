"""Transformers that drop values, or refuse them."""

from collections.abc import Callable, Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, counts, merged
from sericin.kg.frames.iris import are_iris
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import INT_MAX, utf16_lengths
from sericin.kg.operators.refusals import or_refused
from sericin.kg.operators.transformer import Outcome, Transformer, checked, each_value, error_where, transformer
from sericin.kg.plugins.registry import Example

type _Test = Callable[[pl.Series], pl.Series]


def _passing(values: pl.Series, test: _Test) -> pl.Series:
    return pl.select(pl.when(test(values)).then(values)).to_series()


def _keeping(test: _Test) -> Transformer:
    return each_value(lambda values: _passing(values, test))


def _keeping_of_first_input(test: _Test) -> Transformer:
    keep = _keeping(test)
    return lambda inputs, height: keep(inputs[:1], height)


def _requiring(test: _Test, complaint: str) -> Transformer:
    return each_value(lambda values: or_refused(values, _passing(values, test), complaint))


@transformer(
    "filterByLength",
    "Filter by length",
    "Filter",
    Example([["of", "silk", "weavers"]], ["silk"], {"min": "3", "max": "4"}),
)
def filter_by_length(
    *,
    min_: Annotated[int, "The least length to keep."] = 0,
    max_: Annotated[int, "The greatest length to keep."] = INT_MAX,
) -> Transformer:
    """Keeps the values of the first input whose length is in a range."""
    return _keeping_of_first_input(lambda values: utf16_lengths(values).is_between(float(min_), float(max_)))


@transformer("filterByRegex", "Filter by regex", "Filter", Example([["42", "42 kg"]], ["42"], {"regex": r"\d+"}))
def filter_by_regex(
    *,
    regex: Annotated[str, "What the whole value must match."],
    negate: Annotated[bool, "Keep the values that do not match."] = False,
) -> Transformer:
    """Keeps the values of the first input that match a regular expression."""
    pattern = JavaRegex(regex)
    return _keeping_of_first_input(lambda values: pattern.matches(values) != negate)


@transformer("removeEmptyValues", "Remove empty values", "Filter", Example([["", "silk", " "]], ["silk", " "]))
def remove_empty_values() -> Transformer:
    """Drops the values that have no character."""
    return _keeping(lambda values: values != "")


@transformer(
    "removeValues", "Remove values", "Filter", Example([["N/A", "Lyon", "none"]], ["Lyon"], {"blacklist": "n/a,None"})
)
def remove_values(*, blacklist: Annotated[str, "The values to drop, separated by commas alone."]) -> Transformer:
    """Drops the values of the first input that are on a list, whatever their case."""
    unwanted = blacklist.lower().rstrip(",").split(",")
    return _keeping_of_first_input(lambda values: ~values.str.to_lowercase().is_in(unwanted))


@transformer(
    "validateRegex",
    "Validate regex",
    "Validation",
    Example([["69001"]], ["69001"], {"regex": r"\d{5}"}),
    Example([["69001", "F-69002"]], ValueError, {"regex": r"\d{5}"}),
)
def validate_regex(*, regex: Annotated[str, "What the whole value must match."] = r"\w*") -> Transformer:
    """Passes the values on if each matches a regular expression. Otherwise it is an error."""
    return _requiring(JavaRegex(regex).matches, f"does not match the regular expression '{regex}'.")


@transformer(
    "validate_uri",
    "Validate URI",
    "Validation",
    Example([["https://example.org/café"]], ["https://example.org/café"]),
    Example([["example.org/a b"]], ValueError),
)
def validate_uri() -> Transformer:
    """Passes the values on if each is an absolute IRI. Otherwise it is an error."""
    return _requiring(are_iris, "is not an absolute IRI.")


@transformer(
    "validateNumberOfValues",
    "Validate number of values",
    "Validation",
    Example([["S"], ["M"]], ["S", "M"], {"min": "1", "max": "2"}),
    Example([[]], ValueError, {"min": "1"}),
)
def validate_number_of_values(
    *, min_: Annotated[int, "The fewest values."] = 0, max_: Annotated[int, "The most values."] = 1
) -> Transformer:
    """Passes the values of all inputs on if their number is in a range. Otherwise it is an error."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        column = merged(inputs, height)
        sizes = counts(column)
        failed = ~sizes.is_between(float(min_), float(max_))
        return checked(column, error_where(failed, f"Expected {min_} to {max_} values, and got ", sizes, "."))

    return apply
