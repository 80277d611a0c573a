"""Tells matches from other pairs where rivalry cannot, because a row may have many partners.

This is the Fellegi-Sunter model with more than two classes. One class is chance. The others are found by expectation
maximisation, and some of them are kin that are not matches, such as the members of a household or a product line.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sericin.kg.linking.deciding import unpacked
from sericin.kg.linking.learning.fields import Field, likeness_of
from sericin.kg.linking.learning.sampling import Sample, strangers
from sericin.kg.linking.tables import Tables
from sericin.kg.operators.measures.likeness import ONE_SIDED_CODES
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.wordings import WordingPair, likenesses

type Marks = NDArray[np.float32]

# A pair has a level in each field: how alike its texts are or, if they are equal, how rare. The last is for a gap.
_LIKENESS_STEPS = np.array([0.1, 0.25, 0.4, 0.55, 0.7, 0.85])
_SURPRISE_STEPS = np.arange(1.5, 13, 1.5)
_EQUAL = len(_LIKENESS_STEPS) + 1
_GAP = _EQUAL + len(_SURPRISE_STEPS) + 1
_UNLIKE, _ALIKE = 4, 5  # texts differ below the one level, and agree from the other on
_FLATLY_UNLIKE = 3
_MOST_CONTRADICTION = 0.45  # of the information
_WEAK_COSINE = 0.6  # below it, every field counts against a pair
_SHIFTED_COSINE = 0.8  # records as alike as this may only have their values in other fields
_MARGIN = 1.5  # log odds

_SHORT_TEXT = 40  # characters on average
_RANDOM_PAIRS = 20_000
_FIRST_CLASSES = np.array([0.002, 0.008, 0.025, 0.06, 0.12, 0.25, 0.45, 0.7])  # shares of the pairs, by agreement
_ROUNDS, _LAST_ROUNDS = 25, 5
# Beside the best class, a class is kin if it agrees less than this in some field, and less than that on the whole.
_KIN = ((0.04, 0.95), (0.12, 0.82), (0.35, 0.72))
_SMALL = 0.25  # kin that are fewer than this share of the matches are one of their faults, such as a move
_LEAST_AGREEMENT = 0.55  # if the best class agrees in less of the information, there are no matches
_LEAST_COSINE = 0.4  # of whole records. Less alike ones may agree beyond chance, as the papers of one author do.
_NEVER = -20.0


@dataclass(frozen=True, slots=True)
class Opinion:
    log_odds: Floats  # for each pair of the sample
    agreement: float  # the share of the information in which the best class agrees
    fields: int
    unanimous: NDArray[np.bool]  # for each pair, that no field differs and chance does not explain the rest


def mixture_opinion(tables: Tables, fields: Sequence[Field], sample: Sample, random: np.random.Generator) -> Opinion:
    texts = [tables.pair(each.source, each.target) for each in fields if not each.repeats]
    classes = _Classes(tables, texts, sample, random)
    members = classes.first_members()
    for _ in range(_ROUNDS):
        sizes, shares = classes.described(members)
        members = classes.members(sizes, shares)
    matches, kin, agreement = classes.judged(members[:-1], sizes[:-1], shares[:-1])
    if not matches.any():
        return Opinion(np.full(len(sample.sources), _NEVER), agreement, len(texts), classes.unanimous())
    members, kin_shares = (
        np.vstack([members[:-1][matches].sum(axis=0), members[:-1][kin], members[-1]]),
        shares[:-1][kin],
    )
    for _ in range(_LAST_ROUNDS):
        sizes, shares = classes.described(members)
        shares[1:-1] = kin_shares
        members = classes.members(sizes, shares)
    scores = _scores(classes.marks, sizes, shares).astype(np.float64)
    log_odds = np.where(classes.contradicted(shares[0]), _NEVER, scores[0] - np.logaddexp.reduce(scores[1:], axis=0))
    return Opinion(log_odds, agreement, len(texts), classes.unanimous())


class _Classes:
    """`members` have a row for each class and a column for each drawn pair. `shares` go by class, field and level."""

    def __init__(
        self, tables: Tables, texts: Sequence[WordingPair], sample: Sample, random: np.random.Generator
    ) -> None:
        self._sample, self._copies = sample, 1 + (tables.are_one and sample.whole)
        self._total = len(sample.source_rows) * len(sample.target_rows) / self._copies
        chance = unpacked(strangers(tables, sample, random, _RANDOM_PAIRS))
        views = [(each, _levels) for each in texts] + [(each, _code_levels) for each in texts if _has_codes(each)]
        levels = np.array([of(each, sample.sources, sample.targets) for each, of in views])
        # For each field and level, how many pairs outside the sample have it.
        self._unseen = np.array([np.bincount(of(each, *chance), minlength=_GAP + 1)[:_GAP] for each, of in views])
        self._unseen = self._unseen * self._total / _RANDOM_PAIRS
        for unseen, pair, seen in zip(self._unseen, texts, levels[:, sample.drawn], strict=False):
            unseen[_EQUAL:] = np.maximum(self._count_equal(pair) - np.bincount(seen, minlength=_GAP + 1), 0)[
                _EQUAL:_GAP
            ]
            unseen[:_EQUAL] += min(self._total / _RANDOM_PAIRS / 2, unseen[_EQUAL:].sum())
        self.marks: Marks = (levels.T[:, :, None] == np.arange(_GAP)).reshape(levels.shape[1], -1).astype(np.float32)
        self._drawn = self.marks if sample.drawn.all() else self.marks[sample.drawn]
        self._known = (levels.T < _GAP)[sample.drawn].astype(np.float32)
        seen = self._drawn.sum(axis=0).reshape(len(views), -1)
        self._overall = _normalised(seen + self._unseen + 0.5)
        self._tails = np.cumsum(self._overall[:, ::-1], axis=1)[:, ::-1]
        surprise = -np.log((self._overall * self._tails)[:, _EQUAL:].sum(axis=1) / self._tails[:, _EQUAL])
        # A field whose values never recur, such as a time stamp, says nothing about how much a class agrees.
        self._information = np.clip(surprise, 0, 8) * np.where(seen[:, _EQUAL:].any(axis=1), 1, 0.1)

    def _count_equal(self, pair: WordingPair) -> Floats:
        """Random pairs are too few to show how often rare values meet."""
        left, right = (
            np.bincount(values[side.numbers[rows]], side.present[rows], len(pair.surprises))
            for values, side, rows in zip(
                pair.values,
                (pair.source, pair.target),
                (self._sample.source_rows, self._sample.target_rows),
                strict=True,
            )
        )
        levels = _EQUAL + np.digitize(pair.surprises, _SURPRISE_STEPS)
        return np.bincount(levels, left * (right - pair.is_mirrored), _GAP + 1) / self._copies

    def unanimous(self) -> NDArray[np.bool]:
        """It needs no classes, so it holds where there are too few matches to form one."""
        marks = self.marks.reshape(len(self.marks), len(self._tails), _GAP)
        surprises = np.einsum("pfl,fl->pf", marks, -np.log(self._tails))
        agreeing = marks[:, :, _ALIKE:].any(axis=2)
        return np.asarray(
            ~marks[:, :, :_UNLIKE].any(axis=(1, 2))
            & (agreeing.sum(axis=1) > 1)
            & ((surprises * agreeing).sum(axis=1) > np.log(max(self._total, 1)) + _MARGIN)
        )

    def contradicted(self, of_matches: Floats) -> NDArray[np.bool]:
        """Where much of what is known flatly differs, a pair is no match, even if the table has none better."""
        marks = self.marks.reshape(len(self.marks), len(self._tails), _GAP)
        in_matches, by_chance = (each[:, :_FLATLY_UNLIKE].sum(axis=1) for each in (of_matches, self._overall))
        telling = in_matches < 0.8 * by_chance  # a balance or a time stamp differs in matches too
        telling = telling | (self._sample.cosines < _WEAK_COSINE)[:, None]
        differing, known = marks[:, :, :_FLATLY_UNLIKE].any(axis=2) & telling, marks.any(axis=2) & telling
        is_much = differing @ self._information > _MOST_CONTRADICTION * (known @ self._information)
        return np.asarray(is_much & (differing.sum(axis=1) > 1) & (self._sample.cosines < _SHIFTED_COSINE))

    def first_members(self) -> Marks:
        agreement = self._drawn @ np.minimum(-np.log(self._tails), 4).astype(np.float32).ravel()
        agreement = agreement / (self._known @ np.minimum(self._information, 4) + 4)
        places = np.argsort(np.argsort(-agreement, kind="stable")) / len(agreement)
        return np.eye(len(_FIRST_CLASSES) + 1, dtype=np.float32)[:, np.digitize(places, _FIRST_CLASSES)]

    def described(self, members: Marks) -> tuple[Floats, Floats]:
        counts = (members @ self._drawn).reshape(-1, *self._overall.shape) + self._overall + 0.01
        sizes = members.sum(axis=1, dtype=np.float64) + 1e-3
        counts[-1] += self._unseen + 0.5
        sizes[-1] += max(self._total - len(self._drawn), 0)
        return sizes, _normalised(counts)

    def members(self, sizes: Floats, shares: Floats) -> Marks:
        scores = _scores(self._drawn, sizes, shares)
        likelihoods = np.exp(np.maximum(scores - scores.max(axis=0), -40))
        return np.asarray(likelihoods / likelihoods.sum(axis=0))

    def judged(self, members: Marks, sizes: Floats, shares: Floats) -> tuple[NDArray[np.bool], NDArray[np.bool], float]:
        """Which classes are matches, which are their kin, and how much the best one agrees."""
        below, by_chance = np.cumsum(shares, axis=-1), np.cumsum(self._overall, axis=-1)
        unusual = by_chance >= np.minimum(0.95, by_chance[:, _EQUAL - 1 : _EQUAL])
        lifts = np.where(unusual, 1 - below / by_chance, 0).max(axis=-1)  # the share that is more alike than by chance
        filled = members @ self._known / sizes[:, None]
        agreement = (lifts * filled) @ self._information / (filled @ self._information + 1e-9)
        cosines = members @ self._sample.cosines[self._sample.drawn] / sizes
        best = np.argmax(agreement - 1 / sizes - (cosines < _LEAST_COSINE))
        telling = (filled > 0.3) & (filled[best] > 0.3) & (lifts[best] > 0.5)
        weakest = np.where(telling, lifts / np.maximum(lifts[best], 0.5), 1).min(axis=1)
        overall = agreement / max(agreement[best], 1e-9)
        matches = np.all([(weakest >= field) | (overall >= whole) for field, whole in _KIN], axis=0) & (overall > 0.5)
        matches &= (agreement[best] >= _LEAST_AGREEMENT) & (
            cosines >= np.clip(0.72 * cosines[best], _LEAST_COSINE, 0.5)
        )
        return matches, ~matches & (sizes > _SMALL * sizes[matches].sum()), float(agreement[best])


def _normalised(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _scores(marks: Marks, sizes: Floats, shares: Floats) -> Marks:
    by_level = np.log(shares).reshape(len(shares), -1).astype(np.float32)
    return np.asarray(by_level @ marks.T + np.log(sizes).astype(np.float32)[:, None])


def _levels(pair: WordingPair, sources: Ints, targets: Ints) -> Ints:
    likeness = likenesses(pair, likeness_of("gramCosine"), sources, targets)
    if pair.source.sample.units.mean_count <= _SHORT_TEXT:
        likeness = np.maximum(likeness, likenesses(pair, likeness_of("typos"), sources, targets))
    values = pair.values[0][pair.source.numbers[sources]]
    equal = values == pair.values[1][pair.target.numbers[targets]]
    rarity = _EQUAL + np.digitize(pair.surprises[values], _SURPRISE_STEPS)
    return np.select([np.isnan(likeness), equal], [_GAP, rarity], np.digitize(likeness, _LIKENESS_STEPS))


def _has_codes(pair: WordingPair) -> bool:
    samples = pair.source.sample.texts, pair.target.sample.texts
    return all(
        (each.str.contains(" ") & each.str.contains(r"[a-z]\d|\d[a-z]")).to_numpy().mean() > 0.3 for each in samples
    )


def _code_levels(pair: WordingPair, sources: Ints, targets: Ints) -> Ints:
    """The model number in a title counts as a field of its own."""
    shared, conflict = (
        likenesses(pair, likeness_of(each), sources, targets) for each in ("sharedCode", "codeConflict")
    )
    return np.select([np.isnan(conflict) | (conflict == ONE_SIDED_CODES), shared > 0.45], [_GAP, _EQUAL], 0)
