"""What an aggregator is: a way to combine scores, and what that asks of its inputs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

from sericin.kg.operators.measuring.conditions import Condition, all_of, any_of
from sericin.kg.operators.measuring.ragged import Floats
from sericin.kg.plugins.registry import Registry


class Scored(Protocol):
    """What an aggregator may know of an input before any data is read."""

    weight: int
    magnitude: float  # no score is further from zero
    depth: int  # of the aggregations in it
    missing: Condition  # holds for every pair that has no score

    def needs(self, at_least: float) -> Condition:
        """Holds for every pair that has a score of `at_least` or more."""


class Aggregator(ABC):
    """It has at least one input."""

    takes_one = False
    needs_all = False  # a pair that fails one input's floor is lost

    @abstractmethod
    def combine(self, scores: Floats, weights: Floats) -> Floats:
        """`scores` has a row for each input and a column for each pair. NaN is a missing score."""

    def floors(self, at_least: float, inputs: Sequence[Scored]) -> Sequence[float]:
        """For each input, the score below which it is as good as missing, if only results from `at_least` count."""
        return [-math.inf] * len(inputs)

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        parts = (each.needs(floor) for each, floor in zip(inputs, self.floors(at_least, inputs), strict=True))
        return all_of(parts) if self.needs_all else any_of(parts)

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return any_of(each.missing for each in inputs)

    def magnitude(self, inputs: Sequence[Scored]) -> float:
        return max(1.0, *(each.magnitude for each in inputs))


AGGREGATORS = Registry[Aggregator]("aggregator", "sericin.kg.operators.aggregators")
aggregator = AGGREGATORS.declare
