"""Logistic regression in which more likeness is never less evidence."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from sericin.kg.operators.aggregators import probability_of
from sericin.kg.operators.measuring.ragged import Floats

KNOTS = np.array([0, 0.3, 0.6, 0.85, 1])
# Each comparison has a ramp between each two knots, and this one, which is also at its height where the score is
# missing. No weight is negative, so a gap never counts for more than agreement, or for less than disagreement.
_GAP_RAMP = np.array([0, 0, 0.5, 1, 1])
_COLUMNS = len(KNOTS)
_STEPS = 25

type Design = NDArray[np.float32]


@contextmanager
def on_one_thread() -> Iterator[None]:
    """The matrices are small. More threads gain little, and take ten times as long on a busy machine."""
    with threadpool_limits(1, "blas"):
        yield


def design(likenesses: Sequence[Floats]) -> Design:
    """From a row for each comparison, a row for each pair. Its last column is 1."""
    columns = np.ones((len(likenesses) * _COLUMNS + 1, len(likenesses[0])), np.float32)
    for likeness, block in zip(likenesses, columns[:-1].reshape(len(likenesses), _COLUMNS, -1), strict=True):
        block[-1] = np.nan_to_num(np.interp(likeness, KNOTS, _GAP_RAMP), nan=1)
        block[:-1] = np.fmin(np.fmax(likeness - KNOTS[:-1, None], 0), np.diff(KNOTS)[:, None])
    return np.ascontiguousarray(columns.T)


def log_odds_of(matrix: Design, weights: Floats) -> Floats:
    return np.asarray(matrix @ weights.astype(np.float32), np.float64)


@dataclass(frozen=True, slots=True)
class Curve:
    """The log odds that a comparison adds at each knot, and if it is missing."""

    at_knots: Floats
    missing: float


def curves(weights: Floats) -> list[Curve]:
    rows = weights[:-1].reshape(-1, _COLUMNS)
    return [
        Curve(np.append(0, np.cumsum(row[:-1] * np.diff(KNOTS))) + row[-1] * _GAP_RAMP, float(row[-1])) for row in rows
    ]


def columns_of(comparisons: NDArray[np.bool]) -> NDArray[np.bool]:
    return np.append(np.repeat(comparisons, _COLUMNS), True)


def penalty(size: int, strength: float, bend: float) -> Floats:
    """Draws each slope towards zero, and towards the slope before it."""
    differences = np.diff(np.eye(_COLUMNS)[:-1], axis=0)
    block = np.diag([*np.ones(_COLUMNS - 1), 2]) + bend * differences.T @ differences
    matrix = np.zeros((size, size))
    matrix[:-1, :-1], matrix[-1, -1] = np.kron(np.eye(size // _COLUMNS), block), 0.01
    return strength * matrix


def fit(
    matrix: Design,
    outcomes: Floats,
    counts: Floats,
    offsets: Floats | float,
    start: Floats,
    ridge: Floats,
    centre: Floats | float = 0.0,
) -> Floats:
    """Newton's method. A pair counts `counts` times, and has `offsets` added to its log odds."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = log_odds_of(matrix, weights) + offsets
        away = weights - centre
        return float(counts @ (np.logaddexp(0, log_odds) - outcomes * log_odds) + away @ ridge @ away / 2), log_odds

    weights, (lowest, log_odds) = start, loss(start)
    for _ in range(_STEPS):
        predicted = probability_of(log_odds)
        gradient = (counts * (predicted - outcomes)).astype(np.float32) @ matrix + ridge @ (weights - centre)
        spread = counts * predicted * (1 - predicted)
        telling = spread > 1e-3 * spread.mean() + 1e-9
        scaled = matrix[telling] * np.sqrt(spread[telling, None]).astype(np.float32)
        step = _bounded_step(scaled.T @ scaled + ridge, gradient, np.append(-weights[:-1], -np.inf))
        for length in 0.5 ** np.arange(12):
            found, log_odds = loss(weights + length * step)
            if found <= lowest:
                break
        else:
            break
        weights, gain, lowest = weights + length * step, lowest - found, found
        if gain < 1e-3 * found:
            break
    return weights


def _bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """The minimum of the quadratic model that goes nowhere below `lowest`, by a guess at which bounds hold it."""
    held = (lowest >= 0) & (gradient > 0)
    for _ in range(_STEPS):
        step = np.where(held, lowest, 0)
        step[~held] = np.linalg.solve(hessian[np.ix_(~held, ~held)], -(gradient + hessian @ step)[~held])
        before, held = held, np.where(held, gradient + hessian @ step > 0, step < lowest)
        if np.array_equal(before, held):
            break
    return np.asarray(np.maximum(step, lowest))
