"""Loops over folded texts, which come as the `offsets, items` of a `Ragged`. Importing this module loads Numba.

A term is a word or a run of three characters. It is known by its hash, which is its slot in a table of weights.
"""

import numpy as np
from numpy.typing import NDArray

from sericin.kg.operators.measuring.kernels import Rows, Units, kernel
from sericin.kg.operators.measuring.ragged import Floats, Ints

type Slots = NDArray[np.int32]
type Weights = NDArray[np.float32]

WORDS, GRAMS = 1, 2  # the kinds of terms, which can be added
_SPACE, _ZERO, _NINE = 32, 48, 57
_MAX_TERMS = 4096  # of one text; the rest of a longer one is not looked at
_MAX_SPELLED = 200  # characters, for the measures whose time grows with the square of the length


@kernel
def _terms(texts: Rows, row: int, kinds: int, mask: int, found: Slots) -> int:
    offsets, units = texts
    start, stop = offsets[row], min(offsets[row + 1], offsets[row] + _MAX_TERMS // 2 - 2)
    count, word, window = 0, 0, _SPACE
    for at in range(start, stop + (stop > start)):
        unit = units[at] if at < stop else _SPACE
        window = (window << 16 | unit) & 0xFFFFFFFFFFFF
        if kinds & GRAMS and (window >> 16) & 0xFFFF != _SPACE:
            found[count] = (window * 0x1E3779B97F4A7C15 >> 38) & mask
            count += 1
        word = (word ^ unit) * 0x100000001B3 + 1
        if unit == _SPACE:
            if kinds & WORDS:
                found[count] = (word * 0x1E3779B97F4A7C15 >> 38) & mask
                count += 1
            word = 0
    return count


@kernel
def count_terms(texts: Rows, times: Ints, kinds: int, slots: int) -> Slots:
    """For each slot, the number of texts that have its term. Text `i` counts `times[i]` times."""
    counts, found = np.zeros((slots, 2), np.int32), np.empty(_MAX_TERMS, np.int32)
    for row in range(len(times)):
        for at in range(_terms(texts, row, kinds, slots - 1, found)):
            if counts[found[at], 1] != row + 1:
                counts[found[at], 1] = row + 1
                counts[found[at], 0] += times[row]
    return counts[:, 0].copy()


@kernel
def overlaps(source: Rows, target: Rows, sources: Ints, targets: Ints, kinds: int, weights: Weights) -> Floats:
    """Three rows: the weights of the terms that a pair shares, of those of its source, and of those of its target."""
    sums, mask = np.zeros((3, len(sources))), len(weights) - 1
    marks, left, right = (
        np.zeros(len(weights), np.uint8),
        np.empty(_MAX_TERMS, np.int32),
        np.empty(_MAX_TERMS, np.int32),
    )
    left_count, left_sum = 0, 0.0
    for pair in range(len(sources)):
        if pair == 0 or sources[pair] != sources[pair - 1]:
            for at in range(left_count):
                marks[left[at]] = 0
            left_count, left_sum = _terms(source, sources[pair], kinds, mask, left), 0.0
            for at in range(left_count):
                left_sum += weights[left[at]] * (1 - marks[left[at]])
                marks[left[at]] = 1
        right_count, shared, right_sum = _terms(target, targets[pair], kinds, mask, right), 0.0, 0.0
        for at in range(right_count):
            mark = marks[right[at]]
            right_sum += weights[right[at]] * (mark < 2)
            shared += weights[right[at]] * (mark == 1)
            marks[right[at]] = mark | 2
        for at in range(right_count):
            marks[right[at]] &= 1
        sums[0, pair], sums[1, pair], sums[2, pair] = shared, left_sum, right_sum
    return sums


@kernel
def rarest_words(texts: Rows, weights: Weights) -> Ints:
    """For each text, the slot of its heaviest word, or -1."""
    rarest, found = np.full(len(texts[0]) - 1, -1), np.empty(_MAX_TERMS, np.int32)
    for row in range(len(rarest)):
        heaviest = 0.0
        for at in range(_terms(texts, row, WORDS, len(weights) - 1, found)):
            slot = found[at]
            if weights[slot] > heaviest or (weights[slot] == heaviest and slot < rarest[row]):
                heaviest, rarest[row] = weights[slot], slot
    return rarest


@kernel
def _squashed(texts: Rows, row: int, into: Units) -> int:
    offsets, units = texts
    count = 0
    for at in range(offsets[row], min(offsets[row + 1], offsets[row] + len(into))):
        into[count] = units[at]
        count += units[at] != _SPACE
    return count


@kernel
def typo_likeness(source: Rows, target: Rows, sources: Ints, targets: Ints) -> Floats:
    """1 less the share of characters to edit, spaces aside. Swapping two neighbours is one edit."""
    likeness = np.empty(len(sources))
    left, right = np.empty(_MAX_SPELLED, np.uint16), np.empty(_MAX_SPELLED, np.uint16)
    edits = np.empty((_MAX_SPELLED + 1, _MAX_SPELLED + 1), np.int32)
    for at in range(_MAX_SPELLED + 1):
        edits[0, at] = edits[at, 0] = at
    for pair in range(len(sources)):
        height, width = _squashed(source, sources[pair], left), _squashed(target, targets[pair], right)
        longest, skipped = max(height, width, 1), 0
        while height and width and left[height - 1] == right[width - 1]:
            height, width = height - 1, width - 1
        while height and width and left[skipped] == right[skipped]:
            height, width, skipped = height - 1, width - 1, skipped + 1
        for i in range(height):
            one = left[skipped + i]
            for j in range(width):
                other = right[skipped + j]
                fewest = min(edits[i, j] + (one != other), min(edits[i, j + 1], edits[i + 1, j]) + 1)
                if i and j and one == right[skipped + j - 1] and other == left[skipped + i - 1]:
                    fewest = min(fewest, edits[i - 1, j - 1] + 1)
                edits[i + 1, j + 1] = fewest
        likeness[pair] = 1 - edits[height, width] / longest
    return likeness


@kernel
def _word_end(units: Units, start: int, stop: int) -> int:
    while start < stop and units[start] != _SPACE:
        start += 1
    return start


@kernel
def _common_start(one: Units, first: int, other: Units, second: int, most: int) -> int:
    length = 0
    while length < most and one[first + length] == other[second + length]:
        length += 1
    return length


@kernel
def codes_found(source: Rows, target: Rows, sources: Ints, targets: Ints) -> Floats:
    """Of the source's words with a digit, three rows: their length in all, that of those found in the target, and
    that of the longest one found. A word of four or more is also found inside a word, or across spaces."""
    (offsets, units), (other_offsets, other_units) = source, target
    sums, squashed = np.zeros((3, len(sources))), np.empty(_MAX_TERMS, np.uint16)
    for pair in range(len(sources)):
        start, other, size = offsets[sources[pair]], other_offsets[targets[pair]], -1
        stop = min(offsets[sources[pair] + 1], start + _MAX_TERMS)
        other_stop = min(other_offsets[targets[pair] + 1], other + _MAX_TERMS)
        while start < stop:
            length, has_digit, found = _word_end(units, start, stop) - start, False, False
            for at in range(start, start + length):
                has_digit |= _ZERO <= units[at] <= _NINE
            if has_digit and length >= 4:
                size = _squashed(target, targets[pair], squashed) if size < 0 else size
                for at in range(size - length + 1):
                    if squashed[at] == units[start] and _common_start(units, start, squashed, at, length) == length:
                        found = True
            elif has_digit:
                at = other
                while at < other_stop and not found:
                    end = _word_end(other_units, at, other_stop)
                    found = end - at == length and _common_start(units, start, other_units, at, length) == length
                    at = end + 1
            sums[0, pair] += length * has_digit
            sums[1, pair] += length * found
            sums[2, pair] = max(sums[2, pair], length * found)
            start += length + 1
    return sums


@kernel
def abbreviated_share(source: Rows, target: Rows, sources: Ints, targets: Ints) -> Floats:
    """The share of the source's words that start a word of the target, or start with one."""
    (offsets, units), (other_offsets, other_units) = source, target
    shares = np.zeros(len(sources))
    for pair in range(len(sources)):
        start, other, words, found = offsets[sources[pair]], other_offsets[targets[pair]], 0, 0
        stop = min(offsets[sources[pair] + 1], start + _MAX_SPELLED)
        other_stop = min(other_offsets[targets[pair] + 1], other + _MAX_SPELLED)
        while start < stop:
            length, at = _word_end(units, start, stop) - start, other
            while at < other_stop:
                end = _word_end(other_units, at, other_stop)
                shorter = min(length, end - at)
                if _common_start(units, start, other_units, at, shorter) == shorter:
                    found += 1
                    break
                at = end + 1
            words += 1
            start += length + 1
        shares[pair] = found / max(words, 1)
    return shares


@kernel
def postings(texts: Rows, kinds: int, weights: Weights, counts: Slots) -> tuple[Slots, Slots, Weights]:
    """The texts that have each term, as `offsets, rows`, and each text's length as a vector.

    `counts` is the number of texts for each slot, or 0 for a term that is not to be looked up.
    """
    offsets, found = np.zeros(len(counts) + 1, np.int32), np.empty(_MAX_TERMS, np.int32)
    for slot in range(len(counts)):
        offsets[slot + 1] = offsets[slot] + counts[slot]
    rows, free, marks = np.empty(offsets[-1], np.int32), offsets.copy(), np.zeros(len(counts), np.int32)
    lengths = np.zeros(len(texts[0]) - 1, np.float32)
    for row in range(len(lengths)):
        for at in range(_terms(texts, row, kinds, len(counts) - 1, found)):
            slot = found[at]
            if marks[slot] != row + 1:
                marks[slot] = row + 1
                lengths[row] += weights[slot]
                if counts[slot]:
                    rows[free[slot]] = row
                    free[slot] += 1
    return offsets, rows, np.sqrt(lengths)


@kernel
def _insert(scores: Weights, partners: Slots, row: int, score: float, partner: int) -> None:
    at = scores.shape[1] - 1
    while at and scores[row, at - 1] < score:
        scores[row, at], partners[row, at] = scores[row, at - 1], partners[row, at - 1]
        at -= 1
    scores[row, at], partners[row, at] = score, partner


@kernel
def nearest_texts(
    index: tuple[Slots, Slots, Weights],
    texts: Rows,
    rows: tuple[int, int],
    kinds: int,
    weights: Weights,
    of_indexed: tuple[Weights, Slots],
    of_texts: tuple[Weights, Slots],
) -> None:
    """Fills in `cosines, partners`, best first, for each indexed text and for each of `rows`."""
    offsets, listed, lengths = index
    sums, touched = np.zeros(len(lengths), np.float32), np.empty(len(lengths) + 1, np.int32)
    marks, found = np.zeros(len(weights), np.uint8), np.empty(_MAX_TERMS, np.int32)
    (indexed_scores, indexed_partners), (own_scores, own_partners) = of_indexed, of_texts
    floors = np.zeros(len(lengths), np.float32)
    for row in range(rows[0], rows[1]):
        count, length, terms = 0, 0.0, _terms(texts, row, kinds, len(weights) - 1, found)
        for at in range(terms):
            slot = found[at]
            if not marks[slot]:
                marks[slot], weight = 1, weights[slot]
                length += weight
                for position in range(offsets[slot], offsets[slot + 1]):
                    other = touched[count] = listed[position]
                    count += sums[other] == 0
                    sums[other] += weight
        for at in range(terms):
            marks[found[at]] = 0
        length = np.sqrt(length)
        for at in range(count):
            other = touched[at]
            cosine, sums[other] = sums[other] / (length * lengths[other]), 0
            if cosine > floors[other]:
                _insert(indexed_scores, indexed_partners, other, cosine, row)
                floors[other] = indexed_scores[other, -1]
            if own_scores.shape[1] and cosine > own_scores[row, -1]:
                _insert(own_scores, own_partners, row, cosine, other)
