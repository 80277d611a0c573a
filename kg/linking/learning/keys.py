"""Chooses candidate keys that find the matches of a sample, and few other pairs."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from sericin.kg.linking.deciding import unpacked
from sericin.kg.linking.learning.features import Feature
from sericin.kg.linking.selecting import Hashes, combined, part_hashes
from sericin.kg.linking.tables import Tables
from sericin.kg.model.linkage import CandidateKey, KeyPart, Take
from sericin.kg.operators.measuring.ragged import Ints

_SAMPLED_ROWS = 8_000
_DEALT = 3  # made-up matches for each real one
_MOST_KEYS, _MOST_FIELDS = 24, 10
_MOST_PAIRS = 40  # for each row, of all keys together
_LEAST_WORTH = 0.001  # the share of matches that a key must add for each pair that it costs a row


def choose_keys(
    tables: Tables, features: Sequence[Feature], matches: Ints, random: np.random.Generator, *, settling: bool
) -> tuple[tuple[CandidateKey, ...], float]:
    """The keys, and the share of `matches` that they find. If rows settle, later keys have fewer to pair."""
    sides = tables.source, tables.target
    drawn = [random.permutation(len(each))[:_SAMPLED_ROWS] for each in sides]
    rows = [np.concatenate(each) for each in zip(unpacked(matches), drawn, strict=True)]
    hashes: dict[KeyPart, tuple[Hashes, ...]] = {}
    by_field = {each.field: each for each in reversed(features) if not each.field.repeats}
    for feature in reversed(by_field.values()):
        pair = tables.pair(feature.field.source, feature.field.target)
        excerpts = pair.source.taken(rows[0]), pair.target.taken(rows[1])
        takes: list[Take] = ["value", "start", "end"]
        if excerpts[0].texts.str.contains(" ").to_numpy().mean() > 0.3:
            takes += ["firstWord", "lastWord", "rarestWord"]
        hashes |= {
            KeyPart(feature.id, take): tuple(part_hashes(pair, each, take) for each in excerpts) for take in takes
        }
    count = len(matches)
    agrees = {part: (left[:count] == right[:count]) & (left[:count] != 0) for part, (left, right) in hashes.items()}
    # A sample has few matches with several faults. Dealing out each field's faults anew makes up more of them.
    dealt = {
        feature.id: np.append(np.arange(count), random.integers(count, size=_DEALT * count))
        for feature in by_field.values()
    }
    cases = {part: np.packbits(agrees[part][dealt[part.comparison]]) for part in agrees}

    def chance(parts: Sequence[KeyPart]) -> float:
        left, right = (np.sort(combined([hashes[part][side][count:] for part in parts])) for side in (0, 1))
        meetings = np.searchsorted(right, left[left != 0], "right") - np.searchsorted(right, left[left != 0])
        return float(meetings.sum() + 0.1) / (len(left) * len(right))

    chances = {part: chance([part]) for part in hashes}
    options = _options(sorted(hashes, key=lambda part: agrees[part].mean() * np.log(chances[part])))
    found = np.array([reduce(np.bitwise_and, (cases[part] for part in each)) for each in options])
    pairs_per_row = len(sides[0]) * len(sides[1]) / (len(sides[0]) + len(sides[1]))
    # Parts are taken as independent until their key is about to be chosen. Then its pairs are counted.
    costs = np.array([math.prod(chances[part] for part in each) for each in options]) * pairs_per_row
    efforts, total = np.array([0.6 + 0.2 * len(each) for each in options]), (1 + _DEALT) * count
    counted: set[int] = set()
    chosen: list[CandidateKey] = []
    missed, spent = np.packbits(np.ones(total, np.bool)), 0.0
    while len(chosen) < _MOST_KEYS:
        open_share = 0.3 + 0.7 * np.bitwise_count(missed).sum() / total if settling else 1.0
        gains = np.bitwise_count(found & missed).sum(axis=1) / total
        while True:
            prices = costs * open_share**2
            worth = gains / (prices + efforts * open_share) * (spent + prices <= _MOST_PAIRS)
            if (best := int(np.argmax(worth))) in counted:
                break
            counted.add(best)
            costs[best] = max(costs[best], chance(options[best]) * pairs_per_row)
        if worth[best] < _LEAST_WORTH:
            break
        chosen.append(CandidateKey(options[best]))
        missed, spent = missed & ~found[best], spent + prices[best]
    return tuple(chosen), 1 - float(np.unpackbits(missed)[:count].mean())


def _options(parts: Sequence[KeyPart]) -> list[tuple[KeyPart, ...]]:
    """`parts` come with the most useful first."""
    fields = list(dict.fromkeys(part.comparison for part in parts))[:_MOST_FIELDS]
    parts = [part for part in parts if part.comparison in fields]
    whole = [part for part in parts if part.take == "value"]
    threes = dict.fromkeys([*combinations(whole, 3), *combinations(parts[:14], 3)])
    return [*combinations(parts, 1), *combinations(parts, 2), *threes]
