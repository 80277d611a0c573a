"""Joins blocking keys, and hands out the resulting pairs in pieces of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from sericin.kg.frames.parallel import map_in_order
from sericin.kg.operators.measuring.keys import NO_KEYS, SCRAMBLE, Blocking, Keys
from sericin.kg.operators.measuring.ragged import Ints, Ragged, batches, distinct_pairs, run_starts, spans

_KEYS_AT_ONCE = 1 << 20
_SLOTS_PER_KEY = 16


class KeyIndex:
    """Target rows in the order of their keys."""

    def __init__(self, frame: pl.DataFrame) -> None:
        frame = frame.cast({"row": pl.Int32}).sort("key")
        keys = frame["key"].to_numpy()
        starts = np.flatnonzero(run_starts(keys))
        self.rows = frame["row"].to_numpy()
        self._keys, self._offsets = keys[starts], np.append(starts, len(keys))
        # Most keys of a source are in no target. One look at this table tells, where a search takes twenty.
        bits = (_SLOTS_PER_KEY * len(starts)).bit_length() or 1
        self._shift = np.uint64(64 - bits)
        self._occupied = np.zeros(1 << bits, np.bool)
        self._occupied[self._slots(self._keys)] = True

    def find(self, frame: pl.DataFrame) -> pl.DataFrame:
        """For source keys, their `row`, and the `start` and `count` of the matching `rows`."""
        rows, keys = frame["row"].to_numpy(), frame["key"].to_numpy()
        if "last" in frame.columns:
            firsts = np.searchsorted(self._keys, keys)
            ends = np.searchsorted(self._keys, frame["last"].to_numpy(), "right")
        else:
            likely = np.flatnonzero(self._occupied[self._slots(keys)])
            rows, keys = rows[likely], keys[likely]
            firsts = np.searchsorted(self._keys, keys)
            ends = firsts + (self._keys.take(firsts, mode="clip") == keys)
        found = ends > firsts
        starts = self._offsets[firsts[found]]
        return pl.DataFrame({"row": rows[found], "start": starts, "count": self._offsets[ends[found]] - starts})

    def _slots(self, keys: np.ndarray) -> Ints:
        slots: np.ndarray = keys * SCRAMBLE
        slots >>= self._shift
        return slots.view(np.int64)


@dataclass(frozen=True, slots=True)
class Piece:
    """All candidates of consecutive sources: `sources[i]` meets `counts[i]` of `targets` from `starts[i]`."""

    sources: Ints
    starts: Ints
    counts: Ints
    targets: np.ndarray
    done: float  # the share of all sources that is finished with this piece

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        """Usually one batch. Only a source with a great many candidates has more, and then a pair may recur."""
        for batch in batches(self.counts):
            owners, positions = spans(self.starts[batch], self.counts[batch])
            sources, targets = self.sources[batch], self.targets[positions]
            if run_starts(sources).all():
                yield sources[owners], targets.astype(np.int64)
            else:
                yield distinct_pairs(sources[owners], targets)


def find_candidates(blockings: Sequence[Blocking], groups: Ints) -> Iterator[Piece]:
    """`groups` numbers the source rows, ascending from zero. The rows of a group stay in one piece."""
    if not blockings:
        return
    indexes = [KeyIndex(_all_keys(blocking.target)) for blocking in blockings]
    targets = np.concatenate([index.rows for index in indexes])
    bases = np.cumsum([0, *(len(index.rows) for index in indexes)]).tolist()
    members = Ragged.of(groups, np.arange(len(groups)), groups[-1] + 1)
    effort = members.sums(np.sum([blocking.source.effort for blocking in blockings], axis=0) + 1)

    def probe(batch: slice) -> list[Piece]:
        rows = np.arange(members.offsets[batch.start], members.offsets[batch.stop])
        found = pl.concat(
            index.find(blocking.source.of(rows)).with_columns(pl.col("start") + base)
            for blocking, index, base in zip(blockings, indexes, bases, strict=False)
        )
        sources, starts, counts = (column.to_numpy() for column in found.sort("row"))
        sources = rows[sources]
        by_group = Ragged.of(groups[sources] - batch.start, counts, batch.stop - batch.start)
        pieces = []
        for part in batches(by_group.sums(counts)):
            taken = slice(by_group.offsets[part.start], by_group.offsets[part.stop])
            done = (batch.start + part.stop) / len(members)
            pieces.append(Piece(sources[taken], starts[taken], counts[taken], targets, done))
        return pieces

    for pieces in map_in_order(probe, batches(effort, _KEYS_AT_ONCE)):
        yield from pieces


def _all_keys(keys: Keys) -> pl.DataFrame:
    def of(batch: slice) -> pl.DataFrame:
        frame = keys.of(np.arange(batch.start, batch.stop))
        return frame.with_columns((pl.col("row") + batch.start).cast(pl.Int32))

    return pl.concat([NO_KEYS.cast({"row": pl.Int32}), *map_in_order(of, batches(keys.effort + 1, _KEYS_AT_ONCE))])
