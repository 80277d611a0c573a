"""One side of a linking: its entities, reduced to the values that the rule compares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.frames.columns import Column, as_lists, constant, is_single
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.transform.inputs import CompiledInput, Evaluated


@dataclass(frozen=True, slots=True)
class Side:
    uris: pl.Series
    columns: Sequence[Column]  # one for each comparison

    def __len__(self) -> int:
        return len(self.uris)

    def gather(self, rows: pl.Series) -> Side:
        return Side(self.uris.gather(rows), [column.gather(rows) for column in self.columns])


def evaluate_inputs(inputs: Sequence[CompiledInput], shape: Shape, batch: Entities) -> list[Evaluated]:
    columns = dict(zip(shape.paths, batch.columns, strict=True))
    return [each.evaluate(columns, batch.height) for each in inputs]


def read_side(
    inputs: Sequence[CompiledInput], shape: Shape, batches: Iterable[Entities], warn: Callable[[str], None]
) -> Side:
    def reduce(batch: Entities) -> tuple[Side, list[pl.Series | None]]:
        evaluated = evaluate_inputs(inputs, shape, batch)
        return Side(batch.uris, [each.values for each in evaluated]), [each.first_errors() for each in evaluated]

    parts = list(map_in_order(reduce, batches))
    warn_of_failures(inputs, [(part.uris, errors) for part, errors in parts], warn)
    return joined([part for part, _ in parts], len(inputs))


def warn_of_failures(
    inputs: Sequence[CompiledInput],
    batches: Iterable[tuple[pl.Series, Sequence[pl.Series | None]]],
    warn: Callable[[str], None],
) -> None:
    """Each batch is its URIs, and the errors of each input."""
    failures: dict[str, tuple[int, str]] = {}
    for uris, errors in batches:
        for each, messages in zip(inputs, errors, strict=True):
            if messages is not None and (failed := messages.count()):
                row = messages.is_not_null().arg_true()[0]
                count, first = failures.get(each.operator_id, (0, f"{uris[row]}: {messages[row]}"))
                failures[each.operator_id] = count + failed, first
    for operator_id, (count, first) in failures.items():
        warn(f"An operator in the input '{operator_id}' failed for {count:,} of the entities, first for {first}")


def joined(parts: Sequence[Side], columns: int) -> Side:
    uris = concatenated([part.uris for part in parts])
    return Side(uris, [concatenated([part.columns[position] for part in parts]) for position in range(columns)])


def concatenated(parts: Sequence[Column]) -> Column:
    if not all(map(is_single, parts)):
        parts = [as_lists(part) for part in parts]
    return pl.concat(parts, rechunk=True) if parts else constant(None, 0)
