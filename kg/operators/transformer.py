"""What a transformer is, and the three ways to write one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.frames.columns import (
    LISTS,
    Column,
    as_lists,
    emptied,
    flatten,
    is_single,
    merged,
    narrowed,
    regroup,
)
from sericin.kg.plugins.registry import Registry


@dataclass(frozen=True, slots=True)
class Outcome:
    """An entity with an error has no values."""

    values: Column
    errors: pl.Series | None = None  # a message or null for each entity


# From the columns of the inputs and the number of entities. It is called from several threads at once.
type Transformer = Callable[[Sequence[Column], int], Outcome]

TRANSFORMERS = Registry[Transformer](
    "transformer", "sericin.kg.operators.transformers", old_ids={"negate": "negateTransformer"}
)
transformer = TRANSFORMERS.declare


def each_value(function: Callable[[pl.Series], pl.Series | Outcome]) -> Transformer:
    """Apply Polars code to every value of every input. This is the fast way.

    `function` gets strings, some perhaps null, which must stay null. For each it gives a string, null to drop it,
    or a list. It reports errors through an `Outcome`, and one error empties the whole entity.
    """

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        column = merged(inputs, height)
        rows, values = (None, column) if is_single(column) else flatten(column)
        result = function(values)
        outcome = result if isinstance(result, Outcome) else Outcome(result)
        values, errors = outcome.values, outcome.errors
        if errors is not None and errors.null_count() == len(errors):
            errors = None
        if rows is not None:
            positions, flat = flatten(values if is_single(values) else values.fill_null([]))
            values = regroup(rows.gather(positions), flat, height)
            if errors is not None:
                errors = as_lists(regroup(rows, errors, height)).list.first()
        elif not is_single(values):
            values = narrowed(values.fill_null([]))
        return Outcome(values if errors is None else emptied(values, errors.is_not_null()), errors)

    return apply


def each_distinct(function: Callable[[str], str | Sequence[str] | None]) -> Transformer:
    """Apply Python code once to each distinct value. It raises `ValueError` for a value that it cannot take."""

    def apply(values: pl.Series) -> Outcome:
        distinct = values.drop_nulls().unique()
        if distinct.is_empty():
            return Outcome(values)
        outcome = _call_each(function, distinct.to_list())
        positions = values.replace_strict(distinct, pl.int_range(len(distinct), eager=True), return_dtype=pl.UInt32)
        return _gather(outcome, positions)

    return each_value(apply)


def each_entity(function: Callable[[list[list[str]]], str | Sequence[str] | None]) -> Transformer:
    """Apply Python code to the inputs' value lists, once for each distinct combination. This is the slow way."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if not inputs:
            return _gather(_call_each(function, [[]]), pl.zeros(height, pl.UInt32, eager=True))
        frame = pl.DataFrame({str(position): column for position, column in enumerate(inputs)})
        distinct = frame.unique()
        positions = frame.join(distinct.with_row_index(), frame.columns, nulls_equal=True, maintain_order="left")
        arguments = map(list, zip(*(as_lists(column).to_list() for column in distinct), strict=True))
        return _gather(_call_each(function, list(arguments)), positions["index"])

    return apply


def _call_each[T](function: Callable[[T], str | Sequence[str] | None], arguments: list[T]) -> Outcome:
    results: list[str | Sequence[str] | None] = []
    errors: dict[int, str] = {}
    for argument in arguments:
        try:
            results.append(function(argument))
        except (ValueError, ArithmeticError) as error:
            errors[len(results)] = str(error) or type(error).__name__
            results.append(None)
    if all(result is None or isinstance(result, str) for result in results):
        values = pl.Series(results, dtype=pl.String)
    else:
        values = narrowed(pl.Series([[each] if isinstance(each, str) else each or [] for each in results], dtype=LISTS))
    return Outcome(values, pl.Series(map(errors.get, range(len(results))), dtype=pl.String) if errors else None)


def _gather(outcome: Outcome, positions: pl.Series) -> Outcome:
    errors = None if outcome.errors is None else outcome.errors.gather(positions)
    return Outcome(outcome.values.gather(positions), errors)
