"""Measures that compare single values, and take the closest pair where entities have several."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import polars as pl

from sericin.kg.frames.columns import Column, flatten
from sericin.kg.operators.measure import Compare, Compared, Measure
from sericin.kg.operators.measuring.keys import Blocking, Keys, key_frame
from sericin.kg.operators.measuring.ragged import (
    PAIRS_AT_ONCE,
    Floats,
    Ints,
    Ragged,
    batches,
    counting,
    item_pairs,
    numbered,
)
from sericin.kg.operators.measuring.sketches import SketchScan

_SAMPLED_SOURCES = 16


class ComparedValues(Compared):
    """Its rows are the distinct values of the two sides."""

    _scanned_at_once = PAIRS_AT_ONCE

    def __init__(self, source: pl.Series, target: pl.Series) -> None:
        self.source_count, self.target_count = len(source), len(target)

    def scan_cost(self, limit: float) -> float:
        return self.cost + 0.3

    def scan(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        """For each of `sources`, all target values within `limit`: `positions in sources, targets`."""
        found = [np.zeros((2, 0), np.int64)]
        for batch in batches(np.full(len(sources), self.target_count), self._scanned_at_once):
            owners, targets = self._possible(sources[batch], limit)
            near = self.distances(sources[batch][owners], targets, limit) <= limit
            found.append(np.stack([owners[near] + batch.start, targets[near]]))
        owners, targets = np.concatenate(found, axis=1)
        return owners, targets

    def _possible(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        return counting(np.full(len(sources), self.target_count))


class SketchedValues(ComparedValues):
    """Their sketches rule out most pairs of a scan."""

    _scanned_at_once = 8 * PAIRS_AT_ONCE

    @property
    @abstractmethod
    def _sketches(self) -> SketchScan: ...

    def scan_cost(self, limit: float) -> float:
        sample = np.arange(0, self.source_count, self.source_count // _SAMPLED_SOURCES + 1)
        possible = len(self._possible(sample, limit)[0]) / max(1, len(sample) * self.target_count)
        return self._sketches.cost + possible * super().scan_cost(limit)


def closest_values(
    compare: Compare[ComparedValues], *, blocks_below: float = math.inf, counts_values: bool = False
) -> Measure:
    def compare_entities(source: Column, target: Column, threshold: float) -> Compared:
        (source_values, source_members), (target_values, target_members) = members(source), members(target)
        return Closest(compare(source_values, target_values, threshold), source_members, target_members)

    return Measure(compare_entities, blocks_below, counts_values)


def members(column: Column) -> tuple[pl.Series, Ragged]:
    """The distinct values, and which of them each entity has."""
    rows, values = flatten(column)
    distinct, numbers = numbered(values)
    return distinct, Ragged.of_sets(rows.to_numpy(), numbers, len(column))


class Closest(Compared):
    def __init__(self, values: ComparedValues, source: Ragged, target: Ragged) -> None:
        self._values, self._source, self._target = values, source, target
        self._single = all(side.counts.max(initial=0) <= 1 for side in (source, target))
        self.cost = values.cost * max(1, source.mean_count) * max(1, target.mean_count)

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        source, target = self._source, self._target
        if self._single:
            return self._values.distances(source.firsts(sources), target.firsts(targets), limit)
        closest = np.full(len(sources), np.inf)
        for pairs, left, right in item_pairs(source, target, sources, targets):
            np.fmin.at(closest, pairs, self._values.distances(left, right, limit))
        return closest

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return value_blockings(self._values, self._source, self._target, limit)


def value_blockings(values: ComparedValues, source: Ragged, target: Ragged, limit: float) -> Iterator[Blocking]:
    """For the entities that have a pair of values within `limit`."""

    def near_values(sources: Ints) -> pl.DataFrame:
        distinct, positions = np.unique(sources, return_inverse=True)
        return key_frame(*Ragged.of(*values.scan(distinct, limit), len(distinct)).take(positions))

    for each in values.blockings(limit):
        yield Blocking(each.source.through(source), each.target.through(target), each.ranged)
    # As a last resort, the keys of a source are the very target values near it. That wins if values repeat a lot.
    effort = np.full(values.source_count, 1 + values.target_count * values.scan_cost(limit))
    yield Blocking(
        Keys(near_values, effort).through(source), Keys.one_each(np.arange(values.target_count)).through(target)
    )
