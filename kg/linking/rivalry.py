"""Where an entity can have only one partner, its candidates compete."""

import numpy as np
from numpy.typing import NDArray

from sericin.kg.model.linkage import Cardinality
from sericin.kg.operators.measuring.ragged import Floats, Ints, run_starts

CERTAIN = 200.0  # the log odds of a label
_HARMLESS = -10.0  # a pair with lower log odds is nobody's rival
_ROUNDS = 12


def single_sides(cardinality: Cardinality | None) -> tuple[bool, bool]:
    """Whether a source has at most one target, and whether a target has at most one source."""
    return cardinality in ("oneToOne", "manyToOne"), cardinality in ("oneToOne", "oneToMany")


def handicaps(sources: Ints, targets: Ints, log_odds: Floats, cardinality: Cardinality | None) -> Floats:
    """What each pair's rivals take from its log odds. This is belief propagation, which is exact without cycles."""
    sides = [rows for rows, single in zip((sources, targets), single_sides(cardinality), strict=True) if single]
    taken = np.zeros(len(log_odds))
    if not sides:
        return taken
    contested = np.flatnonzero(log_odds > _HARMLESS)
    contested = contested[np.any([np.bincount(rows[contested])[rows[contested]] > 1 for rows in sides], axis=0)]
    if not len(contested):
        return taken
    odds = np.exp(np.clip(log_odds[contested], -CERTAIN, CERTAIN))
    sides = [_renumbered(rows[contested]) for rows in sides]
    first = second = np.ones(len(odds))
    for _ in range(_ROUNDS if len(sides) == 2 else 1):
        first = 1 + _sums_of_others(sides[0], odds / second)
        if len(sides) == 2:
            second = 1 + _sums_of_others(sides[1], odds / first)
    taken[contested] = np.log(first * second)
    return taken


def _renumbered(rows: Ints) -> Ints:
    return (np.cumsum(np.bincount(rows) > 0) - 1)[rows]


def _sums_of_others(rows: Ints, values: Floats) -> Floats:
    """A value that dwarfs the others would lose them to rounding, so it is summed apart from them."""
    totals = np.bincount(rows, values)[rows]
    dwarfs = values > 0.9 * totals
    return np.where(dwarfs, np.bincount(rows, np.where(dwarfs, 0, values))[rows], totals - values)


def winners(sources: Ints, targets: Ints, scores: Floats, cardinality: Cardinality | None) -> NDArray[np.bool]:
    """The pairs that remain if they are taken by falling score, as long as the cardinality allows."""
    sides = [rows for rows, single in zip((sources, targets), single_sides(cardinality), strict=True) if single]
    won = np.all([np.ones(len(scores), np.bool), *(np.bincount(rows)[rows] == 1 for rows in sides)], axis=0)
    contested = np.flatnonzero(~won)
    contested = contested[np.argsort(-scores[contested], kind="stable")]
    taken: set[tuple[int, int]] = set()
    for pair, *rows in zip(contested.tolist(), *(rows[contested].tolist() for rows in sides), strict=True):
        if taken.isdisjoint(enumerate(rows)):
            taken.update(enumerate(rows))
            won[pair] = True
    return np.asarray(won)


def ranks(rows: Ints, scores: Floats) -> Ints:
    """For each pair, how many pairs of its row come before it by falling score."""
    order = np.lexsort((-scores, rows))
    positions, found = np.arange(len(rows)), np.empty(len(rows), np.int64)
    found[order] = positions - np.maximum.accumulate(positions * run_starts(rows[order]))
    return found
