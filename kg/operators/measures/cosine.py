"""The distance between weighted terms that are written into one value."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import polars as pl

from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.measure import SLACK, UNUSED, Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.keys import Blocking, Keys
from sericin.kg.operators.measuring.overlap import by_rarity
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged
from sericin.kg.plugins.registry import Example


def _terms(values: pl.Series) -> pl.DataFrame:
    items = values.str.split(";").to_frame("item").with_row_index("row").explode("item")
    terms, weights = items["item"].str.split_exact(" ", 1).struct.unnest()
    return items.select("row", term=terms, weight=parse_doubles(weights)).filter(pl.col("weight").is_finite())


class _Vectors(ComparedValues):
    cost = 1.5

    def __init__(self, source: pl.Series, target: pl.Series, threshold: float) -> None:
        super().__init__(source, target)
        left, right = _terms(source), _terms(target)
        left_terms, right_terms = by_rarity(left["term"], right["term"])
        # Of a repeated term, Silk takes the last weight in the source, and every one in the target.
        left = left.with_columns(term=left_terms).group_by("row", "term").last().sort("row", "term")
        right = right.with_columns(term=right_terms).group_by("row", "term").sum().sort("row", "term")
        self._source = Ragged.of(left["row"].to_numpy(), left["term"].to_numpy(writable=True), len(source))
        self._target = Ragged.of(right["row"].to_numpy(), right["term"].to_numpy(writable=True), len(target))
        self._frames = left, right
        self._weights = left["weight"].to_numpy(writable=True), right["weight"].to_numpy(writable=True)

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import shared_weights

        return np.maximum(
            1 - shared_weights(self._source.arrays, self._target.arrays, self._weights, sources, targets, 1.0), 0
        )

    def blockings(self, limit: float) -> Iterator[Blocking]:
        def keys(own: pl.DataFrame, other: pl.DataFrame, height: int) -> Keys:
            """Without the commonest terms, as far as those alone cannot reach the similarity with any partner."""
            squared = pl.col("weight") ** 2
            longest = other.group_by("row").agg(squared.sum()).select(pl.col("weight").max()).item() or 0.0
            reach = (squared.cum_sum(reverse=True).over("row") * longest).sqrt()
            kept = own.filter(reach >= 1 - limit - SLACK)
            return Keys.listed(kept.select(pl.col("row").cast(pl.Int64), key=pl.col("term").cast(pl.UInt64)), height)

        left, right = self._frames
        yield Blocking(keys(left, right, self.source_count), keys(right, left, self.target_count))


@measure("cosine", "Cosine distance", "Tokens", Example([["wind 0.6;sail 0.8"], ["sail 1"]], 0.2))
def cosine(*, k: Annotated[int, UNUSED] = 3) -> Measure:
    """1 less the dot product of two vectors, each written as `term weight;term weight`. The weights are taken as they
    are, so scale each vector to length 1 beforehand. Items of another form are ignored."""
    return closest_values(_Vectors, blocks_below=1)
