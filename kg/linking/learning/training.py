"""Fits weights without labels, and finds the cardinality."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from sericin.kg.linking.deciding import probabilities
from sericin.kg.linking.learning.mixture import Opinion
from sericin.kg.linking.learning.regression import Design, fit, log_odds_of, penalty
from sericin.kg.linking.learning.sampling import Sample
from sericin.kg.linking.rivalry import ranks, single_sides
from sericin.kg.model.linkage import Cardinality
from sericin.kg.operators.aggregators import probability_of
from sericin.kg.operators.measuring.ragged import Floats, Ints

RIDGE, BEND = 0.05, 3.0
HOPELESS = -6.0  # log odds
_THINNING = 11
_FEW = 30
_MOST_ROUNDS = 25
_STEADY = 0.035  # the rounds end when less than this share of the matches moves
_LEAST_ROUNDS = 4
_SHARPENING = 1.05  # makes up for what the ridge takes from the weights in each round
_SECOND_PARTNERS = 0.025  # a side has several partners if more than this share of the matches shows that
_CLEAR = 2.5  # log odds
_ALLOWANCE = 0.6  # log odds that make up for second partners, which training takes for lookalikes
_CLOSE_AGREEMENT, _CLOSEST_AGREEMENT = 0.72, 0.88
_ONE_SIDED: tuple[Cardinality, ...] = ("oneToMany", "manyToOne")
_BY_SINGLE_SIDES: dict[tuple[bool, bool], Cardinality] = {
    single_sides(each): each for each in ("oneToOne", "oneToMany", "manyToOne", "manyToMany")
}


@dataclass(frozen=True, slots=True)
class Trained:
    weights: Floats
    matches: Floats  # the probability of each pair of the sample
    cardinality: Cardinality


def imitate(matrix: Design, outcomes: Floats, counts: Floats, start: Floats | None = None) -> Floats:
    """The rows of `matrix` beyond the `outcomes` are known not to match."""
    more, size = len(matrix) - len(outcomes), matrix.shape[1]
    counts = counts * (1 + _FEW / (outcomes @ counts + 3))  # or the ridge would flatten what a few matches show
    outcomes, counts = np.pad(outcomes, (0, more)), np.pad(counts, (0, more), constant_values=1)
    if start is None:
        # A rough fit shows which pairs are hopeless.
        rows, times = thinned(outcomes > 0.5)
        start = fit(matrix[rows], outcomes[rows], counts[rows] * times, 0.0, np.zeros(size), penalty(size, RIDGE, BEND))
    rows, times = thinned((outcomes > np.exp(HOPELESS)) | (log_odds_of(matrix, start) > HOPELESS))
    return fit(matrix[rows], outcomes[rows], counts[rows] * times, 0.0, start, penalty(size, RIDGE, BEND))


def thinned(needed: NDArray[np.bool]) -> tuple[Ints, Floats]:
    """The needed rows and a few of the others, and how many each stands for."""
    rows = np.flatnonzero(needed | (np.arange(len(needed)) % _THINNING == 0))
    return rows, np.where(needed[rows], 1.0, _THINNING)


def by_rivalry(
    matrix: Design, sample: Sample, start: Floats, cardinality: Cardinality, allowance: float = 0.0
) -> Trained:
    """Expectation maximisation. What sets matches apart is that a row has at most one, where lookalikes come in any
    number. So a kind of pair that often has rivals loses weight each round, and unrelated tables end with none."""
    matches, weights, pairs = start, None, sample.pairs
    rows = len(sample.source_rows), len(sample.target_rows)
    guesses, guessed = start * plausibility(sample, 0.37), 1 / (1 + (min(rows) / _FEW) ** 2)
    for round_number in range(1, _MOST_ROUNDS):
        weights = imitate(matrix, matches + guessed * (guesses - matches), sample.counts, weights)
        lifted = weights * _SHARPENING
        lifted[-1] += vacancy(float(matches @ sample.counts), rows, cardinality) + allowance
        before, matches = matches, probabilities(pairs, log_odds_of(matrix, lifted)[: len(pairs)], cardinality)
        if matches.max(initial=0) < 0.3 or (
            round_number >= _LEAST_ROUNDS and np.abs(matches - before).sum() < _STEADY * matches.sum()
        ):
            break
    return Trained(lifted, matches, cardinality)


def vacancy(links: float, rows: Iterable[int], cardinality: Cardinality) -> float:
    """What a pair gains in log odds from knowing that its rows have no other partner."""
    sides = zip(rows, single_sides(cardinality), strict=True)
    return -sum(float(np.log(max(1 - links / (count + 3), 0.02))) for count, single in sides if single)


def plausibility(sample: Sample, doubtful: float) -> Floats:
    """What the cosine of whole records suggests, for tables that are too small to learn from."""
    return probability_of((sample.cosines - doubtful) / 0.05)


def without_rivalry(matrix: Design, sample: Sample, opinion: Opinion, cardinality: Cardinality) -> Trained:
    matches, plausible = probability_of(opinion.log_odds), plausibility(sample, 0.65)
    if plausible.sum() < _FEW:
        matches = np.maximum.reduce([matches, plausible, opinion.unanimous])
    return Trained(imitate(matrix, matches, sample.counts), matches, cardinality)


def between_tables(matrix: Design, sample: Sample, mixture: Callable[[], Opinion]) -> Trained:
    """Starts from one to one, and gives that up as far as the data contradicts it."""
    best = sample.mutual_best()
    strict = by_rivalry(matrix, sample, best.astype(np.float64), "oneToOne")
    if (strict.matches > 0.5) @ (sample.counts) > 0.6 * (best & sample.drawn).sum():
        return _relaxed(matrix, sample, strict, mixture)
    # Either few rows have a partner, or most have several.
    opinion = mixture()
    likely = probability_of(opinion.log_odds)
    expected = likely @ (best & sample.drawn)

    def upheld(trained: Trained) -> bool:
        return bool((trained.matches > 0.5) @ (best & sample.drawn).astype(float) >= 0.6 * expected)

    if upheld(strict) and _is_clear(opinion):
        return _relaxed(matrix, sample, strict, mixture)
    starts = (np.maximum(probabilities(sample.pairs, opinion.log_odds, each), best * 0.5) for each in _ONE_SIDED)
    tried = [by_rivalry(matrix, sample, start, each) for start, each in zip(starts, _ONE_SIDED, strict=True)]
    surest = max(tried, key=lambda each: _sure(sample, each))
    if upheld(strict) and _sure(sample, surest) <= max(1.5 * _sure(sample, strict), 0.2 * (best & sample.drawn).sum()):
        return _relaxed(matrix, sample, strict, mixture)
    if upheld(surest):
        return surest
    # Without rivalry to go by, a few series or editions could pass for matches. So they must be many, or very alike.
    least = _CLOSE_AGREEMENT if expected > 0.3 * (best & sample.drawn).sum() else _CLOSEST_AGREEMENT
    if opinion.agreement < least or opinion.fields < 2:
        return strict
    return without_rivalry(matrix, sample, opinion, "manyToMany")


def _is_clear(opinion: Opinion) -> bool:
    return opinion.agreement >= _CLOSEST_AGREEMENT and opinion.fields > 1


def _sure(sample: Sample, trained: Trained) -> float:
    """How many matches it is sure of. They come cheaper where no rival can contest them."""
    return float((trained.matches > 0.9) @ sample.counts) / (1.1 if trained.cardinality == "manyToMany" else 1)


def as_told(matrix: Design, sample: Sample, mixture: Callable[[], Opinion], cardinality: Cardinality) -> Trained:
    if any(single_sides(cardinality)):
        return by_rivalry(matrix, sample, sample.mutual_best().astype(np.float64), cardinality)
    return without_rivalry(matrix, sample, mixture(), cardinality)


def _relaxed(matrix: Design, sample: Sample, strict: Trained, mixture: Callable[[], Opinion]) -> Trained:
    """Lets a side have several partners if its second best pairs are often as good as matches. Where scores alone
    leave much in doubt, rivalry is worth more than those pairs."""
    log_odds = log_odds_of(matrix, strict.weights)[: len(sample.sources)]
    places = ranks(sample.sources, log_odds), ranks(sample.targets, log_odds)
    matched = (places[0] == 0) & (places[1] == 0) & sample.drawn & (log_odds > 0)
    if not matched.any():
        return strict
    good = np.quantile(log_odds[matched], 0.3)
    seconds = [
        (own == 1) & (other == 0) & np.isin(rows, rows[matched])
        for own, other, rows in zip(places, places[::-1], (sample.sources, sample.targets), strict=True)
    ]
    strong, passing = (np.array([(each & (log_odds >= least)).sum() for each in seconds]) for least in (good, 0))
    several = (strong > max(_SECOND_PARTNERS * matched.sum(), 2)) & (3.5 * strong > passing)
    if several.any() and good >= _CLEAR:
        cardinality = _BY_SINGLE_SIDES[not several[0], not several[1]]
        if several.all() and _is_clear(mixture()):
            return without_rivalry(matrix, sample, mixture(), cardinality)
        return by_rivalry(matrix, sample, probabilities(sample.pairs, log_odds, cardinality), cardinality)
    # The doubt may come from the second partners themselves. Then it lifts once they are allowed.
    suspect = several | (passing > 4 * _SECOND_PARTNERS * matched.sum())
    tried = [
        by_rivalry(matrix, sample, probabilities(sample.pairs, log_odds + 2, each), each)
        for each in compress(_ONE_SIDED, suspect)
    ]
    if suspect.all() and _is_clear(mixture()):
        tried.append(without_rivalry(matrix, sample, mixture(), "manyToMany"))
    surest = max(tried, key=lambda each: _sure(sample, each), default=strict)
    if _sure(sample, surest) > max(1.2 * _sure(sample, strict), 0.9 * matched.sum()):
        return surest
    if several.any():
        return by_rivalry(matrix, sample, sample.mutual_best().astype(np.float64), "oneToOne", _ALLOWANCE)
    return strict


def best_threshold(matches: Floats) -> float:
    """The best F1 is reached at half its own value. Where much is in doubt, training without labels underrates it."""
    ordered = np.sort(matches[matches > 0.01])[::-1]
    f1 = (2 * np.cumsum(ordered) / (np.arange(1, len(ordered) + 1) + ordered.sum())).max(initial=0)
    return float(f1**4 / 2) if f1 >= 0.65 and (ordered > 0.5).sum() >= _FEW else 0.5
