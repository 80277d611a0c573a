"""Loops that no library offers. Importing this module loads Numba, so its users import it late.

Texts and sets come as the `offsets, items` of a `Ragged`.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sericin.kg.operators.measuring.ragged import Floats, Ints

type Units = NDArray[np.uint16]
type Rows = tuple[Ints, NDArray[Any]]
type SketchedTexts = tuple[Ints, Units, NDArray[np.uint64]]


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    return cast("Callable[P, R]", njit(cache=True, nogil=True, error_model="numpy")(function))


@kernel
def shared_weights(
    source: Rows, target: Rows, weights: tuple[Floats, Floats], sources: Ints, targets: Ints, most_unshared: float
) -> Floats:
    """For pairs of ascending sets, the dot product of their weights. Without weights, the number of shared tokens.

    It stops at a pair once more than the share `most_unshared` of their tokens has turned out to have no partner.
    """
    (source_offsets, left), (target_offsets, right), (source_weights, target_weights) = source, target, weights
    shared = np.zeros(len(sources))
    for pair in range(len(sources)):
        i, j = source_offsets[sources[pair]], target_offsets[targets[pair]]
        left_end, right_end = source_offsets[sources[pair] + 1], target_offsets[targets[pair] + 1]
        misses = int(most_unshared * (left_end - i + right_end - j))
        if abs((left_end - i) - (right_end - j)) > misses:
            continue
        total = 0.0
        while i < left_end and j < right_end and misses >= 0:
            one, other = left[i], right[j]
            total += (one == other) * (source_weights[i] * target_weights[j] if len(source_weights) else 1.0)
            misses -= one != other
            i += one <= other
            j += one >= other
        shared[pair] = total
    return shared


@kernel
def _bit_count(bits: np.uint64) -> int:
    """LLVM turns this into one instruction."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _partnered(left: Units, right: Units, reach: int, used: Units, found: Units) -> int:
    """Write to `found` the units of `left` that have an unused equal in `right` within `reach`, and count them."""
    used[: len(right)] = 0
    count = 0
    for i in range(len(left)):
        for j in range(max(0, i - reach), min(i + reach + 1, len(right))):
            if left[i] == right[j] and not used[j]:
                used[j] = 1
                found[count] = left[i]
                count += 1
                break
    return count


@kernel
def _jaro(left: Units, right: Units, scratch: Units) -> float:
    reach = (min(len(left), len(right)) + 1) // 2
    forward = _partnered(left, right, reach, scratch[0], scratch[1])
    if forward == 0:
        return 1.0
    backward = _partnered(right, left, reach, scratch[0], scratch[2])
    differing = 0
    for i in range(min(forward, backward)):
        differing += scratch[1, i] != scratch[2, i]
    return 1 - (forward / len(left) + backward / len(right) + (forward - differing // 2) / forward) / 3


@kernel
def jaro_distances(
    source: SketchedTexts, target: SketchedTexts, sources: Ints, targets: Ints, bonus: float, limit: float
) -> Floats:
    (left_at, left, left_sketches), (right_at, right, right_sketches) = source, target
    scratch = np.empty((3, 256), np.uint16)
    distances = np.full(len(sources), np.inf)
    for pair in range(len(sources)):
        one, other = sources[pair], targets[pair]
        i, j = left_at[one], right_at[other]
        left_length, right_length = left_at[one + 1] - i, right_at[other + 1] - j
        prefix = 0
        while bonus and prefix < min(left_length, right_length, 4) and left[i + prefix] == right[j + prefix]:
            prefix += 1
        # The shares of units that have no partner are two of the three terms whose mean is the distance.
        unpartnered = 0
        for word in range(left_sketches.shape[1]):
            unpartnered += _bit_count(left_sketches[one, word] & ~right_sketches[other, word]) * right_length
            unpartnered += _bit_count(right_sketches[other, word] & ~left_sketches[one, word]) * left_length
        if unpartnered * (1 - bonus * prefix) > 3 * limit * left_length * right_length:
            continue
        if max(left_length, right_length) > scratch.shape[1]:
            scratch = np.empty((3, max(left_length, right_length)), np.uint16)
        distances[pair] = _jaro(left[i : i + left_length], right[j : j + right_length], scratch) * (1 - bonus * prefix)
    return distances


@kernel
def jaro_scan(
    source: SketchedTexts, target: SketchedTexts, sources: Ints, bonus: float, limit: float
) -> NDArray[np.bool]:
    """Whether each of `sources` is within `limit` of each target."""
    everyone = np.arange(len(target[0]) - 1)
    near = np.empty((len(sources), len(everyone)), np.bool_)
    for position in range(len(sources)):
        repeated = np.full(len(everyone), sources[position])
        distances = jaro_distances(source, target, repeated, everyone, bonus, limit)
        for other in everyone:
            near[position, other] = distances[other] <= limit
    return near


@kernel
def _longest_run(left: Units, right: Units) -> tuple[int, int, int]:
    """`length, left start, right start`. As in Silk, the search in `right` goes on behind each run that it finds."""
    best = (0, 0, 0)
    for i in range(len(left)):
        j = 0
        while len(right) - j > best[0]:
            length = 0
            while i + length < len(left) and j + length < len(right) and left[i + length] == right[j + length]:
                length += 1
            if length > best[0]:
                best = (length, i, j)
            j += max(length, 1)
    return best


@kernel
def common_runs(source: Rows, target: Rows, sources: Ints, targets: Ints, shortest: int) -> Floats:
    """The units in common runs of at least `shortest`, which are cut out of both texts, the longest first."""
    common = np.zeros(len(sources))
    for pair in range(len(sources)):
        left = source[1][source[0][sources[pair]] : source[0][sources[pair] + 1]].copy()
        right = target[1][target[0][targets[pair]] : target[0][targets[pair] + 1]].copy()
        while True:
            length, i, j = _longest_run(left, right)
            if length < shortest:
                break
            common[pair] += length
            left, right = _without(left, i, length), _without(right, j, length)
    return common


@kernel
def _without(units: Units, start: int, length: int) -> Units:
    for i in range(start, len(units) - length):
        units[i] = units[i + length]
    return units[: len(units) - length]


@kernel
def token_alignments(
    similarities: Floats, source: Rows, target: Rows, sources: Ints, targets: Ints, lowest: float, ordering: float
) -> Floats:
    """A weighted Jaccard similarity of tokens that are paired greedily.

    The rows hold the weights of the tokens. `similarities` holds each pair's matrix of tokens, one after the other.
    """
    scores = np.zeros(len(sources))
    start = 0
    for pair in range(len(sources)):
        left = source[1][source[0][sources[pair]] : source[0][sources[pair] + 1]]
        right = target[1][target[0][targets[pair]] : target[0][targets[pair] + 1]]
        matrix = similarities[start : start + len(left) * len(right)]
        start += len(matrix)
        paired = _greedy_pairs(matrix, len(left), len(right), lowest)
        shared, union = 0.0, 0.0
        left_over, right_over = left * left, right * right
        for i, j in zip(paired[0], paired[1]):  # noqa: B905, Numba has no `strict`
            similarity = matrix[i * len(right) + j]
            shared += left[i] * right[j] * similarity
            union += left[i] * right[j] * similarity + (left_over[i] + right_over[j]) * (1 - similarity)
            left_over[i] = right_over[j] = 0
        union += left_over.sum() + right_over.sum()
        if len(matrix):
            scores[pair] = shared / union if union else 1.0
        if ordering and len(paired[0]) > 1:
            scores[pair] *= 1 - ordering * (1 - _concordance(np.argsort(-paired[0]), np.argsort(-paired[1])))
    return scores


@kernel
def _greedy_pairs(matrix: Floats, height: int, width: int, lowest: float) -> tuple[Ints, Ints]:
    """Best first, and the earlier of equals. As in Silk, the first pair with no similarity is the last."""
    rows, columns = np.empty(min(height, width), np.int64), np.empty(min(height, width), np.int64)
    taken = np.zeros(height + width, np.bool_)
    count = 0
    for cell in np.argsort(-matrix, kind="mergesort"):
        i, j = cell // width, cell % width
        if matrix[cell] >= lowest and not taken[i] and not taken[height + j]:
            taken[i] = taken[height + j] = True
            rows[count], columns[count] = i, j
            count += 1
            if matrix[cell] <= 0:
                break
    return rows[:count], columns[:count]


@kernel
def _concordance(left: Ints, right: Ints) -> float:
    agreeing = 0
    for i in range(len(left)):
        for j in range(i):
            agreeing += (left[i] > left[j]) == (right[i] > right[j])
    return agreeing / (len(left) * (len(left) - 1) / 2)


@kernel
def _phonemes(unit: int) -> tuple[int, int, int]:
    """Of a Hangul syllable, the initial, the vowel and the final, which is 0 if absent. Anything else is one sound."""
    if not 0xAC00 <= unit <= 0xD7A3:
        return -1 - unit, 0, 0
    return 1 + (unit - 0xAC00) // 588, 1 + (unit - 0xAC00) // 28 % 21, (unit - 0xAC00) % 28


@kernel
def phoneme_distances(source: Rows, target: Rows, sources: Ints, targets: Ints) -> Floats:
    """Gaps fill up the shorter text. Each differing place costs 3, but for one, which costs its differing sounds."""
    distances = np.zeros(len(sources))
    for pair in range(len(sources)):
        long = source[1][source[0][sources[pair]] : source[0][sources[pair] + 1]]
        short = target[1][target[0][targets[pair]] : target[0][targets[pair] + 1]]
        if len(long) < len(short):
            long, short = short, long
        # By the number of units of `short` that are placed: the cost without the cheap place, and with it.
        plain, discounted = np.full(len(short) + 1, np.inf), np.full(len(short) + 1, np.inf)
        plain[0] = 0
        for unit in long:
            initial, vowel, final = _phonemes(int(unit))
            for j in range(len(short), -1, -1):
                discounted[j] = min(discounted[j] + 3, plain[j] + 1 + (vowel > 0) + (final > 0))
                plain[j] += 3
                if j:
                    other = _phonemes(int(short[j - 1]))
                    sounds = (initial != other[0]) + (vowel != other[1]) + (final != other[2])
                    full = 3 if sounds else 0
                    discounted[j] = min(discounted[j], discounted[j - 1] + full, plain[j - 1] + sounds)
                    plain[j] = min(plain[j], plain[j - 1] + full)
        distances[pair] = min(plain[-1], discounted[-1])
    return distances
