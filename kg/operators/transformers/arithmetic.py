"""Transformers that calculate with doubles, and print them as Java does."""

import math
import operator as operators
from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import Column, constant, counts, flatten, is_single, merged
from sericin.kg.operators.java_numbers import divided, format_doubles, parse_doubles
from sericin.kg.operators.refusals import by_entity, first_of, refusals
from sericin.kg.operators.transformer import Outcome, Transformer, checked, each_value, transformer
from sericin.kg.plugins.registry import Example

_OPERATIONS = {"+": operators.add, "-": operators.sub, "*": operators.mul, "/": divided}


def _folded(rows: pl.Series, numbers: pl.Series, operator: str, height: int) -> pl.Series:
    """For each entity, its numbers combined strictly from the left, on which the last digit depends."""
    import numpy as np

    present = numbers.is_not_null()
    rows, operands = rows.filter(present), numbers.filter(present).to_numpy()
    results = pl.repeat(None, height, dtype=pl.Float64, eager=True)
    if rows.is_empty():
        return results
    is_first = (rows != rows.shift()).fill_null(True)
    if operator == "+":  # NumPy adds in pairs, but subtracts in order
        operator, operands = "-", np.where(is_first.to_numpy(), operands, -operands)
    operation = {"-": np.subtract, "*": np.multiply, "/": np.divide, "min": np.minimum, "max": np.maximum}[operator]
    with np.errstate(all="ignore"):
        folded = operation.reduceat(operands, is_first.arg_true().to_numpy())
    return results.scatter(rows.filter(is_first), pl.Series(folded))


@transformer(
    "numOperation",
    "Numeric operation",
    "Numeric",
    Example([["20"], ["4", "1.5"]], ["14.5"], {"operator": "-"}),
    Example([["2500"], ["8000"]], ["2.0E7"], {"operator": "*"}),
    Example([["7"], ["seven"]], ValueError, {"operator": "+"}),
)
def numeric_operation(*, operator: Annotated[Literal["+", "-", "*", "/"], "The operation."]) -> Transformer:
    """Combines all values of all inputs from the left, as doubles.

    There is no result if an input has no value. A value that is not a number is an error.
    """

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if not inputs:
            return Outcome(constant(None, height))
        complete = reduce(operators.and_, (counts(column) > 0 for column in inputs))
        if all(map(is_single, inputs)):
            operands = list(map(parse_doubles, inputs))
            results = reduce(_OPERATIONS[operator], operands)
            errors = first_of(*(refusals(*pair, "is not a number.") for pair in zip(inputs, operands, strict=True)))
        else:
            rows, values = flatten(merged(inputs, height))
            numbers = parse_doubles(values)
            results = _folded(rows, numbers, operator, height).set(~complete, None)
            errors = by_entity(rows, refusals(values, numbers, "is not a number."), height)
        return checked(format_doubles(results), errors)

    return apply


@transformer(
    "aggregateNumbers",
    "Aggregate numbers",
    "Numeric",
    Example([["4", "n/a"], ["5"]], ["4.5"], {"operator": "average"}),
    Example([["n/a"]], ["0.0"], {"operator": "max"}),
)
def aggregate_numbers(
    *, operator: Annotated[Literal["+", "*", "min", "max", "average"], "How the numbers are combined."]
) -> Transformer:
    """Reduces the numbers of all inputs to one double. Other values are ignored, and no numbers at all give `0.0`."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        rows, values = flatten(merged(inputs, height))
        numbers = parse_doubles(values)
        results = _folded(rows, numbers, "+" if operator == "average" else operator, height)
        if operator == "average":
            results = divided(results, _folded(rows, numbers.is_not_null().cast(pl.Float64), "+", height))
        return Outcome(format_doubles(results.fill_null(0.0)))

    return apply


@transformer("log", "Logarithm", "Numeric", Example([["32", "none"]], ["5.0", "none"], {"base": "2"}))
def logarithm(*, base: Annotated[int, "The base of the logarithm."] = 10) -> Transformer:
    """The logarithm of each number. Other values pass unchanged."""
    divisor = math.log(base) if base > 0 else -math.inf if base == 0 else math.nan
    return each_value(lambda values: format_doubles(divided(parse_doubles(values).log(), divisor)).fill_null(values))
