"""Transformers that make values of their own."""

import math
import random
from collections.abc import Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, constant, counts, merged, regroup
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_numbers import format_doubles
from sericin.kg.operators.positions import chosen, spread
from sericin.kg.operators.transformer import Outcome, Transformer, transformer
from sericin.kg.plugins.parameters import Iri
from sericin.kg.plugins.registry import Example

MAX_RANDOM_COUNT = 100

_CLASS = Iri("owl:Class")


def always(value: str | None) -> Transformer:
    return lambda _inputs, height: Outcome(constant(value, height))


@transformer("constant", "Constant", "Value", Example([], ["EUR"], {"value": "EUR"}))
def constant_text(*, value: Annotated[str, "The text."] = "") -> Transformer:
    """Gives the same text for every entity."""
    return always(value)


@transformer(
    "constantUri",
    "Constant URI",
    "Value",
    Example([], ["http://www.w3.org/2000/01/rdf-schema#Class"], {"value": "rdfs:Class"}),
    Example([], ["mailto:office@example.org"], {"value": "<mailto:office@example.org>"}),
)
def constant_uri(
    *, value: Annotated[Iri, "The IRI: in full, in angle brackets or with a prefix."] = _CLASS
) -> Transformer:
    """Gives the same IRI for every entity."""
    return always(value)


@transformer("emptyValue", "Empty value", "Value", Example([], []))
def empty_value() -> Transformer:
    """Gives no value."""
    return always(None)


@transformer(
    "defaultValue",
    "Default value",
    "Value",
    Example([[]], ["unknown"], {"value": "unknown"}),
    Example([["red", "blue"]], ["red", "blue"], {"value": "unknown"}),
)
def default_value(*, value: Annotated[str, "The value for an entity that has none."] = "default") -> Transformer:
    """Passes the values of its inputs on or, if there are none, gives a fixed one."""

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        column = merged(inputs, height)
        return Outcome(chosen(counts(column) > 0, column, constant(value, height)))

    return apply


@transformer(
    "randomNumber",
    "Random number",
    "Value",
    Example([], ["7.0", "7.0"], {"min": "7", "max": "7", "minCount": "2", "maxCount": "2"}),
)
def random_number(
    *,
    min_: Annotated[float, "The lower bound."] = 0.0,
    max_: Annotated[float, "The upper bound."] = 100.0,
    min_count: Annotated[int, "The fewest numbers for one entity."] = 1,
    max_count: Annotated[int, f"The most numbers for one entity, up to {MAX_RANDOM_COUNT}."] = 1,
) -> Transformer:
    """Draws evenly distributed numbers, afresh for each entity."""
    if not 0 <= max_ - min_ < math.inf:
        raise InvalidInputError("'min' and 'max' must be finite, and 'min' must not be the larger.")
    if not 0 <= min_count <= max_count <= MAX_RANDOM_COUNT:
        raise InvalidInputError(f"'minCount' and 'maxCount' must be in this order, from 0 to {MAX_RANDOM_COUNT}.")

    def apply(_inputs: Sequence[Column], height: int) -> Outcome:
        rows, _ = spread(pl.Series(random.choices(range(min_count, max_count + 1), k=height), dtype=pl.UInt32))
        shares = pl.Series([random.random() for _ in range(len(rows))], dtype=pl.Float64)
        return Outcome(regroup(rows, format_doubles(min_ + (max_ - min_) * shares), height))

    return apply
