"""Transformers that put values together."""

import math
import re
from collections.abc import Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, as_lists, constant, counts, is_single, merged, regroup
from sericin.kg.model.errors import LimitExceededError
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.positions import chosen, joined, picked, spread
from sericin.kg.operators.transformer import Outcome, Transformer, checked, error_where, taking, transformer
from sericin.kg.plugins.registry import Example

MAX_COMBINATIONS = 1_000_000
MAX_BATCH_COMBINATIONS = 20_000_000

_Glue = Annotated[str, r"Goes between the values. `\n`, `\t` and `\\` stand for a line break, a tab and a backslash."]


def _unescaped(glue: str) -> str:
    return re.sub(r"\\([nt\\])", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), glue)


def _glued(parts: Sequence[pl.Series], glue: str) -> pl.Series:
    if len(parts) == 2 and not glue:
        return parts[0] + parts[1]
    return pl.select(pl.concat_str(parts, separator=glue)).to_series()


def _product(inputs: Sequence[Column], glue: str, height: int) -> Outcome:
    sizes = [counts(column) for column in inputs]
    totals = math.prod((size.cast(pl.Float64) for size in sizes[1:]), start=sizes[0].cast(pl.Float64))
    too_many = totals > MAX_COMBINATIONS
    totals = totals.set(too_many, 0)
    if totals.sum() > MAX_BATCH_COMBINATIONS:
        raise LimitExceededError(
            f"'concat' would combine the values of {height:,} entities in more than {MAX_BATCH_COMBINATIONS:,} ways."
            " Use 'concatPairwise' to combine values by position."
        )
    rows, remaining = spread(totals.cast(pl.UInt32))
    parts = []
    for column, size in zip(reversed(inputs), reversed(sizes), strict=True):
        if is_single(column):
            parts.append(column.gather(rows))
        else:
            choices = size.gather(rows)
            parts.append(picked(column, rows, remaining % choices))
            remaining = remaining // choices
    errors = error_where(too_many, f"The inputs have more than {MAX_COMBINATIONS:,} combinations.")
    return checked(regroup(rows, _glued(parts[::-1], glue), height), errors)


@transformer(
    "concat",
    "Concatenate",
    "Combine",
    Example([["Ada"], ["Byron", "King"]], ["Ada Byron", "Ada King"], {"glue": " "}),
    Example([["Ada"], []], []),
    Example([["Ada"], []], ["Ada,"], {"glue": ",", "missingValuesAsEmptyStrings": "true"}),
)
def concat(
    *,
    glue: _Glue = "",
    missing_values_as_empty_strings: Annotated[bool, "Treat an input without values as one empty text."] = False,
) -> Transformer:
    """Joins one value of each input, in every combination. An input without values leaves no combination.

    An entity may have up to 1,000,000 combinations, and a batch of entities up to 20,000,000.
    """
    glue = _unescaped(glue)

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if len(inputs) < 2:
            return Outcome(merged(inputs, height))
        if missing_values_as_empty_strings:
            inputs = [chosen(counts(column) > 0, column, constant("", height)) for column in inputs]
        return Outcome(_glued(inputs, glue)) if all(map(is_single, inputs)) else _product(inputs, glue, height)

    return apply


@transformer(
    "concatMultiValues",
    "Concatenate multiple values",
    "Combine",
    Example([["red", "blue"], [], ["S", "M"]], ["red/blue", "S/M"], {"glue": "/"}),
    Example([["Ada", "Ada King"]], ["Ada King"], {"glue": " ", "removeDuplicates": "true"}),
    Example([["11", "22", "11"]], ["1122"], {"removeDuplicates": "true"}),
)
def concat_multi_values(
    *,
    glue: _Glue = "",
    remove_duplicates: Annotated[bool, "Keep each piece once. A value that holds the glue is several pieces."] = False,
) -> Transformer:
    """Joins the values of each input into one. An input without values gives none."""
    glue = _unescaped(glue)
    separator = JavaRegex(re.escape(glue))

    def join(column: Column) -> Column:
        text = joined(column, glue)
        if remove_duplicates:
            text = (
                (separator.split(text) if glue else as_lists(column)).list.unique(maintain_order=True).list.join(glue)
            )
        return chosen(counts(column) > 0, text, constant(None, len(column)))

    return lambda inputs, height: Outcome(merged(list(map(join, inputs)), height))


@transformer(
    "concatPairwise",
    "Concatenate pairwise",
    "Combine",
    Example([["width", "height", "depth"], ["4", "3"]], ["width=4", "height=3"], {"glue": "="}),
)
def concat_pairwise(*, glue: _Glue = "") -> Transformer:
    """Joins the first values of all inputs, then the second ones, and so on until the shortest input ends."""
    glue = _unescaped(glue)

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if len(inputs) < 2:
            return Outcome(merged(inputs, height))
        if all(map(is_single, inputs)):
            return Outcome(_glued(inputs, glue))
        rows, positions = spread(pl.select(pl.min_horizontal(map(counts, inputs))).to_series())
        return Outcome(regroup(rows, _glued([picked(column, rows, positions) for column in inputs], glue), height))

    return apply


@transformer(
    "zip",
    "Zip",
    "Combine",
    Example([["width", "height"], ["4"]], ["width=4", "height=?"], {"glue": "=", "secondPlaceholder": "?"}),
)
def zip_inputs(
    *,
    first_placeholder: Annotated[str, "Stands for a value that the first input lacks."] = "",
    second_placeholder: Annotated[str, "Stands for a value that the second input lacks."] = "",
    glue: _Glue = "",
) -> Transformer:
    """Joins the values of two inputs by position, until the longer input ends."""
    glue = _unescaped(glue)

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        rows, positions = spread(pl.select(pl.max_horizontal(map(counts, inputs))).to_series())
        first, second = (picked(column, rows, positions) for column in inputs)
        parts = [first.fill_null(first_placeholder), second.fill_null(second_placeholder)]
        return Outcome(regroup(rows, _glued(parts, glue), height))

    return taking(2, 2, apply)


@transformer("merge", "Merge", "Combine", Example([["red"], [], ["blue", "red"]], ["red", "blue", "red"]))
def merge() -> Transformer:
    """Gives the values of all inputs, one input after the other."""
    return lambda inputs, height: Outcome(merged(inputs, height))
