"""Measures of how alike two spellings are."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Annotated

import numpy as np
import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.measure import MAX_CHAR, MIN_CHAR, SLACK, UNUSED, Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, SketchedValues, closest_values
from sericin.kg.operators.measuring.edits import Edits
from sericin.kg.operators.measuring.jaro import WINKLER_BONUS, Jaro
from sericin.kg.operators.measuring.keys import Blocking
from sericin.kg.operators.measuring.overlap import Jaccard, overlap_blockings, token_sets, unshared_share
from sericin.kg.operators.measuring.ragged import Floats, Ints, numbered_together
from sericin.kg.operators.measuring.sketches import Sketched, SketchScan, sketch_words, sketches_of
from sericin.kg.operators.measuring.texts import Texts
from sericin.kg.plugins.parameters import Char
from sericin.kg.plugins.registry import Example

_MAX_GRAM = 100


@measure("levenshteinDistance", "Levenshtein distance", "Characters", Example([["harbour"], ["arbor"]], 2.0))
def levenshtein_distance(
    *,
    q_grams_size: Annotated[int, UNUSED] = 2,
    min_char: Annotated[Char, UNUSED] = MIN_CHAR,
    max_char: Annotated[Char, UNUSED] = MAX_CHAR,
) -> Measure:
    """The number of characters to insert, delete or replace to turn one value into the other."""
    return closest_values(Edits)


@measure("levenshtein", "Normalised Levenshtein distance", "Characters", Example([["grain"], ["rain"]], 0.2))
def levenshtein(
    *,
    q_grams_size: Annotated[int, UNUSED] = 2,
    min_char: Annotated[Char, UNUSED] = MIN_CHAR,
    max_char: Annotated[Char, UNUSED] = MAX_CHAR,
) -> Measure:
    """The Levenshtein distance divided by the length of the longer value: from 0 to 1."""
    return closest_values(partial(Edits, relative=True), blocks_below=1)


@measure("jaro", "Jaro distance", "Characters", Example([["ab"], ["ba"]], 1 / 6), Example([["dune"], ["dine"]], 1 / 6))
def jaro() -> Measure:
    """From 0 to 1, by the characters that the values share at nearby places, and by their order.
    A partner may be half the shorter length away, which is further than in the textbook measure."""
    return closest_values(lambda source, target, _: Jaro(source, target, 0.0), blocks_below=1)


@measure("jaroWinkler", "Jaro-Winkler distance", "Characters", Example([["dune"], ["dine"]], 0.15))
def jaro_winkler() -> Measure:
    """The Jaro distance, less a tenth of it for each of up to four characters with which both values start."""
    return closest_values(lambda source, target, _: Jaro(source, target, WINKLER_BONUS), blocks_below=1)


class _Grams(Jaccard, SketchedValues):
    def __init__(self, source: pl.Series, target: pl.Series, size: int) -> None:
        padding = "#" * (size - 1)
        left, right = (Texts(padding + values + padding).grams(size) for values in (source, target))
        ComparedValues.__init__(self, source, target)
        Jaccard.__init__(self, *token_sets(left, right, len(source), len(target)))

    @cached_property
    def _sketches(self) -> SketchScan:
        words = sketch_words(self.source.mean_count, self.target.mean_count)
        sides = (
            Sketched(sketches_of(each.take, each.counts, words), each.counts) for each in (self.source, self.target)
        )
        return SketchScan(*sides)

    def _possible(self, sources: Ints, limit: float) -> tuple[Ints, Ints]:
        def unshared(left: Ints, right: Ints) -> Ints:
            most = ((left + right) * (unshared_share(limit) + SLACK)).astype(np.int64)
            return np.where(np.abs(left - right) > most, -1, most)

        return self._sketches.alike(sources, unshared)


@measure("qGrams", "Q-grams", "Characters", Example([["mast"], ["most"]], 4 / 7))
def q_grams(
    *,
    q: Annotated[int, "The number of characters in a gram."] = 2,
    min_char: Annotated[Char, UNUSED] = MIN_CHAR,
    max_char: Annotated[Char, UNUSED] = MAX_CHAR,
) -> Measure:
    """The Jaccard distance between the runs of `q` characters in the two values, which are padded with `#`."""
    if not 1 <= q <= _MAX_GRAM:
        raise InvalidInputError(f"The parameter 'q' must be from 1 to {_MAX_GRAM}, not {q}.")
    return closest_values(lambda source, target, _: _Grams(source, target, q), blocks_below=1)


class _CommonRuns(ComparedValues):
    def __init__(self, source: pl.Series, target: pl.Series, shortest: int) -> None:
        super().__init__(source, target)
        self._shortest = shortest
        lowered = source.str.to_lowercase(), target.str.to_lowercase()
        self._numbers = numbered_together(*lowered)
        self._written = Texts(source), Texts(target)
        self._source, self._target = (Texts(values.str.replace_all("[._ -]", "")) for values in lowered)
        self.cost = 5 + self._source.mean_length * self._target.mean_length / 10

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import common_runs

        common = common_runs(self._source.units.arrays, self._target.units.arrays, sources, targets, self._shortest)
        left, right = np.maximum(self._source.lengths[sources], 1), np.maximum(self._target.lengths[targets], 1)
        commonality = 2 * common / (left + right)
        left_over, right_over = (left - common) / left, (right - common) / right
        product = left_over * right_over
        difference = product / (0.6 + 0.4 * (left_over + right_over - product))
        score = commonality - difference + self._prefixes(sources, targets) * 0.1 * (1 - commonality)
        same = (self._numbers[0][sources] == self._numbers[1][targets]) & (self._written[0].lengths[sources] > 0)
        return np.where(same, 0.0, 1 - np.maximum(score, 0))

    def blockings(self, limit: float) -> Iterator[Blocking]:
        grams = self._source.grams(self._shortest), self._target.grams(self._shortest)
        # Equal values share a gram too, since a short value is its own gram.
        yield next(overlap_blockings(*token_sets(*grams, self.source_count, self.target_count), 0))

    def _prefixes(self, sources: Ints, targets: Ints) -> Ints:
        """Up to four units of the values as written. Silk leaves out the last unit of the shorter one."""
        left, right = self._written
        shorter = np.minimum(left.lengths[sources], right.lengths[targets])
        prefixes = np.zeros(len(sources), np.int64)
        for place in range(4):
            going = np.flatnonzero((prefixes == place) & (shorter > place + 1))
            one = left.units.items[left.units.offsets[sources[going]] + place]
            prefixes[going] += one == right.units.items[right.units.offsets[targets[going]] + place]
        return prefixes


@measure(
    "substringDistance",
    "Common substrings",
    "Characters",
    Example([["page_count"], ["CountPage"]], 0.0),
    Example([["lighthouse"], ["boathouse"]], 0.5272),
)
def substring_distance(*, granularity: Annotated[str, "The shortest run of characters that counts."] = "3") -> Measure:
    """From 0 to 1, by how much of the values consists of common runs of characters, in any order (Stoilos, Stamou and
    Kollias, 2005). Case, spaces, dots, underscores and hyphens are ignored."""
    if not granularity.strip().isdecimal() or len(granularity) > 9:
        raise InvalidInputError(f"The parameter 'granularity' must be a whole number, not '{granularity}'.")
    shortest = max(int(granularity), 2)
    return closest_values(lambda source, target, _: _CommonRuns(source, target, shortest), blocks_below=1)
