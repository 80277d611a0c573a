"""From scored pairs to links: by threshold, by rivalry or by clusters, and by what the labels say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sericin.kg.linking.clustering import average_linkage, components, pairs_within
from sericin.kg.linking.rivalry import CERTAIN, handicaps, winners
from sericin.kg.linking.tables import Tables
from sericin.kg.model.linkage import Cardinality, ReferenceLinks
from sericin.kg.operators.aggregators import probability_of
from sericin.kg.operators.measuring.ragged import Floats, Ints


@dataclass(frozen=True, slots=True)
class Labels:
    """Pairs of rows, each as one number (`packed`), and whether it is a match."""

    pairs: Ints
    matches: NDArray[np.bool]

    @classmethod
    def of(cls, links: ReferenceLinks, tables: Tables) -> Labels:
        positions, sources, targets = tables.rows((*links.negative, *links.positive))
        pairs, first = np.unique(packed(sources, targets), return_index=True)
        return cls(pairs, positions[first] >= len(links.negative))

    def verdicts(self, pairs: Ints) -> Floats:
        """1 for a match, -1 for none, and 0 for a pair without a label."""
        return contains(self.pairs[self.matches], pairs) * 1.0 - contains(self.pairs[~self.matches], pairs)

    def besides(self, pairs: Ints) -> Ints:
        """The labelled pairs that are not among these."""
        return self.pairs[~contains(pairs[contains(self.pairs, pairs)], self.pairs)]


NO_LABELS = Labels(np.zeros(0, np.int64), np.zeros(0, np.bool))


def packed(sources: Ints, targets: Ints) -> Ints:
    return sources << 32 | targets


def unpacked(pairs: Ints) -> tuple[Ints, Ints]:
    return pairs >> 32, pairs & 0xFFFFFFFF


def probabilities(pairs: Ints, log_odds: Floats, cardinality: Cardinality | None, labels: Labels = NO_LABELS) -> Floats:
    """Of each pair beside its rivals."""
    verdicts = labels.verdicts(pairs)
    log_odds = np.where(verdicts, verdicts * CERTAIN, log_odds)
    found = probability_of(log_odds - handicaps(*unpacked(pairs), log_odds, cardinality))
    return np.where(verdicts, verdicts > 0, found)


def linked(
    pairs: Ints, scores: Floats, threshold: float, cardinality: Cardinality | None, labels: Labels
) -> NDArray[np.bool]:
    verdicts = labels.verdicts(pairs)
    found = verdicts > 0
    passing = np.flatnonzero(found | ((scores >= threshold) & (verdicts == 0)))
    found[passing] |= winners(*unpacked(pairs[passing]), np.where(found, np.inf, scores)[passing], cardinality)
    return found


def implied_pairs(count: int, pairs: Ints, scores: Floats, threshold: float) -> Ints:
    """The further pairs to score before clustering: those that a chain of links connects."""
    within = packed(*pairs_within(components(count, *unpacked(pairs[scores >= threshold])), sampled=True))
    return within[~contains(pairs, within)]


def contains(known: Ints, pairs: Ints) -> NDArray[np.bool]:
    if not len(known):
        return np.zeros(len(pairs), np.bool)
    known = np.sort(known)
    return np.asarray(known[np.minimum(np.searchsorted(known, pairs), len(known) - 1)] == pairs)


def clusters(count: int, pairs: Ints, scores: Floats, threshold: float, labels: Labels = NO_LABELS) -> Ints:
    """For each row, the lowest row of its cluster. `pairs` must include the labelled ones.

    A match joins the whole clusters of its rows, unless a label forbids that. Then those two start out together.
    """
    verdicts, (left, right) = labels.verdicts(pairs), unpacked(pairs)
    scores = np.where(verdicts < 0, -np.inf, scores)
    chains = components(count, left[scores >= threshold], right[scores >= threshold])
    inside = (chains[left] == chains[right]) & (verdicts <= 0)

    def grown(groups: Ints) -> Ints:
        return average_linkage(groups, left[inside], right[inside], scores[inside], threshold)

    def obeying(groups: Ints, wanted: NDArray[np.bool]) -> Ints:
        counted = wanted | ~labels.matches
        return average_linkage(groups, *unpacked(labels.pairs[counted]), np.where(wanted, 1, -np.inf)[counted], 0)

    early = np.zeros(len(labels.pairs), np.bool)
    while True:
        found = obeying(grown(obeying(np.arange(count), early)), labels.matches)
        hindered = labels.matches & ~early & np.not_equal(*(found[rows] for rows in unpacked(labels.pairs)))
        if not hindered.any():
            return found
        early |= hindered
