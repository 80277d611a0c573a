"""Truth values and choices."""

from collections.abc import Sequence

import polars as pl

from sericin.kg.frames.columns import Column, constant, counts, is_single
from sericin.kg.operators.positions import chosen
from sericin.kg.operators.refusals import first_of, refusals
from sericin.kg.operators.transformer import Outcome, checked, error_where
from sericin.kg.operators.transformers.excel.calling import declare, function
from sericin.kg.operators.transformers.excel.cells import read_logicals

_TRUTH = "TRUE in any letter case and each number but 0 are true."


def _selector(name: str, column: Column) -> tuple[pl.Series, pl.Series | None]:
    """The one number of each entity, and the errors."""
    texts = column if is_single(column) else column.list.first()
    numbers = read_logicals(texts)
    several = error_where(counts(column) > 1, f"The first input has several values, which gives #VALUE! in {name}.")
    unreadable = refusals(texts, numbers, f"is neither a number nor TRUE or FALSE, which gives #VALUE! in {name}.")
    return numbers, first_of(several, unreadable)


def _if(inputs: Sequence[Column], height: int) -> Outcome:
    tests, errors = _selector("IF", inputs[0])
    otherwise = inputs[2] if len(inputs) > 2 else constant("FALSE", height)
    return checked(chosen(tests.fill_null(0) != 0, inputs[1], otherwise), errors)


def _choose(inputs: Sequence[Column], height: int) -> Outcome:
    numbers, errors = _selector("CHOOSE", inputs[0])
    positions, result = numbers.floor(), constant(None, height)
    for position, column in enumerate(inputs[1:], 1):
        result = chosen(positions.eq_missing(position), column, result)
    outside = ~positions.is_between(1, len(inputs) - 1)
    complaint = f"CHOOSE gives #VALUE! for a position that is not from 1 to {len(inputs) - 1}."
    return checked(result, first_of(errors, error_where(outside, complaint)))


declare("TRUE()", "The value `TRUE`.", "-> TRUE", lambda inputs, height: Outcome(constant("TRUE", height)))
declare("FALSE()", "The value `FALSE`.", "-> FALSE", lambda inputs, height: Outcome(constant("FALSE", height)))
function("NOT(test)", f"The opposite truth value. {_TRUTH}", "0 -> TRUE", lambda test: test == 0)
function(
    "AND(*tests: logicals)",
    f"Whether all tests are true. {_TRUTH} Other text is skipped.",
    "true; 1,0 -> FALSE",
    lambda tests: pl.when(tests.count() > 0).then((tests != 0).all()),
    null="#VALUE!",
)
function(
    "OR(*tests: logicals)",
    f"Whether any test is true. {_TRUTH} Other text is skipped.",
    "false; 0,2 -> TRUE",
    lambda tests: pl.when(tests.count() > 0).then((tests != 0).any()),
    null="#VALUE!",
)
declare(
    "IF(test, then, otherwise=FALSE)",
    f"All values of the second input if the test is true, else those of the third, or `FALSE` if there is none.\n\n"
    f"{_TRUTH} A test without a value is false. Other text, such as `2 > 1`, and several values are errors.",
    "0; member; guest -> guest",
    _if,
)
declare(
    "CHOOSE(position, *choices)",
    "All values of the choice at a position, counting from 1. Without a position there is no result.",
    "2; low; medium; high -> medium",
    _choose,
)
