"""Compiles a linkage rule: checks it, and derives the condition that every link fulfils."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.linkage import Aggregation, Comparison, LinkageRule, Similarity, walk_similarities
from sericin.kg.operators.aggregator import AGGREGATORS, Aggregator
from sericin.kg.operators.measure import MEASURES, SLACK
from sericin.kg.operators.measuring.conditions import NOTHING, Absent, Anything, Condition, Near
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.inputs import compile_input

MAX_NEAREST = 1_000


class CompiledComparison:
    magnitude = 1.0
    depth = 0

    def __init__(self, model: Comparison, position: int, source: PluginContext, target: PluginContext) -> None:
        self.id, self.weight, self.threshold, self.position = model.id, model.weight, model.threshold, position
        self.model = model
        with located(f"Comparison '{model.id}'"):
            _check_weight(model)
            if not 0 <= model.threshold < math.inf:
                raise InvalidInputError(
                    f"The threshold is the largest distance that still links: 0 or more, not {model.threshold}."
                )
            self.measure = MEASURES[model.metric].build(model.parameters, source)
            self.source, self.target = compile_input(model.source, source), compile_input(model.target, target)
        self.missing: Condition = Anything((self.id,)) if self.measure.likeness else Absent(position)

    def limit(self, at_least: float) -> float:
        """No pair that scores `at_least`, and above -1, is further apart."""
        return self.threshold * (1 - min(max(at_least, -1), 1) + SLACK)

    def needs(self, at_least: float) -> Condition:
        if at_least > 1 + SLACK:
            return NOTHING
        if at_least <= -1 + SLACK or self.limit(at_least) >= self.measure.blocks_below:
            return Anything((self.id,))
        return Near(self.position, self.limit(at_least))


class CompiledAggregation:
    def __init__(self, model: Aggregation, inputs: Sequence[Node], context: PluginContext) -> None:
        self.id, self.weight, self.inputs = model.id, model.weight, inputs
        with located(f"Aggregation '{model.id}'"):
            _check_weight(model)
            self.aggregator: Aggregator = AGGREGATORS[model.aggregator].build(model.parameters, context)
            if self.aggregator.takes_one and len(inputs) > 1:
                raise InvalidInputError(f"'{model.aggregator}' takes one input, not {len(inputs)}.")
        self.weights = np.array([each.weight for each in inputs], np.float64)
        self.depth: int = 1 + max((each.depth for each in inputs), default=0)
        self.magnitude: float = self.aggregator.magnitude(inputs) if inputs else 0.0
        self.missing: Condition = self.aggregator.missing(inputs) if inputs else Anything((self.id,))

    def needs(self, at_least: float) -> Condition:
        if not self.inputs or at_least > self.magnitude + SLACK:
            return NOTHING
        condition = self.aggregator.needs(at_least, self.inputs)
        return Anything((self.id,)) if condition == Anything() else condition


type Node = CompiledComparison | CompiledAggregation


@dataclass(frozen=True, slots=True)
class CompiledRule:
    model: LinkageRule
    root: Node | None
    comparisons: Sequence[CompiledComparison]
    condition: Condition  # holds for every link
    source_shape: Shape
    target_shape: Shape

    @property
    def unblocked_by(self) -> tuple[str, ...]:
        """The ids of the operators because of which every pair has to be scored. Empty if the rule has blocking."""
        return self.condition.operator_ids if isinstance(self.condition, Anything) and not self.model.candidates else ()


def compile_rule(rule: LinkageRule, context: PluginContext, source_id: str = "", target_id: str = "") -> CompiledRule:
    """Opens no data."""
    if rule.limit is not None and rule.limit < 1:
        raise InvalidInputError(f"The limit of links per source must be 1 or more, not {rule.limit}.")
    source, target = replace(context, input_id=source_id), replace(context, input_id=target_id)
    comparisons: list[CompiledComparison] = []

    def compile_node(model: Similarity) -> Node:
        if isinstance(model, Aggregation):
            return CompiledAggregation(model, [compile_node(each) for each in model.inputs], context)
        comparisons.append(CompiledComparison(model, len(comparisons), source, target))
        return comparisons[-1]

    root = compile_node(rule.operator) if rule.operator else None
    models = (
        [each for each in walk_similarities(rule.operator) if isinstance(each, Comparison)] if rule.operator else []
    )
    _check_candidates(rule, {each.id for each in models})
    return CompiledRule(
        rule,
        root,
        comparisons,
        root.needs(-SLACK) if root else NOTHING,
        Shape(paths=input_paths(*(each.source for each in models))),
        Shape(paths=input_paths(*(each.target for each in models))),
    )


def _check_candidates(rule: LinkageRule, comparison_ids: set[str]) -> None:
    if rule.candidates is None:
        return
    if not 0 <= rule.candidates.nearest <= MAX_NEAREST:
        raise InvalidInputError(f"'nearest' must be from 0 to {MAX_NEAREST:,}, not {rule.candidates.nearest}.")
    if not rule.candidates.keys and not rule.candidates.nearest:
        raise InvalidInputError("The candidate selection selects nothing. Give it keys or 'nearest', or remove it.")
    for number, key in enumerate(rule.candidates.keys, 1):
        if not key.parts:
            raise InvalidInputError(f"Candidate key {number} has no parts.")
        if unknown := [part.comparison for part in key.parts if part.comparison not in comparison_ids]:
            raise InvalidInputError(
                f"Candidate key {number} names the comparison '{unknown[0]}', which the rule does not have."
                + did_you_mean(unknown[0], comparison_ids)
            )


def _check_weight(model: Similarity) -> None:
    if not 1 <= model.weight < 1 << 31:
        raise InvalidInputError(f"The weight must be a whole number from 1 to {(1 << 31) - 1}, not {model.weight}.")
