"""Transformers that count, pick and order the values of an entity."""

from collections.abc import Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, as_lists, counts, flatten, is_single, merged, narrowed, regroup
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import INT_MAX, sort_keys
from sericin.kg.operators.positions import joined, spread
from sericin.kg.operators.transformer import Outcome, Transformer, checked, each_value, error_where, transformer
from sericin.kg.plugins.registry import Example


def _sorted(column: Column) -> Column:
    if is_single(column):
        return column
    # One sort of all values is many times faster than Polars' sort of each list of strings.
    rows, values = flatten(column)
    ordered = pl.DataFrame({"row": rows, "key": sort_keys(values), "value": values}).sort("row", "key")
    return regroup(rows, ordered["value"], len(column))


@transformer("count", "Count values", "Sequence", Example([["red", "blue"], ["red"]], ["3"]), Example([[]], ["0"]))
def count() -> Transformer:
    """Gives the number of values in all inputs."""
    return lambda inputs, height: Outcome(counts(merged(inputs, height)).cast(pl.String))


@transformer("toSequenceIndex", "Sequence values to indexes", "Sequence", Example([["x", "y"], ["x"]], ["0", "1", "2"]))
def to_sequence_index() -> Transformer:
    """Gives the position of each value, counted from 0 through all inputs."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        rows, positions = spread(counts(merged(inputs, height)))
        return Outcome(regroup(rows, positions.cast(pl.String), height))

    return apply


@transformer(
    "getValueByIndex",
    "Get value by index",
    "Sequence",
    Example([["Ada", "Byron", "King"], ["Grace"]], ["King", "Grace"], {"index": "-1"}),
    Example([["Ada"]], ValueError, {"index": "1", "failIfNotFound": "true"}),
)
def get_value_by_index(
    *,
    index: Annotated[int, "The position, from 0. A negative one counts from the end."],
    fail_if_not_found: Annotated[bool, "Make it an error when an input has too few values."] = False,
    empty_string_to_empty_result: Annotated[bool, "Give no value in place of an empty text."] = False,
) -> Transformer:
    """Gives the value at one position of each input."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        found = [as_lists(column).list.get(max(-INT_MAX, min(index, INT_MAX)), null_on_oob=True) for column in inputs]
        lacking = counts(merged(found, height)) < len(found) if fail_if_not_found else pl.Series([False])
        if empty_string_to_empty_result:
            found = [values.replace("", None) for values in found]
        return checked(merged(found, height), error_where(lacking, f"There is no value at index {index}."))

    return apply


@transformer("sort", "Sort", "Sequence", Example([["b", "10", "C"], ["9"]], ["10", "9", "C", "b"]))
def sort() -> Transformer:
    """Orders the values of all inputs by character code, so capitals come before small letters."""
    return lambda inputs, height: Outcome(_sorted(merged(inputs, height)))


@transformer("sortWords", "Sort words", "Normalize", Example([["King  Ada Byron"]], ["Ada Byron King"]))
def sort_words(
    *,
    split_regex: Annotated[str, "What separates the words."] = r"\s+",
    glue: Annotated[str, "Goes between the sorted words."] = " ",
) -> Transformer:
    """Orders the words within each value by character code."""
    split = JavaRegex(split_regex).split
    return each_value(lambda values: joined(_sorted(split(values)), glue).zip_with(values.is_not_null(), values))


@transformer("removeDuplicates", "Remove duplicates", "Normalize", Example([["M", "S", "M"], ["S"]], ["M", "S"]))
def remove_duplicates() -> Transformer:
    """Keeps the first occurrence of each value in all inputs."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        column = merged(inputs, height)
        return Outcome(column if is_single(column) else narrowed(column.list.unique(maintain_order=True)))

    return apply
