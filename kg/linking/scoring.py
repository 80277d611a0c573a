"""Scores pairs of rows by a rule. NaN is a missing score."""

import math
from collections.abc import Mapping

import numpy as np

from sericin.kg.frames.columns import counts
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking.rules import CompiledAggregation, CompiledComparison, CompiledRule, Node
from sericin.kg.linking.sides import Side
from sericin.kg.operators.measure import Compared
from sericin.kg.operators.measuring.ragged import Floats, Ints


class Scorer:
    """`prepared` has the comparisons, by position, that need no preparing."""

    def __init__(
        self, rule: CompiledRule, source: Side, target: Side, prepared: Mapping[int, Compared] | None = None
    ) -> None:
        def prepare(each: CompiledComparison) -> Compared:
            if prepared and each.position in prepared:
                return prepared[each.position]
            return each.measure.compare(source.columns[each.position], target.columns[each.position], each.threshold)

        self.source_count, self.target_count = len(source), len(target)
        self.compared = list(map_in_order(prepare, rule.comparisons))
        self.source_has_values = [(counts(column) > 0).to_numpy() for column in source.columns]
        self.target_has_values = [(counts(column) > 0).to_numpy() for column in target.columns]

    def scores(self, node: Node, sources: Ints, targets: Ints, floor: float = -math.inf) -> Floats:
        """A score that is below `floor` or missing may be given as either, and as any number below `floor`."""
        if isinstance(node, CompiledComparison):
            return self._compare(node, sources, targets, floor)
        return self._aggregate(node, sources, targets, floor)

    def cost(self, node: Node) -> float:
        if isinstance(node, CompiledComparison):
            return self.compared[node.position].cost
        return sum(map(self.cost, node.inputs))

    def _compare(self, node: CompiledComparison, sources: Ints, targets: Ints, floor: float) -> Floats:
        present = self.source_has_values[node.position][sources] & self.target_has_values[node.position][targets]
        if not present.all():
            scores = np.full(len(sources), np.nan)
            scores[present] = self._compare(node, sources[present], targets[present], floor)
            return scores
        compared = self.compared[node.position]
        distances = compared.distances(sources, targets, node.limit(floor))
        if node.threshold == 0:
            scores = np.where(distances == 0, 1.0, -1.0)
        else:
            scores = 1 - np.fmin(distances, 2 * node.threshold) / node.threshold
        if compared.may_abstain:
            scores[np.isnan(distances)] = np.nan
        return scores

    def _aggregate(self, node: CompiledAggregation, sources: Ints, targets: Ints, floor: float) -> Floats:
        if not node.inputs:
            return np.full(len(sources), np.nan)
        floors = node.aggregator.floors(floor, node.inputs)
        scores = np.full((len(node.inputs), len(sources)), -np.inf)
        alive = np.arange(len(sources))
        for position in sorted(range(len(node.inputs)), key=lambda position: self.cost(node.inputs[position])):
            found = scores[position, alive] = self.scores(node.inputs[position], sources, targets, floors[position])
            if node.aggregator.needs_all and floors[position] > -math.inf:
                kept = found >= floors[position]
                alive, sources, targets = alive[kept], sources[kept], targets[kept]
        return node.aggregator.combine(scores, node.weights)
