"""Silk's variant of the Jaro distance, which no library has."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sericin.kg.operators.measure import SLACK
from sericin.kg.operators.measuring.closest import ComparedValues
from sericin.kg.operators.measuring.keys import Blocking, Keys, both, either
from sericin.kg.operators.measuring.overlap import overlap_blockings, token_sets
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.texts import Texts, sketch_words

WINKLER_BONUS = 0.1


class Jaro(ComparedValues):
    """The distance shrinks by `bonus` for each of up to four units of a common prefix."""

    def __init__(self, source: pl.Series, target: pl.Series, bonus: float) -> None:
        super().__init__(source, target)
        self._source, self._target, self._bonus = Texts(source), Texts(target), bonus
        words = sketch_words(self._source, self._target)
        self._arrays = [
            (each.units.offsets, each.units.items, each.sketches(words)) for each in (self._source, self._target)
        ]
        self.cost = 0.5 + self._source.mean_length * self._target.mean_length / 300

    @property
    def scan_cost(self) -> float:
        return self.cost / 8

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import jaro_distances

        return jaro_distances(self._arrays[0], self._arrays[1], sources, targets, self._bonus, limit + SLACK)

    def scan(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        from sericin.kg.operators.measuring.kernels import jaro_scan

        near = jaro_scan(self._arrays[0], self._arrays[1], sources, self._bonus, limit + SLACK)
        return np.divmod(np.flatnonzero(near), max(1, self.target_count))

    def blockings(self, limit: float) -> Iterator[Blocking]:
        (source_rows, left), (target_rows, right) = self._source.letters(), self._target.letters()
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
