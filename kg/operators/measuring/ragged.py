"""Rows of unequal length as flat arrays, and ways to walk them in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

type Ints = NDArray[np.int64]
type Floats = NDArray[np.float64]

PAIRS_AT_ONCE = 1 << 18  # few enough for the arrays of one step to stay in the processor's cache


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    items: NDArray[Any]

    @classmethod
    def counted(cls, counts: NDArray[Any], items: NDArray[Any]) -> Ragged:
        return cls(np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]), items)

    @classmethod
    def of(cls, rows: NDArray[Any], items: NDArray[Any], height: int) -> Ragged:
        """`rows` must not decrease."""
        return cls.counted(np.bincount(rows, minlength=height), items)

    @classmethod
    def of_sets(cls, rows: NDArray[Any], items: NDArray[Any], height: int) -> Ragged:
        """With the items of each row ascending and distinct."""
        rows, items = distinct_pairs(rows, items)
        return cls.of(rows, items, height)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def mean_count(self) -> float:
        return len(self.items) / max(1, len(self))

    @property
    def arrays(self) -> tuple[Ints, NDArray[Any]]:
        return self.offsets, self.items

    def firsts(self, rows: Ints) -> NDArray[Any]:
        """Of rows that are not empty."""
        return self.items.take(self.offsets.take(rows))

    def heads(self, rows: Ints, count: int) -> NDArray[Any]:
        """A matrix of the first items of rows that have that many."""
        return self.items.take(self.offsets[rows, None] + np.arange(count))

    def rows(self) -> Ints:
        """For each item, its row."""
        return np.repeat(np.arange(len(self)), self.counts)

    def take(self, rows: Ints) -> tuple[Ints, NDArray[Any]]:
        """The items of `rows`, and beside each one the position in `rows` that it belongs to."""
        owners, positions = spans(self.offsets[rows], self.counts[rows])
        return owners, self.items[positions]

    def sums(self, by_item: Floats | Ints) -> Floats:
        return np.bincount(self.rows(), by_item, len(self)).astype(np.float64)


def floats(numbers: pl.Series) -> Floats:
    """With NaN for null."""
    return numbers.cast(pl.Float64).to_numpy()


def spans(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Every position of every span, and beside it the number of its span: `owners, positions`."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def grouped(labels: Ints) -> Iterator[tuple[int, Ints]]:
    """Each label, with the positions at which it stands."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def counting(counts: Ints) -> tuple[Ints, Ints]:
    """For each position, the numbers from zero up to its count: `owners, numbers`."""
    return spans(np.zeros_like(counts), counts)


def batches(weights: NDArray[Any], budget: float = PAIRS_AT_ONCE) -> Iterator[slice]:
    """Consecutive slices that each weigh at most `budget`, or hold a single element."""
    totals = np.cumsum(weights)
    start = 0
    while start < len(totals):
        spent = totals[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(totals, totals.dtype.type(spent + budget), "right")))
        yield slice(start, stop)
        start = stop


def item_pairs(source: Ragged, target: Ragged, sources: Ints, targets: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For pairs of rows, all pairs of their items, in order and in batches: `pairs, source items, target items`."""
    for outer in batches(source.counts[sources]):
        pairs, left = source.take(sources[outer])
        pairs += outer.start
        for inner in batches(target.counts[targets[pairs]]):
            owners, right = target.take(targets[pairs[inner]])
            yield pairs[inner][owners], left[inner][owners], right


def distinct_pairs(left: NDArray[Any], right: NDArray[Any]) -> tuple[Ints, Ints]:
    """In ascending order. The numbers must fit 31 bits."""
    packed = left.astype(np.int64) << 32
    packed |= right
    packed.sort()
    packed = packed[run_starts(packed)]
    return packed >> 32, packed & 0xFFFFFFFF


def run_starts(values: NDArray[Any]) -> NDArray[np.bool]:
    """Where a value differs from the one before it."""
    starts = np.ones(len(values), np.bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def numbered(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values in order of first use, and for each value its position among them."""
    if values.is_empty():
        return values, np.zeros(0, np.int64)
    firsts = values.to_frame("value").with_row_index().select(pl.first("index").over("value")).to_series().to_numpy()
    is_first = firsts == np.arange(len(values))
    return values.filter(is_first), (np.cumsum(is_first) - 1)[firsts]


def numbered_together(source: pl.Series, target: pl.Series) -> tuple[Ints, Ints]:
    """Numbers that are equal where the values are."""
    _, numbers = numbered(pl.concat([source, target]))
    return numbers[: len(source)], numbers[len(source) :]
