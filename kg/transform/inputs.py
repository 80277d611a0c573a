"""Compiles an operator tree, and evaluates it on a batch of entities."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from sericin.kg.frames.columns import Column, to_lists
from sericin.kg.model.errors import located
from sericin.kg.model.inputs import Input, PathInput
from sericin.kg.model.paths import Path
from sericin.kg.operators.transformer import TRANSFORMERS, Transformer
from sericin.kg.plugins.context import PluginContext


@dataclass(frozen=True, slots=True)
class NodeValues:
    """What one operator gave for one entity."""

    operator_id: str
    values: list[str]
    error: str | None
    children: tuple[NodeValues, ...]


@dataclass(frozen=True, slots=True)
class Evaluated:
    """What each operator of a tree gave for a batch."""

    operator_id: str
    values: Column
    errors: pl.Series | None = None
    children: tuple[Evaluated, ...] = ()

    def first_errors(self) -> pl.Series | None:
        """For each entity, the error of the innermost operator that failed."""
        errors = list(self._errors())
        return pl.select(pl.coalesce(errors)).to_series() if errors else None

    def _errors(self) -> Iterator[pl.Series]:
        for child in self.children:
            yield from child._errors()
        if self.errors is not None:
            yield self.errors

    def at(self, row: int) -> NodeValues:
        error = None if self.errors is None else self.errors[row]
        children = tuple(child.at(row) for child in self.children)
        return NodeValues(self.operator_id, to_lists(self.values.slice(row, 1))[0], error, children)


@dataclass(frozen=True, slots=True)
class CompiledInput:
    operator_id: str
    step: Path | Transformer
    inputs: tuple[CompiledInput, ...] = ()

    def evaluate(self, columns: Mapping[Path, Column], height: int) -> Evaluated:
        if isinstance(self.step, tuple):
            return Evaluated(self.operator_id, columns[self.step])
        children = tuple(child.evaluate(columns, height) for child in self.inputs)
        outcome = self.step([child.values for child in children], height)
        return Evaluated(self.operator_id, outcome.values, outcome.errors, children)


def compile_input(operator: Input, context: PluginContext) -> CompiledInput:
    if isinstance(operator, PathInput):
        return CompiledInput(operator.id, operator.path)
    with located(f"Operator '{operator.id}'"):
        step = TRANSFORMERS[operator.function].build(operator.parameters, context)
    return CompiledInput(operator.id, step, tuple(compile_input(child, context) for child in operator.inputs))
