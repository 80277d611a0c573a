"""Applies a rule's explicit candidate selection."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.linking.nearest import nearest_rows, views
from sericin.kg.linking.tables import Paths, Tables
from sericin.kg.model.linkage import CandidateSelection, KeyPart, Take
from sericin.kg.operators.measuring.keys import SCRAMBLE
from sericin.kg.operators.measuring.ragged import Ints, counting, distinct_pairs, run_starts, spans
from sericin.kg.operators.measuring.wordings import Wording, WordingPair

type Hashes = NDArray[np.uint64]  # 0 stands for no key
type Rows = Callable[[], tuple[Ints, Ints]]

_END_LENGTH = 3
_CROWD = 50  # a key is not followed where it gives its rows more partners than this on average
_NEIGHBOURS = 10  # within one table, a row meets this many of those that follow it under its key


def select(
    selection: CandidateSelection,
    tables: Tables,
    paths: tuple[Paths, Paths],
    texts: Mapping[str, WordingPair],
    open_rows: Rows,
) -> Iterator[tuple[Ints, Ints]]:
    """Distinct pairs for each key, and last the nearest. Each step looks only at the rows that are open by then."""

    @cache
    def hashed(part: KeyPart, side: int) -> tuple[Hashes, Ints]:
        pair = texts[part.comparison]
        wording = (pair.source, pair.target)[side]
        return part_hashes(pair, wording, part.take), wording.numbers

    def keys(parts: Sequence[KeyPart], side: int, rows: Ints) -> Hashes:
        return combined([hashes[numbers[rows]] for hashes, numbers in (hashed(part, side) for part in parts)])

    for key in selection.keys:
        sources, targets = open_rows()
        if tables.are_one:
            left, right = _neighbours(keys(key.parts, 0, sources))
        else:
            left, right = _meetings(keys(key.parts, 0, sources), keys(key.parts, 1, targets))
        yield distinct_pairs(sources[left], targets[right])
    for source_paths, target_paths in views(tables, paths) if selection.nearest else ():
        sources, targets = open_rows()
        source, target = tables.source.wording(source_paths), tables.target.wording(target_paths)
        left, right, _ = nearest_rows(source, sources, target, targets, selection.nearest)
        if tables.are_one:
            left, right = np.minimum(left, right)[left != right], np.maximum(left, right)[left != right]
        yield distinct_pairs(left, right)


def part_hashes(pair: WordingPair, wording: Wording, take: Take) -> Hashes:
    """For each text of `wording`, which is a side of `pair` or an excerpt of one."""
    texts = wording.texts
    match take:
        case "start":
            texts = texts.str.head(_END_LENGTH)
        case "end":
            texts = texts.str.tail(_END_LENGTH)
        case "firstWord":
            texts = texts.str.extract(r"^(\S*)")
        case "lastWord":
            texts = texts.str.extract(r"(\S*)$")
        case "rarestWord":
            from sericin.kg.operators.measuring.term_kernels import WORDS, rarest_words

            # A word that only one side has, such as a slip, leads nowhere.
            weights = pair.weights(WORDS) * (np.minimum(*pair.term_counts(WORDS)) > pair.is_mirrored)
            texts = pl.Series(rarest_words(wording.units.arrays, weights))
            return np.where(texts.to_numpy() < 0, np.uint64(0), texts.hash().to_numpy() | np.uint64(1))
    return np.where((texts == "").to_numpy(), np.uint64(0), texts.hash().to_numpy() | np.uint64(1))


def combined(parts: Sequence[Hashes]) -> Hashes:
    keys, complete = parts[0] * SCRAMBLE, parts[0] != 0
    for part in parts[1:]:
        keys += part
        keys *= SCRAMBLE
        complete &= part != 0
    keys *= complete
    return keys


def _sorted(keys: Hashes) -> tuple[Ints, Ints]:
    """The positions that have a key, by key and then ascending, and the places in that order where a key starts."""
    bits, positions = np.uint64(len(keys).bit_length()), np.flatnonzero(keys)
    packed = keys[positions] >> bits << bits | positions.view(np.uint64)
    packed.sort()
    return (packed & (np.uint64(1) << bits) - np.uint64(1)).view(np.int64), np.flatnonzero(run_starts(packed >> bits))


def _meetings(sources: Hashes, targets: Hashes) -> tuple[Ints, Ints]:
    order, starts = _sorted(np.concatenate([sources, targets]))
    sizes, before = np.diff(starts, append=len(order)), np.append(0, np.cumsum(order < len(sources)))
    starts, sizes = starts[sizes > 1], sizes[sizes > 1]
    left = before[starts + sizes] - before[starts]
    right = (sizes - left) * (left * (sizes - left) <= _CROWD * sizes)
    blocks, places = spans(starts, left)
    owners, partners = spans((starts + left)[blocks], right[blocks])
    return order[places[owners]], order[partners] - len(sources)


def _neighbours(keys: Hashes) -> tuple[Ints, Ints]:
    order, starts = _sorted(keys)
    sizes = np.diff(starts, append=len(order))
    owners, steps = counting(np.minimum(np.repeat(starts + sizes, sizes) - np.arange(len(order)) - 1, _NEIGHBOURS))
    return order[owners], order[owners + steps + 1]
