"""The built-in aggregators."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.aggregator import Aggregator, Scored, aggregator
from sericin.kg.operators.measure import SLACK
from sericin.kg.operators.measuring.conditions import NOTHING, Anything, Condition, all_of, any_of
from sericin.kg.operators.measuring.ragged import Floats
from sericin.kg.plugins.registry import Example

# Beyond these, the conditions of nested averages would multiply.
_MAX_INPUTS_TO_TIGHTEN = 8
_MAX_DEPTH_TO_TIGHTEN = 2


@aggregator("min", "And", "Logic", Example([0.9, 0.25], 0.25), Example([0.9, -0.25], -1.0), Example([0.9, None], -1.0))
class Minimum(Aggregator):
    """The lowest score. It is -1 as soon as one score is negative or missing."""

    needs_all = True

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        lowest = scores.min(axis=0)
        return np.where(lowest >= 0, lowest, -1.0)

    def floors(self, at_least: float, inputs: Sequence[Scored]) -> Sequence[float]:
        return [max(at_least, 0.0)] * len(inputs)

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return super().needs(at_least, inputs) if at_least > -1 else Anything()

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return NOTHING


@aggregator("max", "Or", "Logic", Example([0.9, 0.25], 0.9), Example([None, -0.25], -0.25))
class Maximum(Aggregator):
    """The highest score. A missing score counts as -1."""

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.asarray(np.where(np.isnan(scores), -1.0, scores).max(axis=0))

    def floors(self, at_least: float, inputs: Sequence[Scored]) -> Sequence[float]:
        return [at_least if at_least > -1 else -math.inf] * len(inputs)

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return super().needs(at_least, inputs) if at_least > -1 else Anything()

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return NOTHING


@aggregator("negate", "Negate", "Logic", Example([0.25], -0.25), Example([None], 1.0))
class Negate(Aggregator):
    """The score of its one input with the opposite sign. A missing score gives 1."""

    takes_one = True

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.where(np.isnan(scores[0]), 1.0, 0.0 - scores[0])

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return Anything()

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return NOTHING


@aggregator("average", "Average", "Mean", Example([1.0, -0.5], 0.25), Example([1.0, None], None))
class Average(Aggregator):
    """The weighted mean, negative scores included. It is missing if any score is."""

    needs_all = True

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        # Summed in order, so that a mean of exactly zero rounds as it does in Silk.
        return np.asarray(sum(weight * row for weight, row in zip(weights, scores, strict=True)) / weights.sum())

    def floors(self, at_least: float, inputs: Sequence[Scored]) -> Sequence[float]:
        return [self._mean_needed(at_least, [each], inputs) for each in inputs]

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        groups = [inputs]
        if len(inputs) <= _MAX_INPUTS_TO_TIGHTEN and all(each.depth <= _MAX_DEPTH_TO_TIGHTEN for each in inputs):
            groups += [[each] for each in inputs]
            groups += [[each for each in inputs if each is not left_out] for left_out in inputs if len(inputs) > 2]
        # Some member of a group reaches the group's mean.
        conditions = [
            any_of(each.needs(self._mean_needed(at_least, group, inputs)) for each in group) for group in groups
        ]
        tightest = all_of(conditions)
        return conditions[0] if isinstance(tightest, Anything) else tightest

    @staticmethod
    def _mean_needed(at_least: float, group: Sequence[Scored], inputs: Sequence[Scored]) -> float:
        """Of a group of inputs, if all others score as high as they can."""
        others = sum(each.weight * each.magnitude for each in inputs if each not in group)
        return (at_least * sum(each.weight for each in inputs) - others) / sum(each.weight for each in group) - SLACK


@aggregator("geometricMean", "Geometric mean", "Mean", Example([0.25, 1.0], 0.5), Example([0.25, -0.75], -0.75))
class GeometricMean(Aggregator):
    """The weighted geometric mean, or the lowest score if one is negative. It is missing if any score is."""

    needs_all = True

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        lowest = scores.min(axis=0)
        mean = (np.maximum(scores, 0) ** (weights / weights.sum())[:, None]).prod(axis=0)
        return np.where(lowest >= 0, mean, lowest)

    def floors(self, at_least: float, inputs: Sequence[Scored]) -> Sequence[float]:
        return [min(at_least, 0.0)] * len(inputs)


@aggregator("quadraticMean", "Quadratic mean", "Mean", Example([0.1, 0.7], 0.5), Example([-0.5, -1.0], 0.0))
class QuadraticMean(Aggregator):
    """The root of the weighted mean of squares. Negative scores count as 0, so the result is never negative.
    It is missing if any score is."""

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.asarray(np.sqrt((weights[:, None] * np.maximum(scores, 0) ** 2).sum(axis=0) / weights.sum()))

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return any_of(each.needs(at_least) for each in inputs) if at_least > 0 else Anything()


@aggregator("scale", "Scale", "Adjust", Example([0.8], 0.2, {"factor": "0.25"}))
class Scale(Aggregator):
    """The score of its one input, multiplied by a factor."""

    takes_one = True

    def __init__(self, *, factor: Annotated[float, "What the score is multiplied by."] = 1.0) -> None:
        self._factor = _finite("factor", factor)

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.asarray(self._factor * scores[0] + 0.0)  # adding zero turns -0.0 into 0.0

    def floors(self, at_least: float, inputs: Sequence[Scored]) -> Sequence[float]:
        return [at_least / self._factor - SLACK if self._factor > 0 else -math.inf]

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return super().needs(at_least, inputs) if self._factor > 0 else Anything()

    def magnitude(self, inputs: Sequence[Scored]) -> float:
        return abs(self._factor) * inputs[0].magnitude


@aggregator("handleMissingValues", "Handle missing values", "Adjust", Example([None], 0.5, {"defaultValue": "0.5"}))
class HandleMissingValues(Aggregator):
    """The score of its one input, or a default where that is missing."""

    takes_one = True

    def __init__(self, *, default_value: Annotated[float, "From -1, no match, to 1, a perfect match."] = -1.0) -> None:
        self._default = _finite("defaultValue", default_value)

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.where(np.isnan(scores[0]), self._default, scores[0])

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return any_of([inputs[0].needs(at_least), inputs[0].missing if self._default >= at_least else NOTHING])

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return NOTHING

    def magnitude(self, inputs: Sequence[Scored]) -> float:
        return max(abs(self._default), inputs[0].magnitude)


@aggregator("firstNonEmpty", "First non-empty score", "Adjust", Example([None, -0.5, 1.0], -0.5))
class FirstNonEmpty(Aggregator):
    """The first score that is not missing."""

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.asarray(scores[np.isnan(scores).argmin(axis=0), np.arange(scores.shape[1])])

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return any_of(
            all_of([each.needs(at_least), *(earlier.missing for earlier in inputs[:position])])
            for position, each in enumerate(inputs)
        )

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return all_of(each.missing for each in inputs)


@aggregator(
    "evidence",
    "Evidence",
    "Probability",
    Example([0.75], 2.0, {"points": "0:-2, 0.5:0, 1:4"}),
    Example([None], -0.5, {"missing": "-0.5"}),
)
class Evidence(Aggregator):
    """Turns the score of its one input into log odds, along straight lines between the given points."""

    takes_one = True

    def __init__(
        self,
        *,
        points: Annotated[str, "Pairs of score and log odds, by rising score."] = "0:-3, 1:3",
        missing: Annotated[float, "The log odds if the score is missing."] = 0.0,
    ) -> None:
        try:
            self._scores, self.odds = np.array([each.split(":") for each in points.split(",")], np.float64).T
        except ValueError:
            raise InvalidInputError(f"The parameter 'points' must be like '0:-3, 1:3', not '{points}'.") from None
        if not np.isfinite([self._scores, self.odds]).all() or (np.diff(self._scores) <= 0).any():
            raise InvalidInputError(f"The 'points' must be finite, and their scores must rise: '{points}'.")
        self._missing = _finite("missing", missing)

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        return np.where(np.isnan(scores[0]), self._missing, np.interp(scores[0], self._scores, self.odds))

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return Anything()

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return NOTHING

    def magnitude(self, inputs: Sequence[Scored]) -> float:
        return max(abs(self._missing), float(np.abs(self.odds).max()))


@aggregator("probability", "Probability", "Probability", Example([2.0, None, -2.0], 0.5), Example([-1.0986], -0.75))
class Probability(Aggregator):
    """Adds the weighted log odds of its inputs to a prior, and gives the probability of a match. Below the threshold
    it gives the probability less 1, so the pair does not link. A missing score adds nothing."""

    def __init__(
        self,
        *,
        prior: Annotated[float, "The log odds of a pair about which nothing is known."] = 0.0,
        threshold: Annotated[float, "The lowest probability that links."] = 0.5,
    ) -> None:
        if not 0 < threshold <= 1:
            raise InvalidInputError(f"The parameter 'threshold' must be above 0 and at most 1, not {threshold}.")
        self.prior, self.threshold = _finite("prior", prior), threshold

    def log_odds(self, scores: Floats, weights: Floats) -> Floats:
        return np.asarray(self.prior + np.nansum(weights[:, None] * scores, axis=0))

    def combine(self, scores: Floats, weights: Floats) -> Floats:
        probabilities = probability_of(self.log_odds(scores, weights))
        return np.asarray(probabilities - (probabilities < self.threshold))

    def needs(self, at_least: float, inputs: Sequence[Scored]) -> Condition:
        return Anything()

    def missing(self, inputs: Sequence[Scored]) -> Condition:
        return NOTHING

    def magnitude(self, inputs: Sequence[Scored]) -> float:
        return 1.0


def probability_of(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _finite(parameter: str, value: float) -> float:
    if not math.isfinite(value):
        raise InvalidInputError(f"The parameter '{parameter}' must be a finite number, not {value}.")
    return value
