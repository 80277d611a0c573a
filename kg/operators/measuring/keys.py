"""Blocking keys: only a source and a target that share a key can be close."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged

SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying by it loses nothing


def key_frame(rows: NDArray[Any], keys: NDArray[Any]) -> pl.DataFrame:
    return pl.DataFrame({"row": rows.astype(np.int64, copy=False), "key": keys.astype(np.uint64, copy=False)})


NO_KEYS = key_frame(np.zeros(0), np.zeros(0))


@dataclass(frozen=True, slots=True)
class Keys:
    """The keys of one side, made on demand.

    `of` takes row numbers, and gives a frame of `row` (a position among those numbers) and `key`.
    `effort` is the work for each row, counted in keys. It is known beforehand, which keeps batches bounded.
    """

    of: Callable[[Ints], pl.DataFrame]
    effort: Floats

    @classmethod
    def listed(cls, frame: pl.DataFrame, height: int) -> Keys:
        frame = frame.sort("row")
        positions = Ragged.of(frame["row"].to_numpy(), np.arange(frame.height), height)

        def of(rows: Ints) -> pl.DataFrame:
            owners, taken = positions.take(rows)
            return frame[taken].with_columns(row=owners)

        return cls(of, positions.counts.astype(np.float64))

    @classmethod
    def one_each(cls, keys: NDArray[Any]) -> Keys:
        return cls(lambda rows: key_frame(np.arange(len(rows)), keys[rows]), np.ones(len(keys)))

    @classmethod
    def shared_by(cls, chosen: NDArray[np.bool]) -> Keys:
        """One and the same key for the chosen rows, and none for the others."""
        rows = np.flatnonzero(chosen)
        return cls.listed(key_frame(rows, np.zeros_like(rows)), len(chosen))

    def through(self, members: Ragged) -> Keys:
        """From the keys of values to those of the rows that hold the values."""

        def of(rows: Ints) -> pl.DataFrame:
            owners, values = members.take(rows)
            frame = self.of(values)
            return frame.with_columns(row=owners[frame["row"].to_numpy()])

        return Keys(of, members.sums(self.effort[members.items]))


@dataclass(frozen=True, slots=True)
class Blocking:
    """If `ranged`, source frames also have the column `last`, and match every key from `key` to `last`."""

    source: Keys
    target: Keys
    ranged: bool = False


def both(first: Blocking, second: Blocking) -> Blocking:
    """The pairs that both find. Only `first` may be ranged."""

    def combined(one: Keys, other: Keys) -> Keys:
        def of(rows: Ints) -> pl.DataFrame:
            # Ranges live in the lower half of a key, so they survive a change to the upper half.
            salt = pl.col("key").hash() & 0xFFFFFFFF00000000 if first.ranged else pl.col("key").hash()
            frame = one.of(rows).join(other.of(rows).select("row", salt=salt), on="row")
            upper = (pl.col("key") // (1 << 32)).hash(1) & 0xFFFFFFFF00000000
            bounds = pl.exclude("row", "salt")
            kept = (bounds & 0xFFFFFFFF) | upper if first.ranged else bounds.hash(1)
            return frame.select("row", kept ^ pl.col("salt"))

        return Keys(of, one.effort * other.effort + one.effort + other.effort)

    return Blocking(combined(first.source, second.source), combined(first.target, second.target), first.ranged)


def either(parts: Sequence[Blocking]) -> Blocking:
    """The pairs that any part finds. No part may be ranged."""

    def united(sides: Sequence[Keys]) -> Keys:
        def of(rows: Ints) -> pl.DataFrame:
            return pl.concat(keys.of(rows).with_columns(pl.col("key").hash(seed)) for seed, keys in enumerate(sides))

        return Keys(of, np.sum([keys.effort for keys in sides], axis=0))

    return Blocking(united([part.source for part in parts]), united([part.target for part in parts]))


def in_ranges(parts: Iterable[tuple[Floats, Floats, Floats]], sources: int, targets: int) -> Blocking:
    """Each part is `lows, highs, points`: a source finds the targets whose point is in its range. NaN finds nothing."""
    source_frames, target_frames = [NO_KEYS.with_columns(last="key")], [NO_KEYS]
    used = 0
    for lows, highs, points in parts:
        placed = np.flatnonzero(~np.isnan(points))
        distinct, ranks = np.unique(points[placed], return_inverse=True)
        firsts, lasts = np.searchsorted(distinct, lows), np.searchsorted(distinct, highs, "right") - 1
        found = np.flatnonzero((lows <= highs) & (firsts <= lasts))
        last = (lasts[found] + used).astype(np.uint64)
        source_frames.append(key_frame(found, firsts[found] + used).with_columns(last=last))
        target_frames.append(key_frame(placed, ranks + used))
        used += len(distinct)
    source = pl.concat(source_frames)
    ranged = bool((source["key"] != source["last"]).any())
    source_keys = Keys.listed(source if ranged else source.drop("last"), sources)
    return Blocking(source_keys, Keys.listed(pl.concat(target_frames), targets), ranged)
