"""Transformers that test values, and choose between inputs."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, constant, counts, flatten, regroup
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import trimmed
from sericin.kg.operators.positions import any_value, chosen, first_values
from sericin.kg.operators.refusals import first_of, or_refused
from sericin.kg.operators.transformer import (
    Outcome,
    Transformer,
    checked,
    each_entity,
    each_value,
    error_where,
    taking,
    transformer,
)
from sericin.kg.plugins.registry import Example

_NEGATIONS = {"0": "1", "1": "0", "true": "false", "false": "true"}


def _branching(test: Callable[[pl.Series], pl.Series]) -> Transformer:
    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        otherwise = inputs[2] if len(inputs) > 2 else constant(None, height)
        return Outcome(chosen(any_value(inputs[0], test), inputs[1], otherwise))

    return taking(2, 3, apply)


@transformer(
    "ifExists",
    "If exists",
    "Conditional",
    Example([["2031"], ["retired"], ["active"]], ["retired"]),
    Example([[], ["retired"], ["active"]], ["active"]),
)
def if_exists() -> Transformer:
    """Gives the second input if the first has a value, and otherwise the third, if there is one."""
    return _branching(pl.Series.is_not_null)


@transformer(
    "ifContains",
    "If contains",
    "Conditional",
    Example([["Acme Ltd"], ["firm"], ["person"]], ["firm"], {"search": "Ltd"}),
)
def if_contains(*, search: Annotated[str, "The text to look for."]) -> Transformer:
    """Gives the second input if a value of the first contains a text, and otherwise the third, if there is one."""
    return _branching(lambda values: values.str.contains(search, literal=True))


@transformer(
    "ifMatchesRegex",
    "If matches regex",
    "Conditional",
    Example([["PO Box 12"], ["box"], ["street"]], ["box"], {"regex": r"Box \d+"}),
    Example([["12", "n/a"], ["check"]], ["check"], {"regex": r"\d", "negate": "true"}),
)
def if_matches_regex(
    *,
    regex: Annotated[str, "What to look for, anywhere in the value."],
    negate: Annotated[bool, "Ask for a value that does not match."] = False,
) -> Transformer:
    """Gives the second input if a value of the first matches, and otherwise the third, if there is one."""
    pattern = JavaRegex(regex)
    return _branching(lambda values: pattern.finds(values) != negate)


def _containing(enough: Callable[[pl.Series, pl.Series], pl.Series]) -> Transformer:
    """`enough` gets the number of the second input's values that the first lacks, and the number of them all."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        present, wanted = (pl.DataFrame(dict(zip(("row", "value"), flatten(each), strict=True))) for each in inputs)
        absent = wanted.join(present, ["row", "value"], how="anti", maintain_order="left")
        sizes = counts(inputs[1])
        answers = enough(counts(regroup(absent["row"], absent["value"], height)), sizes).cast(pl.String)
        return checked(answers, error_where(sizes == 0, "The second input has no value to look for."))

    return taking(2, 2, apply)


@transformer("containsAllOf", "Contains all of", "Conditional", Example([["S", "M", "L"], ["M", "XL"]], ["false"]))
def contains_all_of() -> Transformer:
    """Gives `true` if the first input has every value of the second, which must have one, and otherwise `false`."""
    return _containing(lambda absent, _wanted: absent == 0)


@transformer("containsAnyOf", "Contains any of", "Conditional", Example([["S", "M", "L"], ["M", "XL"]], ["true"]))
def contains_any_of() -> Transformer:
    """Gives `true` if the first input has some value of the second, which must have one, and otherwise `false`."""
    return _containing(lambda absent, wanted: absent < wanted)


@transformer(
    "negateTransformer",
    "Negate binary (NOT)",
    "Conditional",
    Example([["TRUE", "0"]], ["false", "1"]),
    Example([["maybe"]], ValueError),
)
def negate_values() -> Transformer:
    """Swaps `true` with `false`, and `1` with `0`. Any other value is an error, and so is having none."""

    @each_value
    def swap(values: pl.Series) -> Outcome:
        swapped = trimmed(values).str.to_lowercase().replace_strict(_NEGATIONS, default=None, return_dtype=pl.String)
        return or_refused(values, swapped, "is not true, false, 1 or 0.")

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        outcome = swap(inputs, height)
        lacking = error_where(counts(inputs[0]) == 0, "There is no value to negate.")
        return Outcome(outcome.values, first_of(outcome.errors, lacking))

    return taking(1, 1, apply)


@transformer("coalesce", "Coalesce", "Selection", Example([[], ["home", "work"], ["other"]], ["home", "work"]))
def coalesce() -> Transformer:
    """Gives the first input that has a value. An empty text is a value."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        result = constant(None, height)
        for column in reversed(inputs):
            result = chosen(counts(column) > 0, column, result)
        return Outcome(result)

    return apply


@transformer(
    "regexSelect",
    "Regex selection",
    "Selection",
    Example([["x"], ["^\\d", "kg$", "g"], ["4 kg"]], ["x", "x", "x"]),
    Example([["x"], ["lb$", "kg$", "g"], ["4 kg"]], ["", "x", ""], {"oneOnly": "true"}),
)
def regex_select(*, one_only: Annotated[bool, "Mark only the first expression that matches."] = False) -> Transformer:
    """Takes a mark, regular expressions and a text as its three inputs.

    For each expression it gives the mark if the expression is found in the text, and otherwise an empty text.
    """
    compiled = lru_cache(maxsize=1024)(JavaRegex)

    @each_entity
    def select(inputs: list[list[str]]) -> list[str]:
        marks, patterns, texts = inputs
        if not (marks and texts):
            raise ValueError("The first and the third input each need a value.")
        results = [""] * len(patterns)
        for position, pattern in enumerate(patterns):
            try:
                found = compiled(pattern).finds_text(texts[0])
            except InvalidInputError as error:
                raise ValueError(str(error)) from error
            if found:
                results[position] = marks[0]
                if one_only:
                    break
        return results

    return taking(
        3, 3, lambda inputs, height: select([first_values(inputs[0]), inputs[1], first_values(inputs[2])], height)
    )
