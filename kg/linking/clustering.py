"""Groups entities by their scores, so that one weak link cannot chain two groups together."""

import numpy as np

from sericin.kg.operators.measuring.keys import SCRAMBLE
from sericin.kg.operators.measuring.ragged import Floats, Ints, Ragged, counting, run_starts

_PARTNERS = 100  # in a larger group, each member is compared with a sample of this many


def components(count: int, left: Ints, right: Ints) -> Ints:
    """For each entity, the lowest one that the pairs connect it with."""
    roots = np.arange(count)
    while len(left):
        np.minimum.at(roots, np.maximum(left, right), np.minimum(left, right))
        roots = _resolved(roots)
        left, right = roots[left], roots[right]
        left, right = left[left != right], right[left != right]
    return roots


def pairs_within(groups: Ints, *, sampled: bool = False) -> tuple[Ints, Ints]:
    """All pairs of entities in one group, with the lower entity first."""
    members = np.flatnonzero(np.bincount(groups)[groups] > 1)
    members = members[np.lexsort((members.astype(np.uint64) * SCRAMBLE if sampled else members, groups[members]))]
    sizes = np.diff(np.flatnonzero(run_starts(groups[members])), append=len(members))
    later = np.repeat(Ragged.counted(sizes, members).offsets[1:], sizes) - np.arange(len(members)) - 1
    owners, steps = counting(np.minimum(later, _PARTNERS) if sampled else later)
    left, right = members[owners], members[owners + steps + 1]
    return np.minimum(left, right), np.maximum(left, right)


def average_linkage(groups: Ints, left: Ints, right: Ints, scores: Floats, threshold: float) -> Ints:
    """Joins `groups`, the closest first, while the mean score of their given pairs reaches the threshold.

    A group is named by its lowest entity. A score of minus infinity keeps two entities apart.
    """
    names, sums, counts = np.arange(len(groups)), scores, np.ones(len(scores))
    left, right = groups[left], groups[right]
    while True:
        apart = left != right
        edges, positions = np.unique(
            np.minimum(left, right)[apart] << 32 | np.maximum(left, right)[apart], return_inverse=True
        )
        sums, counts = np.bincount(positions, sums[apart]), np.bincount(positions, counts[apart])
        left, right, means = edges >> 32, edges & 0xFFFFFFFF, sums / counts
        close = np.flatnonzero(means >= threshold)
        if not len(close):
            return _resolved(names)[groups]
        # Two groups that are each other's closest join sooner or later, so all of those can join now. Equal means are
        # ordered at random, or else a group of copies would grow by one member a round.
        close = close[np.lexsort((edges[close].astype(np.uint64) * SCRAMBLE, -means[close].round(3)))]
        ends, places = np.stack([left[close], right[close]]), np.arange(len(close))
        first = np.full(len(groups), len(close))
        np.minimum.at(first, ends.ravel(), np.tile(places, 2))
        joining = close[(first[ends] == places).all(axis=0)]
        names[right[joining]] = left[joining]
        left, right = names[left], names[right]


def _resolved(names: Ints) -> Ints:
    while not np.array_equal(above := names[names], names):
        names = above
    return names
