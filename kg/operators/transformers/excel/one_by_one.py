"""The functions that Polars cannot express, which run once for each distinct call."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, count, repeat

import polars as pl

from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.transformer import Outcome
from sericin.kg.operators.transformers.excel.calling import Worked, function
from sericin.kg.operators.transformers.excel.cells import written


def computed(signature: str, description: str, worked: Worked, compute: Callable[..., float | None]) -> None:
    """Register Python code that takes the numbers of all arguments one after the other. None gives `#NUM!`."""
    function(
        signature,
        description,
        worked,
        lambda *arguments: pl.concat_str(_spelt(signature, arguments), separator=","),
        then=by_distinct(lambda call: compute(*map(float, re.findall("[^,{}]+", call))), pl.Float64),
    )


def delegated(signature: str, description: str, worked: Worked, allowed: Callable[..., pl.Expr] | None = None) -> None:
    """Register a function of IronCalc, a spreadsheet engine. Arguments that are not `allowed` give `#NUM!`."""

    def formula(*arguments: pl.Expr) -> pl.Expr:
        # Only numbers that were parsed go into the formula, never a user's text.
        text = f"={signature.partition('(')[0]}(" + pl.concat_str(_spelt(signature, arguments), separator=",") + ")"
        return pl.when(allowed(*arguments)).then(text) if allowed else text

    function(signature, description, worked, formula, then=_evaluate)


def _spelt(signature: str, arguments: Sequence[pl.Expr]) -> list[pl.Expr]:
    return [
        "{" + argument.cast(pl.String).str.join(",") + "}" if ": range" in parameter else argument.cast(pl.String)
        for argument, parameter in zip(arguments, signature.split(","), strict=True)
    ]


def _evaluate(formulas: pl.Series) -> Outcome:
    import ironcalc

    # A workbook keeps each formula that it has seen and searches them all, so each serves only a few.
    models = chain.from_iterable(repeat(ironcalc.create("cell", "en", "UTC"), 200) for _ in count())

    def value_of(formula: str) -> str:
        if "{}" in formula:
            return "#NUM!"
        model = next(models)
        model.update_cell_with_formula(0, 1, 1, formula)
        model.evaluate()
        return str(model.get_cell_value(0, 1, 1))

    values = by_distinct(value_of, pl.String)(formulas).fill_null("#NUM!")
    numbers = values.cast(pl.Float64, strict=False)
    texts = values.zip_with(numbers.is_null(), written(numbers)).fill_null("#NUM!")
    failed = texts.str.starts_with("#")
    return Outcome(texts.set(failed, None), texts.set(~failed, None) if failed.any() else None)
