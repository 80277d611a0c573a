"""Transformers that fill templates and set variables."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import Column, constant
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.positions import first_values, joined
from sericin.kg.operators.transformer import Outcome, Transformer, each_entity, taking, transformer
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline
from sericin.kg.plugins.registry import Example
from sericin.kg.plugins.templates import compiled, global_variables, public_variables, render

_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
# The filters of Jinja that run on whole columns.
_FILTERS: Mapping[str, Callable[[pl.Series], pl.Series]] = {
    "lower": lambda values: values.str.to_lowercase(),
    "upper": lambda values: values.str.to_uppercase(),
    "trim": lambda values: values.str.strip_chars(_SPACES),
}


@transformer(
    "TemplateTransformer",
    "Evaluate template",
    "Template",
    Example([["Ada"], ["King"]], ["King, Ada"], {"template": "{{input2}}, {{input1}}"}),
    Example([["S", "M"]], ["[s][m]"], {"template": "{% for size in input1 %}[{{size | lower}}]{% endfor %}"}),
    Example([["Ada"]], ValueError, {"template": "{{name}}"}),
)
def template_transformer(
    context: PluginContext,
    *,
    template: Annotated[Multiline, "The template."],
    language: Annotated[Literal["jinja"], "The template's language."] = "jinja",
) -> Transformer:
    """Fills a template once for each entity.

    The inputs are `input1`, `input2` and so on. An input's values print one after the other, and a loop visits each.
    Variables are `project.name` and `execution.name`; sensitive ones are not available.
    One entity's template may work through 20,000,000 characters, each step counting as 50.
    """
    parsed = compiled(template)
    for name in sorted(parsed.names):
        if not re.fullmatch(r"input[1-9][0-9]*|project|global|execution", name):
            raise InvalidInputError(f"The template uses '{name}'. It can use input1, input2, ... and project.name.")
    project = cache(lambda: public_variables(context.project))

    @each_entity
    def fill(inputs: list[list[str]]) -> str:
        scopes = {"project": project(), "global": global_variables(), "execution": context.execution_variables}
        try:
            return render(template, {**scopes, **_by_name(inputs)})
        except InvalidInputError as error:
            raise ValueError(str(error)) from error

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        columns = _by_name(inputs) | {f"project.{name}": constant(value, height) for name, value in project().items()}
        texts = filled_by_column(template, columns, height)
        return fill(inputs, height) if texts is None else Outcome(texts)

    return apply


def filled_by_column(template: str, columns: Mapping[str, Column], height: int) -> pl.Series | None:
    """None, unless the template has only texts and the variables in `columns`, with the simplest filters."""
    pieces = compiled(template).pieces
    if pieces is None:
        return None
    parts = [constant("", height)]
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(constant(piece, height))
        elif piece.variable in columns and set(piece.filters) <= _FILTERS.keys():
            text = joined(columns[piece.variable], "")
            parts.append(reduce(lambda values, name: _FILTERS[name](values), piece.filters, text))
        else:
            return None
    return pl.select(pl.concat_str(parts)).to_series()


def check_variable_name(name: str) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise InvalidInputError(f"'{name}' is no variable name: use letters, '_' and, after those, digits.")


def _by_name[T](inputs: Sequence[T]) -> dict[str, T]:
    return {f"input{number}": values for number, values in enumerate(inputs, 1)}


@transformer(
    "setExecutionVariable",
    "Set execution variable",
    "Variables",
    Example([["2031"]], ["2031"], {"variableName": "year"}),
)
def set_execution_variable(
    context: PluginContext,
    *,
    variable_name: Annotated[str, "Later templates of the same run read it as `execution.name`."] = "myVariable",
) -> Transformer:
    """Passes the values of its one input on, and keeps the first in a variable.

    It is meant for a source of one entity. Of several entities with different values, any one may win.
    """
    check_variable_name(variable_name)

    def apply(inputs: Sequence[Column], _height: int) -> Outcome:
        if len(values := first_values(inputs[0]).drop_nulls()):
            context.execution_variables[variable_name] = values[-1]
        return Outcome(inputs[0])

    return taking(1, 1, apply)
