"""Transformers that make values of their own."""

from collections.abc import Sequence
from typing import Annotated

from sericin.kg.frames.columns import Column, constant, counts, merged
from sericin.kg.operators.positions import chosen
from sericin.kg.operators.transformer import Outcome, Transformer, transformer
from sericin.kg.plugins.parameters import Iri
from sericin.kg.plugins.registry import Example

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
