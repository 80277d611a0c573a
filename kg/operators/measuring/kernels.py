"""Loops that no library offers. Importing this module loads Numba, so its users import it late.

Texts and sets come as the `offsets, items` of a `Ragged`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.sketches import Sketches

type Units = NDArray[np.uint16]
type Rows = tuple[Ints, NDArray[Any]]
type SketchedTexts = tuple[Ints, Units, Sketches]


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    compiled = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the package nor the user's cache can be written, so each process compiles
        compiled.enable_caching()
    return cast("Callable[P, R]", compiled)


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
def alike_sketches(
    sources: Sketches, marks: Units, bounds: Ints, target: tuple[Ints, Sketches, Units]
) -> NDArray[np.bool]:
    """Whether each source differs from each target in at most `bounds[source, run of targets]` bits.

    The targets are a column each, so that the inner loops become vector instructions.
    """
    runs, columns, target_marks = target
    alike = np.zeros((len(sources), len(target_marks)), np.bool_)
    scratch = np.empty(len(target_marks), np.int64)
    for source in range(len(sources)):
        for run in range(len(runs) - 1):
            bound, marked_bound = bounds[source, run, 0], bounds[source, run, -1]
            if marked_bound < 0:
                continue
            start, stop = runs[run], runs[run + 1]
            left, run_marks, mark = scratch[: stop - start], target_marks[start:stop], marks[source]
            for j in range(len(left)):
                left[j] = marked_bound if run_marks[j] == mark else bound
            for word in range(len(columns)):
                bits, column = sources[source, word], columns[word, start:stop]
                for j in range(len(left)):
                    left[j] -= _bit_count(bits ^ column[j])
            found = alike[source, start:stop]
            for j in range(len(left)):
                found[j] = left[j] >= 0
    return alike


@kernel
def _jaro(left: Units, right: Units, firsts: NDArray[np.int32], scratch: NDArray[np.int32]) -> float:
    """Equal units pair off from the left, so the search from `right` to `left` would find the same partners.

    `firsts` is -1 for every unit, before and after. In between it is the unit's first free place in `right`.
    """
    reach = (min(len(left), len(right)) + 1) // 2
    following, partnered, taken = scratch[0], scratch[1], scratch[2]
    for j in range(len(right) - 1, -1, -1):
        following[j], firsts[right[j]], taken[j] = firsts[right[j]], j, 0
    count = 0
    for i in range(len(left)):
        j = firsts[left[i]]
        while 0 <= j < i - reach:
            j = following[j]
        if 0 <= j <= i + reach:
            partnered[count], taken[j], j = left[i], 1, following[j]
            count += 1
        firsts[left[i]] = j
    differing = place = 0
    for j in range(len(right)):
        firsts[right[j]] = -1
        differing += taken[j] & (right[j] != partnered[place])
        place += taken[j]
    return 1 - (count / len(left) + count / len(right) + (count - differing // 2) / count) / 3 if count else 1.0


@kernel
def jaro_distances(
    source: SketchedTexts, target: SketchedTexts, sources: Ints, targets: Ints, bonus: float, limit: float
) -> Floats:
    (left_at, left, left_sketches), (right_at, right, right_sketches) = source, target
    firsts, scratch = np.full(1 << 16, -1, np.int32), np.empty((3, 256), np.int32)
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
        if right_length >= scratch.shape[1]:
            scratch = np.empty((3, right_length + 1), np.int32)
        distance = _jaro(left[i : i + left_length], right[j : j + right_length], firsts, scratch)
        distances[pair] = distance * (1 - bonus * prefix)
    return distances


@kernel
def may_reach(
    source: Rows,
    target: Rows,
    sketches: tuple[Sketches, Sketches],
    sources: Ints,
    targets: Ints,
    edits: int,
    spare: Ints,
) -> NDArray[np.bool]:
    """Whether, to judge by their letters, all but `spare` texts of a target may be within `edits` of a source's."""
    (source_offsets, left), (target_offsets, right), (left_sketches, right_sketches) = source, target, sketches
    possible = np.empty(len(sources), np.bool_)
    for pair in range(len(sources)):
        misses = spare[targets[pair]]
        for j in range(target_offsets[targets[pair]], target_offsets[targets[pair] + 1]):
            fewest = 2 * edits + 1
            for i in range(source_offsets[sources[pair]], source_offsets[sources[pair] + 1]):
                fewest = min(fewest, _bit_count(left_sketches[left[i], 0] ^ right_sketches[right[j], 0]))
            misses -= fewest > 2 * edits
            if misses < 0:
                break
        possible[pair] = misses >= 0
    return possible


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
