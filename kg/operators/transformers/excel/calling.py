"""Declares a spreadsheet function, and turns the inputs of a transformer into its arguments.

A signature such as `LARGE(data: range, rank)` or `LEFT(text: text, count=1)` gives each parameter a kind, which is
`number` unless stated, and perhaps a default. A star marks one that takes all remaining inputs.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import (
    Column,
    constant,
    counts,
    emptied,
    flatten,
    is_single,
    merged,
    regroup,
    row_numbers,
)
from sericin.kg.operators.positions import picked, spread
from sericin.kg.operators.refusals import QUOTED_LENGTH, by_entity, first_of, refusals
from sericin.kg.operators.transformer import (
    TRANSFORMERS,
    Outcome,
    Transformer,
    checked,
    error_where,
    taking,
    transformer,
)
from sericin.kg.operators.transformers.excel.cells import read_logicals, read_numbers, written
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.registry import Example

MOST_INPUTS = 255

type Formula = Callable[..., pl.Expr]
# Inputs are separated by `;` and the values of one input by `,`, as in "3,1,2; 2 -> 2".
type Worked = str

# How each kind of range reads its values. Null is a value that the function skips.
_RANGES: dict[str, Callable[[pl.Series], pl.Series]] = {
    "range": read_numbers,
    "ranges": read_numbers,  # each remaining input on its own, where the other kinds merge them
    "logicals": read_logicals,
    "values": lambda values: read_logicals(values).fill_null(0),
}
_ABOUT_SCALARS = (
    "Inputs with several values are paired by position, and give a result each. An input without a value gives none."
)
_ABOUT_RANGES = "A range is all the values of an input."
_ABOUT_RESULTS = "Numbers are written with up to 15 digits, as `3` or `0.25`. Errors such as `#NUM!` are recorded."


@dataclass(frozen=True, slots=True)
class _Parameter:
    name: str
    kind: str
    default: str | None
    repeats: bool

    @property
    def shown(self) -> str:
        return f"{self.name}, …" if self.repeats else self.name if self.default is None else f"[{self.name}]"


def declare(signature: str, description: str, worked: Worked | None, apply: Transformer) -> None:
    """Register a function that deals with whole inputs itself."""
    name, parameters = _read_signature(signature)
    least = sum(parameter.default is None for parameter in parameters)
    most = MOST_INPUTS if any(parameter.repeats for parameter in parameters) else len(parameters)

    def build(
        context: PluginContext, *, function_name: Annotated[str, "The function to apply. Leave it as it is."] = name
    ) -> Transformer:
        if (wanted := function_name.strip().upper() or name) == name:
            return taking(least, most, apply) if parameters else apply
        return TRANSFORMERS[f"Excel_{wanted}"].build({}, context)

    build.__doc__ = f"`{name}({', '.join(parameter.shown for parameter in parameters)})`: {description}"
    transformer(f"Excel_{name}", name.capitalize(), "Excel", *([_example(worked)] if worked else []))(build)


def function(
    signature: str,
    description: str,
    worked: Worked,
    formula: Formula,
    *,
    null: str = "#NUM!",
    then: Callable[[pl.Series], pl.Series | Outcome] | None = None,
) -> None:
    """Register a function that `formula` computes from an expression for each argument.

    If it has a range, `formula` aggregates; several ranges come paired, and null where one has no number. A result
    of null is the error `null`, and one that is not finite is `#NUM!`. `then` continues from what Polars computed.
    """
    name, parameters = _read_signature(signature)

    def finish(computed: pl.Series) -> Outcome:
        results = then(computed) if then else computed
        if isinstance(results, Outcome):
            return results
        texts = written(results)
        codes = first_of(error_where(results.is_null(), null), error_where(texts.is_null(), "#NUM!"))
        return Outcome(texts, codes)

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        return _call(name, _bind(parameters, inputs, height), formula, finish, height)

    about = [_ABOUT_SCALARS] if any(parameter.kind not in _RANGES for parameter in parameters) else []
    about = [_ABOUT_RANGES] if any(parameter.kind in _RANGES for parameter in parameters) else about
    declare(signature, f"{description}\n\n{' '.join([*about, _ABOUT_RESULTS])}", worked, apply)


def _read_signature(signature: str) -> tuple[str, list[_Parameter]]:
    name, _, listed = signature.partition("(")
    found = re.finditer(r"(\*)?(\w+)(?:: (\w+))?(?:=([^,)]+))?", listed)
    return name, [_Parameter(each[2], each[3] or "number", each[4], bool(each[1])) for each in found]


def _example(worked: Worked) -> Example:
    arguments, _, result = worked.rpartition("-> ")
    inputs = [each.strip(" ").split(",") for each in arguments.split(";")] if arguments else []
    return Example(inputs, result.split(","))


def _bind(parameters: list[_Parameter], inputs: Sequence[Column], height: int) -> list[tuple[str, Column]]:
    """The kind and the values of each argument."""
    bound = []
    for position, parameter in enumerate(parameters):
        if parameter.kind == "ranges":
            bound += [(parameter.kind, column) for column in inputs[position:]]
        elif parameter.repeats:
            bound.append((parameter.kind, merged(inputs[position:], height)))
        else:
            bound.append(
                (parameter.kind, inputs[position] if inputs[position:] else constant(parameter.default, height))
            )
    return bound


def _call(
    name: str,
    arguments: list[tuple[str, Column]],
    formula: Formula,
    finish: Callable[[pl.Series], Outcome],
    height: int,
) -> Outcome:
    scalars = {str(position): column for position, (kind, column) in enumerate(arguments) if kind not in _RANGES}
    rows, texts, unpaired = _calls(scalars, height)
    values, ranges, unreadable = {}, {}, []
    for position, (kind, column) in enumerate(arguments):
        key = str(position)
        if kind in _RANGES:
            ranges[key] = (column if rows is None else column.gather(rows), _RANGES[kind])
        else:
            values[key] = texts[key] if kind == "text" else read_logicals(texts[key])
            unreadable.append(refusals(texts[key], values[key], f"is not a number, which gives #VALUE! in {name}."))
    size = height if rows is None else len(rows)
    operands = [pl.col(str(position)) for position in range(len(arguments))]
    if ranges:
        cells, uneven = _cells(ranges, size)
        cells = cells.with_columns(**{key: column.gather(cells["call"]) for key, column in values.items()})
        operands = [each if str(position) in ranges else each.first() for position, each in enumerate(operands)]
        results = cells.group_by("call", maintain_order=True).agg(result=formula(*operands))["result"]
        unreadable.append(error_where(uneven, f"{name} gives #N/A, since its ranges differ in length."))
    else:
        results = pl.DataFrame(values).lazy().select(formula(*operands)).collect().to_series()
    outcome = finish(results)
    errors = first_of(*unreadable, _explained(name, outcome.errors, list(texts.values())))
    if rows is None:
        return checked(outcome.values, errors)
    return checked(regroup(rows, outcome.values, height), first_of(unpaired, by_entity(rows, errors, height)))


def _calls(scalars: dict[str, Column], height: int) -> tuple[pl.Series | None, dict[str, pl.Series], pl.Series | None]:
    """The entity of each call (nothing if each has exactly one), the calls' arguments, and the entities' errors."""
    if all(is_single(column) and not column.has_nulls() for column in scalars.values()):
        return None, scalars, None
    sizes = pl.DataFrame({key: counts(column) for key, column in scalars.items()})
    most = sizes.max_horizontal() * (sizes.min_horizontal() > 0).cast(pl.UInt32)
    unpaired = (most > 0) & sizes.select(pl.any_horizontal((pl.all() > 1) & (pl.all() != most))).to_series()
    rows, positions = spread(most.set(unpaired, 0))
    texts = {
        key: column.gather(rows) if is_single(column) else picked(column, rows, positions % sizes[key].gather(rows))
        for key, column in scalars.items()
    }
    return (
        rows,
        texts,
        error_where(unpaired, "#N/A: the inputs have different numbers of values, and cannot be paired."),
    )


def _cells(
    ranges: dict[str, tuple[Column, Callable[[pl.Series], pl.Series]]], size: int
) -> tuple[pl.DataFrame, pl.Series]:
    """At least one line for each call, with its ranges side by side; and the calls whose ranges differ in length."""
    sizes = pl.DataFrame({key: counts(column) for key, (column, _) in ranges.items()})
    uneven = sizes.min_horizontal() != sizes.max_horizontal()
    numbers = {}
    for key, (column, read) in ranges.items():
        calls, texts = flatten(emptied(column, uneven) if uneven.any() else column)
        numbers[key] = read(texts)
    cells = pl.DataFrame({"call": calls, **numbers}).drop_nulls()
    without = row_numbers(size).filter(pl.repeat(True, size, eager=True).scatter(cells["call"], False))
    if not without.is_empty():
        cells = pl.concat([cells, without.to_frame("call")], how="diagonal").sort("call", maintain_order=True)
    return cells.with_columns(pl.col("call").set_sorted()), uneven


def _explained(name: str, codes: pl.Series | None, scalars: list[pl.Series]) -> pl.Series | None:
    if codes is None:
        return None
    quoted = [part for column in scalars for part in (", ", "'", column.str.head(QUOTED_LENGTH), "'")]
    return error_where(codes.is_not_null(), f"{name} gives ", codes, *([" for ", *quoted[1:]] if quoted else []), ".")
