"""Measures that ask whether values are the same."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl

from sericin.kg.frames.columns import Column, flatten, is_single, regroup
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.measure import Compared, Measure, measure
from sericin.kg.operators.measuring.keys import Blocking, Keys, key_frame
from sericin.kg.operators.measuring.overlap import shared_tokens
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, numbered_together
from sericin.kg.plugins.registry import Example

# What Java's collator passes over at primary strength: accents, control characters, spaces and dashes.
_IGNORED = r"[\u0300-\u036F\u0483-\u0486\u20D0-\u20E1\p{Cc}\s\u200B-\u200F\uFEFF\-\u00AD\u2010-\u2015\u2212]"
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ς": "σ"}


class _SameValues(Compared):
    cost = 0.2

    def __init__(self, source: Column, target: Column, threshold: float) -> None:
        (source_rows, source_values), (target_rows, target_values) = flatten(source), flatten(target)
        left, right = numbered_together(source_values, target_values)
        self._source = Ragged.of_sets(source_rows.to_numpy(), left, len(source))
        self._target = Ragged.of_sets(target_rows.to_numpy(), right, len(target))
        self._single = is_single(source) and is_single(target)

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        if self._single:
            return np.where(self._first_values_differ(sources, targets), 1.0, 0.0)
        return np.where(shared_tokens(self._source, self._target, sources, targets) > 0, 0.0, 1.0)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        def keys(side: Ragged) -> Keys:
            return Keys(lambda rows: key_frame(*side.take(rows)), side.counts.astype(np.float64))

        yield Blocking(keys(self._source), keys(self._target))

    def _first_values_differ(self, sources: Ints, targets: Ints) -> np.ndarray:
        return np.asarray(self._source.firsts(sources) != self._target.firsts(targets))


class _OtherValues(_SameValues):
    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        several = (self._source.counts[sources] > 1) | (self._target.counts[targets] > 1)
        return np.where(several | self._first_values_differ(sources, targets), 0.0, 1.0)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return iter(())


class _Constant(Compared):
    cost = 0.0

    def __init__(self, distance: float, sources: int, targets: int) -> None:
        self._distance, self._heights = distance, (sources, targets)

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        return np.full(len(sources), self._distance)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        source, target = (Keys.shared_by(np.zeros(height, np.bool)) for height in self._heights)
        yield Blocking(source, target)


@measure(
    "equality",
    "Equality",
    "Equality",
    Example([["oak", "elm"], ["elm"]], 0.0),
    Example([["oak"], ["Oak"]], 1.0),
)
def equality() -> Measure:
    """0 if the two sides have a value in common, otherwise 1."""
    return Measure(_SameValues, blocks_below=1)


@measure(
    "relaxedEquality",
    "Relaxed equality",
    "Equality",
    Example([["Große Öde"], ["grosse-ode"]], 0.0),
    Example([["Gruß"], ["Gras"]], 1.0),
)
def relaxed_equality() -> Measure:
    """Like equality, but case, accents, spaces and dashes make no difference."""

    def folded(column: Column) -> Column:
        rows, values = flatten(column)
        plain: pl.Series = values.str.normalize("NFKD").str.to_lowercase().str.replace_all(_IGNORED, "")
        return regroup(rows, plain.str.replace_many(_LIGATURES), len(column))

    return Measure(lambda source, target, threshold: _SameValues(folded(source), folded(target), threshold), 1)


@measure(
    "inequality",
    "Inequality",
    "Equality",
    Example([["oak", "elm"], ["elm"]], 0.0),
    Example([["elm"], ["elm"]], 1.0),
)
def inequality() -> Measure:
    """0 if some source value differs from some target value, otherwise 1."""
    return Measure(_OtherValues, blocks_below=0)


@measure("constantDistance", "Constant distance", "Equality", Example([["oak"], ["elm"]], 0.25, {"value": "0.25"}))
def constant_distance(*, value: Annotated[float, "The distance, 0 or more."] = 1.0) -> Measure:
    """The same distance for every pair that has values."""
    if not value >= 0:
        raise InvalidInputError(f"The parameter 'value' must be 0 or more, not {value}.")
    return Measure(lambda source, target, _: _Constant(value, len(source), len(target)), blocks_below=value)
