"""Measures that take all values of an entity as one set. They split no value; a `tokenize` before them does."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sericin.kg.frames.columns import Column, flatten
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.measure import SLACK, Compared, Measure, measure
from sericin.kg.operators.measuring.closest import members, value_blockings
from sericin.kg.operators.measuring.edits import Edits
from sericin.kg.operators.measuring.keys import Blocking
from sericin.kg.operators.measuring.overlap import Jaccard, needed_tokens, overlap_blockings, shared_tokens, token_sets
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, counting, distinct_pairs, item_pairs
from sericin.kg.plugins.registry import Example


def _value_sets(source: Column, target: Column) -> tuple[Ragged, Ragged]:
    left, right = ((rows.to_numpy(), values) for rows, values in (flatten(source), flatten(target)))
    return token_sets(left, right, len(source), len(target))


@measure("jaccard", "Jaccard distance", "Tokens", Example([["salt", "lime", "mint"], ["mint", "salt", "rum"]], 0.5))
def jaccard() -> Measure:
    """The share of all distinct values that only one side has: from 0 to 1."""
    return Measure(lambda source, target, _: Jaccard(*_value_sets(source, target)), blocks_below=1)


class _Dice(Jaccard):
    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        sizes = self.source.counts[sources] + self.target.counts[targets]
        return 1 - 2 * shared_tokens(self.source, self.target, sources, targets, limit) / sizes

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return overlap_blockings(self.source, self.target, (1 - limit) / (1 + limit))


@measure("dice", "Dice distance", "Tokens", Example([["salt", "lime", "mint"], ["mint"]], 0.5))
def dice() -> Measure:
    """1 less the number of shared values divided by the mean number of distinct values of a side: from 0 to 1."""
    return Measure(lambda source, target, _: _Dice(*_value_sets(source, target)), blocks_below=1)


class _SoftJaccard(Compared):
    def __init__(self, source: Column, target: Column, edits: int) -> None:
        (source_values, self._source), (target_values, self._target) = members(source), members(target)
        self._edits, self._values = edits, Edits(source_values, target_values, edits)
        self.cost = 0.5 + self._source.mean_count * self._target.mean_count / 20

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import may_reach

        sides = self._source.arrays, self._target.arrays
        possible = may_reach(*sides, self._values.sketches, sources, targets, self._edits, self._spare(limit))
        distances = np.full(len(sources), np.inf)
        distances[possible] = self._exact(sources[possible], targets[possible])
        return distances

    def _spare(self, limit: float) -> Ints:
        """For each target, how many of its values may lack a partner."""
        counts = self._target.counts
        return counts - needed_tokens(counts, 1 - limit) if limit < 1 - SLACK else counts

    def _exact(self, sources: Ints, targets: Ints) -> Floats:
        matches = [np.zeros((3, 0), np.int64)]
        for pairs, left, right in item_pairs(self._source, self._target, sources, targets):
            near = self._values.distances(left, right, self._edits) <= self._edits
            matches.append(np.stack([pairs[near], left[near], right[near]]))
        pairs, *sides = np.concatenate(matches, axis=1)
        replaced, reached = (np.bincount(distinct_pairs(pairs, side)[0], minlength=len(sources)) for side in sides)
        return 1 - reached / (self._target.counts[targets] + self._source.counts[sources] - replaced)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        # So many target values have a partner that one of the rarest few must.
        target = self._target
        by_rarity = target.items[np.lexsort((np.bincount(target.items)[target.items], target.rows()))]
        prefixes = np.minimum(self._spare(limit) + 1, target.counts)
        rows, places = counting(prefixes)
        rarest = Ragged.counted(prefixes, by_rarity[target.offsets[rows] + places])
        return value_blockings(self._values, self._source, rarest, self._edits)


@measure("softjaccard", "Soft Jaccard distance", "Tokens", Example([["salt", "lime"], ["malt", "lime", "rum"]], 1 / 3))
def soft_jaccard(
    *, max_distance: Annotated[int, "The most edits between two values that count as one."] = 1
) -> Measure:
    """The Jaccard distance, after each source value is replaced by the target values a few edits away, if any."""
    if not 0 <= max_distance < 1 << 31:
        raise InvalidInputError(f"The parameter 'maxDistance' must be a number of edits, not {max_distance}.")
    return Measure(lambda source, target, _: _SoftJaccard(source, target, max_distance), blocks_below=1)
