"""Silk's variant of the Jaro distance, which no library has."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import polars as pl

from sericin.kg.operators.measure import SLACK
from sericin.kg.operators.measuring.closest import SketchedValues
from sericin.kg.operators.measuring.keys import Blocking, Keys, both, either
from sericin.kg.operators.measuring.overlap import overlap_blockings, token_sets
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.sketches import Sketched, SketchScan, sketch_words
from sericin.kg.operators.measuring.texts import Texts

WINKLER_BONUS = 0.1


class Jaro(SketchedValues):
    """The distance shrinks by `bonus` for each of up to four units of a common prefix."""

    def __init__(self, source: pl.Series, target: pl.Series, bonus: float) -> None:
        super().__init__(source, target)
        self._source, self._target, self._bonus = Texts(source), Texts(target), bonus
        words = sketch_words(self._source.mean_length, self._target.mean_length)
        self._arrays = [
            (each.units.offsets, each.units.items, each.sketches(words)) for each in (self._source, self._target)
        ]
        self.cost = 0.5 + (self._source.mean_length + self._target.mean_length) / 30

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import jaro_distances

        return jaro_distances(self._arrays[0], self._arrays[1], sources, targets, self._bonus, limit + SLACK)

    @cached_property
    def _sketches(self) -> SketchScan:
        # The mark of a text is its first unit.
        sides = (
            Sketched(sketches, np.diff(offsets), np.append(units, np.uint16(0))[offsets[:-1]])
            for offsets, units, sketches in self._arrays
        )
        return SketchScan(*sides)

    def _possible(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        def unpartnered(prefix: int, left: Ints, right: Ints) -> Ints:
            shares = 2 - 3 * limit / (1 - self._bonus * prefix)
            partners = np.ceil((shares - 10 * SLACK) * left * right / np.maximum(left + right, 1)).astype(np.int64)
            return np.where(partners > np.minimum(left, right), -1, left + right - 2 * partners)

        return self._sketches.alike(sources, partial(unpartnered, 0), partial(unpartnered, 4))

    def blockings(self, limit: float) -> Iterator[Blocking]:
        (source_rows, left), (target_rows, right) = (
            each.letters(np.arange(len(each))) for each in (self._source, self._target)
        )
        sets = token_sets(
            (source_rows, pl.Series(left)), (target_rows, pl.Series(right)), len(self._source), len(self._target)
        )

        def sharing_letters(prefix: int) -> Iterator[Blocking]:
            # The share of either text that has no partner is one of three terms of a mean.
            return overlap_blockings(*sets, 1 - 3 * limit / (1 - self._bonus * prefix))

        if not self._bonus:
            yield from sharing_letters(0)
            return
        # The longer the common prefix, the less else is known, but the prefix is a key itself.
        one, three = self._same_start(1), self._same_start(3)
        for none, short, long in zip(sharing_letters(0), sharing_letters(2), sharing_letters(4), strict=False):
            yield either([none, both(short, one), both(long, three)])

    def _same_start(self, units: int) -> Blocking:
        source, target = (each.strings.str.head(units).hash().to_numpy() for each in (self._source, self._target))
        return Blocking(Keys.one_each(source), Keys.one_each(target))
