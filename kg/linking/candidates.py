"""Joins blocking keys, and hands out the resulting pairs in pieces of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking.indexes import HashedIndex, SortedIndex
from sericin.kg.operators.measuring.keys import NO_KEYS, Blocking, Keys
from sericin.kg.operators.measuring.ragged import Ints, Ragged, batches, distinct_pairs, run_starts, spans

_KEYS_AT_ONCE = 1 << 20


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
    indexes = [(SortedIndex if each.ranged else HashedIndex)(_all_keys(each.target)) for each in blockings]
    targets = np.concatenate([index.rows for index in indexes])
    bases = np.cumsum([0, *(len(index.rows) for index in indexes)]).tolist()
    members = Ragged.of(groups, np.arange(len(groups)), groups[-1] + 1)
    effort = members.sums(np.sum([blocking.source.effort for blocking in blockings], axis=0) + 1)

    def probe(batch: slice) -> list[Piece]:
        rows = np.arange(members.offsets[batch.start], members.offsets[batch.stop])
        found = []
        for blocking, index, base in zip(blockings, indexes, bases, strict=False):
            positions, starts, counts = index.find(blocking.source.of(rows))
            found.append((positions, starts + base, counts))
        positions, starts, counts = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(positions, kind="stable")  # quick, since they come in ascending runs
        sources, starts, counts = positions[order] + rows[0], starts[order], counts[order]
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
