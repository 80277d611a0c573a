"""Sets of tokens, and keys for sets that share a large part of their tokens."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations

import numpy as np
import polars as pl

from sericin.kg.operators.measure import SLACK, Compared
from sericin.kg.operators.measuring.keys import Blocking, Keys, key_frame
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, grouped, numbered_together

_MAX_TOKENS_IN_KEY = 3
_MAX_KEYS_OF_SET = 100_000


class Jaccard(Compared):
    def __init__(self, source: Ragged, target: Ragged) -> None:
        self.source, self.target = source, target
        self.cost = 0.5 + (source.mean_count + target.mean_count) / 10

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        shared = shared_tokens(self.source, self.target, sources, targets, unshared_share(limit))
        return 1 - shared / (self.source.counts[sources] + self.target.counts[targets] - shared)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        return overlap_blockings(self.source, self.target, 1 - limit)


def unshared_share(distance: float) -> float:
    """Of all the tokens of two sets at that Jaccard distance, the share that has no partner."""
    return distance / (2 - distance) if distance < 1 else 1


def shared_tokens(source: Ragged, target: Ragged, sources: Ints, targets: Ints, most_unshared: float = 1) -> Floats:
    """Too few may be counted for a pair in which a larger share of all tokens is in one set only."""
    from sericin.kg.operators.measuring.kernels import shared_weights

    return shared_weights(
        source.arrays, target.arrays, (np.zeros(0), np.zeros(0)), sources, targets, min(most_unshared, 1) + SLACK
    )


def by_rarity(source: pl.Series, target: pl.Series) -> tuple[Ints, Ints]:
    """Numbers for the tokens of both sides, the lowest for the rarest."""
    left, right = numbered_together(source, target)
    ranks = np.argsort(np.argsort(np.bincount(np.concatenate([left, right])), kind="stable"))
    return ranks[left], ranks[right]


def token_sets(
    source: tuple[Ints, pl.Series], target: tuple[Ints, pl.Series], sources: int, targets: int
) -> tuple[Ragged, Ragged]:
    """From `rows, tokens` of each side. Every set starts with its rarest token."""
    left, right = by_rarity(source[1], target[1])
    return Ragged.of_sets(source[0], left, sources), Ragged.of_sets(target[0], right, targets)


def needed_tokens(sizes: Ints, share: float) -> Ints:
    return np.maximum(np.ceil(sizes * share - SLACK), 1).astype(np.int64)


def overlap_blockings(source: Ragged, target: Ragged, share: float) -> Iterator[Blocking]:
    """For pairs that have at least one token in common, and at least `share` of the tokens of either set.

    If two sets share `needed` tokens, the first `k` of those are among the first `size - needed + k` of each.
    So a key is any `k` tokens from that prefix.
    """
    for tokens in range(1, _MAX_TOKENS_IN_KEY + 1):
        sides = _prefix_keys(source, share, tokens), _prefix_keys(target, share, tokens)
        if tokens > 1 and max(side.effort.max(initial=0) for side in sides) > _MAX_KEYS_OF_SET:
            return
        yield Blocking(*sides)


def _prefix_keys(sets: Ragged, share: float, most: int) -> Keys:
    def prefixes(sizes: Ints, tokens: int) -> Ints:
        # A small set may have to meet its partner on fewer tokens than `most`.
        needed = needed_tokens(sizes, share)
        used = (sizes >= tokens) & (np.minimum(needed, most) <= tokens)
        return (sizes - np.maximum(needed, tokens) + tokens) * used

    def of(rows: Ints) -> pl.DataFrame:
        owners, keys = [np.zeros(0, np.int64)], [np.zeros(0, np.uint64)]
        for tokens in range(1, most + 1):
            for prefix, positions in grouped(prefixes(sets.counts[rows], tokens)):
                if prefix:
                    members = sets.heads(rows[positions], prefix)
                    hashes = pl.Series(members.ravel()).hash().to_numpy().reshape(members.shape)
                    choices = np.array(list(combinations(range(prefix), tokens)))
                    keys.append(reduce(np.add, (hashes.take(column, axis=1) for column in choices.T)).ravel())
                    owners.append(np.repeat(positions, len(choices)))
        return key_frame(np.concatenate(owners), np.concatenate(keys))

    return Keys(of, np.sum([_choose(prefixes(sets.counts, tokens), tokens) for tokens in range(1, most + 1)], axis=0))


def _choose(counts: Ints, chosen: int) -> Floats:
    ways = np.ones(len(counts))
    for step in range(chosen):
        ways *= np.maximum(counts - step, 0) / (step + 1)
    return ways
