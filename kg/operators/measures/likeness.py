"""The measures of learned rules. They fold their texts, and weigh a term by how rare it is in the two inputs."""

from collections.abc import Callable

import numpy as np

from sericin.kg.operators.measure import Measure, measure
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.wordings import Likeness, WordingPair, by_wording
from sericin.kg.plugins.registry import Example

_FULL_SURPRISE = 16.0  # that of one row in nine million
_FULL_CODE = 10  # characters
ONE_SIDED_CODES = 0.6
_CLOSEST_RATIO = 1e-4


def _unless_equal(likeness: Likeness) -> Callable[[WordingPair, Ints, Ints], Floats]:
    def of(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        differ = pair.values[0][sources] != pair.values[1][targets]
        found = np.ones(len(sources))
        found[differ] = likeness(pair, sources[differ], targets[differ])
        return found

    return of


def _overlaps(pair: WordingPair, sources: Ints, targets: Ints, *, words: bool, power: int) -> Floats:
    from sericin.kg.operators.measuring.term_kernels import GRAMS, WORDS, overlaps

    kinds = WORDS if words else GRAMS
    return overlaps(
        pair.source.units.arrays, pair.target.units.arrays, sources, targets, kinds, pair.weights(kinds, power)
    )


def _cosine(*, words: bool) -> Measure:
    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        shared, left, right = _overlaps(pair, sources, targets, words=words, power=2)
        return np.asarray(np.minimum(shared / np.sqrt(left * right), 1))

    return by_wording(_unless_equal(likeness))


@measure("gramCosine", "Cosine of letter groups", "Folded text", Example([["Café Müller"], ["muller, cafe"]], 0.0))
def gram_cosine() -> Measure:
    """1 less the cosine of the texts' runs of three characters, of which rare ones weigh more."""
    return _cosine(words=False)


@measure("wordCosine", "Cosine of words", "Folded text", Example([["KX-100 phone"], ["Phone kx100"]], 0.0))
def word_cosine() -> Measure:
    """1 less the cosine of the texts' words, of which rare ones weigh more."""
    return _cosine(words=True)


@measure("gramContainment", "Containment of letter groups", "Folded text", Example([["Rose"], ["a red rose"]], 0.0))
def gram_containment() -> Measure:
    """The share of the shorter text's runs of three characters that the other lacks. Rare ones weigh more."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        shared, left, right = _overlaps(pair, sources, targets, words=False, power=1)
        return np.asarray(np.minimum(shared / np.minimum(left, right), 1))

    return by_wording(_unless_equal(likeness))


@measure("sharedRarity", "Rarity of what is shared", "Folded text", Example([["Ada"], ["Bob"]], 1.0))
def shared_rarity() -> Measure:
    """1 if the texts share no word. It falls by 1/16 each time that what they share is e times rarer, but no further
    than for two copies of the commoner text."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        left, right = pair.values[0][sources], pair.values[1][targets]
        surprise, differ = np.minimum(pair.surprises[left], pair.surprises[right]), left != right
        shared = _overlaps(pair, sources[differ], targets[differ], words=True, power=1)[0]
        surprise[differ] = np.minimum(surprise[differ], shared)
        return np.minimum(surprise / _FULL_SURPRISE, 1)

    return by_wording(likeness)


@measure("typos", "Typing slips", "Folded text", Example([["Marhta"], ["MARTHA"]], 1 / 6))
def typos() -> Measure:
    """The share of the first 200 characters that must be edited. Spaces do not count, and a swap is one edit."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        from sericin.kg.operators.measuring.term_kernels import typo_likeness

        return typo_likeness(pair.source.units.arrays, pair.target.units.arrays, sources, targets)

    return by_wording(_unless_equal(likeness))


@measure("abbreviations", "Abbreviated words", "Folded text", Example([["J. Smith"], ["Smith, John"]], 0.0))
def abbreviations() -> Measure:
    """The share of words that neither start a word of the other text nor start with one. Only the first 200
    characters count."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        from sericin.kg.operators.measuring.term_kernels import abbreviated_share

        left, right = pair.source.units.arrays, pair.target.units.arrays
        return (abbreviated_share(left, right, sources, targets) + abbreviated_share(right, left, targets, sources)) / 2

    return by_wording(_unless_equal(likeness))


def _codes(pair: WordingPair, sources: Ints, targets: Ints) -> tuple[Floats, Floats]:
    from sericin.kg.operators.measuring.term_kernels import codes_found

    left, right = pair.source.units.arrays, pair.target.units.arrays
    return codes_found(left, right, sources, targets), codes_found(right, left, targets, sources)


@measure("sharedCode", "Longest shared code", "Folded text", Example([["TV KD-55X80"], ["kd 55x80b"]], 0.3))
def shared_code() -> Measure:
    """1, less a tenth for each character of the longest word with a digit that is found in the other text."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        left, right = _codes(pair, sources, targets)
        return np.asarray(np.minimum(np.maximum(left[2], right[2]) / _FULL_CODE, 1))

    return by_wording(likeness)


@measure("codeConflict", "Conflicting codes", "Folded text", Example([["Rocky 2 1979"], ["Rocky 3, 1979"]], 0.2))
def code_conflict() -> Measure:
    """The share of the words with a digit that the other text lacks, by length, for the text that fares better.
    It is 0.4 if only one has such words, and the score is missing if neither has."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        left, right = _codes(pair, sources, targets)
        with np.errstate(invalid="ignore"):
            shares = np.maximum(left[1] / left[0], right[1] / right[0])
        return np.where((left[0] > 0) != (right[0] > 0), ONE_SIDED_CODES, shares)

    return by_wording(likeness)


@measure("numberRatio", "Ratio of numbers", "Folded text", Example([["$1,200.00"], ["1200 USD"]], 0.0))
def number_ratio() -> Measure:
    """The difference of two amounts relative to the larger, on a logarithmic scale: about 0.25 for a thousandth, 0.5
    for a hundredth and 1 for the whole. The score is missing if one is no number."""

    def likeness(pair: WordingPair, sources: Ints, targets: Ints) -> Floats:
        left, right = pair.source.amounts[sources], pair.target.amounts[targets]
        gap = np.minimum(np.abs(left - right) / np.maximum(np.maximum(np.abs(left), np.abs(right)), 1e-300), 1)
        return np.asarray(1 - np.log1p(gap / _CLOSEST_RATIO) / np.log1p(1 / _CLOSEST_RATIO))

    return by_wording(likeness)
