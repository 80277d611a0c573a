"""Measures for Chinese, Japanese and Korean that go by sound."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl

from sericin.kg.operators.measure import MAX_CHAR, MIN_CHAR, SLACK, UNUSED, Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.edits import Edits
from sericin.kg.operators.measuring.keys import Blocking
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, batches, counting, numbered
from sericin.kg.operators.measuring.segments import segment_blockings
from sericin.kg.operators.measuring.texts import Texts
from sericin.kg.plugins.parameters import Char
from sericin.kg.plugins.registry import Example

_READINGS = Path(__file__).with_name("unihan_readings.tsv.gz")
_UNITS = 1 << 16


def _unspaced(values: pl.Series) -> pl.Series:
    return values.str.replace_all(" ", "", literal=True)


def _within_edits(source: Ragged, target: Ragged, edits: float) -> Iterator[Blocking]:
    return segment_blockings(source, target, lambda longer: np.minimum(edits + SLACK, longer).astype(np.int64))


class _Romanised(Edits):
    def __init__(self, source: pl.Series, target: pl.Series, threshold: float) -> None:
        alike = {"g": "k", "d": "t", "b": "p", "l": "r"}
        left, right = (_unspaced(values).str.to_lowercase().str.replace_many(alike) for values in (source, target))
        super().__init__(left, right, np.inf)
        self._written, self._largest_gap = (Texts(source).lengths, Texts(target).lengths), threshold

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        gaps = np.abs(self._written[0][sources] - self._written[1][targets])
        return np.where(gaps > self._largest_gap, np.inf, super().distances(sources, targets, limit))


@measure(
    "koreanTranslitDistance",
    "Romanised Korean distance",
    "Languages",
    Example([["Daegu"], ["Taeku"]], 0.0),
    Example([["Busan"], ["Pusang"]], 1.0),
)
def korean_translit_distance(
    *, min_char: Annotated[Char, UNUSED] = MIN_CHAR, max_char: Annotated[Char, UNUSED] = MAX_CHAR
) -> Measure:
    """The Levenshtein distance between Korean words in Latin letters. Case and spaces are ignored, and so is the
    difference between g and k, d and t, b and p, and l and r."""
    return closest_values(_Romanised)


class _Syllables(ComparedValues):
    def __init__(self, source: pl.Series, target: pl.Series, threshold: float) -> None:
        super().__init__(source, target)
        self._source, self._target = Texts(_unspaced(source)), Texts(_unspaced(target))
        self._written, self._largest_gap = (Texts(source).lengths, Texts(target).lengths), np.ceil(threshold / 3)
        self.cost = 3 + self._source.mean_length * self._target.mean_length / 5

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        from sericin.kg.operators.measuring.kernels import phoneme_distances

        distances = np.full(len(sources), np.inf)
        near = np.abs(self._written[0][sources] - self._written[1][targets]) <= self._largest_gap
        distances[near] = phoneme_distances(
            self._source.units.arrays, self._target.units.arrays, sources[near], targets[near]
        )
        return distances

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return _within_edits(self._source.units, self._target.units, (limit + 2) / 3)


@measure(
    "koreanPhonemeDistance",
    "Korean phoneme distance",
    "Languages",
    Example([["바다"], ["바도"]], 1.0),
    Example([["바다"], ["파도"]], 4.0),
)
def korean_phoneme_distance(
    *, min_char: Annotated[Char, UNUSED] = MIN_CHAR, max_char: Annotated[Char, UNUSED] = MAX_CHAR
) -> Measure:
    """Between words in Hangul: the differing sounds in the most alike of the syllables that differ, plus 3 for
    each other such syllable. Spaces are ignored."""
    return closest_values(_Syllables)


@cache
def _readings() -> Ints:
    """For each unit, a number for each of its five readings. One that it lacks is equal to that of no other unit."""
    table = pl.read_csv(_READINGS, separator="\t", quote_char=None, infer_schema=False)
    units = Texts(table["character"]).units.items
    readings = np.repeat(-1 - np.arange(_UNITS)[:, None], table.width - 1, axis=1)
    for position, column in enumerate(table.drop("character")):
        readings[units[column.is_not_null().to_numpy()], position] = numbered(column.drop_nulls())[1]
    return readings


class _Readings(ComparedValues):
    def __init__(self, source: pl.Series, target: pl.Series, threshold: float) -> None:
        super().__init__(source, target)
        self._source, self._target = Texts(_unspaced(source)), Texts(_unspaced(target))
        self.cost = 1 + 2 * self._source.mean_length

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        readings, left, right = _readings(), self._source.units, self._target.units
        shared = np.minimum(left.counts[sources], right.counts[targets])
        distances = np.abs(left.counts[sources] - right.counts[targets]) * float(readings.shape[1])
        for batch in batches(shared):
            pairs, places = counting(shared[batch])
            one = left.items[left.offsets[sources[batch] + 1][pairs] - 1 - places]
            other = right.items[right.offsets[targets[batch] + 1][pairs] - 1 - places]
            distances[batch] += np.bincount(pairs, (readings[one] != readings[other]).sum(axis=1), len(shared[batch]))
        return distances

    def blockings(self, limit: float) -> Iterator[Blocking]:
        # Characters with the same five readings become one, so each edit that is left costs at least 1.
        classes = np.unique(_readings(), axis=0, return_inverse=True)[1].astype(np.uint16)
        left, right = (Ragged(each.units.offsets, classes[each.units.items]) for each in (self._source, self._target))
        return _within_edits(left, right, limit)


@measure(
    "cjkReadingDistance",
    "CJK reading distance",
    "Languages",
    Example([["山川"], ["山 川"]], 0.0),
    Example([["富士山"], ["山"]], 10.0),
)
def cjk_reading_distance(
    *, min_char: Annotated[Char, UNUSED] = MIN_CHAR, max_char: Annotated[Char, UNUSED] = MAX_CHAR
) -> Measure:
    """Lines up two words in Han characters at their ends, and counts for each place how many of five readings differ:
    Mandarin, Japanese kun and on, and Korean in Hangul and in Latin letters. A character with no partner counts 5."""
    return closest_values(_Readings)
