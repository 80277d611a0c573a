"""Chooses the keys by which to find the pairs that fulfil a condition. Every choice is lossless; only speed differs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sericin.kg.linking.indexes import SortedIndex
from sericin.kg.linking.scoring import Scorer
from sericin.kg.operators.measuring.conditions import Absent, AllOf, AnyOf, Anything, Condition, Near
from sericin.kg.operators.measuring.keys import Blocking, Keys, both
from sericin.kg.operators.measuring.ragged import Ints, batches

# Costs are counted in keys that are made and looked up.
_INDEXING_COST = 3.0
_CANDIDATE_COST = 2.0  # of listing a candidate, before it is scored
_SAMPLED_SOURCES = 1_000
_SAMPLED_TARGETS = 10_000
_SAMPLED_EFFORT = 500_000


@dataclass(frozen=True, slots=True)
class Pass:
    """One way to find candidates. A plan is several, whose candidates are united."""

    blocking: Blocking
    candidates: float  # estimated
    cost: float


type Plan = Sequence[Pass]


class Planner:
    def __init__(self, scorer: Scorer, scoring_cost: float) -> None:
        self._scorer = scorer
        self._pair_cost = _CANDIDATE_COST + scoring_cost
        random = np.random.default_rng(0)
        self._sources = random.choice(scorer.source_count, min(scorer.source_count, _SAMPLED_SOURCES), replace=False)
        self._targets = random.choice(scorer.target_count, min(scorer.target_count, _SAMPLED_TARGETS), replace=False)
        self._alternatives: dict[Near, list[Pass]] = {}
        self._everyone = Blocking(
            Keys.one_each(np.zeros(scorer.source_count)), Keys.one_each(np.zeros(scorer.target_count))
        )
        self._all_pairs = self._priced(self._everyone, scorer.source_count * scorer.target_count)

    def plan(self, condition: Condition) -> Plan:
        return min(self._by_keys(condition), [self._all_pairs], key=_cost)

    def _by_keys(self, condition: Condition) -> Plan:
        match condition:
            case Near():
                return [min(self._passes(condition), key=lambda each: each.cost, default=self._all_pairs)]
            case Absent(comparison):
                sources = Keys.shared_by(~self._scorer.source_has_values[comparison])
                targets = Keys.shared_by(~self._scorer.target_has_values[comparison])
                halves = Blocking(sources, self._everyone.target), Blocking(self._everyone.source, targets)
                return [self._tried(each) for each in halves if each.source.effort.any() and each.target.effort.any()]
            case AnyOf(parts):
                return [each for part in parts for each in self.plan(part)]
            case AllOf(parts):
                (_, best), *others = sorted(
                    ((part, self.plan(part)) for part in parts), key=lambda each: _cost(each[1])
                )
                filters = [self._passes(part) for part, _ in others if isinstance(part, Near)]
                return [self._narrowed(each, filters) for each in best]
            case Anything():
                return [self._all_pairs]

    def _passes(self, near: Near) -> list[Pass]:
        """The alternatives of a measure, without those whose keys alone cost more than an earlier one in all."""
        if near not in self._alternatives:
            passes = self._alternatives[near] = []
            for blocking in self._scorer.compared[near.comparison].blockings(near.limit):
                if _key_cost(blocking) < min(each.cost for each in (self._all_pairs, *passes)):
                    passes.append(self._tried(blocking))
        return self._alternatives[near]

    def _narrowed(self, best: Pass, filters: Sequence[Sequence[Pass]]) -> Pass:
        """Combine its keys with those of other conditions that must hold too, as long as that pays."""
        for alternatives in filters:
            start = best.blocking
            for other in (each.blocking for each in alternatives):
                if start.ranged and other.ranged:
                    continue
                combined = both(other, start) if other.ranged else both(start, other)
                if _key_cost(combined) < best.cost:
                    best = min(best, self._tried(combined), key=lambda each: each.cost)
        return best

    def _tried(self, blocking: Blocking) -> Pass:
        sources, targets = _affordable(self._sources, blocking.source), _affordable(self._targets, blocking.target)
        _, _, counts = SortedIndex(blocking.target.of(targets)).find(blocking.source.of(sources))
        return self._priced(blocking, int(counts.sum()) * self._all_pairs.candidates / (len(sources) * len(targets)))

    def _priced(self, blocking: Blocking, candidates: float) -> Pass:
        return Pass(blocking, candidates, _key_cost(blocking) + candidates * self._pair_cost)


def _key_cost(blocking: Blocking) -> float:
    return float(blocking.source.effort.sum() + _INDEXING_COST * blocking.target.effort.sum())


def _cost(plan: Plan) -> float:
    return math.fsum(each.cost for each in plan)


def _affordable(sample: Ints, keys: Keys) -> Ints:
    return sample[next(batches(keys.effort[sample], _SAMPLED_EFFORT))]
