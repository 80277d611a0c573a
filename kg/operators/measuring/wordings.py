"""Columns as folded texts, with how common their values and terms are. Several measures share one preparation."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.frames.columns import Column, flatten, is_single, regroup
from sericin.kg.operators.measure import Compared, Measure
from sericin.kg.operators.measuring.folding import folded
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, floats, numbered, numbered_together

_FEWEST_SLOTS, _GRAM_SLOTS, _MOST_SLOTS = 1 << 13, 1 << 18, 1 << 24
_SAMPLED_ROWS = 500


class Wording:
    """Row `i` has the text `texts[numbers[i]]`, which is empty if it has no value. Several values are one text."""

    def __init__(self, texts: pl.Series, numbers: Ints, written: pl.Series | None = None) -> None:
        self.texts, self.numbers = texts, numbers
        self._written = texts if written is None else written

    @classmethod
    def of(cls, column: Column) -> Wording:
        if is_single(column):
            written, numbers = numbered(column.fill_null(""))
            return cls(folded(written), numbers, written)
        rows, values = flatten(column)
        lists = regroup(rows, cls.of(values).by_row().replace("", None), len(column))
        texts, numbers = numbered((lists if is_single(lists) else lists.list.join(" ")).fill_null(""))
        return cls(texts, numbers)

    @classmethod
    def joined(cls, parts: Sequence[Wording]) -> Wording:
        columns = [part.texts.replace("", None).gather(part.numbers) for part in parts]
        texts = pl.select(pl.concat_str(columns, separator=" ", ignore_nulls=True)).to_series()
        return cls(texts, np.arange(len(texts)))

    def __len__(self) -> int:
        return len(self.numbers)

    def taken(self, rows: Ints | None) -> Wording:
        """With a text of its own for each of the ascending `rows`, or for every row."""
        if len(self.texts) == len(self) and (rows is None or len(rows) == len(self)):
            return self
        texts = self.by_row() if rows is None else self.texts.gather(self.numbers[rows])
        return Wording(texts, np.arange(len(texts)))

    @cached_property
    def sample(self) -> Wording:
        """Some of the rows that have a text."""
        rows = np.flatnonzero(self.present)
        numbers = self.numbers[rows[:: len(rows) // _SAMPLED_ROWS + 1] if len(rows) else slice(1)]
        return Wording(self.texts.gather(numbers), np.arange(len(numbers)), self._written.gather(numbers))

    def by_row(self) -> pl.Series:
        return self.texts.gather(self.numbers)

    @cached_property
    def present(self) -> NDArray[np.bool]:
        return (self.texts != "").to_numpy()[self.numbers]

    @cached_property
    def times(self) -> Ints:
        """For each text, the number of rows that have it."""
        return np.bincount(self.numbers, minlength=len(self.texts))

    @cached_property
    def units(self) -> Ragged:
        # Characters beyond 16 bits are too rare to deserve twice the memory.
        joined: str = self.texts.str.join("").item()
        units = np.frombuffer(joined.encode("utf-16-le"), "<u2")
        lengths = self.texts.str.len_chars()
        if len(units) != len(joined):
            lengths += self.texts.str.count_matches(r"[\x{10000}-\x{10FFFF}]")
        return Ragged.counted(lengths.to_numpy(), units)

    @cached_property
    def amounts(self) -> Floats:
        """For each text, the number that it is, with a currency or a unit at most. Otherwise NaN."""
        digits = self._written.str.extract(r"^[^\d-]{0,4}(-?\d[\d.,]*)\D{0,8}$")
        with_decimal_comma = digits.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        plain = with_decimal_comma.zip_with(digits.str.contains(r",\d\d?$"), digits.str.replace_all(",", ""))
        return floats(plain.cast(pl.Float64, strict=False))


class WordingPair:
    """A source's column and a target's. The statistics count the rows of both."""

    def __init__(self, source: Wording, target: Wording) -> None:
        self.source, self.target, self.is_mirrored = source, target, source is target
        self._weights: dict[tuple[int, int], NDArray[np.float32]] = {}
        self._counts: dict[int, tuple[NDArray[np.int32], NDArray[np.int32]]] = {}

    @cached_property
    def values(self) -> tuple[Ints, Ints]:
        """For the texts of each side, numbers that are equal where they are."""
        return numbered_together(self.source.texts.hash(), self.target.texts.hash())

    @cached_property
    def value_counts(self) -> tuple[Floats, Floats]:
        """For each of those numbers, how many rows of each side have it."""
        (left, right), size = self.values, len(self.source.texts) + len(self.target.texts)
        return np.bincount(left, self.source.times, size), np.bincount(right, self.target.times, size)

    @cached_property
    def surprises(self) -> Floats:
        """For each of those numbers, the logarithm of how seldom a row has it."""
        return np.asarray(np.log(self._filled / np.maximum(np.add(*self.value_counts), 1)))

    @cached_property
    def _filled(self) -> int:
        return int(self.source.present.sum() + self.target.present.sum()) + 1

    def term_counts(self, kinds: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        from sericin.kg.operators.measuring.term_kernels import GRAMS, count_terms

        if kinds not in self._counts:
            units = len(self.source.units.items) + len(self.target.units.items)
            slots = min(1 << max(16 * units, _FEWEST_SLOTS).bit_length(), _GRAM_SLOTS)
            if kinds != GRAMS:
                slots = min(max(1 << (units // 32).bit_length(), slots), _MOST_SLOTS)
            left = count_terms(self.source.units.arrays, self.source.times, kinds, slots)
            self._counts[kinds] = (
                left,
                left if self.is_mirrored else count_terms(self.target.units.arrays, self.target.times, kinds, slots),
            )
        return self._counts[kinds]

    def weights(self, kinds: int, power: int = 1) -> NDArray[np.float32]:
        """For each slot, its inverse document frequency to that power."""
        if (kinds, power) not in self._weights:
            counts = np.maximum(np.add(*self.term_counts(kinds)), 1).astype(np.float32)
            self._weights[kinds, power] = np.log1p(np.float32(self._filled) / counts) ** power
        return self._weights[kinds, power]


# For pairs of texts, by their numbers, how alike they are: from 0 to 1, or NaN if that cannot be told.
type Likeness = Callable[[WordingPair, Ints, Ints], Floats]


class ComparedWordings(Compared):
    cost = 2.0
    may_abstain = True

    def __init__(self, pair: WordingPair, likeness: Likeness) -> None:
        self._pair, self._likeness = pair, likeness

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        return 1 - likenesses(self._pair, self._likeness, sources, targets)


def likenesses(pair: WordingPair, likeness: Likeness, sources: Ints, targets: Ints) -> Floats:
    """For pairs of rows. It is NaN where one has no text."""
    present = pair.source.present[sources] & pair.target.present[targets]
    found = np.full(len(sources), np.nan)
    found[present] = likeness(pair, pair.source.numbers[sources[present]], pair.target.numbers[targets[present]])
    return found


def by_wording(likeness: Likeness) -> Measure:
    def compare(source: Column, target: Column, threshold: float) -> Compared:
        return ComparedWordings(WordingPair(Wording.of(source), Wording.of(target)), likeness)

    return Measure(compare, blocks_below=0, counts_values=True, likeness=likeness)
