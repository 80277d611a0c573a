"""What an answer about each pair is worth: the errors that it is expected to put right."""

import numpy as np

from sericin.kg.linking.deciding import Labels, clusters, linked, packed, unpacked
from sericin.kg.linking.rivalry import handicaps
from sericin.kg.model.linkage import Cardinality
from sericin.kg.operators.aggregators import probability_of
from sericin.kg.operators.measuring.ragged import Floats, Ints

_CLOSE_SECOND = 3.0  # log odds behind the rival


def worth_between_tables(
    pairs: Ints, log_odds: Floats, matches: Floats, cardinality: Cardinality, labels: Labels, threshold: float
) -> Floats:
    links, verdicts = linked(pairs, matches, threshold, cardinality, labels), labels.verdicts(pairs)
    # Even one-to-one tables have some second partners. They are asked about for as long as the answers find them.
    sources, targets = unpacked(pairs)
    rivalry = handicaps(sources, targets, log_odds, cardinality)
    taken = [np.bincount(rows, links)[rows] - links > 0 for rows in (sources, targets)]
    seconds = (taken[0] ^ taken[1]) * probability_of(log_odds) * probability_of(log_odds - rivalry + _CLOSE_SECOND)
    rate = (seconds @ (verdicts > 0) / 2 + 1) / (seconds @ (verdicts < 0) + seconds @ (verdicts > 0) / 2 + 4)
    return np.where(links, (1 - matches) * threshold, np.maximum(matches, rate * seconds) * (1 - threshold))


def worth_in_clusters(count: int, pairs: Ints, matches: Floats, labels: Labels) -> Floats:
    groups, verdicts, rows = clusters(count, pairs, matches, 0.5, labels), labels.verdicts(pairs), unpacked(pairs)
    left, right, sizes = groups[rows[0]], groups[rows[1]], np.bincount(groups)
    _, between, counts = np.unique(
        packed(np.minimum(left, right), np.maximum(left, right)), return_inverse=True, return_counts=True
    )
    means, denied = np.bincount(between, matches) / counts, np.bincount(between, verdicts < 0) > 0
    # Of the pairs between two clusters, the likeliest is asked.
    to_join = (means * ~denied)[between] * (sizes[left] * sizes[right]) ** 0.75 * (0.9 + 0.1 * matches)
    # Within a cluster, a member is in doubt until labels vouch for it.
    inside = left == right
    members = np.concatenate([each[inside] for each in rows])
    doubts = np.bincount(members, np.tile(1 - matches[inside], 2), count) / np.maximum(
        np.bincount(members, minlength=count), 1
    )
    doubts = doubts * 0.3 ** np.bincount(np.concatenate([each[verdicts > 0] for each in rows]), minlength=count)
    to_split = np.maximum(doubts[rows[0]], doubts[rows[1]]) * (1 - matches) * sizes[left]
    return np.where(inside, to_split, to_join)
