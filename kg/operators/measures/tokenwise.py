"""The distance between texts whose words are paired by a character measure."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl

from sericin.kg.frames.columns import flatten
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.java_text import utf16_lengths
from sericin.kg.operators.measure import Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.edits import Edits
from sericin.kg.operators.measuring.jaro import WINKLER_BONUS, Jaro
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, batches, item_pairs, numbered
from sericin.kg.plugins.registry import Example


@dataclass(frozen=True, slots=True)
class _Weighted:
    words: pl.Series  # distinct
    members: Ragged  # of each text, its words in order
    weights: Ragged

    @classmethod
    def of(cls, frame: pl.DataFrame, height: int) -> _Weighted:
        words, numbers = numbered(frame["word"])
        members = Ragged.of(frame["row"].to_numpy(), numbers, height)
        return cls(words, members, Ragged(members.offsets, frame["weight"].to_numpy(writable=True)))


class _PairedWords(ComparedValues):
    def __init__(
        self, source: _Weighted, target: _Weighted, words: ComparedValues, lowest: float, ordering: float
    ) -> None:
        self.source_count, self.target_count = len(source.members), len(target.members)
        self._source, self._target, self._words, self._lowest, self._ordering = source, target, words, lowest, ordering
        self.cost = 15 + 4 * source.members.mean_count * target.members.mean_count

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import token_alignments

        source, target = self._source, self._target
        similarities = np.zeros(len(sources))
        for batch in batches(source.members.counts[sources] * target.members.counts[targets] + 1):
            pairs = sources[batch], targets[batch]
            cells = [
                self._words.distances(left, right, 1.0)
                for _, left, right in item_pairs(source.members, target.members, *pairs)
            ]
            matrices = 1 - np.concatenate([np.zeros(0), *cells])
            similarities[batch] = token_alignments(
                matrices, source.weights.arrays, target.weights.arrays, *pairs, self._lowest, self._ordering
            )
        return 1 - similarities


@measure(
    "tokenwiseDistance",
    "Token-wise distance",
    "Tokens",
    Example([["Mill Road 7"], ["road, mill"]], 0.0),
    Example([["Mill Road"], ["Hill Road"]], 2 / 9),
)
def tokenwise_distance(
    *,
    ignore_case: Annotated[bool, "Compare in lower case."] = True,
    metric_name: Annotated[Literal["levenshtein", "jaro", "jaroWinkler"], "Compares two tokens."] = "levenshtein",
    split_regex: Annotated[str, "Matches what stands between tokens."] = r"[\s\d\p{Punct}]+",
    stopwords: Annotated[str, "Tokens that weigh little, separated by commas or spaces."] = "",
    match_threshold: Annotated[float, "Tokens that are less similar are not paired."] = 0.0,
    ordering_impact: Annotated[float, "The share of the similarity that a reversed order of tokens costs."] = 0.0,
    adjust_by_token_length: Annotated[
        bool, "Scale each weight by the token's length, relative to the longest."
    ] = False,
    stopword_weight: Annotated[float, "The weight of a stop word."] = 0.01,
    non_stopword_weight: Annotated[float, "The weight of any other token."] = 0.1,
    use_incremental_idf_weights: Annotated[bool, "Cap each weight at the token's inverse document frequency."] = False,
) -> Measure:
    """Splits both values into tokens, pairs the most similar ones, and gives a weighted Jaccard distance in which
    a pair counts by its similarity: from 0 to 1."""
    shares = {
        "matchThreshold": match_threshold,
        "orderingImpact": ordering_impact,
        "stopwordWeight": stopword_weight,
        "nonStopwordWeight": non_stopword_weight,
    }
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise InvalidInputError(f"The parameter '{name}' must be from 0 to 1, not {share}.")
    separator = JavaRegex(split_regex)
    light = (stopwords.lower() if ignore_case else stopwords).replace(",", " ").split()

    def weighted_words(texts: pl.Series) -> pl.DataFrame:
        rows, words = flatten(separator.split(texts))
        frame = pl.DataFrame({"row": rows, "word": words.str.to_lowercase() if ignore_case else words})
        frame = frame.filter(pl.col("word") != "")
        weight = pl.when(pl.col("word").is_in(light)).then(stopword_weight).otherwise(non_stopword_weight)
        if use_incremental_idf_weights:
            rarity = (pl.col("row").n_unique() / pl.col("row").n_unique().over("word")).log()
            weight = pl.min_horizontal(weight, rarity)
        if adjust_by_token_length:
            weight *= pl.col("length") / pl.col("length").max().over("row")
        return frame.with_columns(length=utf16_lengths(frame["word"])).with_columns(weight=weight)

    def compare(source: pl.Series, target: pl.Series, threshold: float) -> _PairedWords:
        frame, first_target = weighted_words(pl.concat([source, target])), len(source)
        left = _Weighted.of(frame.filter(pl.col("row") < first_target), len(source))
        later = frame.filter(pl.col("row") >= first_target).with_columns(pl.col("row") - first_target)
        right = _Weighted.of(later, len(target))
        words = (
            Edits(left.words, right.words, threshold, relative=True)
            if metric_name == "levenshtein"
            else Jaro(left.words, right.words, WINKLER_BONUS if metric_name == "jaroWinkler" else 0.0)
        )
        return _PairedWords(left, right, words, match_threshold, ordering_impact)

    return closest_values(compare, blocks_below=0, counts_values=use_incremental_idf_weights)
