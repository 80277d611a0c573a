"""The Levenshtein distance between values."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from sericin.kg.operators.measure import SLACK
from sericin.kg.operators.measuring.closest import SketchedValues
from sericin.kg.operators.measuring.keys import Blocking
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.segments import segment_blockings
from sericin.kg.operators.measuring.sketches import Sketched, SketchScan, sketch_words
from sericin.kg.operators.measuring.texts import Texts

if TYPE_CHECKING:
    from rapidfuzz.process import Matcher

_MOST_EDITS = 1 << 30
# For shorter texts RapidFuzz is as quick as sketches are, and for fewer pairs it is done before Numba has loaded.
_LONG_TEXT = 30
_MANY_PAIRS = 20_000_000


class Edits(SketchedValues):
    """As in Silk, values whose lengths alone differ by more than the threshold are infinitely far apart.

    A `relative` distance is divided by the length of the longer value.
    """

    def __init__(self, source: pl.Series, target: pl.Series, threshold: float, *, relative: bool = False) -> None:
        from rapidfuzz.distance import Levenshtein

        super().__init__(source, target)
        self._source, self._target = Texts(source), Texts(target)
        self._threshold, self._relative = threshold, relative
        self._scorer: Any = Levenshtein.normalized_distance if relative else Levenshtein.distance
        words = sketch_words(self._source.mean_length, self._target.mean_length)
        self.sketches = self._source.sketches(words), self._target.sketches(words)
        self._strings = self._source.strings.to_numpy(), self._target.strings.to_numpy()
        self.cost = 0.5 + self._source.mean_length / 20
        self._matching_cost = 0.05 + self._source.mean_length * self._target.mean_length / 2000
        self._sifts = cache(self._sifting_pays)

    def scan_cost(self, limit: float) -> float:
        return super().scan_cost(limit) if self._sifts(limit) else self._matching_cost

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from rapidfuzz.process import cpdist

        distances = np.full(len(sources), np.inf)
        left, right = self._source.lengths[sources], self._target.lengths[targets]
        scale = np.maximum(np.maximum(left, right), 1) if self._relative else 1
        gaps = np.abs(left - right)
        near = np.flatnonzero(gaps <= min(self._threshold, limit + SLACK) * scale)
        # A substitution changes two letters of the sketches, and each edit that closes the gap changes one.
        changed = self.sketches[0].take(sources[near], axis=0) ^ self.sketches[1].take(targets[near], axis=0)
        fewest = sum(np.bitwise_count(changed).T, gaps[near] + 1) >> 1
        near = near[fewest <= (limit + SLACK) * (scale if isinstance(scale, int) else scale[near])]
        queries, choices = self._strings[0][sources[near]].tolist(), self._strings[1][targets[near]].tolist()
        distances[near] = cpdist(
            queries, choices, scorer=self._scorer, score_cutoff=self._cutoff(limit), dtype=np.float64
        )
        return distances

    def scan(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        if self._sifts(limit):
            return super().scan(sources, limit)
        offsets, targets, _ = self._matcher.within(self._strings[0][sources].tolist(), score_cutoff=self._cutoff(limit))
        return np.repeat(np.arange(len(sources)), np.diff(offsets).astype(np.int64)), targets.astype(np.int64)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return segment_blockings(self._source.units, self._target.units, partial(self._allowance, limit))

    def _allowance(self, limit: float, longer: Ints) -> Ints:
        return np.minimum(limit * (longer if self._relative else 1) + SLACK, longer).astype(np.int64)

    def _sifting_pays(self, limit: float) -> bool:
        is_large = self._source.mean_length >= _LONG_TEXT and self.source_count * self.target_count >= _MANY_PAIRS
        return is_large and super().scan_cost(limit) < self._matching_cost

    def _possible(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        def changed_letters(left: Ints, right: Ints) -> Ints:
            edits, gaps = self._allowance(limit, np.maximum(left, right)), np.abs(left - right)
            return np.where(gaps > edits, -1, 2 * edits - gaps)

        return self._sketches.alike(sources, changed_letters)

    @cached_property
    def _sketches(self) -> SketchScan:
        lengths = (self._source.lengths, self._target.lengths)
        return SketchScan(*map(Sketched, self.sketches, lengths, strict=True))

    @cached_property
    def _matcher(self) -> Matcher:
        from rapidfuzz.process import Matcher

        return Matcher(self._strings[1].tolist(), self._scorer)

    def _cutoff(self, limit: float) -> float:
        # RapidFuzz takes a relative cutoff at single precision.
        return min(limit + 1e-6, 1.0) if self._relative else int(min(limit + SLACK, _MOST_EDITS))
