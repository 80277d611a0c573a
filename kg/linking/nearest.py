"""Finds, for each text, the most alike texts of the other side, by the cosine of their words and letter groups."""

from itertools import pairwise

import numpy as np
import polars as pl

from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking.tables import Paths, Table, Tables
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.wordings import Wording, WordingPair

# How many times a term of one text may meet the same term in another. The commonest terms are left out to keep to it.
_MEETINGS, _MEETINGS_PER_TEXT = 30_000_000, 60
_LONG_TEXT = 100  # characters on average


def nearest(
    indexed: Wording, others: Wording, count: int, count_back: int, *, by_words: bool = False
) -> tuple[Ints, Ints, Floats]:
    """`count` pairs for each row of `indexed`, and `count_back` for each of `others`: `rows, other rows, cosines`.

    Both must have a text of their own for each row. A pair may come twice.
    """
    from sericin.kg.operators.measuring.term_kernels import GRAMS, WORDS, nearest_texts, postings

    pair, kinds = WordingPair(indexed, others), WORDS if by_words else WORDS + GRAMS
    counts, other_counts = pair.term_counts(kinds)
    weights, meetings = pair.weights(kinds, 2), counts.astype(np.int64) * other_counts
    ascending = np.sort(meetings[meetings > 0])
    affordable = np.searchsorted(np.cumsum(ascending), _MEETINGS + _MEETINGS_PER_TEXT * (len(indexed) + len(others)))
    wanted = (meetings > 0) & (meetings <= ascending[affordable] if affordable < len(ascending) else True)
    index = postings(indexed.units.arrays, kinds, weights, counts * wanted)
    back = np.zeros((len(others), count_back), np.float32), np.zeros((len(others), count_back), np.int32)

    def search(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        best = np.zeros((len(indexed), count), np.float32), np.zeros((len(indexed), count), np.int32)
        nearest_texts(index, others.units.arrays, rows, kinds, weights, best, back)
        return best

    bounds = np.linspace(0, len(others), min(pl.thread_pool_size(), 8) + 1).astype(int).tolist()
    cosines, partners = map(np.hstack, zip(*map_in_order(search, pairwise(bounds)), strict=True))
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    cosines, partners = np.take_along_axis(cosines, best, 1), np.take_along_axis(partners, best, 1)
    found, found_back = np.nonzero(cosines), np.nonzero(back[0])
    return (
        np.concatenate([found[0], back[1][found_back]]),
        np.concatenate([partners[found], found_back[0]]),
        np.concatenate([cosines[found], back[0][found_back]]).astype(np.float64),
    )


def nearest_rows(
    source: Wording, sources: Ints, target: Wording, targets: Ints, count: int
) -> tuple[Ints, Ints, Floats]:
    """`count` pairs for each of `sources`, and for each of `targets`. Within one wording, a row also finds itself."""
    left = source.taken(sources)
    if source is target and np.array_equal(sources, targets):
        found, partners, cosines = nearest(left, left, count + 1, 0)
    else:
        found, partners, cosines = nearest(left, target.taken(targets), count, count)
    return sources[found], targets[partners], cosines


def views(tables: Tables, paths: tuple[Paths, Paths]) -> list[tuple[Paths, Paths]]:
    """Long descriptions drown a name, so rows are also searched without them."""

    def short(table: Table, paths: Paths) -> Paths:
        lengths = (each.sample.units.mean_count for each in table.wordings(paths))
        return tuple(path for path, length in zip(paths, lengths, strict=True) if length <= _LONG_TEXT) or paths

    return list(dict.fromkeys([paths, (short(tables.source, paths[0]), short(tables.target, paths[1]))]))
