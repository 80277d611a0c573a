"""The pairs to learn from: each row with the rows most like it. Of large tables, a sample of rows does."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sericin.kg.linking.deciding import contains, packed
from sericin.kg.linking.nearest import nearest, nearest_rows, views
from sericin.kg.linking.rivalry import ranks
from sericin.kg.linking.tables import Paths, Tables
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.wordings import Wording

NEAREST, NEAREST_IN_ONE_TABLE = 8, 30
WHOLE_UP_TO = 250_000  # pairs, about
_HUGE = 200_000
_MANY_WORDS = 4
_CONFIDENT_PAIRS = 400


@dataclass(frozen=True, slots=True)
class Sample:
    """Distinct pairs in ascending order. Within one table, each pair has its lower row first."""

    sources: Ints
    targets: Ints
    cosines: Floats
    source_rows: Ints  # the pairs are the most alike of those between these rows
    target_rows: Ints
    drawn: NDArray[np.bool]  # the other pairs are only rivals of these
    whole: bool

    @property
    def pairs(self) -> Ints:
        return packed(self.sources, self.targets)

    @property
    def counts(self) -> Floats:
        """How much each pair counts in training."""
        return self.drawn.astype(np.float64)

    def mutual_best(self) -> NDArray[np.bool]:
        return np.asarray((ranks(self.sources, self.cosines) == 0) & (ranks(self.targets, self.cosines) == 0))

    def confident(self) -> Ints:
        """The positions of the pairs that stand out the most from their rivals."""
        thirds = (
            np.bincount(rows, self.cosines * (ranks(rows, self.cosines) == 2))[rows]
            for rows in (self.sources, self.targets)
        )
        rivals, found = np.maximum(*thirds), np.flatnonzero(self.mutual_best() & self.drawn)
        found = found[np.argsort((rivals - 2 * self.cosines)[found], kind="stable")]
        return found[: max(min(len(found), 10), min(len(found) // 3, _CONFIDENT_PAIRS))]


def draw(tables: Tables, paths: tuple[Paths, Paths], random: np.random.Generator, size: int) -> Sample:
    source_rows, target_rows = np.arange(len(tables.source)), np.arange(len(tables.target))
    whole = (len(source_rows) + len(target_rows) * (not tables.are_one)) * nearest_count(tables) <= WHOLE_UP_TO
    forward = len(source_rows) <= len(target_rows)
    if not whole and forward:
        source_rows = _some(source_rows, size // (1 + tables.are_one), random)
    elif not whole:
        target_rows = _some(target_rows, size, random)

    def search(source: Wording, target: Wording) -> tuple[Ints, Ints, Floats]:
        if whole:
            return nearest_rows(source, source_rows, target, target_rows, nearest_count(tables))
        if tables.are_one:
            return _from(source, source_rows, target, nearest_count(tables) + 1)
        if forward:
            return _there_and_back(source, source_rows, target)
        targets, sources, cosines = _there_and_back(target, target_rows, source)
        return sources, targets, cosines

    found = [search(tables.source.wording(left), tables.target.wording(right)) for left, right in views(tables, paths)]
    sources, targets, cosines = map(np.concatenate, zip(*found[::-1], strict=True))
    drawn = (
        np.isin(sources, source_rows) & np.isin(targets, target_rows) if not whole else np.ones(len(sources), np.bool)
    )
    if tables.are_one:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    _, kept = np.unique(packed(sources, targets), return_index=True)
    kept = kept[sources[kept] != targets[kept]] if tables.are_one else kept
    return Sample(sources[kept], targets[kept], cosines[kept], source_rows, target_rows, drawn[kept], whole)


def is_huge(tables: Tables) -> bool:
    """From here on, a pass over the letters of whole rows takes longer than all the rest of learning."""
    return len(tables.source) + len(tables.target) > _HUGE


def nearest_count(tables: Tables) -> int:
    return NEAREST_IN_ONE_TABLE if tables.are_one else NEAREST


def _some(rows: Ints, size: int, random: np.random.Generator) -> Ints:
    return np.sort(random.choice(rows, min(size, len(rows)), replace=False))


def _from(side: Wording, rows: Ints, other: Wording, count: int) -> tuple[Ints, Ints, Floats]:
    some = side.taken(rows)
    by_words = len(side) + len(other) > _HUGE and some.texts.str.count_matches(" ").to_numpy().mean() + 1 >= _MANY_WORDS
    found, partners, cosines = nearest(some, other.taken(None), count, 0, by_words=by_words)
    return rows[found], partners, cosines


def _there_and_back(side: Wording, rows: Ints, other: Wording) -> tuple[Ints, Ints, Floats]:
    found, partners, cosines = _from(side, rows, other, NEAREST)
    best, rivals, rival_cosines = _from(other, np.unique(partners[ranks(found, cosines) == 0]), side, NEAREST // 2)
    return np.concatenate([found, rivals]), np.concatenate([partners, best]), np.concatenate([cosines, rival_cosines])


def strangers(tables: Tables, sample: Sample, random: np.random.Generator, count: int) -> Ints:
    """Of `count` random pairs, those that are not in the sample."""
    sources, targets = (random.choice(rows, count) for rows in (sample.source_rows, sample.target_rows))
    if tables.are_one:
        sources, targets = (each(sources, targets)[sources != targets] for each in (np.minimum, np.maximum))
    pairs = np.sort(packed(sources, targets))
    return pairs[~contains(sample.pairs, pairs)]
