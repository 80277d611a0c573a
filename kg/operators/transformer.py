"""What a transformer is, and the three ways to write one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from sericin.kg.frames.columns import (
    Column,
    as_lists,
    constant,
    emptied,
    flatten,
    is_single,
    merged,
    narrowed,
    regroup,
    row_numbers,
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
    "transformer",
    "sericin.kg.operators.transformers",
    "sericin.kg.semantics.reconciliation.transformer",
    old_ids={"negate": "negateTransformer"},
)
transformer = TRANSFORMERS.declare


def checked(values: Column, errors: pl.Series | None) -> Outcome:
    """The outcome in which the entities that have an error lose their values."""
    if errors is None or errors.null_count() == len(errors):
        return Outcome(values)
    return Outcome(emptied(values, errors.is_not_null()), errors)


def error_where(failed: pl.Series, *message: str | pl.Series) -> pl.Series | None:
    """The parts of the message put together, for the rows that failed."""
    if not failed.any():
        return None
    return pl.select(pl.when(failed).then(pl.concat_str(map(pl.lit, message)))).to_series()


def taking(least: int, most: int, apply: Transformer) -> Transformer:
    """A transformer that fails for every entity unless it has this many inputs."""
    expected = str(least) if least == most else f"{least} to {most}"

    def check(inputs: Sequence[Column], height: int) -> Outcome:
        if least <= len(inputs) <= most:
            return apply(inputs, height)
        message = f"The operator takes {expected} input{'s' * (most > 1)}, and has {len(inputs)}."
        return checked(constant(None, height), constant(message, height))

    return check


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
            if errors is not None:
                errors = as_lists(regroup(rows, errors, height)).list.first()
            if not is_single(values):
                positions, values = flatten(values.fill_null([]))
                rows = rows.gather(positions)
            values = regroup(rows, values, height)
        elif not is_single(values):
            values = narrowed(values.fill_null([]))
        return checked(values, errors)

    return apply


def each_distinct(function: Callable[[str], str | Sequence[str] | None]) -> Transformer:
    """Apply Python code once to each distinct value. It raises `ValueError` for a value that it cannot take."""
    return each_value(lambda values: for_distinct(function, values))


def for_distinct(function: Callable[[str], str | Sequence[str] | None], values: pl.Series) -> Outcome:
    """What `each_distinct` does to one series of strings. A null gives null in both shapes."""
    distinct = values.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return Outcome(values)
    outcome = _call_each(function, distinct.to_list())
    if len(distinct) == len(values):
        return outcome
    return _gather(outcome, values.replace_strict(distinct, row_numbers(len(distinct)), return_dtype=pl.UInt32))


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
    messages = pl.Series(map(errors.get, range(len(results))), dtype=pl.String) if errors else None
    return Outcome(_column_of(results), messages)


def _column_of(results: list[str | Sequence[str] | None]) -> Column:
    if set(map(type, results)) <= {str, type(None)}:
        return pl.Series(results, dtype=pl.String)
    # Polars builds a flat series a hundred times faster than one of lists.
    lists = [(each,) if isinstance(each, str) else each or () for each in results]
    rows = row_numbers(len(lists)).repeat_by(pl.Series(map(len, lists), dtype=pl.UInt32)).explode(empty_as_null=False)
    return regroup(rows, pl.Series(list(chain.from_iterable(lists)), dtype=pl.String), len(lists))


def _gather(outcome: Outcome, positions: pl.Series) -> Outcome:
    errors = None if outcome.errors is None else outcome.errors.gather(positions)
    return Outcome(outcome.values.gather(positions), errors)
